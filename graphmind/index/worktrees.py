"""Starts a git worktree's index by copying the index of another checkout of the same repository.

The copy is then updated like any index: files are compared by their content, and only the files that differ are parsed.
"""

from __future__ import annotations

import shutil
from contextlib import closing, suppress
from pathlib import Path

from graphmind.base.errors import GraphmindError
from graphmind.git.folders import other_checkouts
from graphmind.store.database import Database


def borrow_index(root: Path, database: Database, version: str) -> bool:
    """Copy the newest usable index of another checkout, and return whether there was one.

    The caller must hold the update lock.
    """
    others = []
    for checkout in other_checkouts(str(root)):
        with suppress(GraphmindError):
            if (other := Database(Path(checkout))).path.is_file():
                others.append(other)
    copy = database.scratch / "update-borrowed.duckdb"
    for other in sorted(others, key=lambda other: -other.path.stat().st_mtime_ns):
        with suppress(GraphmindError, OSError):
            with closing(other), other.reading() as connection:
                usable = connection.execute("SELECT version FROM graph.raw.meta").fetchall() == [(version,)]
                if not usable or other.path.with_suffix(".duckdb.wal").exists():
                    continue
                shutil.copyfile(other.path, copy)
            database.replace(copy)
            # Embeddings are looked up by the hash of their text, and take minutes to compute, so they are copied too.
            for vectors_file in other.folder.glob("vectors-*.npz"):
                shutil.copyfile(vectors_file, copy)
                copy.replace(database.folder / vectors_file.name)
            return True
    return False
