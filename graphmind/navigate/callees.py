"""What a definition calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.uses import shared_folders
from graphmind.store.graph import Graph
from graphmind.store.schema import CANDIDATE_KINDS, EXTERNAL, POSSIBLE, RESOLVED, UNSETTLED, Edge, ImportRow, Node

_ORDER = (RESOLVED, POSSIBLE, UNSETTLED, EXTERNAL)


class Callee(NamedTuple):
    caller: Node
    name: str
    resolution: str
    lines: list[int]
    targets: list[Node]  # Several for a call known by its name alone: the candidates, in no order.


def callees_of(graph: Graph, callers: Sequence[Node]) -> list[Callee]:
    """What each of some definitions calls, or the definitions inside it do."""
    children: dict[int, list[int]] = defaultdict(list)
    for node in graph.rows(Node, "file", [caller.file for caller in callers]):
        children[node.parent].append(node.id)
    inside = {caller.id: [caller.id] for caller in callers}
    for sources in inside.values():
        for source in sources:
            sources += children.get(source, ())
    calls: dict[int, list[Edge]] = defaultdict(list)
    for edge in graph.rows(Edge, "source", chain.from_iterable(inside.values())):
        if edge.kind == "calls":
            calls[edge.source].append(edge)
    edges = list(chain.from_iterable(calls.values()))
    targets, namesakes = graph.nodes(edge.target for edge in edges), defaultdict(list)
    for node in graph.rows(Node, "name", [edge.name for edge in edges if edge.guess]):
        namesakes[node.name, graph.files[node.file].family].append(node)

    @cache
    def candidates(name: str, family: str, guess: int) -> list[Node]:
        return [node for node in namesakes[name, family] if node.kind in CANDIDATE_KINDS[guess]] if guess else []

    def called_by(caller: Node) -> list[Callee]:
        sites: dict[tuple[str, str, int, int], set[int]] = defaultdict(set)
        for edge in (edge for source in inside[caller.id] for edge in calls.get(source, ())):
            sites[edge.name, edge.resolution, edge.target, edge.guess].add(edge.line)
        callees = []
        for (name, resolution, target, guess), lines in sorted(sites.items()):
            guessed = candidates(name, graph.files[caller.file].family, guess)
            found = [targets[target]] if target in targets else guessed
            callees.append(Callee(caller, name, POSSIBLE if guessed else resolution, sorted(lines), found))
        return sorted(callees, key=lambda callee: (_ORDER.index(callee.resolution), callee.lines[0]))

    return [callee for caller in callers for callee in called_by(caller)]


def likeliest_first(graph: Graph, caller: Node, namesakes: list[Node]) -> list[Node]:
    """Orders the definitions that a call may mean by how near to the caller they are."""
    if len(namesakes) <= 1:
        return namesakes
    home, rows = graph.files[caller.file], graph.rows(ImportRow, "file", [caller.file])
    near = {
        caller.file,
        *(node.file for node in graph.nodes(it for row in rows for it in (row.source, row.bound)).values()),
    }

    def order(node: Node) -> tuple[object, ...]:
        file = graph.files[node.file]
        distance = node.file not in near, ROLE_ORDER[file.role], -shared_folders(home.path, file.path)
        return *distance, -round(node.rank, 2), file.path, node.line

    return sorted(namesakes, key=order)
