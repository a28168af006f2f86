"""Which types extend or implement which."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from graphmind.store.graph import Graph
from graphmind.store.schema import POSSIBLE, RESOLVED, Edge

_INHERITS = ("extends", "implements")


class Relative(NamedTuple):
    id: int
    via: int  # The type through which it was reached.
    kind: str
    depth: int
    resolution: str


def relatives(graph: Graph, types: Iterable[int], *, upwards: bool) -> list[Relative]:
    """The supertypes or subtypes, the nearest first and each once."""
    found: list[Relative] = []
    sure = frontier = dict.fromkeys(types, True)
    depth = 0
    while frontier:
        depth += 1
        edges = [it for it in graph.rows(Edge, "source" if upwards else "target", frontier) if it.kind in _INHERITS]
        places = {id_: place for place, id_ in enumerate(frontier)}
        frontier = {}
        steps = [(edge.source, edge.target, edge) if upwards else (edge.target, edge.source, edge) for edge in edges]
        steps.sort(key=lambda it: (places[it[0]], graph.files[it[2].file].path, it[2].line, it[2].col, it[1]))
        for start, end, edge in steps:
            if end and end not in sure:
                sure[end] = frontier[end] = sure[start] and edge.resolution == RESOLVED
                found.append(Relative(end, start, edge.kind, depth, RESOLVED if sure[end] else POSSIBLE))
    return found


def ancestors(graph: Graph, class_: int) -> list[int]:
    """The nearest first."""
    return [relative.id for relative in relatives(graph, [class_], upwards=True)]


def ancestors_by_class(graph: Graph, classes: Collection[int]) -> dict[int, set[int]]:
    """The supertypes of each class. It takes one look-up for each level, however many the classes are."""
    bases: dict[int, list[int]] = {}
    level = set(classes)
    while level:
        bases |= {class_: [] for class_ in level}
        edges = [edge for edge in graph.rows(Edge, "source", level) if edge.kind in _INHERITS and edge.target]
        for edge in edges:
            bases[edge.source].append(edge.target)
        level = {edge.target for edge in edges if edge.target not in bases}

    def above(class_: int) -> set[int]:
        found, pending = {class_}, [class_]
        while pending:
            new = set(bases[pending.pop()]) - found
            found |= new
            pending += new
        return found - {class_}

    return {class_: above(class_) for class_ in classes}


def overriders(graph: Graph, methods: Iterable[int], *, upwards: bool) -> list[Relative]:
    """The methods that these override, or that override these."""
    edges = [it for it in graph.rows(Edge, "source" if upwards else "target", methods) if it.kind == "overrides"]
    pairs = {(edge.target, edge.source) if upwards else (edge.source, edge.target) for edge in edges}
    return [Relative(end, start, "overrides", 1, RESOLVED) for end, start in sorted(pairs)]
