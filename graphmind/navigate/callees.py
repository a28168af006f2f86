"""What a definition calls."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.outline import descendants
from graphmind.navigate.uses import shared_folders
from graphmind.store.graph import Graph
from graphmind.store.schema import CANDIDATE_KINDS, EXTERNAL, POSSIBLE, RESOLVED, UNSETTLED, Edge, ImportRow, Node

_ORDER = (RESOLVED, POSSIBLE, UNSETTLED, EXTERNAL)


class Callee(NamedTuple):
    name: str
    resolution: str
    lines: list[int]
    targets: list[Node]  # Several for a call known by its name alone: the candidates, the likeliest first.


def callees_of(graph: Graph, node: Node) -> list[Callee]:
    """Those of the definitions inside it too."""
    sources = [each.id for each, _ in descendants(graph.rows(Node, "file", [node.file]), node)]
    sites: dict[tuple[str, str, int, int], set[int]] = defaultdict(set)
    for edge in graph.rows(Edge, "source", sources):
        if edge.kind == "calls":
            sites[edge.name, edge.resolution, edge.target, edge.guess].add(edge.line)
    targets = graph.nodes(target for _, _, target, _ in sites)
    namesakes = _likeliest_first(graph, node, graph.rows(Node, "name", [name for name, _, _, guess in sites if guess]))
    callees = []
    for (name, resolution, target, guess), lines in sorted(sites.items()):
        candidates = [it for it in namesakes if it.name == name and it.kind in CANDIDATE_KINDS[guess]] if guess else []
        found = [targets[target]] if target in targets else candidates
        callees.append(Callee(name, POSSIBLE if candidates else resolution, sorted(lines), found))
    return sorted(callees, key=lambda callee: (_ORDER.index(callee.resolution), callee.lines[0]))


def _likeliest_first(graph: Graph, caller: Node, namesakes: list[Node]) -> list[Node]:
    home = graph.files[caller.file]
    rows = graph.rows(ImportRow, "file", [caller.file]) if namesakes else []
    near = {caller.file, *(node.file for node in graph.nodes(it for row in rows for it in row[-2:]).values())}

    def order(node: Node) -> tuple[object, ...]:
        file = graph.files[node.file]
        distance = node.file not in near, ROLE_ORDER[file.role], -shared_folders(home.path, file.path)
        return *distance, -round(node.rank, 2), file.path, node.line

    return sorted((node for node in namesakes if graph.files[node.file].family == home.family), key=order)
