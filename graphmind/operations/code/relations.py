"""`callees`, `imports`, `implementations` and `hierarchy`: what a symbol leads to."""

from __future__ import annotations

from functools import cache
from itertools import groupby
from typing import Annotated, TypedDict

from graphmind.memory.context import Context
from graphmind.navigate.callees import Callee, callees_of, likeliest_first
from graphmind.navigate.hierarchy import Relative, overriders, relatives
from graphmind.navigate.imports import importers_of
from graphmind.navigate.symbols import file_order, require_file
from graphmind.operations.code.symbols import (
    Definition,
    Lookup,
    Name,
    defined,
    described,
    located,
    look_up,
    or_not_found,
)
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.positions import Position
from graphmind.store.graph import Graph
from graphmind.store.schema import POSSIBLE, ImportRow, Node

_CANDIDATES = 3
_LINES = 20


class OfSymbol(Request):
    name: Name


class Target(TypedDict):
    label: str
    file_path: str
    line: int


class Called(TypedDict):
    caller: str
    name: str
    resolution: str
    call_lines: list[int]
    targets: list[Target]  # For a possible call, the likeliest few.
    candidates: int


class Callees(Lookup):
    callees: list[Called]


def _target(graph: Graph, node: Node) -> Target:
    return {"label": node.label, "file_path": graph.files[node.file].path, "line": node.line}


def _callee_positions(result: Callees) -> list[Position]:
    targets = (to for it in result["callees"] if it["resolution"] != POSSIBLE for to in it["targets"])
    return [Position(to["file_path"], to["line"], defines=True) for to in targets]


def _callees_text(result: Callees) -> list[str]:
    lines = []
    for caller, calls in groupby(result["callees"], lambda it: it["caller"]):
        lines.append(f"{caller} calls")
        for resolution, alike in groupby(calls, lambda it: it["resolution"]):
            rows = list(alike)
            if not rows[0]["targets"]:
                lines.append(f"{resolution}: {', '.join(dict.fromkeys(it['name'] for it in rows))}")
                continue
            lines += ["possible:"] * (resolution == POSSIBLE)
            for it in rows:
                targets = " | ".join(f"{to['label']} {to['file_path']}:{to['line']}" for to in it["targets"])
                more = f" | {it['candidates'] - _CANDIDATES} more" * (it["candidates"] > _CANDIDATES)
                numbers = ",".join(map(str, it["call_lines"][:_LINES])) + "…" * (len(it["call_lines"]) > _LINES)
                lines.append(f" :{numbers} {targets}{more}")
    return lines or ([] if result["truncated"] else ["no calls"])


@operation(
    "code.find_callees",
    OfSymbol,
    command="callees",
    positional=("name",),
    tool="related",
    text=or_not_found(_callees_text),
    positions=_callee_positions,
)
def find_callees(context: Context, request: OfSymbol) -> Items[Callees]:
    """What a function or class calls."""
    graph = context.graph

    def called(callee: Callee) -> Called:
        likeliest = likeliest_first(graph, callee.caller, callee.targets)[:_CANDIDATES]
        return {
            "caller": located(described(graph, callee.caller)),
            "name": callee.name,
            "resolution": callee.resolution,
            "call_lines": callee.lines,
            "targets": [_target(graph, node) for node in likeliest],
            "candidates": len(callee.targets),
        }

    def answer(nodes: list[Node]) -> Items[Callees]:
        callees = callees_of(graph, nodes)
        row = cache(lambda position: called(callees[position]))
        return Items(len(callees), lambda start, stop: {"callees": list(map(row, range(len(callees))[start:stop]))})

    return look_up(context, request.name, answer)


class FindImports(Request):
    module: Annotated[str, about("A module or package as it is imported, or a path.", min_length=1, max_length=4096)]
    outgoing: Annotated[bool, about("Instead, list what this file imports.", rare=True)] = False


class Import(TypedDict):
    importing_file: str
    import_line: int
    module: str  # As written.
    name: str | None
    alias: str | None
    target: str  # A file of the workspace, or else the module as written.


class Imports(Paged):
    imports: list[Import]


def _import_positions(result: Imports) -> list[Position]:
    return [Position(it["importing_file"], it["import_line"]) for it in result["imports"]]


def _imports_text(result: Imports) -> list[str]:
    lines = []
    for target, imports in groupby(result["imports"], lambda it: it["target"]):
        lines.append(f"{target} is imported by")
        for (path, line), together in groupby(imports, lambda it: (it["importing_file"], it["import_line"])):
            names = ((it["name"] or "") + (f" as {it['alias']}" if it["alias"] else "") for it in together)
            lines.append(f" {path}:{line} {', '.join(name.strip() for name in names if name)}".rstrip())
    return lines or ([] if result["truncated"] else ["no imports"])


