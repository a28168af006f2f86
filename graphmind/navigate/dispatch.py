"""Works out which definitions a use may reach besides the target that the index stores for it.

There are two ways. A use of a method may be dispatched to an override. An unsettled use, which is one with no known
target, may mean any definition that has the same name. These extra targets are not stored, so that adding a method
never makes other files stale.

`store/views.py` states the same two rules in SQL, and `tests/navigate/test_agreement.py` checks that both agree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from graphmind.navigate.hierarchy import Hierarchy
from graphmind.store.edge_kinds import INTERFACE_KINDS, OVERRIDABLE_KINDS
from graphmind.store.graph import Graph
from graphmind.store.schema import CANDIDATE_KINDS, UNSETTLED, Edge, Node

Method = int | str
"""A method is known by its id, or by its name if it lies outside the workspace."""


class VirtualCall(NamedTuple):
    """Stands for all uses of one method on one type, because they may all be dispatched to the same overrides."""

    method: Method
    receiver: int  # This is the id of the type on which the method is used.


def method_of(edge: Edge) -> Method:
    return edge.target or edge.name


def overridden_methods(hierarchy: Hierarchy, node: Node) -> Iterator[tuple[Method, int]]:
    """Yields each method that a definition overrides, with the class in which it overrides that method."""
    if node.kind in OVERRIDABLE_KINDS:
        yield from hierarchy.overrides.get(node.id, ())
        # No edge records an override of a method from outside the workspace, so such a method is known by its name.
        yield node.name, node.parent


def virtual_calls_reaching(
    hierarchy: Hierarchy, node: Node, receivers: Mapping[Method, Collection[int]]
) -> Iterator[tuple[VirtualCall, int]]:
    """Yields the virtual calls that may be dispatched to a definition, each with the class the object must have.

    `receivers` gives the types on which each method is used. Call `hierarchy.load` for the definition first.
    """
    for method, class_ in overridden_methods(hierarchy, node):
        if not (receiver_types := receivers.get(method)):
            continue
        if class_:
            types = [ancestor for ancestor in hierarchy.ancestors(class_) if ancestor in receiver_types]
        else:
            # The override is for a type outside the workspace, which may implement any interface.
            types = [
                type_.id for type_ in hierarchy.graph.nodes(receiver_types).values() if type_.kind in INTERFACE_KINDS
            ]
        for receiver in sorted(types):
            yield VirtualCall(method, receiver), class_


def load_overriding_classes(hierarchy: Hierarchy, nodes: Iterable[Node], methods: Collection[Method]) -> None:
    """Loads, in one batch, the ancestors that `virtual_calls_reaching` will need for uses of these methods."""
    hierarchy.load(
        class_ for node in nodes for method, class_ in overridden_methods(hierarchy, node) if method in methods
    )


def is_unsettled_in(graph: Graph, edge: Edge, family: str) -> bool:
    """Says whether an edge has no known target and lies in a file of this family of languages."""
    return edge.resolution == UNSETTLED and graph.files[edge.file].family == family


def may_mean(graph: Graph, edge: Edge, kind: str, family: str) -> bool:
    """Says whether an unsettled edge may refer to a same-named definition of this kind and family of languages.

    `edge.guess` limits the kinds. For example, `x.name` may mean a member, but not a free function.
    """
    return kind in CANDIDATE_KINDS.get(edge.guess, ()) and is_unsettled_in(graph, edge, family)


class PossibleTargets:
    """Finds the definitions that some edges may reach. Edges with the same possible targets share one list."""

    def __init__(self, graph: Graph, edges: Collection[Edge]) -> None:
        self._graph = graph
        receivers: dict[Method, set[int]] = defaultdict(set)
        for edge in edges:
            if edge.receiver:
                receivers[method_of(edge)].add(edge.receiver)
        names = {edge.name for edge in edges if not edge.target and (edge.guess or edge.receiver)}
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        for node in graph.rows(Node, "name", names):
            self._by_name[node.name].append(node)
        self._overrides = self._find_overrides(receivers)
        self._namesakes: dict[tuple[str, int, str], list[Node]] = {}

    def _find_overrides(self, receivers: Mapping[Method, Collection[int]]) -> dict[VirtualCall, list[Node]]:
        graph, hierarchy = self._graph, Hierarchy(self._graph)
        workspace_methods = [method for method in receivers if isinstance(method, int)]
        edges = [edge for edge in graph.rows(Edge, "target", workspace_methods) if edge.kind == "overrides"]
        hierarchy.add(edges)
        members = graph.nodes(edge.source for edge in edges)
        for method in receivers:
            if isinstance(method, str):
                members.update({node.id: node for node in self._by_name[method]})
        load_overriding_classes(hierarchy, members.values(), receivers)
        overrides: dict[VirtualCall, list[Node]] = defaultdict(list)
        for member in members.values():
            for call in {call for call, _ in virtual_calls_reaching(hierarchy, member, receivers)}:
                overrides[call].append(member)
        return overrides

    def overrides(self, edge: Edge) -> list[Node]:
        """Returns the overrides to which an edge may be dispatched, in no order."""
        return self._overrides[VirtualCall(method_of(edge), edge.receiver)]

    def namesakes(self, edge: Edge) -> list[Node]:
        """Returns the same-named definitions that an unsettled edge may refer to, in no order."""
        graph = self._graph
        key = edge.name, edge.guess, graph.files[edge.file].family
        if key not in self._namesakes:
            named = self._by_name[edge.name]
            self._namesakes[key] = [
                node for node in named if may_mean(graph, edge, node.kind, graph.files[node.file].family)
            ]
        return self._namesakes[key]
