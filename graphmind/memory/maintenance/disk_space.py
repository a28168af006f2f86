"""What is on disk beside the records, and giving back the space of what nothing uses any more."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphmind.store.database import Database

if TYPE_CHECKING:
    from graphmind.retrieval.array_files import ArrayFiles, Arrays
    from graphmind.retrieval.vectors import Keys

# Nothing that is still being written goes untouched for so long.
ABANDONED_SECONDS = 3600


class Swept(NamedTuple):
    items: int = 0
    size: int = 0  # In bytes.


def size_on_disk(path: Path) -> int:
    """Of a file, or of all those in a folder. Links are not followed."""
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            return path.lstat().st_size
        return sum(map(size_on_disk, path.iterdir()))
    return 0


def _leftovers(folder: Path) -> Iterator[Path]:
    # A repository can bring its own .graphmind along, with links to anywhere.
    if not folder.is_symlink() and not (folder / "tmp").is_symlink():
        for path in (folder / "tmp").glob("*"):
            with suppress(OSError):
                idle = time.time() - max(it.lstat().st_mtime for it in (path, *path.glob("*")))
                if idle > ABANDONED_SECONDS or path.name.startswith("update-"):
                    yield path


def sweep_leftovers(index: Database, *others: Path, dry_run: bool) -> Swept:
    """What killed processes left in the scratch folders of the index and of some other folders."""
    if index.scratch.is_symlink() or not index.folder.is_dir():
        return Swept()
    if dry_run:
        sizes = [size_on_disk(path) for folder in (index.folder, *others) for path in _leftovers(folder)]
        return Swept(len(sizes), sum(sizes))
    # While this is held, no update's files are in use.
    with index.updating(lambda: None):
        found = {path: size_on_disk(path) for folder in (index.folder, *others) for path in _leftovers(folder)}
        for path in found:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    gone = [size for path, size in found.items() if not os.path.lexists(path)]
    return Swept(len(gone), sum(gone))


def memory_vectors(index: Database) -> Database:
    return Database(index.folder, folder="memory-vectors")


def vector_files(database: Database) -> list[Path]:
    return [] if database.folder.is_symlink() else sorted(database.folder.glob("vectors-*-*.npz"))


def count_embedded(database: Database, wanted: Keys) -> int:
    """How many have a vector, of any model. No model is loaded."""
    import numpy as np

    held = [arrays["keys"] for _, _, _, arrays in _packs(database)]
    return int(np.isin(wanted, np.concatenate(held)).sum()) if held else 0


def _packs(database: Database) -> Iterator[tuple[Path, ArrayFiles, str, Arrays]]:
    import numpy as np

    from graphmind.retrieval.array_files import ArrayFiles

    for path in vector_files(database):
        kind, _, name = path.stem.rpartition("-")
        packs = ArrayFiles(database, kind)
        yield path, packs, name, packs.read(name) or {"keys": np.empty(0, np.int64)}


def sweep_vectors(database: Database, wanted: Keys, *, dry_run: bool) -> Swept:
    """The vectors, of any model, whose passages are gone. No model is loaded."""
    import numpy as np

    count = estimate = 0
    before = sum(map(size_on_disk, vector_files(database)))
    for path, packs, name, arrays in _packs(database):
        kept = np.isin(arrays["keys"], wanted)
        if kept.all() and len(kept):
            continue
        count += int((~kept).sum())
        estimate += int(sum(it[~kept].nbytes for it in arrays.values())) if kept.any() else size_on_disk(path)
        if not dry_run:
            if kept.any():
                packs.write(os.urandom(6).hex(), {key: array[kept] for key, array in arrays.items()})
            packs.remove(name)
    return Swept(count, estimate if dry_run else before - sum(map(size_on_disk, vector_files(database))))
