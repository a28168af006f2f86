"""Starts a worktree's index from that of another checkout of its repository.

The copy is then updated like any index: files are compared by their content, and only those that differ are parsed.
"""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path

from graphmind.errors import GraphmindError
from graphmind.store.database import Database
from graphmind.store.journal import main_checkout


def other_checkouts(root: Path) -> list[Path]:
    """The same folder in the main checkout and in each other worktree."""
    main = main_checkout(root)
    top = next((it for it in (main, *main.parents) if (it / ".git").is_dir()), None)
    inside = main.relative_to(top) if top else Path()
    found = [main]
    for record in ((top / ".git" if top else main) / "worktrees").glob("*/gitdir"):
        with suppress(OSError, ValueError):
            found.append((record.parent / record.read_text("utf-8").strip()).resolve().parent / inside)
    return [it for it in found if it != root and main_checkout(it) == main]


def borrow_index(root: Path, database: Database, version: str) -> bool:
    """Call with the update lock held. Return whether there was one to copy."""
    others = [it for it in map(Database, other_checkouts(root)) if it.path.is_file()]
    copy = database.scratch / "update-borrowed.duckdb"
    for other in sorted(others, key=lambda it: -it.path.stat().st_mtime_ns):
        with suppress(GraphmindError, OSError):
            with other.locked(), database.attached(other.path, read_only=True) as connection:
                usable = connection.execute("SELECT version FROM graph.raw.meta").fetchall() == [(version,)]
                if not usable or other.path.with_suffix(".duckdb.wal").exists():
                    continue
                shutil.copyfile(other.path, copy)
            database.replace(copy)
            # These are found by the hash of their text, and take minutes to compute.
            for pack in other.folder.glob("vectors-*.npz"):
                shutil.copyfile(pack, copy)
                copy.replace(database.folder / pack.name)
            return True
    return False
