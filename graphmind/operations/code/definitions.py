"""Declares `def`, `show` and `outline`, which say what is defined and where."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.navigate.definitions import (
    Definitions,
    Sources,
    definitions_text,
    list_definitions,
    list_sources,
    sources_text,
)
from graphmind.navigate.lookup import definition_positions, look_up, or_not_found
from graphmind.navigate.outline import OutlineResult, outline_of, outline_text
from graphmind.operations.code.arguments import Name
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.positions import Position


def _positions(result: Definitions | Sources) -> list[Position]:
    return definition_positions(result["definitions"])


class FindDefinition(Request):
    name: Name


@operation(
    "code.find_definition",
    FindDefinition,
    command="def",
    positional=("name",),
    text=or_not_found(definitions_text),
    positions=_positions,
)
def find_definition(context: Context, request: FindDefinition) -> Items[Definitions]:
    """Find where a symbol is defined, with its signature."""
    return look_up(context, request.name, lambda nodes: list_definitions(context.graph, nodes))


class Show(Request):
    name: Name


@operation(
    "code.show",
    Show,
    command="show",
    positional=("name",),
    text=or_not_found(sources_text),
    positions=_positions,
)
def show(context: Context, request: Show) -> Items[Sources]:
    """Show the source of one symbol."""
    return look_up(context, request.name, lambda nodes: list_sources(context.graph, nodes, whole_lines=request.all))


class Outline(Request):
    path: Annotated[str, about("A file, a folder or a symbol.", max_length=4096)]
    depth: Annotated[int, about("How many levels of nesting to show.", ge=1)] | None = None


def _outline_positions(result: OutlineResult) -> list[Position]:
    return [Position(entry["file_path"], entry["line"], defines=True) for entry in result["symbols"]]


@operation(
    "code.outline",
    Outline,
    command="outline",
    positional=("path",),
    text=or_not_found(outline_text),
    positions=_outline_positions,
)
def outline(context: Context, request: Outline) -> Items[OutlineResult]:
    """List the definitions in a file, folder or class, with their lines and signatures."""
    return outline_of(context, request.path, request.depth)
