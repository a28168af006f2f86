"""What to know before starting: about a project, about a task, and whatever is hot."""

from __future__ import annotations

from collections import Counter
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.search import context_tags
from graphmind.memory.search.ranking import RankedRecord, rank
from graphmind.memory.tasks import digests
from graphmind.memory.tasks.model import tasks_of
from graphmind.memory.tasks.relevance import sort_by_relevance
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.hits import COMPACT_WIDTH, WIDTH, Hit, hit_view
from graphmind.memory.views.records import record_lines
from graphmind.memory.views.tasks import DigestResult, digest_result, entry_line, entry_view, task_line, task_view
from graphmind.operations.context.subsystems import graph_subsystem, shown_records
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.seek_request import Seek
from graphmind.operations.task.arguments import MaxResults, Query, about_list
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line
from graphmind.search.seek import seek_within
from graphmind.store.schema import Node
from graphmind.syntax.facts import VARIABLE_KINDS

_HOT = 5
_PLACES = 5
_RELATED = 5
_TASK_LISTS = {"active_tasks": "open tasks", "recent_completed_tasks": "finished tasks"}
_ITEM_LISTS = {
    "recent_decisions": digests.DECISIONS,
    "recent_failures": digests.FAILURES,
    "evidence_highlights": digests.EVIDENCE,
}


class Brief(Request):
    query: Query = ""
    k: MaxResults = 20
    include_related_projects: Annotated[bool, about("Name the other projects that have tasks.", rare=True)] = True


class Briefed(DigestResult):
    brief: dict[str, Any]


def _brief_text(result: Briefed) -> list[str]:
    brief = result["brief"]
    sections = {title: list(map(task_line, brief[name])) for name, title in _TASK_LISTS.items()}
    sections |= {
        role.removesuffix("_library") + "s" * (role != digests.EVIDENCE): list(map(entry_line, brief[name]))
        for name, role in _ITEM_LISTS.items()
    }
    sections["other projects"] = [one_line(f"{it['project_id']}: {it['summary']}") for it in brief["related_projects"]]
    listed = ([f"{title}:", *(f"  {it}" for it in some)] for title, some in sections.items() if some)
    return [brief["overview"], *(line for section in listed for line in section)]


@operation("context.brief_project", Brief, command="context brief-project", positional=("query",), text=_brief_text)
def brief_project(context: Context, request: Brief) -> Items[Briefed]:
    """A project's open and finished tasks, decisions, failures and evidence."""
    own, most = (
        digests.Digests(context.store, context.tenant, request.project_id),
        MAX_COUNT if request.all else request.k,
    )
    ordered = sort_by_relevance(own.tasks, lambda it: it.goal, request.query)[0]
    tasks = {name: [it for it in ordered if it.is_open is (name == "active_tasks")][:most] for name in _TASK_LISTS}
    entries = {
        name: sort_by_relevance(own.entries(role, notes=True), lambda it: it.record.text, request.query)[0][:most]
        for name, role in _ITEM_LISTS.items()
    }
    digest = own.brief()
    overview = "; ".join(filter(None, [digest.fields["summary"], _code_overview(context)]))
    others = Counter(
        it.project for it in tasks_of(context.store, context.tenant) if it.project not in ("", request.project_id)
    )
    related = others.most_common(_RELATED if request.include_related_projects and request.project_id else 0)

    def build(start: int, stop: int, width: int) -> Briefed:
        """A page holds the same positions of every list."""
        shown = {name: some[start:stop] for name, some in entries.items()}
        sources = (it.record for some in shown.values() for it in some)
        brief = {
            "overview": overview,
            **{name: [task_view(it, width) for it in some[start:stop]] for name, some in tasks.items()},
            **{
                name: [entry_view(context, own.trust, it.record, it.summary, width, **it.details) for it in some]
                for name, some in shown.items()
            },
            "related_projects": [{"project_id": name, "summary": pluralize(count, "task")} for name, count in related],
            "source_task_ids": [it.id for some in tasks.values() for it in some[start:stop]],
            "source_artifact_ids": list(dict.fromkeys(it.id for it in sources if it.kind == ARTIFACT)),
            "updated_at_ms": max((it.created_ms for it in own.records[:1]), default=0),
        }
        return {**digest_result(context, own.trust, digest, width), "brief": brief}

    return shrinkable_items(
        max(1, *map(len, tasks.values()), *map(len, entries.values())), build, MAX_COUNT if request.all else WIDTH
    )


def _code_overview(context: Context) -> str:
    from graphmind.reports.structure import is_code

    try:
        files = [it for it in context.graph.files.values() if it.role == SOURCE and is_code(it)]
    except UsageError:
        return ""  # A workspace that cannot be indexed still has a memory.
    if not files:
        return ""
    languages = ", ".join(name for name, _ in Counter(it.language for it in files).most_common(3))
    leading = ", ".join(it.path for it in sorted(files, key=lambda it: (-it.rank, it.path))[:3])
    return one_line(f"{pluralize(len(files), 'source file')} in {languages}, led by {leading}")


class Place(TypedDict):
    file_path: str
    line: int
    symbol: str
    text: str


class Relevant(Paged):
    results: list[Hit]
    hot_included: NotRequired[bool]
    code: NotRequired[list[Place]]  # From the graph, where no note has the tags to answer.


