"""Finds the notes and the code to read before a task.

A note with the tag `ctx:tier:hot` is called a hot note. Hot notes come first, whether or not they match the task.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.search import context_tags
from graphmind.memory.search.ranking import RankedRecord, rank
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.hits import Hit, hit_view
from graphmind.memory.views.records import record_lines
from graphmind.render.budget import Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line
from graphmind.reports.briefing.subsystems import anchored_paths, graph_subsystem_files
from graphmind.store.schema import Node
from graphmind.syntax.facts import VARIABLE_KINDS

# At most this many hot notes are put first, to leave room for the notes that match the task.
_MAX_HOT_NOTES = 5
# This many places in the code are offered for a task. They are only starting points, so a few are enough.
MAX_CODE_LOCATIONS = 5


class CodeLocation(TypedDict):
    file_path: str
    line: int
    symbol: str
    text: str


class ContextResult(Paged):
    results: list[Hit]
    hot_included: NotRequired[bool]
    code: NotRequired[list[CodeLocation]]  # This comes from the graph, when no note has `ctx:` tags.


def context_text(result: ContextResult) -> list[str]:
    if not result["total"]:
        return ["nothing"]
    notes = [line for hit in result["results"] for line in record_lines(hit)]
    return notes + [
        f"{code['file_path']}:{code['line']} {code['symbol']}: {code['text']}" for code in result.get("code", ())
    ]


def context_result(
    context: Context, notes: list[RankedRecord], code: list[CodeLocation], width: int, **extra: Any
) -> Items[ContextResult]:
    """Return pages that list the notes first and then the code. `extra` is added to every page."""
    trust = Trust(context.store, context.tenant)

    def build(start: int, stop: int, width: int) -> ContextResult:
        result = cast(
            ContextResult, {"results": [hit_view(context, trust, note, width) for note in notes[start:stop]], **extra}
        )
        if locations := code[max(0, start - len(notes)) : max(0, stop - len(notes))]:
            result["code"] = locations
        return result

    return shrinkable_items(len(notes) + len(code), build, width)


class RelevantNotes(NamedTuple):
    hot: list[RankedRecord]
    matching: list[RankedRecord]
    warning: str | None
    should_search_code: bool  # This is true if no note has `ctx:` tags, so that the code should be searched too.
    paths: set[str]  # If this is not empty, the search of the code is limited to these files.


def relevant_notes(
    context: Context, records: list[Record], task: str, subsystems: Iterable[str], limit: int, *, include_hot: bool
) -> RelevantNotes:
    """Return the records to read before a task. If `subsystems` is not empty, only records about them are used."""
    subsystem_keys = {key.strip().casefold() for key in subsystems} - {""}
    tagged_keys = {key.casefold() for record in records for key in context_tags.tag_values(record, "subsystem")}
    paths = {file.path for key in subsystem_keys - tagged_keys for file in graph_subsystem_files(context, key)}

    def in_scope(record: Record) -> bool:
        if not subsystem_keys or any(
            key.casefold() in subsystem_keys for key in context_tags.tag_values(record, "subsystem")
        ):
            return True
        return bool(paths) and any(location.path in paths for location in context.locator.locate_all(record))

    scoped = [record for record in records if in_scope(record) and (include_hot or not context_tags.is_hot(record))]
    hot = [RankedRecord(record, 1.0) for record in scoped if context_tags.is_hot(record)][: min(_MAX_HOT_NOTES, limit)]
    candidate_ids = {record.id for record in scoped if context_tags.can_be_context(record)} - {
        note.record.id for note in hot
    }
    matching, warning = rank(context, task, lambda record: record.id in candidate_ids, limit - len(hot))
    should_search_code = not any(map(context_tags.has_context_tags, records)) and bool(paths or not subsystem_keys)
    return RelevantNotes(hot, matching, warning, should_search_code, paths)


def hot_context(context: Context, records: list[Record], limit: int) -> tuple[list[RankedRecord], list[CodeLocation]]:
    """Return the hot notes.

    If no note has a `ctx:tier:` tag, return the most depended-on code and the notes on that code instead.
    """
    if any(context_tags.tag_values(record, "tier") for record in records):
        return [RankedRecord(record, 1.0) for record in records if context_tags.is_hot(record)][:limit], []
    return _notes_by_file_rank(context, records)[:limit], _central_code(context, min(2 * MAX_CODE_LOCATIONS, limit))


def _notes_by_file_rank(context: Context, records: list[Record]) -> list[RankedRecord]:
    """Order the notes that are attached to code by the highest rank among their files. The best score is 1."""
    files, ranked = context.graph.catalog.by_path, []
    for record in records:
        if ranks := [files[path].rank for path in anchored_paths(context, record) if path in files]:
            ranked.append(RankedRecord(record, max(ranks)))
    ranked.sort(key=lambda note: -note.score)
    return [note._replace(score=round(note.score / (ranked[0].score or 1), 3)) for note in ranked]


def _central_code(context: Context, limit: int) -> list[CodeLocation]:
    """Return the most depended-on definitions of the most depended-on source files."""
    graph = context.graph
    files = sorted(
        (file for file in graph.files.values() if file.role == SOURCE), key=lambda file: (-file.rank, file.path)
    )
    nodes = [
        node
        for node in graph.rows(Node, "file", [file.file for file in files[: 4 * MAX_CODE_LOCATIONS]])
        if node.parent
    ]
    # Variables come last, because a type variable or an alias is used everywhere and explains nothing.
    nodes.sort(key=lambda node: (node.kind in VARIABLE_KINDS, -node.rank, graph.files[node.file].path, node.line))
    return [
        CodeLocation(
            file_path=graph.files[node.file].path, line=node.line, symbol=node.label, text=one_line(node.signature, 160)
        )
        for node in nodes[:limit]
    ]
