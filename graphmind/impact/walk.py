"""Follows links outwards from a change: all that is certain first, then what is possible, the nearest first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from graphmind.impact.links import RUNS, How, Link, Links, Vertex
from graphmind.impact.region import Region
from graphmind.store.schema import Edge

# Limits on the rows of the index that one question reads. To reach all of Django takes 550,000.
MAX_ROWS = 2_000_000
# In a large project what is possible soon comes to be everything, and only the nearest part is worth waiting for.
QUICK_ROWS = 60_000
_BATCH = 200


class Reach(NamedTuple):
    """How a definition leads to the change."""

    distance: int
    depth: int  # 0 for the change itself.
    doubt: How | None  # The least likely step on the way, if any is only possible.
    via: int  # The next definition on the way.
    how: How  # The step to that one.
    edge: Edge | None

    @property
    def nearness(self) -> tuple[bool, int, int, str]:
        return self.doubt is not None, self.distance, self.depth, self.doubt.reason if self.doubt else ""


class Limits(NamedTuple):
    depth: int | None = None
    possible: bool = True
    rows: int = MAX_ROWS  # Past this, only what is certain is followed.


START = Reach(0, 0, None, 0, RUNS, None)


class Walk:
    def __init__(self, region: Region, links: Links, limits: Limits) -> None:
        self._region, self._links, self._limits = region, links, limits
        self.found: dict[Vertex, Reach] = {}
        self.complete = True
        self.stopped_at_depth = False
        self._waiting: dict[tuple[bool, int], dict[Vertex, Reach]] = defaultdict(dict)

    def run(self, starts: Iterable[int], goals: Collection[int] = ()) -> None:
        """Stop early at any of the goals."""
        self._waiting[False, 0] |= dict.fromkeys(starts, START)
        while self._waiting and not any(goal in self.found for goal in goals):
            doubtful, _ = key = min(self._waiting)
            step = {vertex: reach for vertex, reach in self._waiting.pop(key).items() if vertex not in self.found}
            self.found |= step
            # Ids do not depend on how the index was built, so neither does the choice between equal ways.
            onward = sorted((it for it in step if step[it].depth != self._limits.depth), key=_order)
            self.stopped_at_depth |= len(onward) < len(step)
            for first in range(0, len(onward), _BATCH):
                if self._region.rows > (self._limits.rows if doubtful else MAX_ROWS):
                    self.complete = False
                    break
                self._links.fetch(onward[first : first + _BATCH], certain=not doubtful)
                for vertex in onward[first : first + _BATCH]:
                    self.follow(vertex, step[vertex], self._links.known[vertex])

    def follow(self, vertex: Vertex, reach: Reach, links: Iterable[Link]) -> None:
        found, waiting = self.found, self._waiting
        via = vertex if isinstance(vertex, int) else reach.via
        for dependent, how, edge, _ in links:
            if dependent in found:
                continue
            doubt = reach.doubt
            if how.reason and (doubt is None or how.distance >= doubt.distance):
                doubt = how
            if doubt and not self._limits.possible:
                continue
            is_step = isinstance(dependent, int)
            distance = reach.distance + how.distance * is_step
            step = waiting[doubt is not None, distance]
            rival = step.get(dependent)
            if rival is None or (rival.via == via and edge and rival.edge and edge[1:] < rival.edge[1:]):
                step[dependent] = Reach(distance, reach.depth + is_step, doubt, via, how, edge)


def _order(vertex: Vertex) -> tuple[bool, str, Vertex]:
    return isinstance(vertex, int), type(vertex).__name__, vertex
