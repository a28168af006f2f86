"""Keeps a server's memory flat by freeing the reference cycles that its updates leave behind.

Python's own collector runs too rarely for that. It counts only tracked objects, and most of a resolver's objects are
untracked for speed. The program also sets the collector's thresholds high, so that a cold command starts quickly.
"""

from __future__ import annotations

import gc
import sys

# A full collection takes time in proportion to the heap, so it runs only after the heap has grown by this factor.
_GROWTH_FACTOR = 1.125


class GarbageCollector:
    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()  # This was the size of the heap after the last full collection.

    def collect(self) -> None:
        """Free young garbage, such as the last update's resolver. Run a full collection if the heap grew enough."""
        gc.collect(1)
        if sys.getallocatedblocks() > _GROWTH_FACTOR * self._blocks:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
