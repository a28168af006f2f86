"""`report session` and `session save`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from graphmind.base.errors import NotFoundError
from graphmind.memory.context import Context
from graphmind.memory.sessions import summaries
from graphmind.memory.sessions.summaries import TITLES, Summary
from graphmind.memory.store import RecordStore
from graphmind.operations.registry import Request, operation
from graphmind.operations.trail.save import SessionId
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.render.sections import heading, in_sections
from graphmind.state.session_log import session_key
from graphmind.state.settings import is_on


def from_log(context: Context, session: str) -> Summary:
    return summaries.summarise(session, summaries.events_of(context.activity, session, context.tenant))


def save_sessions(context: Context, sessions: Iterable[str], *, wait: bool) -> list[str]:
    """Return the ids of their summaries. A session that did nothing has none."""
    found = [from_log(context, it) for it in sessions] if is_on(str(context.root), "capture") else []
    ids = []
    if worth := [it for it in found if not it.is_empty]:
        with context.index_manager.kept(RecordStore).transaction(context.tenant, "graphmind", wait=wait) as transaction:
            ids = [summaries.store(transaction, context.store, it, context.project).id for it in worth]
    for each in found:
        context.activity.mark_saved(each.session_id)
    return ids


def recent(context: Context) -> Iterator[Summary]:
    """The sessions that did something, the latest first: from their logs, and when those run out from the memory."""
    logged = dict(context.activity.sessions())
    yield from (it for it in (from_log(context, session) for session in logged) if not it.is_empty)
    yield from (it for _, it in summaries.stored(context.store, context.tenant) if it.session_id not in logged)


class OfSession(Request):
    session_id: SessionId | None = None


class SessionReport(Paged):
    session_id: str | None
    title: str
    started_ms: int
    last_ms: int
    ended: bool
    calls: int
    questions: list[str]
    symbols: list[str]
    files_edited: list[str]
    decisions: list[str]
    failures: list[str]
    open_tasks: list[str]
    counts: dict[str, int]  # Of each list, on all pages.


def _report_text(result: SessionReport) -> list[str]:
    shown: Any = result
    lines = [f"{result['title']}, {pluralize(result['calls'], 'call')}" if result["session_id"] else result["title"]]
    for name, title in TITLES.items():
        if items := shown[name]:
            lines += [heading(title, len(items), result["counts"][name]), *(f"- {it}" for it in items)]
    return lines


def _named(context: Context, session: str) -> Summary:
    if (summary := from_log(context, session_key(session))).last_ms:
        return summary
    for record, summary in summaries.stored(context.store, context.tenant):
        if session_key(session) == summary.session_id or record is context.store.find(context.tenant, session):
            return summary
    raise NotFoundError(f"no session is named {session[:80]}; `report efficiency` lists them")


@operation("report.session", OfSession, command="report session", positional=("session_id",), text=_report_text)
def report(context: Context, request: OfSession) -> Items[SessionReport]:
    """What a session asked, visited, edited and decided, and which tasks are open. By default the latest."""
    summary = _named(context, request.session_id) if request.session_id else next(recent(context), Summary(""))
    sections = summaries.sections(summary, context.store, context.tenant)
    off = "" if is_on(str(context.root), "capture") else ": capture is switched off"
    head = {
        "session_id": summary.session_id or None,
        "title": summary.title if summary.session_id else f"no session has been recorded{off}",
        **{name: getattr(summary, name) for name in ("started_ms", "last_ms", "ended", "calls")},
    }
    counts = {name: len(items) for name, items in sections.items()}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**head, **shown, "counts": counts}

    return in_sections(sections, build, exit_code=0)


class SessionSaved(Paged):
    session_id: str | None
    chunk_id: str | None  # None if there was nothing to keep.


@operation(
    "session.save",
    OfSession,
    command="session save",
    positional=("session_id",),
    text=lambda result: [f"{result['chunk_id']} saved" if result["chunk_id"] else "nothing to save"],
    writes=True,
)
def save(context: Context, request: OfSession) -> Items[SessionSaved]:
    """Store a session's summary in the memory, in place of its earlier one. Hooks do this by themselves."""
    session = session_key(request.session_id) if request.session_id else context.activity.current()
    ids = save_sessions(context, [session], wait=True) if session else []
    return single_result({"session_id": session, "chunk_id": ids[0] if ids else None})