@operation(
    "code.find_imports",
    FindImports,
    command="imports",
    positional=("module",),
    tool="related",
    text=_imports_text,
    positions=_import_positions,
)
def find_imports(context: Context, request: FindImports) -> Items[Imports]:
    """Which files import a module."""
    graph = context.graph
    if request.outgoing:
        rows = sorted(graph.rows(ImportRow, "file", [require_file(graph, request.module, context.path).file]))
        modules = {id_: graph.files[node.file].path for id_, node in graph.nodes(row.source for row in rows).items()}
        found = [(modules.get(row.source, row.module), row) for row in rows]
    else:
        found = importers_of(graph, request.module.strip(), context.path)

    def shown(target: str, row: ImportRow) -> Import:
        return {
            "importing_file": graph.files[row.file].path,
            "import_line": row.line,
            "module": row.module,
            "name": row.name or None,
            "alias": row.alias or None,
            "target": target,
        }

    return Items(len(found), lambda start, stop: {"imports": [shown(*each) for each in found[start:stop]]})


class Related(Definition):
    of: str  # The definition that was asked about.
    relation: str  # supertype, subtype, overridden or override.
    depth: int
    resolution: str


class Implementations(Lookup):
    implementations: list[Related]


class Hierarchy(Lookup):
    hierarchy: list[Related]


def _related_text(rows: list[Related], result: Paged) -> list[str]:
    lines = []
    for (of, relation), related in groupby(rows, lambda it: (it["of"], it["relation"])):
        lines.append(f"overridden by {of}" if relation == "overridden" else f"{relation}s of {of}")
        for it in related:
            lines.append(f"{' ' * min(it['depth'], 40)}{located(it)}{' (possible)' * (it['resolution'] == POSSIBLE)}")
    return lines or ([] if result["truncated"] else ["none in the workspace"])


def _implementation_positions(result: Implementations) -> list[Position]:
    return defined(result["implementations"])


def _hierarchy_positions(result: Hierarchy) -> list[Position]:
    return defined(result["hierarchy"])


def _implementations_text(result: Implementations) -> list[str]:
    return _related_text(result["implementations"], result)


def _hierarchy_text(result: Hierarchy) -> list[str]:
    return _related_text(result["hierarchy"], result)


def _family(graph: Graph, node: Node, *, upwards: bool) -> list[Related]:
    """Depth first, so that each type follows the one through which it is related."""
    is_member = node.kind in ("method", "property", "field")
    found = (overriders if is_member else relatives)(graph.whole, [node.id], upwards=upwards)
    relation = (("subtype", "supertype"), ("override", "overridden"))[is_member][upwards]
    nodes = graph.nodes(relative.id for relative in found)
    if is_member or not upwards:
        found.sort(key=lambda it: (file_order(graph.files[nodes[it.id].file]), nodes[it.id].line))
    reached: dict[int, list[Relative]] = {}
    for relative in reversed(found):
        reached.setdefault(relative.via, []).append(relative)
    rows: list[Related] = []
    of, pending = located(described(graph, node)), reached.pop(node.id, [])
    while pending:
        it = pending.pop()
        relative_ = described(graph, nodes[it.id])
        # What a repository's types inherit from is part of them, wherever it is.
        if upwards or nodes[it.id].file in graph.files:
            rows.append({**relative_, "of": of, "relation": relation, "depth": it.depth, "resolution": it.resolution})
        pending += reached.pop(it.id, [])
    return rows


@operation(
    "code.find_implementations",
    OfSymbol,
    command="implementations",
    positional=("name",),
    tool="related",
    text=or_not_found(_implementations_text),
    positions=_implementation_positions,
)
def find_implementations(context: Context, request: OfSymbol) -> Items[Implementations]:
    """The subtypes of a type, or the overrides of a method."""

    def answer(nodes: list[Node]) -> Items[Implementations]:
        rows = [row for node in nodes for row in _family(context.graph, node, upwards=False)]
        return Items(len(rows), lambda start, stop: {"implementations": rows[start:stop]})

    return look_up(context, request.name, answer, used=True)


@operation(
    "code.hierarchy",
    OfSymbol,
    command="hierarchy",
    positional=("name",),
    tool="related",
    text=or_not_found(_hierarchy_text),
    positions=_hierarchy_positions,
)
def hierarchy(context: Context, request: OfSymbol) -> Items[Hierarchy]:
    """The supertypes and subtypes of a type, or the same for a method."""

    def answer(nodes: list[Node]) -> Items[Hierarchy]:
        rows = [row for node in nodes for up in (True, False) for row in _family(context.graph, node, upwards=up)]
        return Items(len(rows), lambda start, stop: {"hierarchy": rows[start:stop]})

    return look_up(context, request.name, answer, used=True)
