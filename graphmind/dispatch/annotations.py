"""Adds stored notes to an answer about code.

The answer gains the notes that are tied to the symbols it shows. If the workspace has no symbol with the requested
name, the operation is run again on the code chunks, which are snippets of code stored in the memory.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from graphmind.base.errors import BusyError, MemoryFileError, UsageError
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.context import Context
from graphmind.memory.search.code_chunks import CodeChunkIndex
from graphmind.navigate.symbols import modules_of, symbol_at
from graphmind.operations.registry import Operation, Request
from graphmind.render.budget import Items, Note, add_remark, with_remark
from graphmind.render.positions import Position
from graphmind.store.graph import Graph

# More notes than this would crowd out the answer itself.
MAX_NOTES = 8


def run_with_notes(context: Context, operation: Operation[..., Any], request: Request) -> Items[Any]:
    """Run an operation, and attach notes to its answer. If the memory cannot be read, answer without notes."""
    if operation.positions is None:
        return operation.function(context, request)
    try:
        has_records = bool(context.store.records)
    except (MemoryFileError, BusyError) as error:
        problem = "the memory is busy" if isinstance(error, BusyError) else "the memory cannot be read: see `doctor`"
        return with_remark(operation.function(context, request), f"no notes, since {problem}")
    items = operation.function(context, request)
    if not has_records:
        return items
    if operation.group == "code" and not context.repo and _is_unknown_name(items):
        return _answer_from_code_chunks(context, operation, request) or items
    index = context.index_manager.cached(AnchorIndex)
    if not index.refresh():
        return items
    return _with_notes(context, operation, items, index, None if request.all else MAX_NOTES)


def _is_unknown_name(items: Items[Any]) -> bool:
    """Say whether an answer is empty because no symbol has the requested name, or no file imports that module."""
    if items.total:
        return False
    result = items.build(0, 0)
    return "not_found" in result or "imports" in result


def _answer_from_code_chunks(context: Context, operation: Operation[..., Any], request: Request) -> Items[Any] | None:
    """Run the operation on the code chunks stored in the memory. Return None if the name is not found there either."""
    index_manager = context.index_manager.cached(CodeChunkIndex).index_manager_for(context.tenant, request.project_id)
    if index_manager is None:
        return None
    try:
        items = operation.function(context.enter_context(Context(index_manager, context.caller)), request)
    except UsageError:
        return None
    if _is_unknown_name(items):
        return None
    return with_remark(items, "found in code chunks of the memory, not in the workspace")


def label_at(graph: Graph, position: Position) -> str:
    """Return the label, such as `Cart.total`, of the definition at or around a position. Return "" if there is none."""
    if (file := graph.catalog.by_path.get(position.path)) is None:
        return ""
    nodes = graph.definitions([file.file])[file.file]
    defined_on_line = [node for node in nodes if position.defines and node.line == position.line]
    if position.defines and position.line == 1 and not defined_on_line:
        defined_on_line = modules_of(graph, [file])
    node = min(defined_on_line, key=lambda node: node.col, default=None) or symbol_at(nodes, position.line)
    return node.label if node else ""


def _with_notes(
    context: Context, operation: Operation[..., Any], items: Items[Any], index: AnchorIndex, max_notes: int | None
) -> Items[Any]:
    label = cache(lambda position: label_at(context.graph.whole, position))

    def find_notes(positions: list[Position]) -> list[Note]:
        notes: dict[str, Note] = {}
        keys = [(position.path, label(position)) for position in positions]
        for record, _, location in index.notes_at(context.locator, context.tenant, keys):
            # A note on lines outside any definition is shown only if the answer shows one of those lines.
            if location.label or any(
                position.path == location.path and location.line <= position.line <= location.line_end
                for position in positions
            ):
                symbol = location.label or f"{location.path}:{location.line}"
                note = Note(chunk_id=record.id, symbol=symbol, state=location.state, text=record.headline)
                notes.setdefault(record.id, note)
        return list(notes.values())

    def attach_notes(items: Items[Any], max_notes: int | None) -> Items[Any]:
        def build(start: int, stop: int) -> Any:
            result = items.build(start, stop)
            assert operation.positions is not None
            # `context.graph` is cached on first use, so `vars` shows whether the operation opened the index. An answer
            # that did not need the index is about files outside the workspace. Such files have no notes, and a search
            # for notes would needlessly index the workspace.
            positions = list(operation.positions(result)) if "graph" in vars(context) else []
            notes = find_notes(positions) if positions and max_notes != 0 else []
            if not notes:
                return result
            result = {**result, "notes": notes[:max_notes]}
            if max_notes and len(notes) > max_notes:
                return add_remark(result, f"{len(notes) - max_notes} more notes: `memory list --symbol NAME`")
            return result

        def smaller() -> Items[Any] | None:
            """Return a shorter answer. The notes are cut to one and then to none before the items are shortened."""
            # With `prefer_smaller`, the items are shortened just to fit more of them, which is no reason to drop notes.
            if items.prefer_smaller or max_notes == 0:
                shorter = items.smaller()
                return attach_notes(shorter, max_notes) if shorter else None
            return attach_notes(items, 0 if max_notes == 1 else 1)

        return replace(items, build=build, smaller=smaller)

    return attach_notes(items, max_notes)
