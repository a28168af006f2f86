"""Notices that a snapshot holds what the memory has lost, and brings that back."""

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
from graphmind.memory.formats.merge import plan
from graphmind.memory.records import Record
from graphmind.memory.store import RecordStore, Transaction
from graphmind.render.budget import pluralize
from graphmind.state.folder import MEMORY
from graphmind.state.workspace_root import FOLDER
from graphmind.store.journal import DamagedMemoryError, Entry, Journal, current_version
from graphmind.store.journal_backups import holds
from graphmind.store.snapshots import SETTLED, Row, Snapshot


class Contents(NamedTuple):
    entries: list[Entry]
    records: dict[str, Record]
    damaged: list[str]  # Where it could not be read.


class Recovery:
    def __init__(self, index_manager: IndexManager) -> None:
        self._store = index_manager.kept(RecordStore)
        self._journal = self._store.journal
        self._own = self._journal.backups.snapshots
        self._sound: object = None  # The stamp at which the memory last lacked nothing.
        self._told = ""
        self._unmerged = ""
        self._merge_strays(str(index_manager.root))

    def _merge_strays(self, root: str) -> None:
        """A worktree that could not find its main checkout, as after a move, began a memory of its own."""
        if (top := checkout_top(root)) is None:
            return
        for checkout in {root, common_folder(top), *other_checkouts(root)} - {str(self._journal.root)}:
            try:
                if os.path.exists(os.path.join(checkout, FOLDER, MEMORY)):
                    self._merge(Journal(Path(checkout)))
            except (GraphmindError, OSError) as error:
                self._unmerged = f"{checkout} has a memory of its own, which could not be added to this one: {error}"

    def _merge(self, stray: Journal) -> None:
        if stray.stamp() is None:
            return
        with closing(stray), stray.handing_over() as rows:
            contents = self.contents_of(rows)
            if contents.damaged:
                raise MemoryFileError(f"{stray.path} is damaged at {contents.damaged[0]}")
            with self._store.transaction("", "") as transaction:
                bring_back(self._store, transaction, contents, "another checkout's memory", revive=False)
            with suppress(OSError):
                self.settle(stray.backups.snapshots.all()[-1:])

    def notice(self) -> str:
        """Empty unless something has been lost, or could be."""
        return "; ".join(filter(None, (self._loss(), self._journal.backups.failure, self._unmerged)))

    def _loss(self) -> str:
        """Usually this costs a look at one folder, and in a server less."""
        with suppress(GraphmindError, OSError):
            stamp = self._journal.stamp()
            if stamp is not None and stamp == self._sound:
                return ""
            waiting = self.waiting(wait=False) or ([] if stamp or self._own.all() else self._unsettled(self._orphans))
            if waiting:
                return self._worded(waiting)
            self._sound = stamp
        return ""

    def news(self) -> str:
        """The notice, once."""
        told, self._told = self._told, self.notice()
        self._journal.backups.failure = self._unmerged = ""
        return "" if told == self._told else self._told

    def _worded(self, waiting: list[Snapshot]) -> str:
        records = sum(mark.records for it in waiting if (mark := it.mark()))
        state = "the memory is missing" if self._journal.stamp() is None else "the memory is damaged or incomplete"
        state = "an earlier memory was lost" if waiting == self._own.lost() else state
        found = f"{state}, and a snapshot of {pluralize(records, 'record')} exists"
        if not all(map(self.is_ours, waiting)):
            found = "a snapshot exists of a memory that was at this path, perhaps another project's"
        return f"{found}: run `graphmind restore`, or `graphmind restore --dismiss`"

    def waiting(self, *, wait: bool = True) -> list[Snapshot]:
        """This path's snapshots that hold what the memory lacks, the oldest first."""
        lost, running = self._own.lost(), self._own.running()
        if running and running not in lost and self._unsettled([running]) and self._is_ahead(running, wait):
            lost.append(running)
        return [it for it in lost if (mark := it.mark()) and mark.records]

    def strays(self) -> list[Snapshot]:
        """Those that this repository left at other paths. A checkout that is still there counts only for a new one."""
        found = self._unsettled(self._orphans) or ([] if self._store.follow().records else self._unsettled(self.kin()))
        return [it for it in found if self._is_ahead(it, True)][-1:]

    def _unsettled(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        return [it for it in snapshots if it.path.exists() and not self._own.has(it, SETTLED)]

    def _is_ahead(self, snapshot: Snapshot, wait: bool) -> bool:
        mark = snapshot.mark()
        if mark is None or self._journal.stamp() is None:
            return bool(mark)
        if mark.file == self._journal.backups.size_and_time():
            return False
        try:
            with self._journal.reading(wait=wait) as connection:
                if not holds(connection, mark.last):
                    return True
            self._store.follow()
        except DamagedMemoryError:
            return True
        return False

    def kin(self) -> list[Snapshot]:
        return [it for it in self._own.elsewhere(of_any_project=False) if self.is_ours(it)]

    @cached_property
    def _orphans(self) -> list[Snapshot]:
        return [it for it in self.kin() if not it.heading().origin.exists()][-1:]

    def is_ours(self, snapshot: Snapshot) -> bool:
        with suppress(MemoryFileError, OSError):
            return snapshot.heading().origin.is_at(self._journal.root)
        return False

    def settle(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots:
            self._own.flag(snapshot, SETTLED)

    def read(self, snapshot: Snapshot) -> Contents:
        """All that can be read of it."""
        version = snapshot.heading().version
        if not 1 <= version <= current_version():
            raise MemoryFileError(f"{snapshot.path} is from a newer graphmind than this one; upgrade graphmind")
        rows, lines = snapshot.rows()
        if not rows:
            raise MemoryFileError(f"{snapshot.path} is damaged; `graphmind restore --list` shows the others")
        contents = self.contents_of(self._journal.migrated(rows, version))
        return contents._replace(damaged=[*(f"line {number}" for number in lines), *contents.damaged])

    def contents_of(self, rows: list[Row]) -> Contents:
        """The records that a journal's rows leave."""
        entries = list(map(Entry._make, rows))
        damaged: list[str] = []
        decoder = msgspec.json.Decoder(Record)
        records: dict[str, Record] = {}
        kept: list[Entry] = []
        gone: set[str] = set()
        # From the end, so that only the latest version of each is decoded.
        for entry in reversed(entries):
            if entry.record_id not in records and entry.record_id not in gone:
                try:
                    if entry.record:
                        records[entry.record_id] = self._store.intern(decoder.decode(entry.record))
                    else:
                        gone.add(entry.record_id)
                except ValueError:
                    damaged.append(f"entry {entry.seq}")
                    continue
            kept.append(entry._replace(record="") if entry.record_id in gone else entry)
        return Contents(kept[::-1], records, damaged)


def bring_back(
    store: RecordStore, transaction: Transaction, contents: Contents, reason: str, *, revive: bool
) -> tuple[int, list[str]]:
    """Add a snapshot to the memory. Returns how many records that changed, and the stashes that it renamed."""
    erased = store.erased_entries()
    erased_at = {id_: it.at_ms for id_, it in erased.items() if not revive}
    merge = plan(store, contents.records.values(), erased_at)
    count = len(merge.records)
    # A record that this journal never had comes with its history.
    for entry in contents.entries:
        if entry.record_id not in store.records and entry.record_id not in erased:
            transaction.replay(entry, contents.records.get(entry.record_id))
    merge.records = {id_: it for id_, it in merge.records.items() if transaction.records.get(id_) is not it}
    merge.apply(transaction, "restore", reason)
    return count, list(merge.renamed)


def go_back(store: RecordStore, transaction: Transaction, contents: Contents, reason: str) -> int:
    """Make the records those of the snapshot. The audit log goes on."""
    for record in store.records.values():
        if record.id not in contents.records:
            transaction.erase("restore", record, reason)
    for record in reversed(contents.records.values()):
        if (ours := store.records.get(record.id)) != record:
            transaction.adopt("restore", replace(record, tenant=(ours or record).tenant), reason)
    return len(transaction.records)
