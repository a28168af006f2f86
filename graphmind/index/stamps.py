"""Tells from a file's size, times and inode whether it may have changed, without reading it."""

from __future__ import annotations

import os
import stat
import time

# How long after a change a second one could still leave the same times behind.
_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_500_000_000

# In place of a stamp. No hash is -1, and `stamp_of` never gives 0.
_UNSURE, _MISSING = 0, -1


def stamp_of(status: os.stat_result) -> int:
    """Equal stamps prove equal contents, as long as the first was taken of a settled file."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)) or 1


def is_settled(status: os.stat_result, at_ns: int | None = None) -> bool:
    """Whether the clock has moved on since the file changed, so that another change must show in its times."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    return (at_ns or time.time_ns()) - changed > (_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS)


class StampedFiles:
    """The files that something was worked out from, missing ones included. Create it before reading any of them."""

    def __init__(self) -> None:
        self._started_ns = time.time_ns()
        self._stamps: dict[str, int] = {}

    def add(self, *paths: str) -> None:
        for path in paths:
            if path not in self._stamps:
                self._stamps[path] = _stamp_at(path, self._started_ns)

    def include(self, other: StampedFiles) -> None:
        for path, stamp in other._stamps.items():
            if self._stamps.setdefault(path, stamp) != stamp:
                self._stamps[path] = _UNSURE

    def may_have_changed(self) -> bool:
        return any(stamp == _UNSURE or stamp != _stamp_at(path, None) for path, stamp in self._stamps.items())


def _stamp_at(path: str, at_ns: int | None) -> int:
    """Follows links. Most of these files are missing, which `access` tells without the cost of an exception."""
    try:
        status = os.stat(path) if os.access(path, os.F_OK) else None
    except (OSError, ValueError):
        status = None
    if status is None:
        return _MISSING
    if not stat.S_ISREG(status.st_mode):
        # The times of a folder, such as `.git`, change with all that happens in it.
        return status.st_ino or 1
    return stamp_of(status) if is_settled(status, at_ns) else _UNSURE