def _relevant_text(result: Relevant) -> list[str]:
    notes = [line for hit in result["results"] for line in record_lines(hit)]
    code = [f"{it['file_path']}:{it['line']} {it['symbol']}: {it['text']}" for it in result.get("code", ())]
    return notes + code or ["nothing"] * (not result["total"])


def _answer(
    context: Context, request: Request, found: list[RankedRecord], code: list[Place], **more: Any
) -> Items[Relevant]:
    trust = Trust(context.store, context.tenant)

    def build(start: int, stop: int, width: int) -> Relevant:
        result: Any = {"results": [hit_view(context, trust, it, width) for it in found[start:stop]], **more}
        if places := code[max(0, start - len(found)) : max(0, stop - len(found))]:
            result["code"] = places
        return result  # type: ignore[no-any-return]

    return shrinkable_items(len(found) + len(code), build, MAX_COUNT if request.all else 2 * COMPACT_WIDTH)


class FindRelevant(Request):
    task: Annotated[str, about("What is about to be done.", max_length=10_000)]
    k: MaxResults = 20
    subsystem_keys: Annotated[list[str], about_list("Only what is about these subsystems.", "--subsystem")] = field(
        default_factory=list
    )
    include_hot: Annotated[bool, about("Put the newest hot notes first. False leaves them out altogether.")] = True


@operation(
    "context.find_relevant_context",
    FindRelevant,
    command="context find-relevant",
    positional=("task",),
    text=_relevant_text,
)
def find_relevant_context(context: Context, request: FindRelevant) -> Items[Relevant]:
    """The notes and artifacts to read before a task. Without `ctx:` tags, also the code that it is about."""
    if not request.task.strip():
        raise UsageError("task is blank")
    records, most = shown_records(context, request), MAX_COUNT if request.all else request.k
    keys = {it.strip().casefold() for it in request.subsystem_keys} - {""}
    tagged = {key.casefold() for it in records for key in context_tags.tag_values(it, "subsystem")}
    paths = {file.path for key in keys - tagged for file in graph_subsystem(context, key)}

    def in_scope(record: Record) -> bool:
        return (
            not keys
            or any(key.casefold() in keys for key in context_tags.tag_values(record, "subsystem"))
            or bool(paths and any(at.path in paths for at in context.locator.locate_all(record)))
        )

    scoped = [it for it in records if in_scope(it) and (request.include_hot or not context_tags.is_hot(it))]
    hot = [RankedRecord(it, 1.0) for it in scoped if context_tags.is_hot(it)][: min(_HOT, most)]
    admitted = {it.id for it in scoped if context_tags.is_context(it)} - {it.record.id for it in hot}
    ranked, warning = rank(context, request.task, lambda it: it.id in admitted, most - len(hot))
    untagged = not any(map(context_tags.has_context_tags, records)) and (paths or not keys)
    code = _code_about(context, request.task, paths)[: min(_PLACES, most)] if untagged else []
    return _answer(
        context, request, hot + ranked, code, hot_included=bool(hot), **({"aside": warning} if warning else {})
    )


def _code_about(context: Context, task: str, paths: set[str]) -> list[Place]:
    regions = {path: [range(MAX_COUNT)] for path in paths} or None
    try:
        hits = seek_within(context, Seek(pattern=task, mode="semantic"), regions)
    except UsageError:
        return []
    return [
        Place(
            file_path=it["path"], line=it["match_line"], symbol=it["symbol"] or "", text=one_line(it["match_text"], 160)
        )
        for it in hits.build(0, min(hits.total, _PLACES))["nodes"]
    ]


class GetHot(Request):
    k: MaxResults = 20


@operation("context.get_hot_context", GetHot, command="context hot", text=_relevant_text)
def get_hot_context(context: Context, request: GetHot) -> Items[Relevant]:
    """The notes tagged `ctx:tier:hot`, the newest first. Without such tags, the most depended-on code and its notes."""
    records, most = shown_records(context, request), MAX_COUNT if request.all else request.k
    if any(context_tags.tag_values(it, "tier") for it in records):
        return _answer(
            context, request, [RankedRecord(it, 1.0) for it in records if context_tags.is_hot(it)][:most], []
        )
    graph = context.graph

    def heat(record: Record) -> float:
        places = (at for at in context.locator.locate_all(record) if at.state != "gone")
        return max((file.rank for at in places if (file := graph.catalog.by_path.get(at.path))), default=-1)

    warm = sorted(((heat(it), it) for it in records if it.anchors), key=lambda it: -it[0])
    found = [RankedRecord(it, round(value / (warm[0][0] or 1), 3)) for value, it in warm if value >= 0][:most]
    files = sorted((it for it in graph.files.values() if it.role == SOURCE), key=lambda it: (-it.rank, it.path))
    nodes = [it for it in graph.rows(Node, "file", [file.file for file in files[: 4 * _PLACES]]) if it.parent]
    # A type variable or an alias is named everywhere, and explains nothing.
    nodes.sort(key=lambda it: (it.kind in VARIABLE_KINDS, -it.rank, graph.files[it.file].path, it.line))
    code = [
        Place(file_path=graph.files[it.file].path, line=it.line, symbol=it.label, text=one_line(it.signature, 160))
        for it in nodes[: min(2 * _PLACES, most)]
    ]
    return _answer(context, request, found, code)
