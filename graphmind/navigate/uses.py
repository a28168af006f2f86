"""Finds the places where a definition is used.

A use is certain, or may be dispatched to the definition from a base method, or matches the definition only by name.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeVar

from graphmind.index.roles import ROLE_ORDER
from graphmind.navigate.dispatch import (
    VirtualCall,
    is_unsettled_in,
    load_overriding_classes,
    may_mean,
    method_of,
    virtual_calls_reaching,
)
from graphmind.navigate.hierarchy import Hierarchy
from graphmind.navigate.ordering import count_shared_folders
from graphmind.store.edge_kinds import OVERRIDABLE_KINDS, USE_KINDS, counts_as_call
from graphmind.store.graph import Graph
from graphmind.store.schema import POSSIBLE, RESOLVED, Edge, ImportRow, Node


class Doubt(IntEnum):
    """Says why a use is uncertain, as `REASONS` spells out. A higher value means a less likely use."""

    NONE = 0
    AMBIGUOUS = 1
    DISPATCH = 2
    POSSIBLE_CHAIN = 3
    NAME = 4


REASONS = {
    Doubt.AMBIGUOUS: "one of several things that it may mean",
    Doubt.DISPATCH: "through a base or interface that this overrides",
    Doubt.POSSIBLE_CHAIN: "reaches it through a possible call",
    Doubt.NAME: "matched by name only",
}


class Use(NamedTuple):
    edge: Edge
    definition: Node  # The edge uses this definition, or may use it.
    doubt: Doubt
    depth: int = 1

    @property
    def resolution(self) -> str:
        return POSSIBLE if self.doubt else RESOLVED


EdgeFilter = Callable[[Edge, Node], bool]
"""A filter says whether an edge counts as a use of a definition.

