"""Where a definition is used: for certain, through dispatch, or perhaps, by its name alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.hierarchy import ancestors
from graphmind.store.graph import Graph
from graphmind.store.schema import CANDIDATE_KINDS, POSSIBLE, RESOLVED, UNSETTLED, Edge, ImportRow, Node


class Doubt(IntEnum):
    """Why a use is only possible, the weakest reason last."""

    NONE = 0
    SEVERAL = 1
    DISPATCH = 2
    INDIRECT = 3
    NAME = 4


REASONS = {
    Doubt.SEVERAL: "one of several things that it may mean",
    Doubt.DISPATCH: "through a base or interface that this overrides",
    Doubt.INDIRECT: "reaches it through a possible call",
    Doubt.NAME: "same name, but what it means there is not known",
}


class Use(NamedTuple):
    edge: Edge
    used: Node
    doubt: Doubt
    depth: int = 1

    @property
    def resolution(self) -> str:
        return POSSIBLE if self.doubt else RESOLVED


Wanted = Callable[[Edge, Node], bool]


def is_call(edge: Edge, node: Node) -> bool:
    """Reading a property runs it."""
    return edge.kind in ("calls", "constructs") or (edge.kind == "references" and node.kind == "property")


def is_mention(edge: Edge, node: Node) -> bool:
    return edge.line > 0


class Uses:
    """The uses of some definitions, fetched together."""

    def __init__(self, graph: Graph, nodes: Sequence[Node], wanted: Wanted) -> None:
        self._graph, self._wanted = graph, wanted
        members = [node.id for node in nodes if node.kind in ("method", "property")]
        overrides = [edge for edge in graph.rows(Edge, "source", members) if edge.kind == "overrides"]
        self._overrides = _grouped(overrides, lambda edge: edge.source)
        targets = [*(node.id for node in nodes), *(edge.target for edge in overrides)]
        self._by_target = _grouped(graph.rows(Edge, "target", targets), lambda edge: edge.target)
        untargeted = (edge for edge in graph.rows(Edge, "name", [node.name for node in nodes]) if not edge.target)
        self._by_name = _grouped(untargeted, lambda edge: edge.name)
        self._ancestors: dict[int, set[int]] = {}

    def of(self, node: Node) -> list[Use]:
        """Each site once, under its strongest reason."""
        found: dict[tuple[int, int, int], Use] = {}

        def add(edges: Iterable[Edge], doubt: Doubt) -> None:
            for edge in edges:
                if self._wanted(edge, node):
                    found.setdefault(edge[:3], Use(edge, node, doubt))

        direct, named = self._by_target.get(node.id, ()), self._by_name.get(node.name, ())
        add((edge for edge in direct if edge.resolution == RESOLVED), Doubt.NONE)
        add(direct, Doubt.SEVERAL)
        for override in self._overrides.get(node.id, ()):
            add(self._dispatched(self._by_target.get(override.target, ()), override.receiver), Doubt.DISPATCH)
        if node.kind == "method":
            # The method that it overrides may lie outside the workspace.
            add(self._dispatched(named, node.parent), Doubt.DISPATCH)
        add((edge for edge in self._unsettled(node) if node.kind in CANDIDATE_KINDS.get(edge.guess, ())), Doubt.NAME)
        return list(found.values())

    def unsettled(self, nodes: Iterable[Node], files: Container[int]) -> int:
        """How many uses of these names, in these files, may mean anything."""
        kinds = {(node.name, node.kind, self._graph.files[node.file].family): node for node in nodes}
        edges = (edge for node in kinds.values() for edge in self._unsettled(node) if self._wanted(edge, node))
        return len({edge[:3] for edge in edges if edge.file in files})

    def _unsettled(self, node: Node) -> list[Edge]:
        files = self._graph.files
        family, named = files[node.file].family, self._by_name.get(node.name, ())
        return [edge for edge in named if edge.resolution == UNSETTLED and files[edge.file].family == family]

    def _dispatched(self, edges: Iterable[Edge], class_: int) -> list[Edge]:
        """The uses whose receiver could be an instance of the class."""
        edges = [edge for edge in edges if edge.receiver]
        if not class_:
            # An override for a type outside the workspace, as Rust's `impl Trait for Vec<T>` has.
            receivers = self._graph.nodes(edge.receiver for edge in edges)
            return [edge for edge in edges if receivers[edge.receiver].kind in ("trait", "interface")]
        if edges and class_ not in self._ancestors:
            self._ancestors[class_] = set(ancestors(self._graph, class_))
        return [edge for edge in edges if edge.receiver in self._ancestors[class_]]


def _grouped(edges: Iterable[Edge], key: Callable[[Edge], int | str]) -> dict[int | str, list[Edge]]:
    groups = defaultdict(list)
    # A site can have several kinds of edge to one target, and the choice among them must not depend on storage.
    for edge in sorted(edges, key=lambda it: it.kind):
        groups[key(edge)].append(edge)
    return groups


def trace(graph: Graph, nodes: Sequence[Node], wanted: Wanted, depth: int = 1) -> tuple[list[list[Use]], int]:
    """For each definition its uses, then the uses of those, in reading order; and the unsettled count."""
    # A chain of calls may pass through another repository on its way to the one that is asked about.
    uses = Uses(graph.whole if depth > 1 else graph, nodes, wanted)
    found, unsettled = [uses.of(node) for node in nodes], uses.unsettled(nodes, graph.files)
    for node, reached in zip(nodes, found, strict=True):
        if depth > 1:
            reached += _further(graph.whole, node, reached, wanted, depth)
            reached[:] = [use for use in reached if use.edge.file in graph.files]
        reached.sort(key=_reading_order(graph, node, reached))
    return found, unsettled


def _further(graph: Graph, start: Node, first: list[Use], wanted: Wanted, depth: int) -> list[Use]:
    """Certain calls are followed first, so that a caller is only possible if no certain chain reaches it."""
    found: list[Use] = []
    levels = {1: list(first)}
    seen = {start.id}
    for certain in (True, False):
        for level in range(1, depth):
            # A shared name is too weak to build on.
            steps = [it for it in levels.get(level, ()) if (not it.doubt if certain else it.doubt < Doubt.NAME)]
            callers = list(graph.nodes({use.edge.source for use in steps} - seen).values())
            seen.update(node.id for node in callers)
            uses, floor = Uses(graph, callers, wanted), Doubt.NONE if certain else Doubt.INDIRECT
            more = [Use(it.edge, node, max(it.doubt, floor), level + 1) for node in callers for it in uses.of(node)]
            levels.setdefault(level + 1, []).extend(more)
            found += more
    return found


def _reading_order(graph: Graph, node: Node, uses: Sequence[Use]) -> Callable[[Use], tuple[object, ...]]:
    """By strength, then source before tests. A guess is likelier in a file that knows the definition's own."""
    home = graph.files[node.file].path
    near = {node.file}
    if any(use.doubt == Doubt.NAME for use in uses):
        neighbours = [each.id for each in graph.rows(Node, "file", [node.file]) if not each.parent]
        near.update(row.file for row in graph.rows(ImportRow, "source", neighbours))
        near.update(edge.file for edge in graph.rows(Edge, "target", [node.parent] if node.parent else []))

    def order(use: Use) -> tuple[object, ...]:
        edge, file = use.edge, graph.files[use.edge.file]
        distance = (edge.file not in near, -shared_folders(home, file.path)) if use.doubt == Doubt.NAME else ()
        return use.doubt, use.depth, ROLE_ORDER[file.role], distance, file.path, edge.line, edge.col, use.used.id

    return order


def shared_folders(first: str, second: str) -> int:
    count = 0
    for ours, theirs in zip(first.split("/")[:-1], second.split("/")[:-1], strict=False):
        if ours != theirs:
            break
        count += 1
    return count
