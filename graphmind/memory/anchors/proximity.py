"""Measures how close notes are to some code, so that a search can favour the nearest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from graphmind.memory.anchors.index import AnchorIndex, Place
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.store.graph import Graph
from graphmind.store.schema import RESOLVED, Edge, Node

# These are the levels of proximity. A symbol's neighbours are its parent and the definitions that share an edge with
# it, such as its callers.
SAME_SYMBOL, NEIGHBOUR, SAME_FILE = 1.0, 0.5, 0.25

# A much-used symbol has thousands of neighbours, and looking at all of them would slow down each search for that
# symbol.
_MAX_NEIGHBOURS = 200


def proximity_by_note(
    locator: AnchorLocator, index: AnchorIndex, tenant: str, nodes: Sequence[Node], paths: Sequence[str]
) -> dict[str, float]:
    """Return the proximity of each note that is near these definitions or in these files, by the note's id."""
    code, graph = locator.code, locator.code.graph

    def note_ids_at(places: Iterable[Place]) -> list[str]:
        return [note.record.id for note in index.notes_at(locator, tenant, places)]

    own_places = _places(graph, nodes)
    for file in filter(None, map(code.file, paths)):
        own_places += [*_places(graph, code.source(file).nodes), (file.path, "")]
    proximity = dict.fromkeys(index.notes_in_files(graph.files[node.file].path for node in nodes), SAME_FILE)
    proximity |= dict.fromkeys(note_ids_at(_places(graph, _neighbours(graph, nodes))), NEIGHBOUR)
    return proximity | dict.fromkeys(note_ids_at(own_places), SAME_SYMBOL)


def _neighbours(graph: Graph, nodes: Sequence[Node]) -> Iterable[Node]:
    definition_ids = [node.id for node in nodes if node.parent]
    neighbour_ids = {node.parent for node in nodes}
    for edge in (*graph.rows(Edge, "source", definition_ids), *graph.rows(Edge, "target", definition_ids)):
        if edge.resolution == RESOLVED:
            neighbour_ids.update((edge.source, edge.target))
    return graph.nodes(sorted(neighbour_ids)[:_MAX_NEIGHBOURS]).values()


def _places(graph: Graph, nodes: Iterable[Node]) -> list[Place]:
    return [(graph.files[node.file].path, node.label) for node in nodes]
