"""Keeps a workspace's index fresh, and hands it out for reading."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphmind.base.errors import UsageError
from graphmind.index.garbage_collection import GarbageCollector
from graphmind.index.update_cache import UpdateCache
from graphmind.index.version import code_digest
from graphmind.index.walk import Walked, walk
from graphmind.index.watcher import watcher_for
from graphmind.store.database import DamagedIndexError, Database, IndexChangedError
from graphmind.store.graph import Catalog, Graph, Rows, SharedRows, StoredRows
from graphmind.store.schema import Meta

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

    from graphmind.index.cluster import Cluster
    from graphmind.index.update import Outcome, Progress
    from graphmind.store.mirror import Mirror

# When more than this share of a large workspace is new or gone, building afresh beats working out what depends on it.
_REBUILD_SHARE = 0.5

T = TypeVar("T")


class IndexManager:
    def __init__(self, root: Path, *, resident: bool = False) -> None:
        """A resident keeper watches the files and holds the index in memory."""
        self.root, self.database = root, Database(root)
        self.name = os.fsencode(root.name).decode(errors="replace")  # The index can hold only UTF-8.
        self.watcher = watcher_for(root) if resident else None
        self.progress: Progress = lambda stage, done, total: None
        self.unlisted: list[tuple[str, str]] = []  # What the last walk could not list.
        self.resident = resident
        self.cluster: Cluster | None = None  # Where the next update extracts.
        self._place = _place_of(root)
        self._kept: dict[object, Any] = {}
        self._version = code_digest()
        self._stamp = b""
        self._catalog = self._empty()
        self._mirror: Mirror | None = None
        self._mirrored = b""
        self._update_cache = UpdateCache()
        self._garbage = GarbageCollector()
        self.folders: set[str] = set()
        # The stamp of the index when it last agreed with the files, if the watcher has seen every change since.
        self._agreed: bytes | None = None

    def kept(self, make: Callable[[IndexManager], T]) -> T:
        """One object for each maker, lasting as long as this keeper. It must itself notice when files change."""
        if make not in self._kept:
            self._kept[make] = make(self)
        kept: T = self._kept[make]
        return kept

    def _empty(self) -> Catalog:
        return Catalog(Meta(self._version, self.name, "", 0, 0, 0), ())

    def close(self) -> None:
        if self.watcher is not None:
            self.watcher.close()
            self.watcher = None
        while self._kept:
            if close := getattr(self._kept.popitem()[1], "close", None):
                close()
        self.database.close()

    def refresh(self, *, rebuild: bool = False, anywhere: bool = False) -> Outcome | None:
        """Bring the index up to date. Return None if it was."""
        agreed, self._agreed = self._agreed, None
        if (place := _place_of(self.root)) != self._place:
            # A connection may open files only where it was first allowed to.
            self.database.close()
            agreed, self._place = None, place
        touched = self.watcher.changes() if self.watcher else None
        if agreed != self.database.stamp() or rebuild or not self.database.path.exists():
            touched = None
        if touched is not None and not (touched := self._relevant(touched)):
            self._agreed = agreed
            return None
        if not anywhere and not self.database.path.exists():
            _refuse_huge(self.root)
        self._load_catalog()
        looked_at, outcome = self._stamp, None
        suspects, gone = self._compare(touched)
        meta = self._catalog.meta
        if suspects or gone or rebuild or not meta.generation or meta.name != self.name:
            with self.database.updating(lambda: self.progress("waiting for another process", 0, 1)):
                self._load_catalog()
                if not rebuild and not self._catalog.meta.generation and self._borrow():
                    self._load_catalog()
                if self._stamp != looked_at:
                    suspects, gone = self._compare(None)
                outcome = self._update(suspects, gone, rebuild)
                if outcome.behind:
                    self._load_catalog()
                    outcome = outcome.plus(self._update(*self._compare(None), False))
                looked_at = self.database.stamp()
        if self.resident:
            self._garbage.collect()
        self._agreed = looked_at
        return outcome

    def _borrow(self) -> bool:
        from graphmind.index.worktrees import borrow_index

        return borrow_index(self.root, self.database, self._version)

    def _update(self, suspects: set[str], gone: set[str], rebuild: bool) -> Outcome:
        from graphmind.index.update import Update

        known = self._catalog.by_path
        if rebuild or len(gone) + len(suspects - known.keys()) > 200 + _REBUILD_SHARE * len(known):
            suspects, gone = (known.keys() | suspects) - gone, set()
            self._catalog, self._stamp = self._empty(), b""
        # What an update that fails has put in it may be untrue.
        update_cache, self._update_cache = (
            self._update_cache if self._catalog.meta.generation else UpdateCache(),
            UpdateCache(),
        )
        update = Update(self, self._catalog, update_cache)
        outcome = update.run(suspects, gone)
        if update.catalog is not None:
            self._catalog, self._stamp, self._update_cache = update.catalog, self.database.stamp(), update_cache
        return outcome

    def stand_by(self) -> None:
        """Read now what the first edit would have to."""
        with self.database.reading() as connection:
            self._read_catalog()
            self._update_cache.published(connection)
            self._update_cache.inputs(connection)
            self._update_cache.heads(connection)
            self._update_cache.paths(self._catalog.by_id.values()).named("")

    def discard(self) -> None:
        self.database.close()
        with self.database.updating(lambda: self.progress("waiting for another process", 0, 1)):
            self.database.discard()

    def _load_catalog(self) -> None:
        if self._stamp and self._stamp == self.database.stamp() and self.database.path.exists():
            return
        self._catalog, self._stamp = self._empty(), self.database.stamp()
        if self._stamp and self.database.path.exists():
            with suppress(DamagedIndexError), self.database.reading():
                self._read_catalog()

    def _read_catalog(self) -> None:
        """Call with the index attached."""
        stamp = self.database.stamp()
        if stamp != self._stamp or not self._catalog.meta.generation:
            found = self.database.connection.execute("SELECT version FROM graph.raw.meta").fetchall()
            if found != [(self._version,)]:
                raise DamagedIndexError("the index was built by another version of graphmind")
            self._catalog, self._stamp, self._update_cache = (
                Catalog.read(self.database.connection),
                stamp,
                UpdateCache(),
            )

    def _relevant(self, touched: set[str]) -> set[str]:
        """Leave out what came and went unseen, such as an editor's temporary file."""
        self._load_catalog()
        known = self._catalog.by_path
        return {it for it in touched if it in known or it in self.folders or os.path.lexists(self.root / it)}

    def _compare(self, touched: set[str] | None) -> tuple[set[str], set[str]]:
        """The files that may have changed, and those that are gone."""
        known = self._catalog.by_path
        if touched is not None and all(path in known and _is_plain(self.root / path) for path in touched):
            return touched, set()
        stamps = self._walk().stamps
        suspects = {path for path, stamp in stamps.items() if path not in known or known[path].stamp != stamp}
        return suspects, known.keys() - stamps.keys()

    def _walk(self) -> Walked:
        if not self.root.is_dir():
            raise UsageError(f"the workspace {self.root} no longer exists")
        walked = walk(self.root)
        while self.watcher is not None and self.watcher.watch(walked.folders, walked.rule_sources):
            walked = walk(self.root)
        self.folders, self.unlisted = walked.folders, walked.problems
        return walked

    @contextmanager
    def graph(self) -> Iterator[Graph]:
        """The index as it is now. Call `refresh` first."""
        if self._mirror is None or not self._mirror.is_whole or self._mirrored != self.database.stamp():
            with self.database.reading(linger=bool(self._mirror and not self._mirror.is_whole)) as connection:
                self._read_catalog()
                rows: Rows = StoredRows(connection, self._catalog.meta)
                if (mirror := self._followed()) is None or not mirror.is_whole:
                    rows = SharedRows(mirror.types, mirror, rows) if mirror else rows
                    yield Graph(self.root, self._catalog, rows, lambda: nullcontext(connection))
                    return
        assert self._mirror is not None
        yield Graph(self.root, self._catalog, self._mirror, self._attached_as_mirrored)

    @contextmanager
    def _attached_as_mirrored(self) -> Iterator[Connection]:
        with self.database.reading() as connection:
            if self.database.stamp() != self._mirrored:
                raise IndexChangedError("other processes keep changing the index; ask again")
            yield connection

    def _followed(self) -> Mirror | None:
        """Call with the index attached."""
        if self.resident and (self._mirror is None or self._mirrored != self._stamp):
            from graphmind.store.mirror import Mirror

            mirror, self._mirror = self._mirror, None
            if mirror is None or not mirror.follow(self.database.connection, self._catalog):
                del mirror
                mirror = Mirror(self.database.connection, self._catalog)
            self._mirror, self._mirrored = mirror, self._stamp
        return self._mirror


def _place_of(root: Path) -> tuple[str, int, int] | None:
    """Which folder the path leads to now. A watch follows its folder away, and is not told if one above is moved."""
    try:
        status = os.stat(root)
    except OSError:
        return None
    return os.path.realpath(root), status.st_dev, status.st_ino


def _is_plain(path: Path) -> bool:
    """A regular file with one name. A write through one hard link changes the others unseen."""
    try:
        return stat.S_ISREG((status := path.lstat()).st_mode) and status.st_nlink == 1
    except OSError:
        return False


def _refuse_huge(root: Path) -> None:
    home = Path(os.path.expanduser("~")).resolve()
    if root == root.parent or root == home or root in home.parents or root.parent in (Path("/home"), Path("/Users")):
        what = "the root of the file system" if root == root.parent else "a home folder, or holds one"
        raise UsageError(f"{root} is {what}. Name a project with -C, or run `graphmind index --force` to index it all")
