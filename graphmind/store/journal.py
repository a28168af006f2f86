"""The memory file: one table, to which every change appends a row.

A row says who did what, and holds the whole record as it then was. So the audit log and the records are the same
rows and cannot disagree, and a process catches up by reading the rows that it has not seen. Unlike the index, this
file is never rebuilt: it is replaced only by a whole copy of its rows, to compact or to restore it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_type_hints

from graphmind.errors import GraphmindError, MemoryFileError
from graphmind.settings import is_on
from graphmind.store.database import DamagedIndexError, Database, attach, failure
from graphmind.store.snapshots import AUTOMATIC, Mark, Row, Snapshot, Snapshots, sync_folder
from graphmind.store.tables import register

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MIGRATIONS: list[Callable[[Connection], None]] = []
"""The first takes the attached `journal` from version 1 to 2, and so on. They run in one transaction."""

# Every write is checkpointed, so that the one file holds everything. Small, uncompressed row groups keep that cheap.
_OPTIONS = "ROW_GROUP_SIZE 2048"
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
        self.root = main_checkout(root)
        self._database = Database(self.root, "memory")
        self.snapshots = Snapshots(self.root)
        self.path = self._database.path
        self.written: object = None  # The stamp as this process's last write left it.

    def close(self) -> None:
        self._database.close()

    def stamp(self, written: bytes | None = None) -> object:
        """Differs after every write, and if the file is put back from a copy. None when there is no memory yet."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return self._database.stamp() if written is None else written, status.st_ino, status.st_size, status.st_ctime_ns

    def size_and_time(self) -> tuple[int, int]:
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns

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
            with self._attached(self.path, read_only=False) as connection:
                connection.begin()
                try:
                    yield connection, unchanged
                except BaseException:
                    with suppress(Exception):
                        connection.rollback()
                    raise
                connection.commit()
            then()
            self.written = self.stamp()

    def back_up(self, after: tuple[int, int, str], entries: Sequence[Entry], records: int, *, afresh: bool) -> None:
        """Bring the running snapshot up to date with a write, which stands whatever happens here."""
        with suppress(OSError, GraphmindError):
            last = position(entries[-1]) if entries else after
            mark = Mark(last, current_version(), records, self.size_and_time())
            if last[0] and (afresh or not self.snapshots.extend(after, entries, mark)):
                self._start_snapshot()

    def _start_snapshot(self) -> None:
        if not is_on(str(self.root), "backups"):
            return
        with self._attached(self.path, read_only=True) as connection:
            running = self.snapshots.running()
            if running and (end := running.mark()) and not holds(connection, end.last):
                self.snapshots.flag(running, "lost")
            if mark := self._mark(connection):
                self.snapshots.take(AUTOMATIC, _batches(connection), mark)

    def snapshot(self, connection: Connection, reason: str) -> Snapshot | None:
        """One that stands still. If the data folder will not take it, it goes beside the file."""
        if (mark := self._mark(connection)) is None:
            return None
        with suppress(OSError):
            if is_on(str(self.root), "backups"):
                return self.snapshots.take(reason, _batches(connection), mark)
        return self.beside.take(reason, _batches(connection), mark)

    def scrub(self, ids: Sequence[str]) -> None:
        for snapshot in (*self.snapshots.all(), *self.beside.all()):
            with suppress(OSError, ValueError):
                snapshot.scrub(ids)

    @property
    def beside(self) -> Snapshots:
        return Snapshots(self.root, self.path.parent / "backups")

    def _mark(self, connection: Connection) -> Mark | None:
        last = connection.execute("SELECT seq, at_ms, record_id FROM journal.entries ORDER BY seq DESC LIMIT 1")
        if (row := last.fetchone()) is None:
            return None
        kept = connection.execute("SELECT count(DISTINCT record_id) FROM journal.entries WHERE record != ''").fetchall()
        return Mark(row, self._version(connection), kept[0][0], self.size_and_time())

    def compact(self, *, drop_versions: bool = False) -> Sizes:
        """Copy the rows to a new file, which is the only way that DuckDB gives space back."""
        if not self.path.exists():
            return Sizes(0, 0)
        latest = "seq = max(seq) OVER (PARTITION BY record_id)"
        kept = f"SELECT seq FROM old.entries QUALIFY {latest}"
        record = f"CASE WHEN seq IN ({kept}) THEN record ELSE '' END" if drop_versions else "record"
        with self._database.locked(write=True):
            self._upgrade()
            self._checkpoint()
            before = self.path.stat().st_size
            with self._draft() as draft, self._attached(draft, read_only=False) as connection:
                _create_tables(connection, current_version())
                with self._attached(self.path, read_only=True, name="old"):
                    rows = f"SELECT * REPLACE ({record} AS record) FROM old.entries ORDER BY seq"
                    connection.execute(f"INSERT INTO journal.entries {rows}")
                connection.execute("CHECKPOINT journal")
            with suppress(OSError, GraphmindError):
                self._start_snapshot()
            return Sizes(before, self.path.stat().st_size)

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool, name: str = "journal") -> Iterator[Connection]:
        import duckdb

        connection = self._database.connection
        try:
            attach(connection, path, name, read_only=read_only, options=_OPTIONS)
            try:
                yield connection
            finally:
                connection.execute(f"DETACH DATABASE IF EXISTS {name}")
        except duckdb.Error as error:
            self._database.close()
            cause = failure(error, "the memory")
            raise (self.damaged(error) if isinstance(cause, DamagedIndexError) else cause) from error

    def damaged(self, cause: Exception) -> MemoryFileError:
        detail = str(cause).partition("\n")[0][:200]
        cure = (
            "`graphmind restore` brings back a snapshot" if self.snapshots.all() else "put a copy back or move it away"
        )
        return DamagedMemoryError(f"{self.path} is damaged and was left as it is; {cure} ({detail})")

    def _version(self, connection: Connection) -> int:
        version: int = connection.execute("SELECT coalesce(max(version), 0) FROM journal.format").fetchall()[0][0]
        if version > current_version():
            raise MemoryFileError(
                f"{self.path} has format version {version}, from a newer graphmind than this one, which reads up to "
                f"{current_version()}; upgrade graphmind"
            )
        if version < 1:
            raise self.damaged(ValueError("it has no format version"))
        return version

    def _create(self) -> None:
        if (log := self.path.with_suffix(".duckdb.wal")).exists():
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
            self.snapshot(connection, "migration")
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

        def clear() -> None:
            for leftover in (draft, draft.with_suffix(".duckdb.wal")):
                leftover.unlink(missing_ok=True)

        clear()
        try:
            yield draft
            with suppress(FileNotFoundError):
                draft.chmod(self.path.stat().st_mode)
            draft.replace(self.path)
        finally:
            clear()
        sync_folder(self.path.parent)
        sync_folder(self.root)


