"""Finds what a definition calls, and builds and prints the answer of `callees`. It is the mirror of `callers`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from heapq import nsmallest
from itertools import groupby
from typing import NamedTuple, NotRequired, TypedDict

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.dispatch import PossibleTargets
from graphmind.navigate.hierarchy import closure
from graphmind.navigate.lookup import Lookup, describe, label_with_place, or_empty_message
from graphmind.navigate.ordering import count_shared_folders
from graphmind.render.budget import Items
from graphmind.store.edge_kinds import CALL_KINDS, PROPERTY_CALL_KINDS, WRITTEN_CALL_KINDS, counts_as_call
from graphmind.store.graph import Graph
from graphmind.store.schema import EXTERNAL, POSSIBLE, RESOLVED, UNSETTLED, Edge, ImportRow, Node

_RESOLUTION_ORDER = (RESOLVED, POSSIBLE, UNSETTLED, EXTERNAL)
# A call can have hundreds of possible targets, so a row names only the likeliest few.
_MAX_TARGETS = 3
# The text form gives this many of the lines on which one function is called.
_MAX_LINE_NUMBERS = 20


class Target(TypedDict):
    label: str
    file_path: str
    line: int


class CalleeRow(TypedDict):
    caller: str
    name: str
    resolution: str
    call_lines: list[int]
    targets: list[Target]  # If the call has many possible targets, these are the likeliest few.
    candidates: int  # This counts all the targets, listed or not.
    runs: NotRequired[list[Target]]  # These run without being named, such as the constructor of a called class.


class Callees(Lookup):
    callees: list[CalleeRow]


class Callee(NamedTuple):
    """Groups the calls in one caller that have the same name and the same targets."""

    caller: Node
    name: str
    resolution: str
    lines: list[int]
    targets: tuple[Node, ...]  # A virtual call or a match by name may have several targets. They are not sorted.
    implied: dict[int, Node]  # The calls also run these definitions, which they do not name.


def find_callees(graph: Graph, callers: Sequence[Node]) -> list[Callee]:
    """Returns what each definition calls. The calls of a nested definition count for the outer one too."""
    children: dict[int, list[int]] = defaultdict(list)
    for node in graph.rows(Node, "file", [caller.file for caller in callers]):
        children[node.parent].append(node.id)
    inner_ids = {caller.id: closure(children, [caller.id]) for caller in callers}
    edges = graph.rows(Edge, "source", (source for ids in inner_ids.values() for source in ids))
    # These kinds cover all calls, and also references, because reading a property runs it.
    edges = [edge for edge in edges if edge.kind in PROPERTY_CALL_KINDS]
    edges_by_source: dict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        edges_by_source[edge.source].append(edge)
    targets, callees = _CallTargets(graph, edges), []
    for caller in callers:
        own_edges = (edge for source in inner_ids[caller.id] for edge in edges_by_source.get(source, ()))
        callees += _group_calls(caller, own_edges, targets)
    return callees


class _CallTargets:
    """Finds the targets of call edges. Equal sets of targets are one object, so they compare in constant time."""

    def __init__(self, graph: Graph, edges: Sequence[Edge]) -> None:
        self._graph = graph
        self._nodes = graph.nodes(edge.target for edge in edges)
        self._possible = PossibleTargets(graph, edges)
        self._cache: dict[tuple[object, ...], list[tuple[str, tuple[Node, ...]]]] = {}
        self._interned: dict[frozenset[int], tuple[Node, ...]] = {}

    def of(self, edge: Edge) -> list[tuple[str, tuple[Node, ...]]]:
        """Returns the edge's targets in groups, each with its resolution. An edge that is no call has none."""
        family = self._graph.files[edge.file].family
        key = edge.kind, edge.name, edge.target, edge.resolution, edge.receiver, edge.guess, family
        if key not in self._cache:
            self._cache[key] = [(resolution, self._intern(nodes)) for resolution, nodes in self._find(edge)]
        return self._cache[key]

    def _find(self, edge: Edge) -> Iterator[tuple[str, list[Node]]]:
        candidates = [*self._possible.overrides(edge), *self._possible.namesakes(edge)]
        candidates = [node for node in candidates if counts_as_call(edge.kind, node.kind)]
        if candidates:
            yield POSSIBLE, candidates
        if target := self._nodes.get(edge.target):
            if counts_as_call(edge.kind, target.kind):
                yield edge.resolution, [target]
        elif edge.kind in CALL_KINDS and not (candidates and edge.resolution == UNSETTLED):
            yield edge.resolution, []

    def _intern(self, nodes: Iterable[Node]) -> tuple[Node, ...]:
        by_id = {node.id: node for node in nodes}
        return self._interned.setdefault(frozenset(by_id), tuple(by_id.values()))


