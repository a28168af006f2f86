"""Copies each write of the memory to a snapshot, and takes whole snapshots before risky changes.

A snapshot is a file with the rows of the journal, which is the memory's one table. A line called a mark ends each
complete write. The running snapshot is the one to which writes are appended. `snapshots.py` describes the format.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from graphmind.base.atomic import write_private
from graphmind.base.errors import GraphmindError
from graphmind.state.settings import is_on
from graphmind.store.snapshots import AUTOMATIC, DRAFT, LOST, Mark, Position, Row, Snapshot, Snapshots

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

# This file lies beside the memory file, and lists the folders that snapshots were written to. There can be several,
# because an agent's host may start the MCP server without the environment variables that choose the data folder.
_FOLDERS_FILE = "memory.snapshots"


class Backups:
    """Keeps the snapshots of one memory file up to date. Every method needs the memory's write lock."""

    def __init__(self, root: Path, file: Path, attached: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._root, self._file, self._attached = root, file, attached
        self.snapshots = Snapshots(root)
        self.in_state_folder = Snapshots(root, file.parent / "backups")
        self.failure = ""  # If the last write could not be backed up, this says why.

    def all(self) -> list[Snapshot]:
        return sorted((*self.snapshots.all(), *self.in_state_folder.all()), key=lambda snapshot: snapshot.id)

    def size_and_time(self) -> tuple[int, int]:
        status = os.stat(self._file)
        return status.st_size, status.st_mtime_ns

    def append_write(self, after: Position, rows: Sequence[Row], records: int, version: int) -> None:
        """Append the rows of one write to the running snapshot. `after` identifies the row before them.

        If this fails, the cause is recorded in `failure`, and the write itself still succeeds.
        """
        with self._recording_failure():
            mark = Mark(position(rows[-1]) if rows else after, version, records, self.size_and_time())
            if mark.last[0] and is_on(str(self._root), "backups") and not self.snapshots.extend(after, rows, mark):
                self.begin_running_snapshot()

    def record_file_replaced(self) -> None:
        """Record the memory file's new size and time in the running snapshot, after the file was replaced by a copy."""
        with self._recording_failure():
            with self._attached() as connection:
                mark = self._mark(connection)
            if mark:
                self.append_write(mark.last, (), mark.records, mark.version)

    def begin_running_snapshot(self) -> None:
        """Begin a new running snapshot. The previous one is kept as it is."""
        with self._recording_failure(), self._attached() as connection:
            if is_on(str(self._root), "backups") and (mark := self._mark(connection)):
                running = self.snapshots.running()
                if running and (last_mark := running.mark()) and not holds(connection, last_mark.last):
                    self.snapshots.flag(running, LOST)
                self._take_in_data_folder(AUTOMATIC, connection, mark)

    def take(self, connection: Connection, reason: str) -> Snapshot | None:
        """Take a snapshot that will not change, or return None if the memory is empty.

        The snapshot goes in the user's data folder. If backups are off or that folder is not writable, it goes in the
        workspace's state folder.
        """
        if (mark := self._mark(connection)) is None:
            return None
        with suppress(OSError):
            if is_on(str(self._root), "backups"):
                return self._take_in_data_folder(reason, connection, mark)
        return self.in_state_folder.take(reason, batches(connection), mark)

    def _take_in_data_folder(self, reason: str, connection: Connection, mark: Mark) -> Snapshot:
        folders = self._used_folders()
        if self.snapshots.folder not in folders:
            listing = b"\0".join(map(os.fsencode, [*folders, self.snapshots.folder]))
            write_private(str(self._file.with_name(_FOLDERS_FILE)), listing)
        return self.snapshots.take(reason, batches(connection), mark)

    def _used_folders(self) -> list[Path]:
        """Return this checkout's snapshot folder in each data folder that has been used."""
        try:
            listing = self._file.with_name(_FOLDERS_FILE).read_bytes()
        except FileNotFoundError:
            return []
        folders = [Path(os.fsdecode(name)) for name in listing.split(b"\0")]
        # If this checkout was copied from another, the list also names the original's folders. They are left out.
        return [folder for folder in folders if folder.name == self.snapshots.folder.name]

    def scrub(self, ids: Sequence[str]) -> None:
        """Blank these records in all snapshots of this memory, including those from before the workspace was moved."""
        snapshots = self.snapshots.abandoned()
        for folder in {self.snapshots.folder, self.in_state_folder.folder, *self._used_folders()}:
            # Any other error is raised, since a folder that cannot be read may still hold the text.
            with suppress(FileNotFoundError, NotADirectoryError):
                if DRAFT in os.listdir(folder):
                    (folder / DRAFT).unlink()
            snapshots += Snapshots(self._root, folder).all()
        for snapshot in snapshots:
            with suppress(FileNotFoundError):
                snapshot.scrub(ids)

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        self.failure = ""
        try:
            yield
        except (OSError, GraphmindError) as error:
            cause = getattr(error, "strerror", None) or error
            self.failure = (
                f"the memory is not backed up, since no snapshot could be written to {self.snapshots.folder.parent}: "
                f"{cause}. `git clean` would delete the only copy"
            )

    def _mark(self, connection: Connection) -> Mark | None:
        """Return a mark for the journal's current state, or None if the journal is empty."""
        last = connection.execute("SELECT seq, at_ms, record_id FROM journal.entries ORDER BY seq DESC LIMIT 1")
        if not (rows := last.fetchall()):
            return None
        counts_query = (
            "SELECT (SELECT max(version) FROM journal.format), count(DISTINCT record_id) FROM journal.entries"
        )
        version, records = connection.execute(f"{counts_query} WHERE record != ''").fetchall()[0]
        return Mark(rows[0], version, records, self.size_and_time())


def position(row: Row) -> Position:
    """Return the values that identify a row: its `seq`, `at_ms` and `record_id`."""
    return row[0], row[1], row[5]


def holds(connection: Connection, row: Position) -> bool:
    """Return whether the journal has this row."""
    query = "SELECT 1 FROM journal.entries WHERE seq = ? AND at_ms = ? AND record_id = ?"
    return bool(connection.execute(query, list(row)).fetchall())


def batches(connection: Connection) -> Iterator[list[Row]]:
    """Yield all rows of the journal in order, a batch at a time."""
    rows = connection.execute("SELECT * FROM journal.entries ORDER BY seq")
    while batch := rows.fetchmany(2048):
        yield batch
