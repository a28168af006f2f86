"""Files of arrays that are written once and never changed.

A pack appears by a rename and says itself what it covers, so any mix of packs that a reader finds is right. No lock
is needed, and the worst that a race or a killed process can cost is work done twice.
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphmind.store.database import Database

Arrays = Mapping[str, NDArray[Any]]

_DRAFT = "pack-"
_ABANDONED_SECONDS = 600


class Packs:
    """The packs of one kind. They lie directly in the workspace's own folder."""

    def __init__(self, database: Database, kind: str) -> None:
        self._database, self._kind = database, kind

    def _path(self, name: str) -> Path:
        return self._database.folder / f"{self._kind}-{name}.npz"

    def names(self) -> list[str]:
        return sorted(path.stem[len(self._kind) + 1 :] for path in self._database.folder.glob(f"{self._kind}-*.npz"))

    def read(self, name: str) -> Arrays | None:
        """None if it is missing or fails its checksums."""
        try:
            with self._path(name).open("rb") as file, np.load(file, allow_pickle=False) as pack:
                return dict(pack)
        except Exception:  # Damage shows as any of a dozen errors, from zipfile, zlib or numpy.
            return None

    def write(self, name: str, arrays: Arrays) -> None:
        self._database.prepare()
        scratch = self._database.scratch
        for draft in scratch.glob(f"{_DRAFT}*"):
            with suppress(OSError):
                if time.time() - draft.lstat().st_mtime > _ABANDONED_SECONDS:
                    draft.unlink()
        draft = scratch / f"{_DRAFT}{os.urandom(8).hex()}"
        try:
            with draft.open("xb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
            draft.replace(self._path(name))
        finally:
            draft.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()
