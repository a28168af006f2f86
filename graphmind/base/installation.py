"""Notices that graphmind's own files were replaced after this process had loaded them, as happens in an upgrade.

From then on the process mixes two versions. The modules that it has already imported are old, while a later import or a
child process runs the new code.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from graphmind.base.errors import GraphmindError

# All files are checked only this often. That check takes about a millisecond, and would double a quick answer's time.
_FULL_CHECK_SECONDS = 0.25

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# An installer replaces every file, so this one file is enough to detect an upgrade. A `git pull` may not touch it.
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
    """Return a file's size and modification time, or None if the file is missing.

    The ctime is not used, because the installer uv changes it whenever it makes a hard link.
    """
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class _LoadedFiles:
    """Remembers the size and modification time that each installed file had when this module was imported."""

    def __init__(self) -> None:
        self.stamps = {path: _stamp(path) for path in _installed_files()}
        self._checked_at = time.monotonic()
        self._replaced = False

    def were_replaced(self, thorough: bool) -> bool:
        """Return whether any file has changed.

        Once the answer is True it stays True, because new code may already have been imported.
        """
        if not self._replaced:
            if thorough or time.monotonic() - self._checked_at > _FULL_CHECK_SECONDS:
                self._replaced |= any(_stamp(path) != stamp for path, stamp in self.stamps.items())
                self._checked_at = time.monotonic()
            else:
                self._replaced |= _stamp(_VERSION_FILE) != self.stamps.get(_VERSION_FILE)
        return self._replaced


_loaded_files = _LoadedFiles()


def installed_files_in(folder: str) -> list[str]:
    """Return the sorted paths of the installed files below a folder of the package or of its grammars."""
    prefix = os.path.join(os.path.abspath(folder), "")
    return sorted(path for path, stamp in _loaded_files.stamps.items() if stamp and path.startswith(prefix))


def was_upgraded(*, thorough: bool = False) -> bool:
    """Return whether graphmind's files have changed.

    Without `thorough`, a change to only some files may be noticed up to `_FULL_CHECK_SECONDS` late.
    """
    return _loaded_files.were_replaced(thorough)


def raise_if_upgraded() -> None:
    """Raise `UpgradedError` if graphmind's files have changed.

    Call this just before storing a result, to make sure that a single version computed the whole result.
    """
    if was_upgraded(thorough=True):
        raise UpgradedError
