"""The memory file: one table, to which every change appends a row.

A row says who did what, and holds the whole record as it then was. So the audit log and the records are the same
rows and cannot disagree, and a process catches up by reading the rows that it has not seen. Unlike the index, this
file is never rebuilt or replaced.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_type_hints

from graphmind.errors import MemoryFileError
from graphmind.store.database import DamagedIndexError, Database, attach, failure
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


class Journal:
    def __init__(self, root: Path) -> None:
        self._database = Database(main_checkout(root), "memory")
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

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._database.locked(), self._attached(self.path, read_only=True) as connection:
            if self._version(connection) == current_version():
                yield connection
                return
        with self.writing(None) as (connection, _):
            yield connection

    @contextmanager
    def writing(self, known: object, *, wait: bool = True) -> Iterator[tuple[Connection, bool]]:
        """One transaction, on disk once the block has ended. Also yields whether the file still has a known stamp."""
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
            self.written = self.stamp()

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Connection]:
        import duckdb

        connection = self._database.connection
        try:
            attach(connection, path, "journal", read_only=read_only, options=_OPTIONS)
            try:
                yield connection
            finally:
                connection.execute("DETACH DATABASE IF EXISTS journal")
        except duckdb.Error as error:
            self._database.close()
            cause = failure(error, "the memory")
            raise (self.damaged(error) if isinstance(cause, DamagedIndexError) else cause) from error

    def damaged(self, cause: Exception) -> MemoryFileError:
        detail = str(cause).partition("\n")[0][:200]
        return MemoryFileError(
            f"{self.path} is damaged and was left as it is; put a copy back or move it away ({detail})"
        )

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
            connection.execute(_VERSION_1)
            _migrate(connection, 1)

    def _upgrade(self) -> None:
        """Looks read-only first, since merely opening a file for writing can change it."""
        with self._attached(self.path, read_only=True) as connection:
            version = self._version(connection)
        if version < current_version():
            with self._attached(self.path, read_only=False) as connection:
                connection.execute("CHECKPOINT journal")
            shutil.copyfile(self.path, self.path.with_suffix(f".v{version}.duckdb"))
            with self._attached(self.path, read_only=False) as connection:
                _migrate(connection, version)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """A new file, which takes its place only once it is whole."""
        draft = self._database.scratch / "memory.duckdb"
        for leftover in (draft, draft.with_suffix(".duckdb.wal")):
            leftover.unlink(missing_ok=True)
        yield draft
        draft.replace(self.path)
        if os.name == "posix":
            for folder in (self.path.parent, self.path.parent.parent):
                descriptor = os.open(folder, os.O_RDONLY)
                with suppress(OSError):
                    os.fsync(descriptor)
                os.close(descriptor)


def current_version() -> int:
    return len(MIGRATIONS) + 1


def _migrate(connection: Connection, version: int) -> None:
    connection.begin()
    try:
        for migration in MIGRATIONS[version - 1 :]:
            migration(connection)
        connection.execute("UPDATE journal.format SET version = ?", [current_version()])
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
