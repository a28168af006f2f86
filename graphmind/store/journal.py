"""The memory file: one table, to which every change appends a row.

A row says who did what, and holds the whole record as it then was. So the audit log and the records are the same
rows and cannot disagree, and a process catches up by reading the rows that it has not seen. Unlike the index, this
file is never rebuilt: it is replaced only by a whole copy of its rows, to compact or to restore it.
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
from graphmind.store.database import DamagedIndexError, Database, attach, duckdb_can_open, failure
from graphmind.store.journal_backups import Backups, batches
from graphmind.store.snapshots import Row
from graphmind.store.tables import register

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MIGRATIONS: list[Callable[[Connection], None]] = []
"""The first takes the attached `journal` from version 1 to 2, and so on. They run in one transaction."""

# Every write is checkpointed, so that the one file holds everything. Small, uncompressed row groups keep that cheap.
_OPTIONS = "ROW_GROUP_SIZE 2048"
_BATCH = 8 * 2048
# How DuckDB words its refusal of a file from a later release of its own.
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
    seq: int
    at_ms: int
    author: str
    action: str
    tenant: str
    record_id: str
    reason: str
    record: str  # As JSON. Empty once the record has been erased.


class Sizes(NamedTuple):
    before: int
    after: int


class DamagedMemoryError(MemoryFileError):
    """The memory file is damaged, rather than from a newer graphmind."""


class Journal:
    def __init__(self, root: Path) -> None:
        """`root` is the folder whose memory this is: for a worktree, the main checkout."""
        self.root = root
        self._database = Database(self.root, "memory")
        self.path = self._database.path
        self.backups = Backups(self.root, self.path, lambda: self._attached(self.path, read_only=True))
        self.written: object = None  # The stamp as this process's last write left it.

    def close(self) -> None:
        self._database.close()

    def has_moved(self) -> bool:
        return self._database.has_moved()

    def stamp(self, written: bytes | None = None) -> object:
        """Differs after every write, and if the file is put back from a copy. None when there is no memory yet."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return self._database.stamp() if written is None else written, status.st_ino, status.st_size, status.st_ctime_ns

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
        self, known: object, *, wait: bool = True, then: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Connection, bool]]:
        """One transaction, on disk once the block has ended. Also yields whether the file still has a known stamp.

        `then` runs once it is on disk, while the file is still locked.
        """
        with self._database.locked(write=True, wait=wait) as before:
            unchanged = known is not None and known == self.stamp(before)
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
                # The write is in the log, and stands even if the disk has no room to move it to the file.
                with suppress(GraphmindError) if duckdb_can_open(self.path) else nullcontext():
                    attached.close()
            then()
            note_memory_written(str(self.path.parent))
            self.written = self.stamp()

    def compact(self, *, drop_versions: bool = False) -> Sizes:
        """Copy the rows to a new file, which is the only way that DuckDB gives space back."""
        if not self.path.exists():
            return Sizes(0, 0)
        with self._database.locked(write=True):
            self._upgrade()
            before = self.path.stat().st_size
            latest = "SELECT seq FROM old.entries QUALIFY seq = max(seq) OVER (PARTITION BY record_id)"
            self.rewrite(f"CASE WHEN seq IN ({latest}) THEN record ELSE '' END" if drop_versions else "record")
            return Sizes(before, self.path.stat().st_size)

    def rewrite(self, record: str = "record") -> None:
        """Replace the file by a copy of its rows, with an SQL expression for their records. Hold the write lock."""
        self._checkpoint()
        with (
            self._draft() as draft,
            self._openable(self.path, read_only=True) as old,
            self._attached(draft, read_only=False) as connection,
        ):
            _create_tables(connection, current_version())
            attach(connection, old, "old", read_only=True)
            rows = f"SELECT * REPLACE ({record} AS record) FROM old.entries ORDER BY seq"
            connection.execute(f"INSERT INTO journal.entries {rows}; DETACH old; CHECKPOINT journal")
        note_memory_written(str(self.path.parent))
        self.backups.follow_copy()

    @contextmanager
    def handing_over(self) -> Iterator[list[Row]]:
        """Yield all the rows, and delete the file once the block has stored them elsewhere."""
        with self._database.locked(write=True):
            yield self.rows_of(self.path) if self.path.exists() else []
            _remove(self.path)

    def rows_of(self, other: Path) -> list[Row]:
        """The rows of another memory file, which is left as it is."""
        self._database.prepare()
        with self._attached(other, read_only=True) as connection:
            version = self._version(connection, other)
            rows = [row for batch in batches(connection) for row in batch]
        return self.migrated(rows, version)

    def migrated(self, rows: list[Row], version: int) -> list[Row]:
        """The rows of a snapshot, as this version of the format has them."""
        if version == current_version():
            return rows
        connection = self._database.connect()
        with connection:
            connection.execute("ATTACH ':memory:' AS journal")
            _create_tables(connection, version)
            append(connection, rows, ())
            _migrate(connection, version, current_version())
            return [row for batch in batches(connection) for row in batch]

    def set_aside_if_damaged(self, read: Callable[[Connection], None]) -> Path | None:
        """Reads every block, since DuckDB checks only those that a query touches. Returns the file's new name."""
        log = _log_of(self.path)
        with self._database.locked(write=True):
            if self.path.exists():
                with suppress(DamagedMemoryError), self._attached(self.path, read_only=True) as connection:
                    if self._version(connection) == current_version():
                        read(connection)
                    connection.execute("SELECT max(hash(COLUMNS(*))) FROM journal.entries").fetchall()
                    return None
            elif not log.exists():
                return None
            aside = self.path.with_name(f"memory.damaged-{time.time_ns()}.duckdb")
            for path, to in ((self.path, aside), (log, _log_of(aside))):
                with suppress(FileNotFoundError):
                    path.rename(to)
            return aside

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Connection]:
        import duckdb

        connection = self._database.connection
        try:
            with self._openable(path, read_only=read_only) as openable:
                attach(connection, openable, "journal", read_only=read_only, options=_OPTIONS)
                try:
                    yield connection
                except BaseException:
                    # The first failure is the one that names the cause.
                    with suppress(duckdb.Error):
                        connection.execute("DETACH DATABASE IF EXISTS journal")
                    raise
                connection.execute("DETACH journal")
        except duckdb.Error as error:
            self._database.close()
            # DuckDB may give the cause on a later line.
            message = " ".join(str(error).split())
            if any(words in message for words in _NEWER_STORAGE):
                raise _newer(path, "was written by a newer DuckDB") from error
            cause = failure(Exception(message), "the memory")
            raise (self.damaged(error, path) if isinstance(cause, DamagedIndexError) else cause) from error

    @contextmanager
    def _openable(self, path: Path, *, read_only: bool) -> Iterator[Path]:
        """The file itself or, if the connection cannot reach it, a copy. A copy that was written takes its place."""
        if duckdb_can_open(path) and (path == self.path or path.parent == self._database.scratch):
            yield path
            return
        copy = self._database.scratch / f"memory-{os.urandom(6).hex()}.duckdb"
        try:
            shutil.copyfile(path, copy)
            with suppress(FileNotFoundError):
                shutil.copyfile(_log_of(path), _log_of(copy))
            yield copy
            if not read_only:
                self._install(copy)
        finally:
            _remove(copy)

    def damaged(self, cause: Exception, path: Path | None = None) -> MemoryFileError:
        detail = str(cause).partition("\n")[0][:200]
        if path is not None and path != self.path:
            return MemoryFileError(f"{path} is not a whole memory file ({detail})")
        cure = "`graphmind restore` brings back a snapshot" if self.backups.all() else "put a copy back or move it away"
        return DamagedMemoryError(f"{self.path} is damaged and was left as it is; {cure} ({detail})")

    def _version(self, connection: Connection, path: Path | None = None) -> int:
        version: int = connection.execute("SELECT coalesce(max(version), 0) FROM journal.format").fetchall()[0][0]
        if version > current_version():
            raise _newer(path or self.path, f"has format version {version}, where this reads up to {current_version()}")
        if version < 1:
            raise self.damaged(ValueError("it has no format version"), path)
        return version

    def _create(self) -> None:
        if (log := _log_of(self.path)).exists():
            raise self.damaged(ValueError(f"the file is missing, but its log {log.name} is there"))
        with self._draft() as draft, self._attached(draft, read_only=False) as connection:
            _create_tables(connection, current_version())
            connection.execute("CHECKPOINT journal")

    def _upgrade(self) -> None:
        """Looks read-only first, since merely opening a file for writing can change it."""
        with self._attached(self.path, read_only=True) as connection:
            version = self._version(connection)
            if version == current_version():
                return
            self.backups.take(connection, "migration")
        with self._attached(self.path, read_only=False) as connection:
            _migrate(connection, version, current_version())

    def _checkpoint(self) -> None:
        """A log left by a killed writer must not be played onto the file that takes this one's place."""
        with self._attached(self.path, read_only=False) as connection:
            connection.execute("CHECKPOINT journal")

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """A new file, which takes its place only once it is whole."""
        draft = self._database.scratch / "memory.duckdb"
        _remove(draft)
        try:
            yield draft
            self._install(draft)
        finally:
            _remove(draft)

    def _install(self, new: Path) -> None:
        """Put a finished file in the memory file's place. It may lie on another file system."""
        if _log_of(new).exists():
            raise GraphmindError(f"could not write the memory: {new} was left unfinished")
        beside = Path(shutil.move(new, self.path.with_name("memory.next")))
        beside.chmod(PRIVATE)
        with beside.open("r+b") as file:
            os.fsync(file.fileno())
        beside.replace(self.path)
        _log_of(self.path).unlink(missing_ok=True)
        sync_folder(self.path.parent)
        sync_folder(self.root)


