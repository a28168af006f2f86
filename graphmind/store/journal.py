"""Reads and writes the memory file: one DuckDB table, to which every change appends a row.

The table is called the journal. A row says who did what, and holds the whole record as it was after the change. So the
audit log and the records are the same rows, and cannot disagree. A process catches up by reading the rows that it has
not seen. Unlike the index, this file is never rebuilt. It is only ever replaced by a full copy of its rows.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_type_hints

from graphmind.base.atomic import PRIVATE, sync_folder
from graphmind.base.cancellation import raise_if_cancelled
from graphmind.base.errors import GraphmindError, MemoryFileError
from graphmind.state.folder import note_memory_written
from graphmind.store.database import DamagedIndexError, Database, attach, duckdb_can_open, translate_error
from graphmind.store.journal_backups import Backups, batches
from graphmind.store.snapshots import Row
from graphmind.store.tables import register

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MIGRATIONS: list[Callable[[Connection], None]] = []
"""The first migration takes the attached `journal` from version 1 to 2, and so on. All run in one transaction."""

# Every write is checkpointed, so that no data stays in the write-ahead log. Small row groups keep that cheap.
_OPTIONS = "ROW_GROUP_SIZE 2048"
# Rows are inserted this many at a time, which bounds the memory that a large import takes.
_BATCH = 8 * 2048
# DuckDB's error contains one of these when the file was written by a newer DuckDB.
_NEWER_STORAGE = ("database file with storage version number", "database file with version number", "newer version")
_VERSION_1 = """
CREATE TABLE journal.format AS SELECT 'graphmind memory' AS name, 1 AS version;
CREATE TABLE journal.entries (
    seq BIGINT, at_ms BIGINT, author VARCHAR, action VARCHAR, tenant VARCHAR,
    record_id VARCHAR USING COMPRESSION uncompressed,
    reason VARCHAR, record VARCHAR USING COMPRESSION uncompressed
)
"""


class Entry(NamedTuple):
    """One row of the journal."""

    seq: int
    at_ms: int
    author: str
    action: str
    tenant: str
    record_id: str
    reason: str
    record: str  # This is the record as JSON, or empty once the record has been erased.


class Sizes(NamedTuple):
    """The size of the memory file in bytes, before and after compaction."""

    before: int
    after: int


class DamagedMemoryError(MemoryFileError):
    """The memory file is damaged. A file from a newer graphmind raises a plain `MemoryFileError` instead."""


class Journal:
    def __init__(self, root: Path) -> None:
        """`root` is the workspace that owns the memory. For a git worktree, pass the main checkout."""
        self.root = root
        self._database = Database(self.root, "memory")
        self.path = self._database.path
        self.backups = Backups(self.root, self.path, lambda: self._attached(self.path, read_only=True))
        self.written: object = None  # This is the stamp after this process's last write.

    def close(self) -> None:
        self._database.close()

    def has_moved(self) -> bool:
        return self._database.has_moved()

    def stamp(self, write_token: bytes | None = None) -> object:
        """Return a token that changes with every write and when the file is replaced, or None if there is no file."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        token = self._database.stamp() if write_token is None else write_token
        return token, status.st_ino, status.st_size, status.st_ctime_ns

    @contextmanager
    def reading(self, *, wait: bool = True) -> Iterator[Connection]:
        with self._database.locked(wait=wait), self._attached(self.path, read_only=True) as connection:
            if self._version(connection) == current_version():
                yield connection
                return
        with self.writing(None) as (connection, _):
            yield connection

    @contextmanager
    def writing(
        self, known_stamp: object, *, wait: bool = True, then: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Connection, bool]]:
        """Run one transaction, which is on disk once the block has ended.

        Yields the connection, and whether `stamp()` still equals `known_stamp`. `then` is called after the commit,
        while the file is still locked.
        """
        with self._database.locked(write=True, wait=wait) as before:
            unchanged = known_stamp is not None and known_stamp == self.stamp(before)
            if not self.path.exists():
                self._create()
            elif not unchanged:
                self._upgrade()
            with ExitStack() as attached:
                connection = attached.enter_context(self._attached(self.path, read_only=False))
                connection.begin()
                try:
                    yield connection, unchanged
                    raise_if_cancelled()
                except BaseException:
                    with suppress(Exception):
                        connection.rollback()
                    raise
                connection.commit()
                # The commit is safe in the write-ahead log, even if the checkpoint fails on a full disk.
                with suppress(GraphmindError) if duckdb_can_open(self.path) else nullcontext():
                    attached.close()
            then()
            note_memory_written(str(self.path.parent))
            self.written = self.stamp()

    def compact(self, *, drop_versions: bool = False) -> Sizes:
        """Shrink the file by copying its rows to a new file, which is the only way that DuckDB gives space back.

        With `drop_versions`, only the latest row of each record keeps its content.
        """
        if not self.path.exists():
            return Sizes(0, 0)
        with self._database.locked(write=True):
            self._upgrade()
            before = self.path.stat().st_size
            latest = "SELECT seq FROM old.entries QUALIFY seq = max(seq) OVER (PARTITION BY record_id)"
            self.rewrite(f"CASE WHEN seq IN ({latest}) THEN record ELSE '' END" if drop_versions else "record")
            return Sizes(before, self.path.stat().st_size)

    def rewrite(self, record: str = "record") -> None:
        """Replace the file by a copy of its rows. The caller must hold the write lock.

        `record` is an SQL expression for the new value of the `record` column.
        """
        self._checkpoint()
        with (
            self._replacement_file() as replacement,
            self._openable_path(self.path, read_only=True) as old,
            self._attached(replacement, read_only=False) as connection,
        ):
            _create_tables(connection, current_version())
            attach(connection, old, "old", read_only=True)
            rows = f"SELECT * REPLACE ({record} AS record) FROM old.entries ORDER BY seq"
            connection.execute(f"INSERT INTO journal.entries {rows}; DETACH old; CHECKPOINT journal")
        note_memory_written(str(self.path.parent))
        self.backups.record_file_replaced()

    @contextmanager
    def take_rows_and_delete(self) -> Iterator[list[Row]]:
        """Yield all the rows for the caller to store in another memory, and then delete this memory's file."""
        with self._database.locked(write=True):
            yield self.rows_of(self.path) if self.path.exists() else []
            _remove(self.path)

    def rows_of(self, other: Path) -> list[Row]:
        """Return the rows of another memory file, without changing it."""
        self._database.prepare()
        with self._attached(other, read_only=True) as connection:
            version = self._version(connection, other)
            rows = [row for batch in batches(connection) for row in batch]
        return self.migrated(rows, version)

    def migrated(self, rows: list[Row], version: int) -> list[Row]:
        """Convert rows of an older format version to the current one."""
        if version == current_version():
            return rows
        connection = self._database.connect()
        with connection:
            connection.execute("ATTACH ':memory:' AS journal")
            _create_tables(connection, version)
            append(connection, rows, ())
            _migrate(connection, version, current_version())
            return [row for batch in batches(connection) for row in batch]

    def rename_if_damaged(self, read: Callable[[Connection], None]) -> Path | None:
        """Rename the file and return its new path if it is damaged. Otherwise return None.

        `read` is the caller's own check of the rows. Every column is then scanned too, because DuckDB verifies only the
        disk blocks that a query touches.
        """
        wal = _wal_of(self.path)
        with self._database.locked(write=True):
            if self.path.exists():
                with suppress(DamagedMemoryError), self._attached(self.path, read_only=True) as connection:
                    if self._version(connection) == current_version():
                        read(connection)
                    connection.execute("SELECT max(hash(COLUMNS(*))) FROM journal.entries").fetchall()
                    return None
            elif not wal.exists():
                return None
            renamed = self.path.with_name(f"memory.damaged-{time.time_ns()}.duckdb")
            for path, target in ((self.path, renamed), (wal, _wal_of(renamed))):
                with suppress(FileNotFoundError):
                    path.rename(target)
            return renamed

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Connection]:
        import duckdb

        connection = self._database.connection
        try:
            with self._openable_path(path, read_only=read_only) as openable:
                attach(connection, openable, "journal", read_only=read_only, options=_OPTIONS)
                try:
                    yield connection
                except BaseException:
                    # A failure to detach must not hide the original error.
                    with suppress(duckdb.Error):
                        connection.execute("DETACH DATABASE IF EXISTS journal")
                    raise
                connection.execute("DETACH journal")
        except duckdb.Error as error:
            self._database.close()
            # DuckDB may give the cause on a later line.
            message = " ".join(str(error).split())
            if any(words in message for words in _NEWER_STORAGE):
                raise _newer_version_error(path, "was written by a newer DuckDB") from error
            cause = translate_error(Exception(message), "the memory")
            raise (self.damaged(error, path) if isinstance(cause, DamagedIndexError) else cause) from error

    @contextmanager
    def _openable_path(self, path: Path, *, read_only: bool) -> Iterator[Path]:
        """Yield a path that the connection can open: the file itself, or else a copy in the scratch folder.

        A copy that was opened for writing replaces the memory file afterwards.
        """
        if duckdb_can_open(path) and (path == self.path or path.parent == self._database.scratch):
            yield path
            return
        copy = self._database.scratch / f"memory-{os.urandom(6).hex()}.duckdb"
        try:
            shutil.copyfile(path, copy)
            with suppress(FileNotFoundError):
                shutil.copyfile(_wal_of(path), _wal_of(copy))
            yield copy
            if not read_only:
                self._replace_with(copy)
        finally:
            _remove(copy)

    def damaged(self, cause: Exception, path: Path | None = None) -> MemoryFileError:
        """Return the error to raise for a damaged file, with advice on how to recover."""
        detail = str(cause).partition("\n")[0][:200]
        if path is not None and path != self.path:
            return MemoryFileError(f"{path} is damaged or is not a memory file ({detail})")
        remedy = (
            "`graphmind restore` brings back a snapshot" if self.backups.all() else "put a copy back or move it away"
        )
        return DamagedMemoryError(f"{self.path} is damaged and was left as it is; {remedy} ({detail})")

    def _version(self, connection: Connection, path: Path | None = None) -> int:
        version: int = connection.execute("SELECT coalesce(max(version), 0) FROM journal.format").fetchall()[0][0]
        if version > current_version():
            raise _newer_version_error(
                path or self.path, f"has format version {version}, and the newest supported is {current_version()}"
            )
        if version < 1:
            raise self.damaged(ValueError("it has no format version"), path)
        return version

    def _create(self) -> None:
        if (wal := _wal_of(self.path)).exists():
            raise self.damaged(ValueError(f"the file is missing, but its log {wal.name} is there"))
        with self._replacement_file() as replacement, self._attached(replacement, read_only=False) as connection:
            _create_tables(connection, current_version())
            connection.execute("CHECKPOINT journal")

    def _upgrade(self) -> None:
        """Migrate the file if it has an older format.

        The version is checked read-only, because opening the file for writing would change it.
        """
        with self._attached(self.path, read_only=True) as connection:
            version = self._version(connection)
            if version == current_version():
                return
            self.backups.take(connection, "migration")
        with self._attached(self.path, read_only=False) as connection:
            _migrate(connection, version, current_version())

    def _checkpoint(self) -> None:
        """Merge any write-ahead log that a killed writer left, so that DuckDB does not replay it onto a replacement
        file.
        """
        with self._attached(self.path, read_only=False) as connection:
            connection.execute("CHECKPOINT journal")

    @contextmanager
    def _replacement_file(self) -> Iterator[Path]:
        """Yield the path of a new file, which replaces the memory file once the block has ended."""
        replacement = self._database.scratch / "memory.duckdb"
        _remove(replacement)
        try:
            yield replacement
            self._replace_with(replacement)
        finally:
            _remove(replacement)

    def _replace_with(self, new: Path) -> None:
        """Move a finished file into the memory file's place, atomically even from another file system."""
        if _wal_of(new).exists():
            raise GraphmindError(f"could not write the memory: {new} was left unfinished")
        staged = Path(shutil.move(new, self.path.with_name("memory.next")))
        staged.chmod(PRIVATE)
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        staged.replace(self.path)
        _wal_of(self.path).unlink(missing_ok=True)
        sync_folder(self.path.parent)
        sync_folder(self.root)


