"""Notices when a snapshot (a backup of the memory) holds records that the memory has lost, and merges them back.

The journal is the memory's file. It has one entry for each write.
"""

from __future__ import annotations

import os
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, MemoryFileError
from graphmind.git.folders import checkout_top, common_folder, other_checkouts
from graphmind.index.manager import IndexManager
from graphmind.memory.formats.merge import plan_merge
from graphmind.memory.records import Record
from graphmind.memory.store import RecordStore, Transaction
from graphmind.render.budget import pluralize
from graphmind.state.folder import MEMORY
from graphmind.state.workspace_root import FOLDER
from graphmind.store.journal import DamagedMemoryError, Entry, Journal, current_version
from graphmind.store.journal_backups import holds
from graphmind.store.snapshots import SETTLED, Row, Snapshot


class SnapshotContents(NamedTuple):
    entries: list[Entry]
    records: dict[str, Record]
    damaged: list[str]  # These name the lines and entries that could not be read.


class Recovery:
    """Compares the memory with its snapshots.

    A snapshot is pending while it holds records that the memory lacks. It is settled once the user has restored or
    dismissed it.
    """

    def __init__(self, index_manager: IndexManager) -> None:
        self._store = index_manager.cached(RecordStore)
        self._journal = self._store.journal
        self._snapshots = self._journal.backups.snapshots
        self._checked_stamp: object = None  # This is the journal's change token from the last check that found no loss.
        self._last_notice = ""
        self._merge_error = ""
        self._merge_worktree_memories(str(index_manager.root))

    def _merge_worktree_memories(self, root: str) -> None:
        """Merge in the memory of any other checkout.

        A worktree starts a memory of its own when it cannot find its main checkout, for example after a move.
        """
        if (top := checkout_top(root)) is None:
            return
        for checkout in {root, common_folder(top), *other_checkouts(root)} - {str(self._journal.root)}:
            try:
                if os.path.exists(os.path.join(checkout, FOLDER, MEMORY)):
                    self._merge(Journal(Path(checkout)))
            except (GraphmindError, OSError) as error:
                self._merge_error = f"{checkout} has a memory of its own, which could not be added to this one: {error}"

    def _merge(self, other: Journal) -> None:
        if other.stamp() is None:
            return
        with closing(other), other.take_rows_and_delete() as rows:
            contents = self.contents_of(rows)
            if contents.damaged:
                raise MemoryFileError(f"{other.path} is damaged at {contents.damaged[0]}")
            with self._store.transaction("", "") as transaction:
                merge_snapshot(self._store, transaction, contents, "another checkout's memory", revive=False)
            with suppress(OSError):
                self.mark_settled(other.backups.snapshots.all()[-1:])

    def notice(self) -> str:
        """Return a warning about lost records, a failed backup or a failed merge, or "" if all is well."""
        return "; ".join(filter(None, (self._loss_notice(), self._journal.backups.failure, self._merge_error)))

    def _loss_notice(self) -> str:
        """Return a warning if a snapshot is pending.

        This usually costs one folder listing. A server skips even the listing while the journal is unchanged.
        """
        with suppress(GraphmindError, OSError):
            stamp = self._journal.stamp()
            if stamp is not None and stamp == self._checked_stamp:
                return ""
            pending = self.pending(wait=False)
            if not pending and not stamp and not self._snapshots.all():
                pending = self._unsettled(self._orphaned_snapshots)
            if pending:
                return self._describe_loss(pending)
            self._checked_stamp = stamp
        return ""

    def new_notice(self) -> str:
        """Return the current warning, or "" if the last call returned it too. A failed backup is always reported."""
        previous, self._last_notice = self._last_notice, self.notice()
        is_new = self._journal.backups.failure or previous != self._last_notice
        self._journal.backups.failure = self._merge_error = ""
        return self._last_notice if is_new else ""

    def _describe_loss(self, pending: list[Snapshot]) -> str:
        records = sum(mark.records for snapshot in pending if (mark := snapshot.mark()))
        state = "the memory is missing" if self._journal.stamp() is None else "the memory is damaged or incomplete"
        if pending == self._snapshots.lost():
            state = "an earlier memory was lost"
        message = f"{state}, and a snapshot of {pluralize(records, 'record')} exists"
        if not all(map(self.is_this_project, pending)):
            message = "a snapshot exists of a memory that was at this path, perhaps another project's"
        return f"{message}: run `graphmind restore`, or `graphmind restore --dismiss`"

    def pending(self, *, wait: bool = True) -> list[Snapshot]:
        """Return the pending snapshots that were taken at this workspace's path, the oldest first."""
        # The running snapshot is the automatic backup that each write is appended to.
        lost, running = self._snapshots.lost(), self._snapshots.running()
        if running and running not in lost and self._unsettled([running]) and self._is_ahead(running, wait):
            lost.append(running)
        return [snapshot for snapshot in lost if (mark := snapshot.mark()) and mark.records]

    def pending_elsewhere(self) -> list[Snapshot]:
        """Return a list with the latest pending snapshot that this repository took at another path, or an empty list.

        A snapshot of a checkout that still exists is considered only while this memory is empty.
        """
        candidates = self._unsettled(self._orphaned_snapshots)
        if not candidates and not self._store.refresh().records:
            candidates = self._unsettled(self.other_checkout_snapshots())
        return [snapshot for snapshot in candidates if self._is_ahead(snapshot, wait=True)][-1:]

    def _unsettled(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        return [
            snapshot for snapshot in snapshots if snapshot.path.exists() and not self._snapshots.has(snapshot, SETTLED)
        ]

    def _is_ahead(self, snapshot: Snapshot, wait: bool) -> bool:
        """Return whether a snapshot holds a later write than the memory does, or the memory is damaged."""
        # The mark describes the last complete write in the snapshot.
        mark = snapshot.mark()
        if mark is None or self._journal.stamp() is None:
            return bool(mark)
        if mark.file == self._journal.backups.size_and_time():
            return False
        try:
            with self._journal.reading(wait=wait) as connection:
                if not holds(connection, mark.last):
                    return True
            self._store.refresh()
        except DamagedMemoryError:
            return True
        return False

    def other_checkout_snapshots(self) -> list[Snapshot]:
        """Return the snapshots that this project took at other paths."""
        return [
            snapshot for snapshot in self._snapshots.elsewhere(of_any_project=False) if self.is_this_project(snapshot)
        ]

    @cached_property
    def _orphaned_snapshots(self) -> list[Snapshot]:
        """Return a list with the latest snapshot of a checkout that no longer exists, or an empty list."""
        return [snapshot for snapshot in self.other_checkout_snapshots() if not snapshot.heading().origin.exists()][-1:]

    def is_this_project(self, snapshot: Snapshot) -> bool:
        with suppress(MemoryFileError, OSError):
            return snapshot.heading().origin.is_at(self._journal.root)
        return False

    def mark_settled(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots:
            self._snapshots.flag(snapshot, SETTLED)

    def read(self, snapshot: Snapshot) -> SnapshotContents:
        """Return as much of a snapshot as can be read."""
        version = snapshot.heading().version
        if not 1 <= version <= current_version():
            raise MemoryFileError(f"{snapshot.path} is from a newer graphmind than this one; upgrade graphmind")
        rows, lines = snapshot.rows()
        if not rows:
            raise MemoryFileError(f"{snapshot.path} is damaged; `graphmind restore --list` shows the others")
        contents = self.contents_of(self._journal.migrated(rows, version))
        return contents._replace(damaged=[*(f"line {number}" for number in lines), *contents.damaged])

    def contents_of(self, rows: list[Row]) -> SnapshotContents:
        """Replay a journal's rows, and return the records that result."""
        entries = list(map(Entry._make, rows))
        damaged: list[str] = []
        decoder = msgspec.json.Decoder(Record)
        records: dict[str, Record] = {}
        readable: list[Entry] = []
        erased: set[str] = set()
        # The entries are read from the end, so that only the latest version of each record is decoded.
        for entry in reversed(entries):
            if entry.record_id not in records and entry.record_id not in erased:
                try:
                    if entry.record:
                        records[entry.record_id] = self._store.intern(decoder.decode(entry.record))
                    else:
                        erased.add(entry.record_id)
                except ValueError:
                    damaged.append(f"entry {entry.seq}")
                    continue
            readable.append(entry._replace(record="") if entry.record_id in erased else entry)
        return SnapshotContents(readable[::-1], records, damaged)


def merge_snapshot(
    store: RecordStore, transaction: Transaction, contents: SnapshotContents, reason: str, *, revive: bool
) -> tuple[int, list[str]]:
    """Add a snapshot to the memory, and return how many records changed.

    Also return the new names of the stashes (saved search results) that were renamed because their names were taken.
    """
    erased = store.erased_entries()
    erased_at = {id_: entry.at_ms for id_, entry in erased.items() if not revive}
    merge = plan_merge(store, contents.records.values(), erased_at)
    count = len(merge.records)
    # For a record that this journal never had, all entries are replayed, so that its history is restored too.
    for entry in contents.entries:
        if entry.record_id not in store.records and entry.record_id not in erased:
            transaction.replay(entry, contents.records.get(entry.record_id))
    merge.records = {id_: record for id_, record in merge.records.items() if transaction.records.get(id_) is not record}
    merge.apply(transaction, "restore", reason)
    return count, list(merge.renamed)


def revert_to_snapshot(store: RecordStore, transaction: Transaction, contents: SnapshotContents, reason: str) -> int:
    """Make the memory's records equal to the snapshot's, and return how many changed. The audit log is kept."""
    for record in store.records.values():
        if record.id not in contents.records:
            transaction.erase("restore", record, reason)
    for record in reversed(contents.records.values()):
        if (ours := store.records.get(record.id)) != record:
            transaction.adopt("restore", replace(record, tenant=(ours or record).tenant), reason)
    return len(transaction.records)
