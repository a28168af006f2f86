"""Declares `report session` and `session save`, which show and store a session's summary."""

from __future__ import annotations

from typing import Any

from graphmind.memory.context import Context
from graphmind.memory.sessions import summaries
from graphmind.memory.sessions.history import find_summary, recent_summaries, save_sessions, session_or_current
from graphmind.memory.sessions.summaries import SECTION_TITLES, Summary
from graphmind.operations.registry import Request, operation
from graphmind.operations.trail.save import SessionId
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.render.sections import heading, in_sections
from graphmind.state.settings import is_on


class SessionRequest(Request):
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
    counts: dict[str, int]  # This gives the full length of each list above, of which a page may show only a part.


def _report_text(result: SessionReport) -> list[str]:
    untyped_result: Any = result
    lines = [f"{result['title']}, {pluralize(result['calls'], 'call')}" if result["session_id"] else result["title"]]
    for name, title in SECTION_TITLES.items():
        if items := untyped_result[name]:
            lines += [heading(title, len(items), result["counts"][name]), *(f"- {item}" for item in items)]
    return lines


@operation("report.session", SessionRequest, command="report session", positional=("session_id",), text=_report_text)
def report(context: Context, request: SessionRequest) -> Items[SessionReport]:
    """Show what a session asked, visited, edited and decided. The latest session is the default."""
    summary = (
        find_summary(context, request.session_id)
        if request.session_id
        else next(recent_summaries(context), Summary(""))
    )
    sections = summaries.summary_sections(summary, context.store, context.tenant)
    reason = "" if is_on(str(context.root), "capture") else ": capture is switched off"
    header_fields = {
        "session_id": summary.session_id or None,
        "title": summary.title if summary.session_id else f"no session has been recorded{reason}",
        **{name: getattr(summary, name) for name in ("started_ms", "last_ms", "ended", "calls")},
    }
    counts = {name: len(items) for name, items in sections.items()}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**header_fields, **shown, "counts": counts}

    return in_sections(sections, build, exit_code=0)


class SessionSaved(Paged):
    session_id: str | None
    chunk_id: str | None  # This is None if there was nothing to save.


@operation(
    "session.save",
    SessionRequest,
    command="session save",
    positional=("session_id",),
    text=lambda result: [f"{result['chunk_id']} saved" if result["chunk_id"] else "nothing to save"],
    writes=True,
)
def save(context: Context, request: SessionRequest) -> Items[SessionSaved]:
    """Store a session's summary in the memory, replacing any earlier summary of it. Hooks do this automatically."""
    session = session_or_current(context, request.session_id)
    ids = save_sessions(context, [session], wait=True) if session else []
    return single_result({"session_id": session, "chunk_id": ids[0] if ids else None})
