"""Declares the operations that list the subsystems, their files and the agents who know them.

A subsystem is a group of related files. Notes can name one in a `ctx:subsystem:` tag. Without such tags, the subsystems
are worked out from the code graph.
"""

from __future__ import annotations

from typing import Annotated

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.tasks.digests import Digests
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.arguments import MaxResults, name_argument
from graphmind.render.budget import Items, Paged
from graphmind.render.untrusted import one_line
from graphmind.reports.briefing.agents import Suggestions, suggest_agents, suggestions_text
from graphmind.reports.briefing.subsystems import Subsystems, find_subsystems, subsystem_paths, subsystems_text

Limit = Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)]


def context_records(context: Context, request: Request) -> list[Record]:
    """Return the current records of the request's project, the newest first. Unconfirmed facts are left out."""
    return Digests(context.store, context.tenant, request.project_id).records


class ListSubsystems(Request):
    prefix: Annotated[str, name_argument("Only subsystems whose key starts with this.")] = ""
    limit: Limit = 50


@operation(
    "context.list_subsystems",
    ListSubsystems,
    command="context subsystems",
    positional=("prefix",),
    text=subsystems_text,
)
def list_subsystems(context: Context, request: ListSubsystems) -> Items[Subsystems]:
    """List the subsystems that `ctx:subsystem:` tags name or, without such tags, those of the code graph."""
    subsystems, source = find_subsystems(context, context_records(context, request), request.prefix)
    return Items(
        len(subsystems),
        lambda start, stop: {"subsystems": subsystems[start:stop], "source": source},
        limit=request.limit,
    )


class GetFiles(Request):
    subsystem_key: Annotated[str, name_argument("A key that `context subsystems` lists, or a folder.")]
    limit: Limit = 50


class Files(Paged):
    subsystem_key: str
    files: list[str]
    source: str


def _files_text(result: Files) -> list[str]:
    return (
        [one_line(path, 1000) for path in result["files"]]
        if result["total"]
        else ["no files: see `context subsystems`"]
    )


@operation(
    "context.get_files_for_subsystem",
    GetFiles,
    command="context files",
    positional=("subsystem_key",),
    text=_files_text,
)
def get_files_for_subsystem(context: Context, request: GetFiles) -> Items[Files]:
    """List the files that a subsystem's notes name or, if they name none, its files in the code graph."""
    if not (key := request.subsystem_key.strip()):
        raise UsageError("subsystem_key is blank")
    paths, source = subsystem_paths(context, context_records(context, request), key)
    return Items(
        len(paths),
        lambda start, stop: {"subsystem_key": key, "files": paths[start:stop], "source": source},
        limit=request.limit,
    )


class SuggestAgent(Request):
    task: Annotated[str, about("What is about to be done.", max_length=10_000)]
    changed_files: Annotated[list[str], about("The files that the task touches.", "--file", max_length=10_000)] = field(
        default_factory=list
    )
    k: MaxResults = 3


@operation(
    "context.suggest_agent", SuggestAgent, command="context suggest-agent", positional=("task",), text=suggestions_text
)
def suggest_agent(context: Context, request: SuggestAgent) -> Items[Suggestions]:
    """Suggest an agent for a task, by `ctx:agent:` tags or, without such tags, by who wrote notes on its code."""
    if not request.task.strip():
        raise UsageError("task is blank")
    result = suggest_agents(context, context_records(context, request), request.task, request.changed_files)
    agents = result["recommendations"][: None if request.all else request.k]
    exit_code = 0 if agents or result.get("subsystems") else 1
    return Items(len(agents), lambda start, stop: {**result, "recommendations": agents[start:stop]}, exit_code)
