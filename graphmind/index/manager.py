"""Keeps a workspace's index up to date with its files, and opens the index for reading.

A lock lets only one process update at a time. That lock does not block readers, who wait only while the update commits
its rows.
"""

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
from graphmind.index.walk import WalkResult, walk
from graphmind.index.watcher import watcher_for
from graphmind.store.database import DamagedIndexError, Database, IndexChangedError
from graphmind.store.graph import Catalog, Graph, Rows, SharedRows, StoredRows
from graphmind.store.schema import Meta

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

    from graphmind.index.cluster import Cluster
    from graphmind.index.update import Progress, UpdateResult
    from graphmind.store.mirror import Mirror

# A rebuild is faster than an update once the new and deleted files exceed the sum of this share of all files and
# this fixed number.
_REBUILD_SHARE = 0.5
_REBUILD_MIN_FILES = 200

T = TypeVar("T")


class IndexManager:
    def __init__(self, root: Path, *, resident: bool = False) -> None:
        """Create a manager. A server's manager is `resident`: it watches the files and holds the index in memory."""
        self.root, self.database = root, Database(root)
        self.name = os.fsencode(root.name).decode(errors="replace")  # The index can hold only UTF-8.
        self.watcher = watcher_for(root) if resident else None
        self.progress: Progress = lambda stage, done, total: None
        self.unlisted: list[tuple[str, str]] = []  # The last scan could not list these paths, for these reasons.
        self.resident = resident
        self.cluster: Cluster | None = None  # If this is set, the next update parses files on this Dask cluster.
        self._root_identity = _identity_of(root)
        self._singletons: dict[object, Any] = {}
        self._version = code_digest()
        # The catalog is the list of indexed files. The database's stamp is a value that changes with each write, and
        # `_stamp` is the value that it had when the catalog was read.
        self._stamp = b""
        self._catalog = self._empty_catalog()
        self._mirror: Mirror | None = None  # This is a resident manager's in-memory copy of the index.
        self._mirror_stamp = b""
        self._update_cache = UpdateCache()
        self._garbage_collector = GarbageCollector()
        self.folders: set[str] = set()
        # This was the database's stamp when the index last matched the files. While the stamp is unchanged, only the
        # paths that the watcher reports need to be checked.
        self._verified_stamp: bytes | None = None

    def cached(self, make: Callable[[IndexManager], T]) -> T:
        """Return `make(self)`, calling it only the first time. The result is not rebuilt when files change."""
        if make not in self._singletons:
            self._singletons[make] = make(self)
        singleton: T = self._singletons[make]
        return singleton

    def _empty_catalog(self) -> Catalog:
        return Catalog(Meta(self._version, self.name, "", 0, 0, 0), ())

    def close(self) -> None:
        if self.watcher is not None:
            self.watcher.close()
            self.watcher = None
        while self._singletons:
            if close := getattr(self._singletons.popitem()[1], "close", None):
                close()
        self.database.close()

    def refresh(self, *, rebuild: bool = False, anywhere: bool = False) -> UpdateResult | None:
        """Bring the index up to date, and return what was done, or None if nothing had changed.

        `anywhere` allows indexing a home folder.
        """
        verified_stamp, self._verified_stamp = self._verified_stamp, None
        if (identity := _identity_of(self.root)) != self._root_identity:
            # The root has moved, and the old connection is allowed to open files only in the old place.
            self.database.close()
            verified_stamp, self._root_identity = None, identity
        touched = self.watcher.changes() if self.watcher else None
        if verified_stamp != self.database.stamp() or rebuild or not self.database.path.exists():
            touched = None
        if touched is not None and not (touched := self._relevant_changes(touched)):
            self._verified_stamp = verified_stamp
            return None
        if not anywhere and not self.database.path.exists():
            _refuse_home_or_root(self.root)
        self._load_catalog()
        compared_stamp, result = self._stamp, None
        maybe_changed, gone = self._find_changes(touched)
        meta = self._catalog.meta
        if maybe_changed or gone or rebuild or not meta.generation or meta.name != self.name:
            with self.database.updating(lambda: self.progress("waiting for another process", 0, 1)):
                self._load_catalog()
                if not rebuild and not self._catalog.meta.generation and self._copy_index_from_worktree():
                    self._load_catalog()
                if self._stamp != compared_stamp:
                    maybe_changed, gone = self._find_changes(None)
                result = self._update(maybe_changed, gone, rebuild)
                if result.may_be_stale:
                    self._load_catalog()
                    result = result.plus(self._update(*self._find_changes(None), False))
                compared_stamp = self.database.stamp()
        if self.resident:
            self._garbage_collector.collect()
        self._verified_stamp = compared_stamp
        return result

    def _copy_index_from_worktree(self) -> bool:
        from graphmind.index.worktrees import borrow_index

        return borrow_index(self.root, self.database, self._version)

    def _update(self, maybe_changed: set[str], gone: set[str], rebuild: bool) -> UpdateResult:
        from graphmind.index.update import Update

        known = self._catalog.by_path
        if rebuild or len(gone) + len(maybe_changed - known.keys()) > _REBUILD_MIN_FILES + _REBUILD_SHARE * len(known):
            maybe_changed, gone = (known.keys() | maybe_changed) - gone, set()
            self._catalog, self._stamp = self._empty_catalog(), b""
        # A failed update may leave wrong entries in the cache, so the cache is put back only after a success.
        update_cache = self._update_cache if self._catalog.meta.generation else UpdateCache()
        self._update_cache = UpdateCache()
        update = Update(self, self._catalog, update_cache)
        result = update.run(maybe_changed, gone)
        if update.catalog is not None:
            self._catalog, self._stamp, self._update_cache = update.catalog, self.database.stamp(), update_cache
        return result

    def warm_update_cache(self) -> None:
        """Fill the update cache now, so that the update after the first edit is quick."""
        with self.database.reading() as connection:
            self._read_catalog()
            self._update_cache.published(connection)
            self._update_cache.inputs(connection)
            self._update_cache.wildcard_imports(connection)
            self._update_cache.paths(self._catalog.by_id.values()).named("")

    def discard(self) -> None:
        self.database.close()
        with self.database.updating(lambda: self.progress("waiting for another process", 0, 1)):
            self.database.discard()

    def _load_catalog(self) -> None:
        if self._stamp and self._stamp == self.database.stamp() and self.database.path.exists():
            return
        self._catalog, self._stamp = self._empty_catalog(), self.database.stamp()
        if self._stamp and self.database.path.exists():
            with suppress(DamagedIndexError), self.database.reading():
                self._read_catalog()

    def _read_catalog(self) -> None:
        """Read the catalog, unless it is already current. The index's database must be open."""
        stamp = self.database.stamp()
        if stamp != self._stamp or not self._catalog.meta.generation:
            versions = self.database.connection.execute("SELECT version FROM graph.raw.meta").fetchall()
            if versions != [(self._version,)]:
                raise DamagedIndexError("the index was built by another version of graphmind")
            self._catalog = Catalog.read(self.database.connection)
            self._stamp, self._update_cache = stamp, UpdateCache()

    def _relevant_changes(self, touched: set[str]) -> set[str]:
        """Drop the paths that came and went between two refreshes, such as an editor's temporary file."""
        self._load_catalog()
        known = self._catalog.by_path
        return {path for path in touched if path in known or path in self.folders or os.path.lexists(self.root / path)}

    def _find_changes(self, touched: set[str] | None) -> tuple[set[str], set[str]]:
        """Return the files that may have changed, and the files that are gone."""
        known = self._catalog.by_path
        if touched is not None and all(
            path in known and _is_file_without_hard_links(self.root / path) for path in touched
        ):
            return touched, set()
        stamps = self._walk().stamps
        maybe_changed = {path for path, stamp in stamps.items() if path not in known or known[path].stamp != stamp}
        return maybe_changed, known.keys() - stamps.keys()

    def _walk(self) -> WalkResult:
        if not self.root.is_dir():
            raise UsageError(f"the workspace {self.root} no longer exists")
        walked = walk(self.root)
        while self.watcher is not None and self.watcher.watch(walked.folders, walked.rule_sources):
            walked = walk(self.root)
        self.folders, self.unlisted = walked.folders, walked.problems
        return walked

    @contextmanager
    def graph(self) -> Iterator[Graph]:
        """Open the index as it is now. Call `refresh` first."""
        if self._mirror is None or not self._mirror.is_whole or self._mirror_stamp != self.database.stamp():
            with self.database.reading(stay_attached=bool(self._mirror and not self._mirror.is_whole)) as connection:
                self._read_catalog()
                rows: Rows = StoredRows(connection, self._catalog.meta)
                if (mirror := self._updated_mirror()) is None or not mirror.is_whole:
                    rows = SharedRows(mirror.types, mirror, rows) if mirror else rows
                    yield Graph(self.root, self._catalog, rows, lambda: nullcontext(connection))
                    return
        assert self._mirror is not None
        yield Graph(self.root, self._catalog, self._mirror, self._connection_matching_mirror)

    @contextmanager
    def _connection_matching_mirror(self) -> Iterator[Connection]:
        with self.database.reading() as connection:
            if self.database.stamp() != self._mirror_stamp:
                raise IndexChangedError("other processes keep changing the index; ask again")
            yield connection

    def _updated_mirror(self) -> Mirror | None:
        """Return a resident manager's in-memory copy of the index, brought up to date. The database must be open."""
        if self.resident and (self._mirror is None or self._mirror_stamp != self._stamp):
            from graphmind.store.mirror import Mirror

            mirror, self._mirror = self._mirror, None
            if mirror is None or not mirror.catch_up(self.database.connection, self._catalog):
                del mirror
                mirror = Mirror(self.database.connection, self._catalog)
            self._mirror, self._mirror_stamp = mirror, self._stamp
        return self._mirror


def _identity_of(root: Path) -> tuple[str, int, int] | None:
    """Identify the folder that the path leads to now.

    The file watcher cannot tell that the path leads elsewhere. It follows a folder that is moved, and gets no event
    when a parent folder is moved.
    """
    try:
        status = os.stat(root)
    except OSError:
        return None
    return os.path.realpath(root), status.st_dev, status.st_ino


def _is_file_without_hard_links(path: Path) -> bool:
    """Say whether a path is a regular file without hard links. A write through another link sends no event."""
    try:
        return stat.S_ISREG((status := path.lstat()).st_mode) and status.st_nlink == 1
    except OSError:
        return False


def _refuse_home_or_root(root: Path) -> None:
    home = Path(os.path.expanduser("~")).resolve()
    if root == root.parent or root == home or root in home.parents or root.parent in (Path("/home"), Path("/Users")):
        what = "the root of the file system" if root == root.parent else "a home folder, or holds one"
        raise UsageError(f"{root} is {what}. Name a project with -C, or run `graphmind index --force` to index it all")
