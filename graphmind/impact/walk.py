"""Follows the links from a change to the code that depends on it.

Certain links are followed before possible links, and nearer code is visited first. A vertex of the search is a
definition's id or a group of uses.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from graphmind.impact.link_kinds import RUNS, Link, LinkKind, SameNameUses, Vertex
from graphmind.impact.links import Links
from graphmind.impact.region import Region
from graphmind.store.schema import Edge

# One question reads at most this many rows of the index. A search that reaches all of Django reads 550,000.
MAX_ROWS = 2_000_000
# In a large project, possible links soon reach everything. So by default they are followed for only this many rows.
QUICK_ROWS = 60_000
# The links of this many vertices are fetched together. The limit on rows is checked between batches.
_BATCH_SIZE = 200


class Reach(NamedTuple):
    """Says how a definition leads to the change."""

    distance: int  # This is the sum of the links' distances. A less likely link has a greater distance.
    depth: int  # This counts the steps, and is 0 for the change itself.
    doubt: LinkKind | None  # This is the least likely link on the way, if any link is only possible.
    via: int  # This is the next definition on the way. `kind` and `edge` describe the link to it.
    kind: LinkKind
    edge: Edge | None

    @property
    def nearness(self) -> tuple[bool, int, int, str]:
        """Returns a key that sorts certain routes first, and then shorter routes first."""
        return self.doubt is not None, self.distance, self.depth, self.doubt.reason if self.doubt else ""


class Limits(NamedTuple):
    depth: int | None = None
    possible: bool = True  # Links that are only possible are followed too.
    rows: int = MAX_ROWS  # After this many rows have been read, only certain links are followed.


def search_limits(depth: int | None = None, *, possible: bool, exhaustive: bool) -> Limits:
    return Limits(depth, possible, MAX_ROWS if exhaustive else QUICK_ROWS)


_START = Reach(0, 0, None, 0, RUNS, None)


class Walk:
    """Runs a shortest-path search over the links, and keeps how it reached each vertex in `visited`."""

    def __init__(self, region: Region, links: Links, limits: Limits) -> None:
        self._region, self._links, self._limits = region, links, limits
        self.visited: dict[Vertex, Reach] = {}
        self.complete = True
        self.stopped_at_depth = False
        # The vertices that are still to visit are grouped by whether their route is uncertain, and by their distance.
        self._queue: dict[tuple[bool, int], dict[Vertex, Reach]] = defaultdict(dict)

    def run(self, starts: Iterable[int], goals: Collection[int] = ()) -> None:
        """Visits everything that depends on the starts. The search stops early once it reaches any of the goals."""
        self._queue[False, 0] |= dict.fromkeys(starts, _START)
        while self._queue and not any(goal in self.visited for goal in goals):
            is_doubtful, distance = min(self._queue)
            queued = self._queue.pop((is_doubtful, distance))
            level = {vertex: reach for vertex, reach in queued.items() if vertex not in self.visited}
            self.visited |= level
            # Sorting by id breaks ties the same way every time, because ids do not depend on how the index was built.
            to_follow = sorted((vertex for vertex in level if level[vertex].depth != self._limits.depth), key=_order)
            self.stopped_at_depth |= len(to_follow) < len(level)
            for first in range(0, len(to_follow), _BATCH_SIZE):
                if self._region.rows_read > (self._limits.rows if is_doubtful else MAX_ROWS):
                    self.complete = False
                    break
                batch = to_follow[first : first + _BATCH_SIZE]
                self._links.fetch(batch, certain=not is_doubtful)
                for vertex in batch:
                    self.follow(vertex, level[vertex], self._links.by_vertex[vertex])

    def follow(self, vertex: Vertex, reach: Reach, links: Iterable[Link]) -> None:
        """Queues the dependents of one vertex."""
        visited, queue = self.visited, self._queue
        via = vertex if isinstance(vertex, int) else reach.via
        for dependent, kind, edge, _ in links:
            if dependent in visited:
                continue
            doubt = reach.doubt
            if kind.reason and (doubt is None or kind.distance >= doubt.distance):
                doubt = kind
            if doubt and not self._limits.possible:
                continue
            distance, depth = reach.distance, reach.depth
            # A group of uses is not a step of its own.
            if isinstance(dependent, int):
                distance, depth = distance + kind.distance, depth + 1
            level = queue[doubt is not None, distance]
            queued = level.get(dependent)
            if queued is None or (queued.via == via and _is_earlier_site(edge, queued.edge)):
                level[dependent] = Reach(distance, depth, doubt, via, kind, edge)


def _is_earlier_site(first: Edge | None, second: Edge | None) -> bool:
    return first is not None and second is not None and first[1:] < second[1:]


def _order(vertex: Vertex) -> tuple[object, ...]:
    """Returns a key that sorts virtual calls first, then groups of uses with one name, and then definitions."""
    if isinstance(vertex, int):
        return 2, vertex
    if isinstance(vertex, SameNameUses):
        return 1, vertex
    return 0, isinstance(vertex.method, str), vertex
