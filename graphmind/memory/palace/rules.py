"""What the palace in the memory and a palace file have in common: set algebra, and the rules of pruning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from graphmind.memory.records import Record

T = TypeVar("T")


def combine(sets: Sequence[Collection[T]], how: str) -> list[T]:
    """`compose`, `intersect`, or `except`, which is the first minus the rest. Members keep their order."""
    if how == "compose":
        return list(dict.fromkeys(member for each in sets for member in each))
    first, others = dict.fromkeys(sets[0]), [set(each) for each in sets[1:]]
    return [it for it in first if all((it in other) == (how == "intersect") for other in others)]


class PruneRules(NamedTuple):
    """A stash must meet all that are given, so with none every stash goes."""

    age_ms: int | None = None
    keep: int | None = None
    tagged: Callable[[Record], bool] | None = None
    expired: bool = False

    def doomed(self, latest_first: Sequence[Record], now: int) -> list[Record]:
        kept = {it.id for it in [it for it in latest_first if it.is_current(now)][: self.keep or 0]}
        return [
            it
            for it in latest_first
            if it.id not in kept
            and (self.age_ms is None or now - it.updated_ms >= self.age_ms)
            and (self.tagged is None or self.tagged(it))
            and not (self.expired and it.is_current(now))
        ]
