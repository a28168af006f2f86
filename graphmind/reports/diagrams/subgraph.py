"""A part of the graph to draw: subsystems, files or symbols, and the links among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from graphmind.base.errors import UsageError
from graphmind.navigate.uses import Doubt, Uses
from graphmind.store.schema import POSSIBLE, Edge, Node
from graphmind.store.tables import listed

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph

EDGE_KINDS = ("calls", "constructs", "references", "imports", "extends", "implements", "overrides")
MAX_LINKS = 1_000_000

_CHUNK = 5000


class Vertex(TypedDict):
    id: str
    label: str
    kind: str  # subsystem, file, or a definition's kind.
    file_path: str  # Empty for a subsystem.
    line: int


class Arc(TypedDict):
    source: str
    target: str
    kind: str  # Between files or subsystems, `uses` stands for several kinds.
    resolution: str
    count: int


class Link(NamedTuple):
    source: int
    target: int
    kind: str
    resolution: str
    weight: int


class Choice(NamedTuple):
    """Which edges to follow."""

    kinds: Collection[str]
    resolutions: Collection[str]


class Subgraph(NamedTuple):
    vertices: dict[int, Vertex]
    # Vertices and links, in the order in which to show them. A vertex that is not listed comes with its links.
    parts: Sequence[int | Link]

    def page(self, start: int, stop: int) -> tuple[list[Vertex], list[Arc]]:
        """A graph that is complete in itself: every link has both of its ends."""
        parts, known = self.parts[start:stop], self.vertices
        ids = dict.fromkeys(id_ for it in parts for id_ in (it[:2] if isinstance(it, Link) else (it,)))
        arcs = [
            Arc(source=known[source]["id"], target=known[target]["id"], kind=kind, resolution=resolution, count=weight)
            for source, target, kind, resolution, weight in (it for it in parts if isinstance(it, Link))
        ]
        return [known[id_] for id_ in ids], arcs


def links_within(graph: Graph, files: Collection[int], choice: Choice, *, symbols: bool) -> list[Link]:
    """The stored edges that start and end in some files, between their symbols or between the files themselves."""
    kinds, resolutions = (", ".join(f"'{it}'" for it in each) for each in choice)
    ends = "e.source, e.target" if symbols else "e.file, n.file"
    kind = "e.kind" if symbols or len(choice.kinds) == 1 else "'uses'"
    rows = graph.query(
        f"WITH chosen AS (SELECT file FROM graph.raw.files WHERE file IN {listed(list(files))}) "
        f"SELECT {ends}, {kind}, e.resolution, count(*) "
        "FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target "
        f"WHERE e.kind IN ({kinds}) AND e.resolution IN ({resolutions}) AND e.file IN (FROM chosen) "
        f"AND n.file IN (FROM chosen) {'' if symbols else 'AND e.file <> n.file'} GROUP BY ALL LIMIT {MAX_LINKS + 1}"
    )
    _require_few(rows)
    return list(map(Link._make, rows))


def links_around(
    graph: Graph, seeds: Sequence[Node], files: Collection[int], choice: Choice, depth: int, direction: str
) -> tuple[list[int], list[list[Link]]]:
    """The symbols of some files that are within some steps of the seeds, and the links found at each step.

    What uses the seeds and what they use are followed apart: a callee's other callers have nothing to do with them.
    """
    reached = dict.fromkeys(node.id for node in seeds)
    steps: list[list[Link]] = [[] for _ in range(depth + 1)]
    steps[0] = [link for link in _step(graph, seeds, choice, inwards=False) if link.target in reached]
    known = set(steps[0])
    for inwards in {"in": (True,), "out": (False,), "both": (True, False)}[direction]:
        frontier, seen = list(seeds), {node.id for node in seeds}
        for level in range(1, depth + 1):
            found = _step(graph, frontier, choice, inwards=inwards)
            far = 0 if inwards else 1
            ends = {id_: it for id_, it in graph.nodes(link[:2][far] for link in found).items() if it.file in files}
            steps[level] += [link for link in found if link[far] in ends and link not in known]
            known.update(steps[level])
            _require_few(known)
            frontier = [node for node in ends.values() if node.id not in seen]
            seen.update(node.id for node in frontier)
            reached |= dict.fromkeys(node.id for node in frontier)
    return list(reached), steps


def _step(graph: Graph, nodes: Sequence[Node], choice: Choice, *, inwards: bool) -> list[Link]:
    found: Counter[tuple[int, int, str, str]] = Counter()
    for start in range(0, len(nodes), _CHUNK):
        some = nodes[start : start + _CHUNK]
        if inwards:
            uses = Uses(graph, some, lambda edge, node: edge.kind in choice.kinds)
            # A shared name is too weak to draw.
            strong = (use for node in some for use in uses.of(node) if use.doubt < Doubt.NAME)
            found.update((use.edge.source, use.definition.id, use.edge.kind, use.resolution) for use in strong)
        else:
            edges = (it for it in graph.rows(Edge, "source", [node.id for node in some]) if it.kind in choice.kinds)
            found.update((it.source, it.target, it.kind, it.resolution) for it in edges if it.target)
    return [Link(*key, weight) for key, weight in found.items() if key[3] in choice.resolutions]


def _require_few(links: Collection[object]) -> None:
    if len(links) > MAX_LINKS:
        raise UsageError(f"that graph has over {MAX_LINKS:,} links; choose a scope, fewer kinds or a coarser level")


def of_symbols(graph: Graph, ids: Iterable[int], steps: Sequence[Sequence[Link]], first: Sequence[int]) -> Subgraph:
    def vertex(node: Node) -> Vertex:
        path = graph.files[node.file].path
        label = node.label if node.parent else path
        return Vertex(id="", label=label, kind=node.kind, file_path=path, line=node.line)

    nodes = graph.nodes(ids)
    order = sorted(nodes.values(), key=lambda it: (-round(it.rank, 2), graph.files[it.file].path, it.line, it.id))
    return _arranged({node.id: vertex(node) for node in order}, steps, first)


def of_files(graph: Graph, ids: Iterable[int], steps: Sequence[Sequence[Link]], first: Sequence[int]) -> Subgraph:
    files = sorted((graph.files[id_] for id_ in set(ids)), key=lambda it: (-round(it.rank, 2), it.path))
    vertices = {it.file: Vertex(id="", label=it.path, kind="file", file_path=it.path, line=1) for it in files}
    return _arranged(vertices, steps, first)


def of_subsystems(structure: Structure, files: Iterable[int], links: Sequence[Link]) -> Subgraph:
    numbers = {subsystem: at for at, subsystem in enumerate(structure.subsystems)}
    owners = {file: numbers[structure.subsystem_of[file]] for file in files}
    vertices = {
        at: Vertex(id="", label=structure.subsystems[at].name, kind="subsystem", file_path="", line=0)
        for at in sorted(set(owners.values()))
    }
    return _arranged(vertices, [merged(links, owners)], ())


def merged(links: Iterable[Link], owners: dict[int, int]) -> list[Link]:
    """The links between the owners of the ends, one for each pair and resolution."""
    weights: Counter[tuple[int, int, str]] = Counter()
    kinds = set()
    for link in links:
        if owners[link.source] != owners[link.target]:
            weights[owners[link.source], owners[link.target], link.resolution] += link.weight
            kinds.add(link.kind)
    kind = kinds.pop() if len(kinds) == 1 else "uses"
    return [Link(source, target, kind, resolution, weight) for (source, target, resolution), weight in weights.items()]


def _arranged(vertices: dict[int, Vertex], steps: Sequence[Sequence[Link]], first: Sequence[int]) -> Subgraph:
    """What was asked about comes first, then the nearest and heaviest links, then the vertices that have none."""
    places = {id_: at for at, id_ in enumerate(vertices)}
    for id_, vertex in vertices.items():
        vertex["id"] = f"n{places[id_]}"

    def order(link: Link) -> tuple[object, ...]:
        ends = places[link.source], places[link.target]
        return link.resolution == POSSIBLE, -link.weight, max(ends), ends, link.kind

    links = [link for step in steps for link in sorted(step, key=order)]
    shown = {*first, *(end for link in links for end in link[:2])}
    return Subgraph(vertices, [*dict.fromkeys(first), *links, *(id_ for id_ in vertices if id_ not in shown)])