Of the definition, it must look only at the kind, because definitions of one name and kind share cached results.
"""

Site = tuple[int, int, int]
"""A site is a file, a line and a column. These are the first three fields of an edge, so `edge[:3]` is its site."""

Key = TypeVar("Key")


def is_call(edge: Edge, node: Node) -> bool:
    return counts_as_call(edge.kind, node.kind)


def is_reference(edge: Edge, node: Node) -> bool:
    """Says whether an edge is a use that is written in the source."""
    return edge.line > 0 and edge.kind in USE_KINDS


@dataclass(frozen=True, eq=False)
class IndirectUses:
    """Holds the uses that may reach a definition although their stored target is a base method, or is unknown.

    The overrides of one method often share one instance of this class.
    """

    dispatched: dict[Site, Edge]
    same_name: dict[Site, Edge]

    def by_doubt(self) -> tuple[tuple[Doubt, dict[Site, Edge]], ...]:
        return (Doubt.DISPATCH, self.dispatched), (Doubt.NAME, self.same_name)


class DefinitionUses(NamedTuple):
    """Holds the uses of one definition. Each site counts once, with the least doubt that applies to it."""

    node: Node
    direct: dict[Site, Use]
    indirect: IndirectUses

    def to_list(self) -> list[Use]:
        uses = list(self.direct.values())
        for doubt, edges in self.indirect.by_doubt():
            uses += [Use(edge, self.node, doubt) for site, edge in edges.items() if site not in self.direct]
        return uses

    def counts(self) -> Counter[Doubt]:
        """Counts the uses for each kind of doubt, without listing them."""
        counts = Counter(use.doubt for use in self.direct.values())
        for doubt, edges in self.indirect.by_doubt():
            counts[doubt] = len(edges) - sum(site in edges for site in self.direct)
        return counts


class Uses:
    """Fetches the uses of several definitions together, and then returns them for one definition at a time."""

    def __init__(self, graph: Graph, nodes: Sequence[Node], is_wanted: EdgeFilter) -> None:
        self._graph, self._is_wanted = graph, is_wanted
        self._hierarchy = Hierarchy(graph)
        self._hierarchy.load(node.id for node in nodes if node.kind in OVERRIDABLE_KINDS)
        base_methods = [
            override.base_method for overrides in self._hierarchy.overrides.values() for override in overrides
        ]
        targeted = graph.rows(Edge, "target", [*(node.id for node in nodes), *base_methods])
        untargeted = [edge for edge in graph.rows(Edge, "name", [node.name for node in nodes]) if not edge.target]
        self._by_target = _group(targeted, lambda edge: edge.target)
        self._by_name = _group(untargeted, lambda edge: edge.name)
        virtual = _group((edge for edge in (*targeted, *untargeted) if edge.receiver), method_of)
        self._by_receiver = {method: _group(edges, lambda edge: edge.receiver) for method, edges in virtual.items()}
        load_overriding_classes(self._hierarchy, nodes, self._by_receiver)
        self._indirect_cache: dict[Hashable, IndirectUses] = {}

    def of(self, node: Node) -> list[Use]:
        """Lists a definition's uses, with each site once."""
        return self.find(node).to_list()

    def find(self, node: Node) -> DefinitionUses:
        """Returns a definition's uses in a form that can be counted without listing them."""
        edges = [edge for edge in self._by_target.get(node.id, ()) if self._is_wanted(edge, node)]
        direct: dict[Site, Use] = {}
        for edge in sorted(edges, key=lambda edge: edge.resolution != RESOLVED):
            direct.setdefault(edge[:3], Use(edge, node, Doubt.NONE if edge.resolution == RESOLVED else Doubt.AMBIGUOUS))
        calls = [call for call, _ in virtual_calls_reaching(self._hierarchy, node, self._by_receiver)]
        key = node.name, node.kind, self._family(node), *calls
        if key not in self._indirect_cache:
            self._indirect_cache[key] = self._find_indirect(node, calls)
        return DefinitionUses(node, direct, self._indirect_cache[key])

    def count_unsettled(self, nodes: Iterable[Node], files: Container[int]) -> int:
        """Counts the sites in these files that spell one of these definitions' names and have no known target."""
        sites = set()
        for node in {(node.name, node.kind, self._family(node)): node for node in nodes}.values():
            family = self._family(node)
            for edge in self._by_name.get(node.name, ()):
                if is_unsettled_in(self._graph, edge, family) and self._is_wanted(edge, node) and edge.file in files:
                    sites.add(edge[:3])
        return len(sites)

    def _family(self, node: Node) -> str:
        return self._graph.files[node.file].family

    def _find_indirect(self, node: Node, calls: Iterable[VirtualCall]) -> IndirectUses:
        uses, family = IndirectUses({}, {}), self._family(node)
        for method, receiver in dict.fromkeys(calls):
            for edge in self._by_receiver[method][receiver]:
                if self._is_wanted(edge, node):
                    uses.dispatched.setdefault(edge[:3], edge)
        for edge in self._by_name.get(node.name, ()):
            is_candidate = may_mean(self._graph, edge, node.kind, family) and self._is_wanted(edge, node)
            if is_candidate and edge[:3] not in uses.dispatched:
                uses.same_name.setdefault(edge[:3], edge)
        return uses


def _group(edges: Iterable[Edge], key: Callable[[Edge], Key]) -> dict[Key, list[Edge]]:
    groups = defaultdict(list)
    # A site can have several kinds of edge to one target. Sorting makes the same edge win, in any order of storage.
    for edge in sorted(edges, key=lambda edge: edge.kind):
        groups[key(edge)].append(edge)
    return groups


def sort_uses(graph: Graph, node: Node, uses: Sequence[Use]) -> list[Use]:
    """Sorts a definition's uses with the surest first, and source before tests.

    Among the uses that match only by name, a use comes first if its file imports the definition's module or uses the
    definition's class.
    """
    definition_path = graph.files[node.file].path
    near_files = {node.file}
    if any(use.doubt == Doubt.NAME for use in uses):
        modules = [other.id for other in graph.rows(Node, "file", [node.file]) if not other.parent]
        near_files.update(row.file for row in graph.rows(ImportRow, "source", modules))
        near_files.update(edge.file for edge in graph.rows(Edge, "target", [node.parent] if node.parent else []))

    def order(use: Use) -> tuple[object, ...]:
        edge, file = use.edge, graph.files[use.edge.file]
        distance: tuple[int, ...] = ()
        if use.doubt == Doubt.NAME:
            distance = edge.file not in near_files, -count_shared_folders(definition_path, file.path)
        place = file.path, edge.line, edge.col
        return use.doubt, use.depth, ROLE_ORDER[file.role], distance, place, use.definition.id

    return sorted(uses, key=order)
