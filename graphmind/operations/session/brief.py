"""Declares `session brief`, which gives a newly started agent session a summary of what the memory holds."""

from __future__ import annotations

from graphmind.memory.briefing.session import Briefing, briefing_text, session_briefing
from graphmind.memory.context import Context
from graphmind.memory.sessions.history import session_or_current
from graphmind.operations.registry import operation
from graphmind.operations.session.summary import SessionRequest
from graphmind.render.budget import Items


@operation("session.brief", SessionRequest, command="session brief", text=briefing_text)
def brief(context: Context, request: SessionRequest) -> Items[Briefing]:
    """Show what a new session should know: facts, open tasks, decisions, failures, trails and changed code."""
    session, project = session_or_current(context, request.session_id), request.project_id or context.project
    return session_briefing(context, session, project, request.max_tokens, request.offset)
