"""Stores numpy arrays in files that are written once and never changed.

Each file is written atomically and does not depend on the other files, so a reader can use whichever files it finds. No
lock is needed. At worst, a race or a killed process causes some work to be done twice.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmind.base.atomic import atomic_write
from graphmind.store.database import Database

Arrays = Mapping[str, NDArray[Any]]

# No write takes this long, so an older temporary file was left by a process that was killed.
_ABANDONED_SECONDS = 600


class ArrayFiles:
    """Reads and writes the array files of one kind, which lie directly in graphmind's folder for the workspace."""

    def __init__(self, database: Database, kind: str) -> None:
        self._database, self._kind = database, kind

    def _path(self, name: str) -> Path:
        return self._database.folder / f"{self._kind}-{name}.npz"

    def names(self) -> list[str]:
        return sorted(path.stem[len(self._kind) + 1 :] for path in self._database.folder.glob(f"{self._kind}-*.npz"))

    def read(self, name: str) -> Arrays | None:
        """Return the arrays in a file, or None if it is missing or damaged."""
        try:
            with self._path(name).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return dict(arrays)
        except Exception:  # Damage shows as any of a dozen errors, from zipfile, zlib or numpy.
            return None

    def write(self, name: str, arrays: Arrays) -> None:
        self._database.prepare()
        for temporary in self._database.folder.glob(".graphmind-*.tmp"):
            with suppress(OSError):
                if time.time() - temporary.lstat().st_mtime > _ABANDONED_SECONDS:
                    temporary.unlink()
        with atomic_write(self._path(name), durable=False) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]

    def remove(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()
