"""Tells whether a file may have changed, without reading the file. A stamp is a hash of its size, times and inode."""

from __future__ import annotations

import os
import stat
import time

# Two changes to a file within one tick may leave the same timestamps. Some file systems have a much coarser clock.
_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_500_000_000

# These replace a stamp when a file's times cannot be trusted, and when the file is missing. `stamp_of` never returns
# either value.
_UNSURE, _MISSING = 0, -1


def stamp_of(status: os.stat_result) -> int:
    """Return a file's stamp.

    Two equal stamps prove that the contents are equal, provided that `has_reliable_timestamps` was true for the earlier
    stamp.
    """
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)) or 1


def has_reliable_timestamps(status: os.stat_result, at_ns: int | None = None) -> bool:
    """Say whether a clock tick has passed since the file changed, so that another change would alter its timestamps."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    # A time that is a multiple of 10 ms suggests a file system with a coarse clock.
    tick = _TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS
    return (at_ns or time.time_ns()) - changed > tick


class StampedFiles:
    """Tracks the files that a result was computed from, including files that were looked for but missing.

    Create the tracker before reading any of the files.
    """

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
    """Return the stamp of a path, following links.

    Most paths are missing, so `os.access` is tried first, which avoids the cost of an exception.
    """
    try:
        status = os.stat(path) if os.access(path, os.F_OK) else None
    except (OSError, ValueError):
        status = None
    if status is None:
        return _MISSING
    if not stat.S_ISREG(status.st_mode):
        # A folder's stamp is just its inode, because the times of a folder such as `.git` change too often.
        return status.st_ino or 1
    return stamp_of(status) if has_reliable_timestamps(status, at_ns) else _UNSURE
