"""Declares `callers` and `refs`, which say where a symbol is used."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.navigate.lookup import definition_positions, look_up, or_not_found
from graphmind.navigate.usage import Callers, References, UsageOptions, list_callers, list_references
from graphmind.navigate.usage_text import callers_text, references_text
from graphmind.operations.code.arguments import Name
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.positions import Position

# Real chains of callers end well before this depth.
MAX_DEPTH = 50

WithSource = Annotated[bool, about("Show each line's text.")]


class FindCallers(Request):
    name: Name
    depth: Annotated[int, about("Also the callers of callers, to this depth.", ge=1, le=MAX_DEPTH)] = 1
    source: WithSource = False


class FindReferences(Request):
    name: Name
    source: WithSource = False


def _options(request: FindCallers | FindReferences) -> UsageOptions:
    has_own_budget = bool(request.max_tokens or request.offset)
    return UsageOptions(with_source=request.source, unlimited=request.all, has_own_budget=has_own_budget)


def _caller_positions(result: Callers) -> list[Position]:
    calls = [Position(caller["caller_file"], caller["call_line"]) for caller in result["callers"]]
    return definition_positions(result["definitions"]) + calls


@operation(
    "code.find_callers",
    FindCallers,
    command="callers",
    positional=("name",),
    text=or_not_found(callers_text),
    positions=_caller_positions,
)
def find_callers(context: Context, request: FindCallers) -> Items[Callers]:
    """Find what calls a function, method or class. Resolved calls come first, then possible ones."""
    graph, options = context.graph, _options(request)
    return look_up(
        context,
        request.name,
        lambda nodes: list_callers(graph, nodes, request.depth, options),
        across_repositories=True,
    )


def _reference_positions(result: References) -> list[Position]:
    references = [Position(reference["file_path"], reference["line"]) for reference in result["references"]]
    return definition_positions(result["definitions"]) + references


@operation(
    "code.find_references",
    FindReferences,
    command="refs",
    positional=("name",),
    text=or_not_found(references_text),
    positions=_reference_positions,
)
def find_references(context: Context, request: FindReferences) -> Items[References]:
    """Find every use of a symbol: calls, imports, bases and other mentions."""
    graph, options = context.graph, _options(request)
    return look_up(
        context, request.name, lambda nodes: list_references(graph, nodes, options), across_repositories=True
    )
