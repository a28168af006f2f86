"""Keeps a server's memory flat by freeing the reference cycles that its updates leave behind.

Python's own collector does not get to them in time: it counts only the objects that it tracks, most of what a resolver
holds is untracked for speed, and the program sets its thresholds high so that a cold command starts quickly.
"""

from __future__ import annotations

import gc
import sys

# Searching old objects takes time in proportion to the heap, so it waits until the heap has grown by this factor.
_GROWTH = 1.125


class GarbageCollector:
    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()  # After the last full collection.

    def collect(self) -> None:
        """The resolver of the last update is young. What was cached for an earlier state of the index is old."""
        gc.collect(1)
        if sys.getallocatedblocks() > _GROWTH * self._blocks:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
