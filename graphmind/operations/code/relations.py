"""Declares `callees`, `imports`, `implementations` and `hierarchy`, which say what a symbol is related to."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.navigate.callees import Callees, callees_text, list_callees
from graphmind.navigate.imports import Imports, imports_text, list_file_imports, list_importers
from graphmind.navigate.lookup import Lookup, definition_positions, look_up, or_not_found
from graphmind.navigate.relatives import Relative, find_relatives, relatives_text
from graphmind.operations.code.arguments import Name
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.positions import Position
from graphmind.store.schema import POSSIBLE, Node


class SymbolRequest(Request):
    name: Name


def _callee_positions(result: Callees) -> list[Position]:
    certain = (row for row in result["callees"] if row["resolution"] != POSSIBLE)
    return [Position(target["file_path"], target["line"], defines=True) for row in certain for target in row["targets"]]


@operation(
    "code.find_callees",
    SymbolRequest,
    command="callees",
    positional=("name",),
    text=or_not_found(callees_text),
    positions=_callee_positions,
)
def find_callees(context: Context, request: SymbolRequest) -> Items[Callees]:
    """List what a function or class calls."""
    return look_up(context, request.name, lambda nodes: list_callees(context.graph, nodes))


class FindImports(Request):
    module: Annotated[str, about("A module or package as it is imported, or a path.", min_length=1, max_length=4096)]
    outgoing: Annotated[bool, about("Instead, list what this file imports.", advanced=True)] = False


def _import_positions(result: Imports) -> list[Position]:
    return [Position(row["importing_file"], row["import_line"]) for row in result["imports"]]


@operation(
    "code.find_imports",
    FindImports,
    command="imports",
    positional=("module",),
    text=imports_text,
    positions=_import_positions,
)
def find_imports(context: Context, request: FindImports) -> Items[Imports]:
    """List the files that import a module."""
    if request.outgoing:
        return list_file_imports(context.graph, request.module, context.path)
    return list_importers(context.graph, request.module.strip(), context.path)


class Implementations(Lookup):
    implementations: list[Relative]


def _implementations_text(result: Implementations) -> list[str]:
    return relatives_text(result["implementations"], result)


def _implementation_positions(result: Implementations) -> list[Position]:
    return definition_positions(result["implementations"])


@operation(
    "code.find_implementations",
    SymbolRequest,
    command="implementations",
    positional=("name",),
    text=or_not_found(_implementations_text),
    positions=_implementation_positions,
)
def find_implementations(context: Context, request: SymbolRequest) -> Items[Implementations]:
    """List the subtypes of a type, or the overrides of a method."""

    def answer(nodes: list[Node]) -> Items[Implementations]:
        rows = [row for node in nodes for row in find_relatives(context.graph, node, upwards=False)]
        return Items(len(rows), lambda start, stop: {"implementations": rows[start:stop]})

    return look_up(context, request.name, answer, across_repositories=True)


class HierarchyResult(Lookup):
    hierarchy: list[Relative]


def _hierarchy_text(result: HierarchyResult) -> list[str]:
    return relatives_text(result["hierarchy"], result)


def _hierarchy_positions(result: HierarchyResult) -> list[Position]:
    return definition_positions(result["hierarchy"])


@operation(
    "code.hierarchy",
    SymbolRequest,
    command="hierarchy",
    positional=("name",),
    text=or_not_found(_hierarchy_text),
    positions=_hierarchy_positions,
)
def hierarchy(context: Context, request: SymbolRequest) -> Items[HierarchyResult]:
    """List a type's supertypes and subtypes, or a method's bases and overrides."""

    def answer(nodes: list[Node]) -> Items[HierarchyResult]:
        rows = []
        for node in nodes:
            rows += find_relatives(context.graph, node, upwards=True)
            rows += find_relatives(context.graph, node, upwards=False)
        return Items(len(rows), lambda start, stop: {"hierarchy": rows[start:stop]})

    return look_up(context, request.name, answer, across_repositories=True)
