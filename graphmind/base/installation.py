"""Notices that graphmind's own files were replaced after this process had loaded them, as an upgrade does.

From then on the process is a mixture: what it has imported is old, while a late import or a child process is new.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from graphmind.base.errors import GraphmindError

# Looking at every file takes about a millisecond, which would double the time of a quick answer.
_FULL_CHECK_SECONDS = 0.25

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# An installer replaces every file, so checking this one detects an upgrade. A `git pull` may leave it unchanged.
_VERSION_FILE = os.path.join(_PACKAGE, "__init__.py")


class UpgradedError(GraphmindError):
    """The code that is running is no longer the code that is installed."""

    code = "UPGRADED"

    def __init__(self, message: str = "graphmind was upgraded while this process was running; restart it") -> None:
        super().__init__(message)


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (f"{parent}{os.sep}{name}" for name in names if not name.startswith("."))


def _installed_files() -> Iterator[str]:
    yield from _files_under(_PACKAGE)
    # A wheel has the grammars inside the package, and a checkout has them beside it.
    if not os.path.isdir(os.path.join(_PACKAGE, "grammars")):
        yield from _files_under(os.path.join(os.path.dirname(_PACKAGE), "grammars"))


def _stamp(path: str) -> tuple[int, int] | None:
    """Return a file's size and modification time. The ctime is not used, since uv changes it by making hard links."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class _LoadedFiles:
    def __init__(self) -> None:
        self.stamps = {path: _stamp(path) for path in _installed_files()}
        self._checked_at = time.monotonic()
        self._replaced = False

    def were_replaced(self, thorough: bool) -> bool:
        """Return whether any file has changed. True is final, since new code may already have been imported."""
        if not self._replaced:
            if thorough or time.monotonic() - self._checked_at > _FULL_CHECK_SECONDS:
                self._replaced |= any(_stamp(path) != stamp for path, stamp in self.stamps.items())
                self._checked_at = time.monotonic()
            else:
                self._replaced |= _stamp(_VERSION_FILE) != self.stamps.get(_VERSION_FILE)
        return self._replaced


_loaded_files = _LoadedFiles()


def files_in(folder: str) -> list[str]:
    """Return the sorted paths of the installed files below a folder of the package or of its grammars."""
    prefix = os.path.join(os.path.abspath(folder), "")
    return sorted(path for path, stamp in _loaded_files.stamps.items() if stamp and path.startswith(prefix))


def was_upgraded(*, thorough: bool = False) -> bool:
    """Return whether graphmind's files have changed. Unless `thorough`, a change to one file may be noticed late."""
    return _loaded_files.were_replaced(thorough)


def raise_if_upgraded() -> None:
    """Call this just before storing a computed result, to make sure that one version computed all of it."""
    if was_upgraded(thorough=True):
        raise UpgradedError
