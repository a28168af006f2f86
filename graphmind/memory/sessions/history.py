"""Finds the summaries of past sessions, in the sessions' logs or in the memory, and stores new summaries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from graphmind.base.errors import NotFoundError
from graphmind.memory.context import Context
from graphmind.memory.sessions import summaries
from graphmind.memory.sessions.summaries import Summary
from graphmind.memory.store import RecordStore
from graphmind.state.session_log import session_key
from graphmind.state.settings import is_on


def summary_from_log(context: Context, session: str) -> Summary:
    return summaries.summarise(session, summaries.read_events(context.activity, session, context.tenant))


def save_sessions(context: Context, sessions: Iterable[str], *, wait: bool) -> list[str]:
    """Store the summaries of some sessions, and return the records' ids. A session that did nothing is skipped."""
    logged = [summary_from_log(context, session) for session in sessions] if is_on(str(context.root), "capture") else []
    ids = []
    if non_empty := [summary for summary in logged if not summary.is_empty]:
        with context.index_manager.cached(RecordStore).transaction(
            context.tenant, "graphmind", wait=wait
        ) as transaction:
            ids = [
                summaries.store_summary(transaction, context.store, summary, context.project).id
                for summary in non_empty
            ]
    for summary in logged:
        context.activity.mark_saved(summary.session_id)
    return ids


def recent_summaries(context: Context) -> Iterator[Summary]:
    """Yield the summaries of the sessions that did something, the latest first.

    A summary is computed from the session's log. If the log is gone, the stored summary is used.
    """
    logged = dict(context.activity.sessions())
    yield from (
        summary for summary in (summary_from_log(context, session) for session in logged) if not summary.is_empty
    )
    yield from (
        summary
        for _, summary in summaries.stored_summaries(context.store, context.tenant)
        if summary.session_id not in logged
    )


def find_summary(context: Context, session: str) -> Summary:
    """Return the summary of a session. `session` is the session's id, or the id of its stored summary."""
    if (summary := summary_from_log(context, session_key(session))).last_ms:
        return summary
    for record, summary in summaries.stored_summaries(context.store, context.tenant):
        if session_key(session) == summary.session_id or record is context.store.find(context.tenant, session):
            return summary
    raise NotFoundError(f"no session is named {session[:80]}; `report efficiency` lists them")


def session_or_current(context: Context, session_id: str | None) -> str | None:
    return session_key(session_id) if session_id else context.activity.current()
