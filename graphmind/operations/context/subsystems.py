"""Subsystems and who knows them: as `ctx:` tags say or, where there are none, as the code graph does."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import GONE
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.search import context_tags
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.arguments import MaxResults, about_name
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line
from graphmind.store.schema import File

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure

Limit = Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)]

_UNNAMED_AUTHORS = {"user", "agent", "graphmind", "policy"}
_REASONS = 5


def shown_records(context: Context, request: Request) -> list[Record]:
    """All that any context may draw on, the newest first. It holds no fact that is not confirmed."""
    return Digests(context.store, context.tenant, request.project_id).records


def _structure(context: Context) -> Structure:
    from graphmind.reports.structure import structure_of

    return structure_of(context.index_manager, context.graph)


def graph_subsystem(context: Context, key: str) -> list[File]:
    """The files of the subsystem with that key or name, or else of that folder."""
    key = key.strip().casefold()
    named = next((it for it in _structure(context).subsystems if key in (it.key, it.name.casefold())), None)
    folder = key.replace("\\", "/").strip("/") + "/"
    return (
        named.files if named else [it for it in context.graph.files.values() if it.path.casefold().startswith(folder)]
    )


def _anchored_paths(context: Context, record: Record) -> set[str]:
    return {at.path for at in context.locator.locate_all(record) if at.state != GONE} if record.anchors else set()


class ListSubsystems(Request):
    prefix: Annotated[str, about_name("Only keys that start so.")] = ""
    limit: Limit = 50


class Subsystem(TypedDict):
    key: str
    chunk_count: int
    file_count: int
    name: NotRequired[str]


class Subsystems(Paged):
    subsystems: list[Subsystem]
    source: str  # tags or graph.


def _subsystems_text(result: Subsystems) -> list[str]:
    def line(it: Subsystem) -> str:
        name = f" ({it.get('name')})" * (
            it.get("name", it["key"]).strip("/").replace("/", "-") != it["key"] and "name" in it
        )
        notes = f", {pluralize(it['chunk_count'], 'note')}" * bool(it["chunk_count"])
        return one_line(f"{it['key']}{name}: {pluralize(it['file_count'], 'file')}{notes}")

    return [*map(line, result["subsystems"]), *["no subsystems"] * (not result["total"])]


@operation(
    "context.list_subsystems",
    ListSubsystems,
    command="context subsystems",
    positional=("prefix",),
    text=_subsystems_text,
)
def list_subsystems(context: Context, request: ListSubsystems) -> Items[Subsystems]:
    """The subsystems that `ctx:subsystem:` tags name, or without any, those of the code graph."""
    records = shown_records(context, request)
    found = [
        Subsystem(key=key, chunk_count=len(some), file_count=len(context_tags.files_of(some)))
        for key, some in context_tags.group_by_tag(records, "subsystem").items()
    ]
    source = "tags" if found else "graph"
    if not found:
        parts = _structure(context).subsystems
        keys = {file.path: it.key for it in parts for file in it.files}
        notes = Counter(key for it in records for key in set(map(keys.get, _anchored_paths(context, it))))
        found = [
            Subsystem(key=it.key, chunk_count=notes[it.key], file_count=len(it.files), name=it.name) for it in parts
        ]
    prefix = request.prefix.strip().casefold()
    found = sorted((it for it in found if it["key"].casefold().startswith(prefix)), key=lambda it: it["key"].casefold())
    return Items(
        len(found), lambda start, stop: {"subsystems": found[start:stop], "source": source}, limit=request.limit
    )


class GetFiles(Request):
    subsystem_key: Annotated[str, about_name("As `context subsystems` lists it. A folder will do too.")]
    limit: Limit = 50


class Files(Paged):
    subsystem_key: str
    files: list[str]
    source: str


@operation(
    "context.get_files_for_subsystem",
    GetFiles,
    command="context files",
    positional=("subsystem_key",),
    text=lambda result: (
        [one_line(it, 1000) for it in result["files"]] or ["no files: see `context subsystems`"] * (not result["total"])
    ),
)
def get_files_for_subsystem(context: Context, request: GetFiles) -> Items[Files]:
    """The files that a subsystem's notes name, or if they name none, those that the code graph puts in it."""
    key, groups = request.subsystem_key.strip(), context_tags.group_by_tag(shown_records(context, request), "subsystem")
    if not key:
        raise UsageError("subsystem_key is blank")
    tagged = context_tags.files_of(
        next((some for name, some in groups.items() if name.casefold() == key.casefold()), [])
    )
    files, source = sorted(tagged or (it.path for it in graph_subsystem(context, key))), "tags" if tagged else "graph"
    return Items(
        len(files),
        lambda start, stop: {"subsystem_key": key, "files": files[start:stop], "source": source},
        limit=request.limit,
    )


