"""A list of the files that have notes, so that a hook need not load the memory after an edit to any other.

It holds for one state of the memory file. Hooks need this, so it imports only `os`.
"""

from __future__ import annotations

import os

from graphmind.places import FOLDER


def stamp_of(memory: str) -> str:
    """Take it before the memory is read, so that a write in between outdates the list."""
    try:
        status = os.stat(memory)
    except (OSError, ValueError):
        return ""
    # On Windows, ctime is when the file was made.
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns} {status.st_mtime_ns}"


def noted_files(root: str) -> list[str] | None:
    """None if that is not known."""
    try:
        with open(_path(root), "rb") as file:
            memory, stamp, *paths = os.fsdecode(file.read()).split("\0")
    except (OSError, ValueError):
        return None
    return paths if stamp and stamp == stamp_of(memory) else None


def keep_noted_files(root: str, memory: str, stamp: str, paths: set[str]) -> None:
    draft = f"{_path(root)}.{os.getpid()}"
    try:
        if os.path.realpath(draft) == draft:
            with open(draft, "wb") as file:
                file.write(os.fsencode("\0".join([memory, stamp, *paths])))
            os.replace(draft, _path(root))
    except OSError:
        return


def _path(root: str) -> str:
    return os.path.join(root, FOLDER, "sessions", ".noted")
