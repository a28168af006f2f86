"""Maps the location of an anchor to a node of the code graph, for exports and views that draw notes."""

from __future__ import annotations

from graphmind.memory.anchors.code import GONE, Location
from graphmind.navigate.symbols import enclosing
from graphmind.store.graph import Graph
from graphmind.store.schema import Node


def node_at(graph: Graph, location: Location) -> Node | None:
    """Return the definition at a location, or else its module. Return None if the code is gone or was never parsed."""
    file = graph.catalog.by_path.get(location.path)
    if location.state == GONE or file is None:
        return None
    if location.node and location.node.id in graph.nodes([location.node.id]):
        return location.node
    return enclosing(graph.rows(Node, "file", [file.file]), location.line)
