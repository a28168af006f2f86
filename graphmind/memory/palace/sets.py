"""Treats stashes as sets of files or of symbols, and takes their union, intersection or difference.

A stash is a named set of search results, and each result is called a node.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TypeVar

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import GONE, UNKNOWN, Location
from graphmind.memory.context import Context
from graphmind.memory.palace.stashes import StashNode, capture_node, locate_nodes, require_stash
from graphmind.render.positions import Position

Member = TypeVar("Member")

# A place is a path and a symbol's label, such as `Cart.total`. This maps each place to the nodes that are now there.
# The label is empty when stashes are treated as sets of files, and for lines outside any symbol.
NodesByPlace = dict[tuple[str, str], list[tuple[StashNode, Location]]]

# A range of lines that runs to the end of its file stops here.
_END_OF_FILE = 10**9


def combine(sets: Sequence[Collection[Member]], operation: str) -> list[Member]:
    """Return the union (`compose`), the intersection (`intersect`), or the first set minus the rest (`except`).

    The members keep their order.
    """
    if operation == "compose":
        return list(dict.fromkeys(member for members in sets for member in members))
    first, others = dict.fromkeys(sets[0]), [set(members) for members in sets[1:]]
    if operation == "intersect":
        return [member for member in first if all(member in other for other in others)]
    return [member for member in first if not any(member in other for other in others)]


def combine_stashes(
    context: Context, palace: str | None, names: Sequence[str], operation: str, by: str
) -> NodesByPlace:
    """Combine stashes as `combine` does. `by` says whether the sets' members are files or symbols."""
    if not names:
        raise UsageError("name at least one stash")
    sets = [_nodes_by_place(context, palace, name, by) for name in names]
    combined: NodesByPlace = {}
    for place in sorted(combine(sets, operation)):
        combined[place] = [located for members in sets for located in members.get(place, ())]
    return combined


def _nodes_by_place(context: Context, palace: str | None, name: str, by: str) -> NodesByPlace:
    members = defaultdict(list)
    for node, location in locate_nodes(context, require_stash(context, palace, name)):
        # A node whose code is gone still counts in a set of files, if its file exists. It never counts in a set of
        # symbols.
        if location.state != GONE or (by == "file" and context.locator.code.file(location.path)):
            members[location.path, location.label if by == "symbol" else ""].append((node, location))
    return members


def recapture_nodes(context: Context, members: NodesByPlace) -> list[StashNode]:
    """Return the nodes as their code is now. A node whose code cannot be found is returned unchanged."""
    nodes = []
    for located in members.values():
        for node, location in located:
            if location.state in (GONE, UNKNOWN):
                nodes.append(node)
            else:
                is_definition = bool(node.anchor.original.kind)
                nodes.append(capture_node(context, Position(location.path, location.line, is_definition)))
    return nodes


def line_ranges(context: Context, members: NodesByPlace, by: str, *, outside: bool) -> dict[str, list[range]]:
    """Return the lines of each file that the members cover or, with `outside`, all other lines of the workspace."""
    ranges: dict[str, list[range]] = defaultdict(list)
    for (path, _), located in members.items():
        ranges[path] += [_lines_of(location, by) for _, location in located]
    if outside:
        ranges = {path: _complement(ranges.get(path, [])) for path in context.graph.catalog.by_path}
    return {path: lines for path, lines in ranges.items() if lines}


def _lines_of(location: Location, by: str) -> range:
    if by == "file":
        return range(1, _END_OF_FILE)
    if location.node:
        return range(location.node.line_start, location.node.line_end + 1)
    return range(location.line, location.line_end + 1)


def _complement(ranges: list[range]) -> list[range]:
    gaps, start = [], 1
    for lines in sorted(ranges, key=lambda lines: lines.start):
        if start < lines.start:
            gaps.append(range(start, lines.start))
        start = max(start, lines.stop)
    if start < _END_OF_FILE:
        gaps.append(range(start, _END_OF_FILE))
    return gaps