class SuggestAgent(Request):
    task: Annotated[str, about("What is about to be done.", max_length=10_000)]
    changed_files: Annotated[list[str], about("The files that it touches.", "--file", max_length=10_000)] = field(
        default_factory=list
    )
    k: MaxResults = 3


class Recommendation(TypedDict):
    agent_name: str
    score: float
    reasons: list[str]
    matched_triggers: list[str]


class Suggested(Paged):
    recommendations: list[Recommendation]
    considered_agents: int
    source: str
    subsystems: NotRequired[list[str]]  # Those of the changed files, when the graph answers.


def _suggested_text(result: Suggested) -> list[str]:
    agents = [
        one_line(f"{it['agent_name']} {it['score']}: {'; '.join(it['reasons'])}", 600)
        for it in result["recommendations"]
    ]
    nobody = ["no note is tagged ctx:agent:NAME, and no agent has written about this"] * (not result["total"])
    return [
        *agents,
        *nobody,
        *[f"subsystems: {', '.join(result.get('subsystems', ()))}"] * bool(result.get("subsystems")),
    ]


@operation(
    "context.suggest_agent", SuggestAgent, command="context suggest-agent", positional=("task",), text=_suggested_text
)
def suggest_agent(context: Context, request: SuggestAgent) -> Items[Suggested]:
    """Which agent suits a task, by `ctx:agent:` tags, or without any, by who has written about that code."""
    if not request.task.strip():
        raise UsageError("task is blank")
    records, changed = (
        shown_records(context, request),
        list(dict.fromkeys(_spelled(context, it) for it in request.changed_files if it.strip())),
    )
    agents = context_tags.group_by_tag(records, "agent")
    rest: Suggested = {"recommendations": [], "considered_agents": 0, "source": "tags" if agents else "graph"}
    if agents:
        fits = {
            name: [context_tags.score_for_task(it, request.task, changed) for it in some]
            for name, some in agents.items()
        }
    else:
        fits, rest["subsystems"] = _fits_by_graph(context, records, request.task, changed)
    rest["considered_agents"] = len(fits)
    best = [(max(some, key=lambda it: it.score), name) for name, some in fits.items()]
    ranked = [
        Recommendation(
            agent_name=name,
            score=round(it.score, 2),
            reasons=it.reasons[:_REASONS],
            matched_triggers=it.triggers[:_REASONS],
        )
        for it, name in sorted(best, key=lambda it: (-it[0].score, it[1]))
        if agents or it.reasons
    ][: None if request.all else request.k]
    code = 0 if ranked or rest.get("subsystems") else 1
    return Items(len(ranked), lambda start, stop: {**rest, "recommendations": ranked[start:stop]}, code)


def _spelled(context: Context, path: str) -> str:
    """A changed file may have been deleted, so it need not exist."""
    return context.path(path.strip().replace("\\", "/"))


def _fits_by_graph(
    context: Context, records: list[Record], task: str, changed: list[str]
) -> tuple[dict[str, list[context_tags.TaskScore]], list[str]]:
    """A note's anchors stand in for its file and subsystem tags, and its author for its agent tag."""
    keys = {file.path: it.key for it in _structure(context).subsystems for file in it.files} if changed else {}
    touched = list(dict.fromkeys(keys[it] for it in changed if it in keys))
    fits = defaultdict(list)
    for record in records:
        if record.author not in _UNNAMED_AUTHORS and record.type != tasks.DIGEST:
            paths = _anchored_paths(context, record) if changed else set()
            shared = [key for key in touched if key in map(keys.get, paths)]
            fits[record.author].append(context_tags.score_for_task(record, task, changed, paths, shared))
    return fits, touched[:_REASONS]
