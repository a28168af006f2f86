"""Measures the memory's files, and removes scratch files and embedding vectors that nothing uses any more.

Each vector is stored under a key that identifies the embedded text.
"""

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

# A scratch file that has not changed for this long is no longer being written.
ABANDONED_SECONDS = 3600


class Reclaimed(NamedTuple):
    items: int = 0
    size: int = 0  # This is in bytes.


def size_on_disk(path: Path) -> int:
    """Return the size of a file, or of all the files in a folder. Symbolic links are not followed."""
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            return path.lstat().st_size
        return sum(map(size_on_disk, path.iterdir()))
    return 0


def _leftovers(folder: Path) -> Iterator[Path]:
    # A cloned repository can contain its own .graphmind folder, with symbolic links to anywhere.
    if not folder.is_symlink() and not (folder / "tmp").is_symlink():
        for path in (folder / "tmp").glob("*"):
            with suppress(OSError):
                idle = time.time() - max(entry.lstat().st_mtime for entry in (path, *path.glob("*")))
                if idle > ABANDONED_SECONDS or path.name.startswith("update-"):
                    yield path


def remove_leftovers(index: Database, *others: Path, dry_run: bool) -> Reclaimed:
    """Remove the scratch files that killed processes left in the index's folder and in the folders `others`."""
    if index.scratch.is_symlink() or not index.folder.is_dir():
        return Reclaimed()
    if dry_run:
        sizes = [size_on_disk(path) for folder in (index.folder, *others) for path in _leftovers(folder)]
        return Reclaimed(len(sizes), sum(sizes))
    # While the index's update lock is held, no update's files are in use.
    with index.updating(lambda: None):
        leftovers = {path: size_on_disk(path) for folder in (index.folder, *others) for path in _leftovers(folder)}
        for path in leftovers:
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
    removed = [size for path, size in leftovers.items() if not os.path.lexists(path)]
    return Reclaimed(len(removed), sum(removed))


def memory_vectors(index: Database) -> Database:
    """Return the `Database` whose folder holds the vectors of the memory's records."""
    return Database(index.folder, folder="memory-vectors")


def vector_files(database: Database) -> list[Path]:
    return [] if database.folder.is_symlink() else sorted(database.folder.glob("vectors-*-*.npz"))


def count_embedded(database: Database, wanted: Keys) -> int:
    """Count the keys that have a vector from any model. No model is loaded."""
    import numpy as np

    stored_keys = [arrays["keys"] for _, _, _, arrays in _read_vector_files(database)]
    return int(np.isin(wanted, np.concatenate(stored_keys)).sum()) if stored_keys else 0


def _read_vector_files(database: Database) -> Iterator[tuple[Path, ArrayFiles, str, Arrays]]:
    """Yield the path, store, name and arrays of each file of vectors."""
    import numpy as np

    from graphmind.retrieval.array_files import ArrayFiles

    for path in vector_files(database):
        kind, _, name = path.stem.rpartition("-")
        array_files = ArrayFiles(database, kind)
        yield path, array_files, name, array_files.read(name) or {"keys": np.empty(0, np.int64)}


def remove_unused_vectors(database: Database, wanted: Keys, *, dry_run: bool) -> Reclaimed:
    """Remove every model's vectors whose keys are not in `wanted`. No model is loaded."""
    import numpy as np

    count = estimate = 0
    before = sum(map(size_on_disk, vector_files(database)))
    for path, array_files, name, arrays in _read_vector_files(database):
        in_use = np.isin(arrays["keys"], wanted)
        if in_use.all() and len(in_use):
            continue
        count += int((~in_use).sum())
        estimate += int(sum(array[~in_use].nbytes for array in arrays.values())) if in_use.any() else size_on_disk(path)
        if not dry_run:
            if in_use.any():
                array_files.write(os.urandom(6).hex(), {key: array[in_use] for key, array in arrays.items()})
            array_files.remove(name)
    return Reclaimed(count, estimate if dry_run else before - sum(map(size_on_disk, vector_files(database))))
