"""Keeps a server's memory flat by freeing the reference cycles that its updates leave behind.

Python's own collector runs too rarely for that. It counts only tracked objects, and most of a resolver's objects are
untracked for speed. The program also sets the collector's thresholds high, so that a cold command starts quickly.
"""

from __future__ import annotations

import gc
import sys

# Searching old objects takes time in proportion to the heap, so it waits until the heap has grown by this factor.
_GROWTH_FACTOR = 1.125


class GarbageCollector:
    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()  # This was the size of the heap after the last full collection.

    def collect(self) -> None:
        """Free young objects, such as the last update's resolver, and old ones too if the heap has grown enough."""
        gc.collect(1)
        if sys.getallocatedblocks() > _GROWTH_FACTOR * self._blocks:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