def _log_of(path: Path) -> Path:
    """DuckDB's write-ahead log."""
    return path.with_name(f"{path.name}.wal")


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    _log_of(path).unlink(missing_ok=True)


def _newer(path: Path, sign: str) -> MemoryFileError:
    return MemoryFileError(f"{path} is from a newer graphmind than this one: it {sign}; upgrade graphmind")


def current_version() -> int:
    return len(MIGRATIONS) + 1


def _create_tables(connection: Connection, version: int) -> None:
    connection.execute(_VERSION_1)
    _migrate(connection, 1, version)


def _migrate(connection: Connection, version: int, to: int) -> None:
    connection.begin()
    try:
        for migration in MIGRATIONS[version - 1 : to - 1]:
            migration(connection)
        connection.execute("UPDATE journal.format SET version = ?", [to])
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def append(connection: Connection, entries: Sequence[Row], erased: Sequence[str]) -> None:
    """The earlier rows of an erased record keep who did what, and lose what it said."""
    if erased:
        connection.execute(
            "UPDATE journal.entries SET record = '' WHERE record_id IN (SELECT unnest(?))", [list(erased)]
        )
    if len(entries) == 1:
        connection.execute("INSERT INTO journal.entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", list(entries[0]))
        return
    for at in range(0, len(entries), _BATCH):
        register(connection, "incoming", get_type_hints(Entry), list(zip(*entries[at : at + _BATCH], strict=True)))
        connection.execute("INSERT INTO journal.entries FROM incoming")
        connection.unregister("incoming")