def _group_calls(caller: Node, edges: Iterable[Edge], call_targets: _CallTargets) -> list[Callee]:
    callees: dict[tuple[str, str, int], Callee] = {}
    written_calls: dict[tuple[int, int, str], list[Callee]] = {}
    for edge in sorted(edges, key=_edge_order):
        is_implied = edge.kind in CALL_KINDS and edge.kind not in WRITTEN_CALL_KINDS
        for resolution, targets in call_targets.of(edge):
            site = edge.line, edge.col, resolution
            # The implied call of a constructor joins the row of its class, unless several classes may be called here.
            if is_implied and len(written_calls.get(site, ())) == 1:
                written_calls[site][0].implied.update({node.id: node for node in targets})
                continue
            name = targets[0].name if is_implied and targets else edge.name
            callee = callees.setdefault(
                (name, resolution, id(targets)), Callee(caller, name, resolution, [], targets, {})
            )
            if edge.line not in callee.lines[-1:]:
                callee.lines.append(edge.line)
            if edge.kind in WRITTEN_CALL_KINDS and edge.target:
                written_calls.setdefault(site, []).append(callee)
    return sorted(callees.values(), key=lambda callee: _RESOLUTION_ORDER.index(callee.resolution))


def _edge_order(edge: Edge) -> tuple[object, ...]:
    """Returns a key that sorts edges by line and name, with a written call before the calls that it implies."""
    return edge.line, edge.name, edge.kind not in WRITTEN_CALL_KINDS, edge.target, edge.col, edge.guess, edge.kind


def list_callees(graph: Graph, callers: Sequence[Node]) -> Items[Callees]:
    callees = find_callees(graph, callers)
    likeliest: dict[tuple[int, int], Sequence[Node]] = {}

    @cache
    def row(position: int) -> CalleeRow:
        callee = callees[position]
        key = callee.caller.file, id(callee.targets)
        if key not in likeliest:
            likeliest[key] = _likeliest_targets(graph, callee.caller.file, callee.targets)
        result: CalleeRow = {
            "caller": label_with_place(describe(graph, callee.caller)),
            "name": callee.name,
            "resolution": callee.resolution,
            "call_lines": callee.lines,
            "targets": [_target(graph, node) for node in likeliest[key]],
            "candidates": len(callee.targets),
        }
        if callee.implied:
            implied = sorted(
                callee.implied.values(), key=lambda node: (graph.files[node.file].path, node.line, node.col)
            )
            result["runs"] = [_target(graph, node) for node in implied]
        return result

    return Items(len(callees), lambda start, stop: {"callees": list(map(row, range(len(callees))[start:stop]))})


def _target(graph: Graph, node: Node) -> Target:
    return {"label": node.label, "file_path": graph.files[node.file].path, "line": node.line}


def _likeliest_targets(graph: Graph, calling_file: int, candidates: Sequence[Node]) -> Sequence[Node]:
    """Returns the few candidates nearest to the calling file. Candidates in it or in its imports come first."""
    if len(candidates) <= 1:
        return candidates
    imports = graph.rows(ImportRow, "file", [calling_file])
    imported = graph.nodes(id_ for row in imports for id_ in (row.source, row.bound))
    near_files = {calling_file, *(node.file for node in imported.values())}
    calling_path = graph.files[calling_file].path

    def order(node: Node) -> tuple[object, ...]:
        file = graph.files[node.file]
        distance = node.file not in near_files, ROLE_ORDER[file.role], -count_shared_folders(calling_path, file.path)
        return *distance, -round(node.rank, 2), file.path, node.line, node.col

    return nsmallest(_MAX_TARGETS, candidates, key=order)


def callees_text(result: Callees) -> list[str]:
    lines = []
    for caller, calls in groupby(result["callees"], lambda row: row["caller"]):
        lines.append(f"{caller} calls")
        for resolution, group in groupby(calls, lambda row: row["resolution"]):
            rows = list(group)
            if not rows[0]["targets"]:
                lines.append(f"{resolution}: {', '.join(dict.fromkeys(row['name'] for row in rows))}")
                continue
            if resolution == POSSIBLE:
                lines.append("possible:")
            lines += map(_callee_line, rows)
    return or_empty_message(lines, result, "no calls")


def _callee_line(row: CalleeRow) -> str:
    targets = [f"{target['label']} {target['file_path']}:{target['line']}" for target in row["targets"]]
    if row["candidates"] > _MAX_TARGETS:
        targets.append(f"{row['candidates'] - _MAX_TARGETS} more")
    numbers = ",".join(map(str, row["call_lines"][:_MAX_LINE_NUMBERS]))
    if len(row["call_lines"]) > _MAX_LINE_NUMBERS:
        numbers += "…"
    return f" :{numbers} {' | '.join(targets)}{_runs_text(row)}"


def _runs_text(row: CalleeRow) -> str:
    """Names what a call runs besides its target, as in `(runs __init__ :12)`.

    The target's own name and path are not repeated.
    """
    parts = []
    for (label, path), group in groupby(row.get("runs", ()), lambda target: (target["label"], target["file_path"])):
        called = row["targets"][0]
        numbers = ",".join(str(target["line"]) for target in group)
        shown_path = "" if path == called["file_path"] else path
        parts.append(f"{label.removeprefix(called['label'] + '.')} {shown_path}:{numbers}")
    return f" (runs {', '.join(parts)})" if parts else ""