def current_version() -> int:
    return len(MIGRATIONS) + 1


def position(entry: Entry) -> tuple[int, int, str]:
    """Enough to tell a row from the one of the same number in another journal."""
    return entry.seq, entry.at_ms, entry.record_id


def holds(connection: Connection, row: tuple[int, int, str]) -> bool:
    query = "SELECT 1 FROM journal.entries WHERE seq = ? AND at_ms = ? AND record_id = ?"
    return bool(connection.execute(query, list(row)).fetchall())


def _batches(connection: Connection) -> Iterator[list[Row]]:
    rows = connection.execute("SELECT * FROM journal.entries ORDER BY seq")
    while batch := rows.fetchmany(2048):
        yield batch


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


def append(connection: Connection, entries: Sequence[Entry], erased: Sequence[str]) -> None:
    """The earlier rows of an erased record keep who did what, and lose what it said."""
    if erased:
        connection.execute(
            "UPDATE journal.entries SET record = '' WHERE record_id IN (SELECT unnest(?))", [list(erased)]
        )
    if len(entries) == 1:
        connection.execute("INSERT INTO journal.entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", list(entries[0]))
    elif entries:
        register(connection, "incoming", get_type_hints(Entry), list(zip(*entries, strict=True)))
        connection.execute("INSERT INTO journal.entries FROM incoming")
        connection.unregister("incoming")


def main_checkout(root: Path) -> Path:
    """For a git worktree, the same folder in the main checkout, so that all share one memory."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    with suppress(OSError, ValueError):
        if top is not None and (top / ".git").is_file():
            own = top / (top / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
            # Git's own record must point back here: a `.git` file alone could send the memory anywhere.
            if (own / (own / "gitdir").read_text("utf-8").strip()).resolve() == (top / ".git").resolve():
                common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
                shared = (common.parent if common.name == ".git" else common) / root.relative_to(top)
                if own.resolve().parent.parent == common:
                    return shared if shared.is_dir() else root
    return root
