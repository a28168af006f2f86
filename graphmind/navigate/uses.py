"""Where a definition is used: for certain, through dispatch, or perhaps, by its name alone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, TypeVar

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.hierarchy import ancestors_by_class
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
"""Whether an edge counts as a use of a definition. Of the definition, only its kind may matter."""

Key = TypeVar("Key")


def is_call(edge: Edge, node: Node) -> bool:
    """Reading a property runs it."""
    return edge.kind in ("calls", "constructs") or (edge.kind == "references" and node.kind == "property")


def is_mention(edge: Edge, node: Node) -> bool:
    return edge.line > 0


Site = tuple[int, int, int]
"""A file, a line and a column."""


@dataclass(frozen=True, eq=False)
class SharedUses:
    """The uses that do not name a definition but may reach it. All the overrides of a method often have the same."""

    dispatched: dict[Site, Edge]
    named: dict[Site, Edge]


class UsesOf(NamedTuple):
    """The uses of one definition: each site once, under its strongest reason."""

    node: Node
    direct: dict[Site, Use]
    shared: SharedUses

    def listed(self) -> list[Use]:
        uses = list(self.direct.values())
        for edges, doubt in ((self.shared.dispatched, Doubt.DISPATCH), (self.shared.named, Doubt.NAME)):
            uses += [Use(edge, self.node, doubt) for site, edge in edges.items() if site not in self.direct]
        return uses

    def counts(self) -> Counter[Doubt]:
        """How many there are for each reason, without listing them."""
        counts = Counter(use.doubt for use in self.direct.values())
        for edges, doubt in ((self.shared.dispatched, Doubt.DISPATCH), (self.shared.named, Doubt.NAME)):
            counts[doubt] = len(edges) - sum(site in edges for site in self.direct)
        return counts


class Uses:
    """The uses of some definitions, fetched together."""

    def __init__(self, graph: Graph, nodes: Sequence[Node], wanted: Wanted) -> None:
        self._graph, self._nodes, self._wanted = graph, nodes, wanted
        members = [node.id for node in nodes if node.kind in ("method", "property")]
        overrides = [edge for edge in graph.rows(Edge, "source", members) if edge.kind == "overrides"]
        self._overrides = _grouped(overrides, lambda edge: edge.source)
        targets = [*(node.id for node in nodes), *(edge.target for edge in overrides)]
        targeted = graph.rows(Edge, "target", targets)
        self._by_target = _grouped(targeted, lambda edge: edge.target)
        untargeted = [edge for edge in graph.rows(Edge, "name", [node.name for node in nodes]) if not edge.target]
        self._by_name = _grouped(untargeted, lambda edge: edge.name)
        # An edge without a target stands under its name, since the method that it means may lie outside the workspace.
        received = (edge for edge in (*targeted, *untargeted) if edge.receiver)
        self._by_receiver = {
            method: _grouped(edges, lambda edge: edge.receiver)
            for method, edges in _grouped(received, lambda edge: edge.target or edge.name).items()
        }
        self._shared: dict[Hashable, SharedUses] = {}

    def of(self, node: Node) -> list[Use]:
        """Each site once, under its strongest reason."""
        return self.gather(node).listed()

    def gather(self, node: Node) -> UsesOf:
        edges = [edge for edge in self._by_target.get(node.id, ()) if self._wanted(edge, node)]
        direct: dict[Site, Use] = {}
        for edge in sorted(edges, key=lambda edge: edge.resolution != RESOLVED):
            direct.setdefault(edge[:3], Use(edge, node, Doubt.NONE if edge.resolution == RESOLVED else Doubt.SEVERAL))
        routes = [
            (method, receiver) for method, class_ in self._bases(node) for receiver in self._receivers(method, class_)
        ]
        key = node.name, node.kind, self._graph.files[node.file].family, *routes
        if key not in self._shared:
            self._shared[key] = self._reaching(node, routes)
        return UsesOf(node, direct, self._shared[key])

    def unsettled(self, nodes: Iterable[Node], files: Container[int]) -> int:
        """How many uses of these names, in these files, may mean anything."""
        kinds = {(node.name, node.kind, self._graph.files[node.file].family): node for node in nodes}
        edges = (edge for node in kinds.values() for edge in self._unsettled(node) if self._wanted(edge, node))
        return len({edge[:3] for edge in edges if edge.file in files})

    def _unsettled(self, node: Node) -> list[Edge]:
        files = self._graph.files
        family, named = files[node.file].family, self._by_name.get(node.name, ())
        return [edge for edge in named if edge.resolution == UNSETTLED and files[edge.file].family == family]

    def _bases(self, node: Node) -> list[tuple[int | str, int]]:
        """The methods through which some use may be dispatched to a definition, each with the class that it is for."""
        bases: list[tuple[int | str, int]] = [(edge.target, edge.receiver) for edge in self._overrides.get(node.id, ())]
        if node.kind == "method":
            bases.append((node.name, node.parent))
        return [(method, class_) for method, class_ in bases if method in self._by_receiver]

    @cached_property
    def _ancestors(self) -> dict[int, set[int]]:
        return ancestors_by_class(
            self._graph, {class_ for node in self._nodes for _, class_ in self._bases(node) if class_}
        )

    @cached_property
    def _interfaces(self) -> set[int]:
        receivers = self._graph.nodes(receiver for groups in self._by_receiver.values() for receiver in groups)
        return {node.id for node in receivers.values() if node.kind in ("trait", "interface")}

    def _receivers(self, method: int | str, class_: int) -> list[int]:
        """Of the types that a method is used on, those that an instance of the class could be."""
        # Without a class, it is an override for a type outside the workspace, as Rust's `impl Trait for Vec<T>` has.
        possible = self._ancestors[class_] if class_ else self._interfaces
        return sorted(self._by_receiver[method].keys() & possible)

    def _reaching(self, node: Node, routes: Iterable[tuple[int | str, int]]) -> SharedUses:
        shared = SharedUses({}, {})
        for method, receiver in dict.fromkeys(routes):
            for edge in self._by_receiver[method][receiver]:
                if self._wanted(edge, node):
                    shared.dispatched.setdefault(edge[:3], edge)
        for edge in self._unsettled(node):
            may_mean = node.kind in CANDIDATE_KINDS.get(edge.guess, ()) and self._wanted(edge, node)
            if may_mean and edge[:3] not in shared.dispatched:
                shared.named.setdefault(edge[:3], edge)
        return shared


def _grouped(edges: Iterable[Edge], key: Callable[[Edge], Key]) -> dict[Key, list[Edge]]:
    groups = defaultdict(list)
    # A site can have several kinds of edge to one target, and the choice among them must not depend on storage.
    for edge in sorted(edges, key=lambda it: it.kind):
        groups[key(edge)].append(edge)
    return groups


def reading_order(graph: Graph, node: Node, uses: Sequence[Use]) -> Callable[[Use], tuple[object, ...]]:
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
