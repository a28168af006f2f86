"""What the memory adds to answers about code: the notes on the symbols shown, and code that only it holds."""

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
from graphmind.render.budget import Items, Note
from graphmind.render.positions import Position
from graphmind.store.graph import Graph

MAX_NOTES = 8


def annotated(context: Context, operation: Operation[..., Any], request: Request) -> Items[Any]:
    """Run an operation. Whatever is wrong with the memory, questions about code are answered."""
    if operation.positions is None:
        return operation.function(context, request)
    try:
        has_records = bool(context.store.records)
    except (MemoryFileError, BusyError) as error:
        problem = "the memory is busy" if isinstance(error, BusyError) else "the memory cannot be read: see `doctor`"
        return _with_aside(operation.function(context, request), f"no notes, since {problem}")
    items = operation.function(context, request)
    if not has_records:
        return items
    if operation.name.startswith("code.") and not context.repo and _knows_nothing(items):
        return _in_snippets(context, operation, request) or items
    index = context.index_manager.kept(AnchorIndex)
    return (
        _with_notes(context, operation, items, index, None if request.all else MAX_NOTES) if index.refresh() else items
    )


def _knows_nothing(items: Items[Any]) -> bool:
    return not items.total and not items.build(0, 0).keys().isdisjoint(("not_found", "imports"))


def _with_aside(items: Items[Any], aside: str) -> Items[Any]:
    def smaller() -> Items[Any] | None:
        return _with_aside(less, aside) if (less := items.smaller()) else None

    return replace(items, build=lambda start, stop: {**items.build(start, stop), "aside": aside}, smaller=smaller)


def _in_snippets(context: Context, operation: Operation[..., Any], request: Request) -> Items[Any] | None:
    index_manager = context.index_manager.kept(CodeChunkIndex).index_manager_for(context.tenant, request.project_id)
    if index_manager is None:
        return None
    try:
        items = operation.function(context.enter_context(Context(index_manager, context.caller)), request)
    except UsageError:
        return None
    return (
        None
        if _knows_nothing(items)
        else _with_aside(items, "found in code chunks of the memory, not in the workspace")
    )


def label_at(graph: Graph, position: Position) -> str:
    """The definition that a position shows or lies in, if there is one."""
    if (file := graph.catalog.by_path.get(position.path)) is None:
        return ""
    nodes = graph.definitions([file.file])[file.file]
    named = [node for node in nodes if position.defines and node.line == position.line]
    if position.defines and position.line == 1 and not named:
        named = modules_of(graph, [file])
    node = min(named, key=lambda it: it.col, default=None) or symbol_at(nodes, position.line)
    return node.label if node else ""


def _with_notes(
    context: Context, operation: Operation[..., Any], items: Items[Any], index: AnchorIndex, most: int | None
) -> Items[Any]:
    label = cache(lambda position: label_at(context.graph.whole, position))

    def notes_on(positions: list[Position]) -> list[Note]:
        notes: dict[str, Note] = {}
        for record, _, at in index.notes_at(
            context.locator, context.tenant, [(it.path, label(it)) for it in positions]
        ):
            if at.label or any(it.path == at.path and at.line <= it.line <= at.line_end for it in positions):
                symbol = at.label or f"{at.path}:{at.line}"
                notes.setdefault(
                    record.id, Note(chunk_id=record.id, symbol=symbol, state=at.state, text=record.headline)
                )
        return list(notes.values())

    def noted(items: Items[Any], most: int | None) -> Items[Any]:
        def build(start: int, stop: int) -> Any:
            result = items.build(start, stop)
            assert operation.positions is not None
            # What lies outside the workspace has no notes, and should not cause it to be indexed.
            positions = list(operation.positions(result)) if "graph" in vars(context) else []
            if not positions or not (notes := notes_on(positions)):
                return result
            more = len(notes) - len(notes[:most])
            aside = {"aside": f"{more} more notes: `memory list --symbol NAME`"} if more and most else {}
            return {**result, "notes": notes[:most], **aside} if most != 0 else result

        def smaller() -> Items[Any] | None:
            """The answer itself comes before its notes."""
            if items.fill or most == 0:
                return noted(less, most) if (less := items.smaller()) else None
            return noted(items, 1 if most is None or most > 1 else 0)

        return replace(items, build=build, smaller=smaller)

    return noted(items, most)