def _wal_of(path: Path) -> Path:
    """Return the path of DuckDB's write-ahead log for a file."""
    return path.with_name(f"{path.name}.wal")


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    _wal_of(path).unlink(missing_ok=True)


def _newer_version_error(path: Path, reason: str) -> MemoryFileError:
    return MemoryFileError(f"{path} is from a newer graphmind than this one: it {reason}; upgrade graphmind")


def current_version() -> int:
    return len(MIGRATIONS) + 1


def _create_tables(connection: Connection, version: int) -> None:
    connection.execute(_VERSION_1)
    _migrate(connection, 1, version)


def _migrate(connection: Connection, version: int, target_version: int) -> None:
    connection.begin()
    try:
        for migration in MIGRATIONS[version - 1 : target_version - 1]:
            migration(connection)
        connection.execute("UPDATE journal.format SET version = ?", [target_version])
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def append(connection: Connection, entries: Sequence[Row], erased: Sequence[str]) -> None:
    """Append entries. The earlier rows of each record in `erased` lose their content, but still say who did what."""
    if erased:
        connection.execute(
            "UPDATE journal.entries SET record = '' WHERE record_id IN (SELECT unnest(?))", [list(erased)]
        )
    if len(entries) == 1:
        connection.execute("INSERT INTO journal.entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", list(entries[0]))
        return
    for start in range(0, len(entries), _BATCH):
        register(
            connection, "incoming", get_type_hints(Entry), list(zip(*entries[start : start + _BATCH], strict=True))
        )
        connection.execute("INSERT INTO journal.entries FROM incoming")
        connection.unregister("incoming")
