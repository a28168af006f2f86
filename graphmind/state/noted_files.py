"""Caches the list of files that have notes, so that a hook need not load the memory when a file without notes is
edited.

The list is valid until the memory file changes. Hooks use this module, so it imports almost nothing.
"""

from __future__ import annotations

import os
from contextlib import suppress

from graphmind.base.atomic import write_private
from graphmind.state.session_log import SessionLog


def stamp_of(memory_path: str) -> str:
    """Return a stamp, which is a string that changes with every write to the memory file.

    Take the stamp before reading the memory, so that a concurrent write makes the cached list outdated.
    """
    try:
        status = os.stat(memory_path)
    except (OSError, ValueError):
        return ""
    # On Windows, ctime is when the file was made.
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns} {status.st_mtime_ns}"


def noted_files(root: str) -> list[str] | None:
    """Return the paths that have notes, or None if the cached list is missing or outdated."""
    try:
        with open(_cache_path(root), "rb") as file:
            memory_path, stamp, *paths = os.fsdecode(file.read()).split("\0")
    except (OSError, ValueError):
        return None
    return paths if stamp and stamp == stamp_of(memory_path) else None


def save_noted_files(root: str, memory_path: str, stamp: str, paths: set[str]) -> None:
    with suppress(OSError):
        write_private(_cache_path(root), os.fsencode("\0".join([memory_path, stamp, *paths])))


def _cache_path(root: str) -> str:
    return SessionLog(root).checkout_file("noted")
