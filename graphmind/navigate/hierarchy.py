"""Works out the ancestors of types and what each method overrides."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from graphmind.store.edge_kinds import INHERITANCE_KINDS, kinds_in_sql
from graphmind.store.graph import Graph
from graphmind.store.schema import Edge

_ALL_RELATIONS = f"""
SELECT e.*, t.file FROM graph.raw.edges e JOIN graph.raw.nodes t ON t.id = e.target
WHERE e.kind IN {kinds_in_sql({*INHERITANCE_KINDS, "overrides"})}
"""


class Override(NamedTuple):
    """Names the base method that is overridden, and the class in which it is overridden."""

    base_method: int
    class_: int  # This is 0 if a trait is implemented for a type outside the workspace.


class Hierarchy:
    """Knows the bases of types and what methods override.

    Call `load` for the definitions that you will ask about, or `load_all` once. Only `load_all` fills `subclasses`.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.bases: dict[int, list[int]] = {}  # Each type's direct bases are in the order in which they are written.
        self.subclasses: dict[int, list[int]] = {}
        self.overrides: dict[int, list[Override]] = {}
        self.files: dict[int, int] = {}  # This maps a definition's id to its file's id. Only `load_all` fills it.
        self._loaded: set[int] = set()
        self._is_complete = False
        self._ancestors: dict[int, list[int]] = {}

    def load(self, ids: Iterable[int]) -> None:
        """Loads these definitions' overrides and all their ancestors, with one look-up for each level of bases."""
        level = set() if self._is_complete else set(ids) - self._loaded - {0}
        while level:
            self._loaded |= level
            edges = [edge for edge in self.graph.rows(Edge, "source", level) if edge.target]
            self.add(edges)
            level = {edge.target for edge in edges if edge.kind in INHERITANCE_KINDS} - self._loaded

    def load_all(self) -> Hierarchy:
        """Loads the whole workspace's hierarchy with one query, and returns this object."""
        edges = []
        for *columns, target_file in self.graph.whole.query(_ALL_RELATIONS):
            edge = Edge(*columns)
            self.files[edge.source], self.files[edge.target] = edge.file, target_file
            edges.append(edge)
        self.add(edges)
        for class_, bases in self.bases.items():
            for base in bases:
                self.subclasses.setdefault(base, []).append(class_)
        self._is_complete = True
        return self

    def add(self, edges: Iterable[Edge]) -> None:
        """Records those of the edges that are inheritance or overrides, and ignores the rest."""
        relations = [edge for edge in edges if edge.kind in INHERITANCE_KINDS or edge.kind == "overrides"]
        for edge in sorted(relations, key=lambda edge: (edge.source, edge.line, edge.col, edge.target, edge.receiver)):
            if edge.kind == "overrides":
                self.overrides.setdefault(edge.source, []).append(Override(edge.target, edge.receiver))
            elif edge.target not in self.bases.setdefault(edge.source, []):
                self.bases[edge.source].append(edge.target)

    def ancestors(self, class_: int) -> list[int]:
        """Returns a type's supertypes, the nearest first."""
        if class_ not in self._ancestors:
            self.load([class_])
            self._ancestors[class_] = closure(self.bases, [class_])[1:]
        return self._ancestors[class_]


def closure(successors: Mapping[int, Iterable[int]], starts: Iterable[int]) -> list[int]:
    """Returns the ids in `starts` and every id that can be reached from them, the nearest first."""
    order = list(dict.fromkeys(starts))
    visited = set(order)
    for id_ in order:
        for successor in successors.get(id_, ()):
            if successor not in visited:
                visited.add(successor)
                order.append(successor)
    return order
