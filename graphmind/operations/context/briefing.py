"""Declares the operations that say what to know before starting on a project or a task."""

from __future__ import annotations

from typing import Annotated

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.views.hits import COMPACT_WIDTH, HIT_WIDTH
from graphmind.operations.context.subsystems import context_records
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.seek_request import SeekRequest
from graphmind.operations.task.arguments import MaxResults, Query, list_argument
from graphmind.render.budget import Items
from graphmind.render.untrusted import one_line
from graphmind.reports.briefing.project import ProjectBrief, project_brief, project_brief_text
from graphmind.reports.briefing.relevant import (
    MAX_CODE_LOCATIONS,
    CodeLocation,
    ContextResult,
    context_result,
    context_text,
    hot_context,
    relevant_notes,
)
from graphmind.search.seek import seek_within


class BriefProject(Request):
    query: Query = ""
    k: MaxResults = 20
    include_related_projects: Annotated[bool, about("Name the other projects that have tasks.", advanced=True)] = True


@operation(
    "context.brief_project",
    BriefProject,
    command="context brief-project",
    positional=("query",),
    text=project_brief_text,
)
def brief_project(context: Context, request: BriefProject) -> Items[ProjectBrief]:
    """Summarise a project: its open and finished tasks, decisions, failures and evidence."""
    limit, width = (MAX_COUNT, MAX_COUNT) if request.all else (request.k, HIT_WIDTH)
    return project_brief(
        context, request.project_id, request.query, limit, width, include_related=request.include_related_projects
    )


class FindRelevant(Request):
    task: Annotated[str, about("What is about to be done.", max_length=10_000)]
    k: MaxResults = 20
    subsystem_keys: Annotated[list[str], list_argument("Only what is about these subsystems.", "--subsystem")] = field(
        default_factory=list
    )
    include_hot: Annotated[bool, about("Put the newest notes tagged ctx:tier:hot first. False leaves them out.")] = True


@operation(
    "context.find_relevant_context",
    FindRelevant,
    command="context find-relevant",
    positional=("task",),
    text=context_text,
)
def find_relevant_context(context: Context, request: FindRelevant) -> Items[ContextResult]:
    """Find the notes and artifacts to read before a task. If no note has `ctx:` tags, related code is listed too."""
    if not request.task.strip():
        raise UsageError("task is blank")
    limit, width = (MAX_COUNT, MAX_COUNT) if request.all else (request.k, 2 * COMPACT_WIDTH)
    records = context_records(context, request)
    notes = relevant_notes(
        context, records, request.task, request.subsystem_keys, limit, include_hot=request.include_hot
    )
    code = _find_related_code(context, request.task, notes.paths)[:limit] if notes.should_search_code else []
    remark = {"aside": notes.warning} if notes.warning else {}
    return context_result(context, notes.hot + notes.matching, code, width, hot_included=bool(notes.hot), **remark)


def _find_related_code(context: Context, task: str, paths: set[str]) -> list[CodeLocation]:
    """Search the code for a task by meaning, as `seek` does. If `paths` is not empty, only those files are searched."""
    # Each file gets one range that covers all its lines.
    regions = {path: [range(MAX_COUNT)] for path in paths} or None
    try:
        hits = seek_within(context, SeekRequest(pattern=task, mode="semantic"), regions)
    except UsageError:
        return []
    return [
        CodeLocation(
            file_path=node["path"],
            line=node["match_line"],
            symbol=node["symbol"] or "",
            text=one_line(node["match_text"], 160),
        )
        for node in hits.build(0, min(hits.total, MAX_CODE_LOCATIONS))["nodes"]
    ]


class GetHot(Request):
    k: MaxResults = 20


@operation("context.get_hot_context", GetHot, command="context hot", text=context_text)
def get_hot_context(context: Context, request: GetHot) -> Items[ContextResult]:
    """List the notes tagged `ctx:tier:hot`. Without such tags, list the most depended-on code and its notes."""
    limit, width = (MAX_COUNT, MAX_COUNT) if request.all else (request.k, 2 * COMPACT_WIDTH)
    notes, code = hot_context(context, context_records(context, request), limit)
    return context_result(context, notes, code, width)
