"""Selects the stashes (named sets of search results) to prune.

The same rules apply whether the stashes are in the memory or in a file of the search tool mpg.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphmind.memory.records import Record


class PruneRules(NamedTuple):
    """Holds the conditions for pruning. A stash must meet all that are set, so empty rules select every stash."""

    min_age_ms: int | None = None
    keep_latest: int | None = None
    has_tag: Callable[[Record], bool] | None = None
    only_expired: bool = False

    def select(self, latest_first: Sequence[Record], now: int) -> list[Record]:
        current_ids = [stash.id for stash in latest_first if stash.is_current(now)]
        protected_ids = set(current_ids if self.only_expired else current_ids[: self.keep_latest or 0])
        return [
            stash
            for stash in latest_first
            if stash.id not in protected_ids
            and (self.min_age_ms is None or now - stash.updated_ms >= self.min_age_ms)
            and (self.has_tag is None or self.has_tag(stash))
        ]
