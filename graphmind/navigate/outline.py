"""The definitions of a file, as a tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from graphmind.store.schema import Node


def descendants(nodes: Iterable[Node], top: Node) -> Iterator[tuple[Node, int]]:
    """A definition and all inside it, in reading order, each with its depth below it."""
    children = defaultdict(list)
    for node in sorted(nodes, key=lambda it: (it.line, it.col, it.id), reverse=True):
        children[node.parent].append(node)
    pending = [(top, 0)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending += [(child, depth + 1) for child in children.pop(node.id, ())]
