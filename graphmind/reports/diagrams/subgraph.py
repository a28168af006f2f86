"""Collects a part of the graph to draw: subsystems, files or symbols, and the links among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.navigate.uses import Doubt, Uses
from graphmind.reports.diagrams.formats import MIXED_KIND, Arc, Vertex
from graphmind.store.schema import POSSIBLE, Edge, Node
from graphmind.store.tables import sql_list

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph

# No drawing tool can lay out more links than this, and so many links would take gigabytes of memory.
MAX_LINKS = 1_000_000

# The uses of this many symbols are loaded at a time, to bound memory.
_BATCH_SIZE = 5000


class Link(NamedTuple):
    source: int
    target: int
    kind: str
    resolution: str
    weight: int

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target


class EdgeFilter(NamedTuple):
    """Says which edges to follow."""

    kinds: Collection[str]
    resolutions: Collection[str]


class Subgraph(NamedTuple):
    vertices: dict[int, Vertex]
    # This lists vertex ids and links, in display order. A vertex that is not listed here is shown on each page that has
    # a link to or from it.
    elements: Sequence[int | Link]

    def page(self, start: int, stop: int) -> tuple[list[Vertex], list[Arc]]:
        """Returns one page as a graph that is complete in itself: every link on it has both of its ends."""
        ids: list[int] = []
        arcs = []
        for element in self.elements[start:stop]:
            if isinstance(element, Link):
                ids += element.ends
                source, target = (self.vertices[end]["id"] for end in element.ends)
                arcs.append(
                    Arc(
                        source=source,
                        target=target,
                        kind=element.kind,
                        resolution=element.resolution,
                        count=element.weight,
                    )
                )
            else:
                ids.append(element)
        return [self.vertices[id_] for id_ in dict.fromkeys(ids)], arcs


def links_within(graph: Graph, files: Collection[int], edge_filter: EdgeFilter, *, symbols: bool) -> list[Link]:
    """Returns the edges that start and end in `files`.

    The links join symbols if `symbols` is set, and otherwise they join files.
    """
    kinds = ", ".join(f"'{kind}'" for kind in edge_filter.kinds)
    resolutions = ", ".join(f"'{resolution}'" for resolution in edge_filter.resolutions)
    ends = "e.source, e.target" if symbols else "e.file, n.file"
    kind = "e.kind" if symbols or len(edge_filter.kinds) == 1 else f"'{MIXED_KIND}'"
    rows = graph.query(
        f"WITH chosen AS (SELECT file FROM graph.raw.files WHERE file IN {sql_list(list(files))}) "
        f"SELECT {ends}, {kind}, e.resolution, count(*) "
        "FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target "
        f"WHERE e.kind IN ({kinds}) AND e.resolution IN ({resolutions}) AND e.file IN (FROM chosen) "
        f"AND n.file IN (FROM chosen) {'' if symbols else 'AND e.file <> n.file'} GROUP BY ALL LIMIT {MAX_LINKS + 1}"
    )
    _check_size(rows)
    return list(map(Link._make, rows))


def links_around(
    graph: Graph, seeds: Sequence[Node], files: Collection[int], edge_filter: EdgeFilter, depth: int, direction: str
) -> tuple[list[int], list[list[Link]]]:
    """Returns the symbols in some files within `depth` steps of the seeds, and the links found at each step.

    The two directions are followed separately, since a callee's other callers have nothing to do with the seeds.
    """
    reached = dict.fromkeys(node.id for node in seeds)
    links_by_step: list[list[Link]] = [[] for _ in range(depth + 1)]
    links_by_step[0] = [
        link for link in _adjacent_links(graph, seeds, edge_filter, inwards=False) if link.target in reached
    ]
    seen_links = set(links_by_step[0])
    for inwards in {"in": (True,), "out": (False,), "both": (True, False)}[direction]:
        frontier, seen = list(seeds), {node.id for node in seeds}
        for distance in range(1, depth + 1):
            links = _adjacent_links(graph, frontier, edge_filter, inwards=inwards)
            far_ends = [link.source if inwards else link.target for link in links]
            ends = {id_: node for id_, node in graph.nodes(far_ends).items() if node.file in files}
            links_by_step[distance] += [
                link for link, end in zip(links, far_ends, strict=True) if end in ends and link not in seen_links
            ]
            seen_links.update(links_by_step[distance])
            _check_size(seen_links)
            frontier = [node for node in ends.values() if node.id not in seen]
            seen.update(node.id for node in frontier)
            reached |= dict.fromkeys(node.id for node in frontier)
    return list(reached), links_by_step


def _adjacent_links(graph: Graph, nodes: Sequence[Node], edge_filter: EdgeFilter, *, inwards: bool) -> list[Link]:
    """Returns the links that lead into the nodes, or out of them."""
    counts: Counter[tuple[int, int, str, str]] = Counter()
    for start in range(0, len(nodes), _BATCH_SIZE):
        batch = nodes[start : start + _BATCH_SIZE]
        if inwards:
            uses = Uses(graph, batch, lambda edge, node: edge.kind in edge_filter.kinds)
            # A use that was matched by name alone is too uncertain to draw.
            strong = (use for node in batch for use in uses.of(node) if use.doubt < Doubt.NAME)
            counts.update((use.edge.source, use.definition.id, use.edge.kind, use.resolution) for use in strong)
        else:
            for edge in graph.rows(Edge, "source", [node.id for node in batch]):
                if edge.target and edge.kind in edge_filter.kinds:
                    counts[edge.source, edge.target, edge.kind, edge.resolution] += 1
    links = (Link(*key, weight) for key, weight in counts.items())
    return [link for link in links if link.resolution in edge_filter.resolutions]


def _check_size(links: Collection[object]) -> None:
    if len(links) > MAX_LINKS:
        raise UsageError(f"that graph has over {MAX_LINKS:,} links; choose a scope, fewer kinds or a coarser level")


def symbol_graph(
    graph: Graph, ids: Iterable[int], links_by_step: Sequence[Sequence[Link]], seed_ids: Sequence[int]
) -> Subgraph:
    def vertex(node: Node) -> Vertex:
        path = graph.files[node.file].path
        label = node.label if node.parent else path
        return Vertex(id="", label=label, kind=node.kind, file_path=path, line=node.line)

    nodes = graph.nodes(ids)
    order = sorted(
        nodes.values(), key=lambda node: (-round(node.rank, 2), graph.files[node.file].path, node.line, node.id)
    )
    return _arrange({node.id: vertex(node) for node in order}, links_by_step, seed_ids)


def file_graph(
    graph: Graph, ids: Iterable[int], links_by_step: Sequence[Sequence[Link]], seed_ids: Sequence[int]
) -> Subgraph:
    files = sorted((graph.files[id_] for id_ in set(ids)), key=lambda file: (-round(file.rank, 2), file.path))
    vertices = {file.file: Vertex(id="", label=file.path, kind="file", file_path=file.path, line=1) for file in files}
    return _arrange(vertices, links_by_step, seed_ids)


def subsystem_graph(structure: Structure, files: Iterable[int], links: Sequence[Link]) -> Subgraph:
    numbers = {subsystem: index for index, subsystem in enumerate(structure.subsystems)}
    group_of = {file: numbers[structure.subsystem_of[file]] for file in files}
    vertices = {
        index: Vertex(id="", label=structure.subsystems[index].name, kind="subsystem", file_path="", line=0)
        for index in sorted(set(group_of.values()))
    }
    return _arrange(vertices, [merge_links(links, group_of)], ())


def merge_links(links: Iterable[Link], group_of: dict[int, int]) -> list[Link]:
    """Turns links into links between groups, and merges the links that have the same ends and resolution.

    `group_of` maps each symbol to its file, or each file to its subsystem.
    """
    weights: Counter[tuple[int, int, str]] = Counter()
    kinds = set()
    for link in links:
        if group_of[link.source] != group_of[link.target]:
            weights[group_of[link.source], group_of[link.target], link.resolution] += link.weight
            kinds.add(link.kind)
    kind = kinds.pop() if len(kinds) == 1 else MIXED_KIND
    return [Link(source, target, kind, resolution, weight) for (source, target, resolution), weight in weights.items()]


def _arrange(vertices: dict[int, Vertex], links_by_step: Sequence[Sequence[Link]], seed_ids: Sequence[int]) -> Subgraph:
    """Orders a subgraph for display: the seeds, then the nearest and heaviest links, then the unlinked vertices."""
    positions = {id_: index for index, id_ in enumerate(vertices)}
    for id_, vertex in vertices.items():
        vertex["id"] = f"n{positions[id_]}"

    def order(link: Link) -> tuple[object, ...]:
        ends = positions[link.source], positions[link.target]
        return link.resolution == POSSIBLE, -link.weight, max(ends), ends, link.kind

    links = [link for step in links_by_step for link in sorted(step, key=order)]
    shown = {*seed_ids, *(end for link in links for end in link.ends)}
    return Subgraph(vertices, [*dict.fromkeys(seed_ids), *links, *(id_ for id_ in vertices if id_ not in shown)])
