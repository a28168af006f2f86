"""The memory file: one table, to which every change appends a row.

A row says who did what, and holds the whole record as it then was. So the audit log and the records are the same
rows and cannot disagree, and a process catches up by reading the rows that it has not seen. Unlike the index, this
file is never rebuilt: it is replaced only by a whole copy of its rows, to compact or to restore it.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_type_hints

from graphmind.errors import GraphmindError, MemoryFileError
from graphmind.store.database import DamagedIndexError, Database, attach, failure
from graphmind.store.journal_backups import Backups, batches
from graphmind.store.snapshots import Row, sync_folder
from graphmind.store.tables import register

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MIGRATIONS: list[Callable[[Connection], None]] = []
"""The first takes the attached `journal` from version 1 to 2, and so on. They run in one transaction."""

# Every write is checkpointed, so that the one file holds everything. Small, uncompressed row groups keep that cheap.
_OPTIONS = "ROW_GROUP_SIZE 2048"
_BATCH = 8 * 2048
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
        self.path = self._database.path
        self.backups = Backups(self.root, self.path, lambda: self._attached(self.path, read_only=True))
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
                except BaseException:
                    with suppress(Exception):
                        connection.rollback()
                    raise
                connection.commit()
                # The write is in the log, and stands even if the disk has no room to move it to the file.
                with suppress(GraphmindError):
                    attached.close()
            then()
            self.written = self.stamp()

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
                attach(connection, self.path, "old", read_only=True)
                rows = f"SELECT * REPLACE ({record} AS record) FROM old.entries ORDER BY seq"
                connection.execute(f"INSERT INTO journal.entries {rows}; DETACH old; CHECKPOINT journal")
            self.backups.follow_copy()
            return Sizes(before, self.path.stat().st_size)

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
        log = self.path.with_suffix(".duckdb.wal")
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
            for path, to in ((self.path, aside), (log, aside.with_suffix(".duckdb.wal"))):
                with suppress(FileNotFoundError):
                    path.rename(to)
            return aside

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Connection]:
        import duckdb

        connection = self._database.connection
        try:
            attach(connection, path, "journal", read_only=read_only, options=_OPTIONS)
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
            cause = failure(Exception(" ".join(str(error).split())), "the memory")
            raise (self.damaged(error) if isinstance(cause, DamagedIndexError) else cause) from error

    def damaged(self, cause: Exception) -> MemoryFileError:
        detail = str(cause).partition("\n")[0][:200]
        cure = "`graphmind restore` brings back a snapshot" if self.backups.all() else "put a copy back or move it away"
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
