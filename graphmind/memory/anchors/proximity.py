"""How close notes are to some code."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.store.schema import RESOLVED, Edge, Node

ON_IT, NEIGHBOUR, SAME_FILE = 1.0, 0.5, 0.25

_MAX_NEIGHBOURS = 200


def nearness(
    locator: AnchorLocator, index: AnchorIndex, tenant: str, nodes: Sequence[Node], paths: Sequence[str]
) -> dict[str, float]:
    """For each note that is on these definitions or files, on what they call or are called by, or beside them."""
    graph = locator.code.graph
    files = [file for path in paths if (file := locator.code.file(path))]
    whole = [node for file in files for node in locator.code.source(file).nodes]
    ids = [node.id for node in nodes if node.parent]
    edges = [it for end in ("source", "target") for it in graph.rows(Edge, end, ids) if it.resolution == RESOLVED]
    others = sorted({*(id_ for edge in edges for id_ in (edge.source, edge.target)), *(node.parent for node in nodes)})

    def notes_on(definitions: Sequence[Node], *more: tuple[str, str]) -> list[str]:
        keys = [(graph.files[node.file].path, node.label) for node in definitions]
        return [record.id for record, _, _ in index.on(locator, tenant, [*keys, *more])]

    beside = index.in_files(graph.files[node.file].path for node in nodes)
    near = dict.fromkeys(beside, SAME_FILE)
    near |= dict.fromkeys(notes_on(list(graph.nodes(others[:_MAX_NEIGHBOURS]).values())), NEIGHBOUR)
    return near | dict.fromkeys(notes_on([*nodes, *whole], *((file.path, "") for file in files)), ON_IT)
