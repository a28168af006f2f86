"""Puts files and definitions in the order in which answers list them.

A file is sorted by its role, so source comes before tests. A definition is also sorted by its rank (PageRank), so
much-used code comes first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from graphmind.index.roles import ROLE_ORDER
from graphmind.store.graph import Graph
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS

# Among definitions of one name, types and functions come first. A kind that is not listed here has the value 1.
_KIND_ORDER = {
    **dict.fromkeys((*CLASS_KINDS, *FUNCTION_KINDS, "property", "type"), 0),
    "module": 2,
    "prototype": 3,
    "heading": 4,
}


def file_order(file: File) -> tuple[int, str]:
    return ROLE_ORDER[file.role], file.path


def sort_definitions(
    graph: Graph, nodes: Iterable[Node], is_exact: Callable[[Node], bool] = lambda node: False
) -> list[Node]:
    """Sorts definitions with the exact matches first, and then by their file's role, their kind and their rank."""

    def order(node: Node) -> tuple[object, ...]:
        file = graph.files[node.file]
        kind = _KIND_ORDER.get(node.kind, 1)
        return not is_exact(node), ROLE_ORDER[file.role], kind, -round(node.rank, 2), file.path, node.line, node.col

    return sorted(nodes, key=order)


def count_shared_folders(first_path: str, second_path: str) -> int:
    """Returns the number of leading folders that two paths have in common."""
    count = 0
    for first, second in zip(first_path.split("/")[:-1], second_path.split("/")[:-1], strict=False):
        if first != second:
            break
        count += 1
    return count
