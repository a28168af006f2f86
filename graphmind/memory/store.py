"""All the records as they now are, kept in step with the journal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, NotFoundError, UsageError
from graphmind.git.folders import main_checkout
from graphmind.index.manager import IndexManager
from graphmind.memory.maintenance.wipe import FORGET, begin_wipe, finish_wipe
from graphmind.memory.records import SHORT_ID, Record, new_id, now_ms
from graphmind.store.journal import Entry, Journal, Sizes, append, current_version
from graphmind.store.journal_backups import position
from graphmind.store.snapshots import Position, Snapshot

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_RECORD = msgspec.json.Decoder(Record)
_BATCH = 8192


def normalize_id(written: str) -> str:
    """An id as it is printed, without its brackets. A passage's id stands for its document."""
    return written.strip().strip("[]").lower().partition("#")[0]


class RecordStore:
    def __init__(self, index_manager: IndexManager) -> None:
        self.journal = Journal(Path(main_checkout(str(index_manager.root))))
        self._stamp: object = None
        self._changing: Connection | None = None
        self._forget()

    def _forget(self) -> None:
        self.records: dict[str, Record] = {}
        self._shelves: dict[tuple[str, str], dict[str, Record]] = defaultdict(dict)
        self._last: Position = (0, 0, "")
        # The id of each record as it changes. A cache reads on from where it stopped, or starts again if this is
        # another list.
        self.changes: list[str] = []

    def close(self) -> None:
        self.journal.close()

    def follow(self) -> RecordStore:
        """Take up what has been written since the last look."""
        if self._changing is None and self._stamp != self.journal.stamp():
            if self.journal.stamp() is None:
                self._stamp = None
                self._forget()
            else:
                with self.journal.reading() as connection:
                    self._catch_up(connection)
                    self._stamp = self.journal.stamp()
        return self

    def _catch_up(self, connection: Connection) -> None:
        query = "SELECT seq, at_ms, record_id, record FROM journal.entries WHERE seq >= {} ORDER BY seq"
        result, last = connection.execute(query.format(self._last[0])), self._last
        if last[0] and (result.fetchone() or ())[:3] != last:
            # The file was put back from a copy.
            self._forget()
            result, last = connection.execute(query.format(0)), self._last
        records: dict[str, Record | None] = {}
        try:
            while rows := result.fetchmany(_BATCH):
                latest, last = {id_: text for _, _, id_, text in rows}, rows[-1][:3]
                records.update((id_, _RECORD.decode(text) if text else None) for id_, text in latest.items())
        except msgspec.DecodeError as error:
            raise self.journal.damaged(error) from None
        self._apply(list(records.items()))
        self._last = last

    def _apply(self, records: Sequence[tuple[str, Record | None]]) -> None:
        disordered = set()
        for id_, record in records:
            old = self.records.get(id_)
            if old and (record is None or (old.tenant, old.kind) != (record.tenant, record.kind)):
                del self.records[id_], self._shelves[old.tenant, old.kind][id_]
            if record is not None:
                shelf = self._shelves[record.tenant, record.kind]
                if shelf and id_ not in shelf and record.created_ms < next(reversed(shelf.values())).created_ms:
                    disordered.add((record.tenant, record.kind))
                self.records[id_] = shelf[id_] = record
            self.changes.append(id_)
        # Only an import or a restore brings records that are older than some already here.
        for key in disordered:
            self._shelves[key] = dict(sorted(self._shelves[key].items(), key=lambda it: it[1].created_ms))

    def of_kind(self, tenant: str, *kinds: str) -> list[Record]:
        """A tenant's records of some kinds, the oldest of each kind first."""
        return [record for kind in kinds for record in self._shelves.get((tenant, kind), {}).values()]

    def newest_first(self, tenant: str, kind: str) -> Iterator[Record]:
        return reversed(self._shelves.get((tenant, kind), {}).values())

    def intern(self, record: Record) -> Record:
        """The book's own copy if that is equal, so that a large import holds most records only once."""
        return held if (held := self.records.get(record.id)) == record else record

    def find(self, tenant: str, id_: str) -> Record | None:
        """By its id, or by the end of it. To a tenant, another's record does not exist."""
        id_ = normalize_id(id_)
        if (record := self.records.get(id_)) is not None or len(id_) < SHORT_ID:
            return record if record and record.tenant == tenant else None
        found = [it for key, it in self.records.items() if key.endswith(id_) and it.tenant == tenant]
        if len(found) > 1:
            raise UsageError(f"{id_} is the end of several ids: {', '.join(it.id for it in found[:3])}")
        return found[0] if found else None

    def require(self, tenant: str, id_: str, *kinds: str) -> Record:
        record = self.find(tenant, id_)
        if record is None or record.status == "deleted":
            raise NotFoundError(f"no record has the id {id_[:80]}")
        if kinds and record.kind not in kinds:
            raise UsageError(f"{id_} is a {record.kind}, and this needs a {' or a '.join(kinds)}")
        return record

    @contextmanager
    def transaction(self, tenant: str, author: str, *, wait: bool = True) -> Iterator[Transaction]:
        """Inside, the book is current and nobody else writes. The change applies whole, or not at all."""

        def committed() -> None:
            before = self._last
            self._apply(list(change.records.items()))
            self._last = position(change.entries[-1]) if change.entries else before
            erased = [entry for entry in change.entries if entry.record_id not in self.records]
            if any(entry.action == "prune" for entry in erased):
                # The snapshot that has been running is left as the memory was before.
                self.journal.backups.start_afresh()
            else:
                self.journal.backups.follow(before, change.entries, len(self.records), current_version())
            # An earlier forget that cannot be finished must not make this write seem to have failed.
            with nullcontext() if forgotten else suppress(GraphmindError):
                finish_wipe(self.journal, self.records)

        with self.journal.writing(self._stamp, wait=wait, then=committed) as (connection, unchanged):
            if not unchanged:
                self._catch_up(connection)
            change = Transaction(tenant, author, self._last[0])
            self._changing = connection
            try:
                yield change
            finally:
                self._changing = None
            if forgotten := [entry.record_id for entry in change.entries if entry.action == FORGET]:
                begin_wipe(self.journal, connection, forgotten)
            append(connection, change.entries, [id_ for id_, record in change.records.items() if record is None])
        self._stamp = self.journal.written

    def snapshot(self, reason: str) -> Snapshot | None:
        """Keep a copy of the memory as it is, or inside a change as it was before. None if it is empty."""
        if self._changing is not None:
            return self.journal.backups.take(self._changing, reason)
        if self.journal.stamp() is None:
            return None
        with self.transaction("", ""):
            return self.snapshot(reason)

    def compact(self, *, drop_versions: bool = False) -> Sizes:
        """Give back the file's free space, and optionally that of all but each record's latest version."""
        assert self._changing is None
        return self.journal.compact(drop_versions=drop_versions)

    def set_aside_if_damaged(self) -> Path | None:
        self._stamp = None
        self._forget()
        if aside := self.journal.set_aside_if_damaged(self._catch_up):
            self._forget()
        return aside

    def erased_entries(self) -> dict[str, Entry]:
        """The last entry of each record that has been erased."""
        if self.journal.stamp() is None:
            return {}
        with nullcontext(self._changing) if self._changing else self.journal.reading() as connection:
            rows = connection.execute("SELECT * FROM journal.entries WHERE record = '' ORDER BY seq").fetchall()
        return {entry.record_id: entry for entry in map(Entry._make, rows) if entry.record_id not in self.records}

    def audit(self, tenant: str, record_id: str | None, start: int, most: int) -> tuple[list[Entry], int]:
        """Some entries, the newest first and without their records, and how many there are in all."""
        if self.journal.stamp() is None:
            return [], 0
        rows = "FROM journal.entries WHERE tenant = $1 AND ($2 IS NULL OR ends_with(record_id, $2))"
        with self.journal.reading() as connection:
            total = connection.execute(f"SELECT count(*) {rows}", [tenant, record_id]).fetchall()[0][0]
            query = f"SELECT * REPLACE ('' AS record) {rows} ORDER BY seq DESC LIMIT {int(most)} OFFSET {int(start)}"
            return [Entry(*row) for row in connection.execute(query, [tenant, record_id]).fetchall()], total


class Transaction:
    def __init__(self, tenant: str, author: str, seq: int) -> None:
        self.tenant, self.author, self.now, self._seq = tenant, author, now_ms(), seq
        self.entries: list[Entry] = []
        self.records: dict[str, Record | None] = {}

    def create(self, action: str, kind: str, status: str, reason: str = "", **values: Any) -> Record:
        return self.put(
            action, Record(new_id(), kind, self.tenant, self.author, self.now, self.now, status, **values), reason
        )

    def draft(self, kind: str, status: str, **values: Any) -> Record:
        """A new record as it would be read back. It is not stored until it is put."""
        record = Record(new_id(), kind, self.tenant, self.author, self.now, self.now, status, **values)
        return replace(record, fields=msgspec.json.decode(msgspec.json.encode(record.fields)))

    def update(self, action: str, record: Record, reason: str = "", **values: Any) -> Record:
        return self.put(action, self.latest(record).revised(self.now, **values), reason)

    def latest(self, record: Record) -> Record:
        """The record with what this change has already done to it."""
        return self.records.get(record.id) or record

    def put(self, action: str, record: Record, reason: str = "") -> Record:
        text = msgspec.json.encode(record)
        # As it will be read back, so that this process and every other hold the very same.
        self.records[record.id] = stored = _RECORD.decode(text)
        self._log(action, record, reason, text.decode())
        return stored

    def adopt(self, action: str, record: Record, reason: str = "") -> None:
        """Put a record that has itself been read from JSON, without the memory that a second copy would take."""
        self.records[record.id] = record
        self._log(action, record, reason, msgspec.json.encode(record).decode())

    def replay(self, entry: Entry, record: Record | None) -> None:
        """An entry from another journal, and what its record has since become."""
        self._seq += 1
        self.entries.append(entry._replace(seq=self._seq))
        self.records[entry.record_id] = record

    def erase(self, action: str, record: Record, reason: str = "") -> None:
        self.records[record.id] = None
        self._log(action, record, reason, "")

    def _log(self, action: str, record: Record, reason: str, text: str) -> None:
        self._seq += 1
        self.entries.append(Entry(self._seq, self.now, self.author, action, record.tenant, record.id, reason, text))


class RecordCache:
    """A cache that is derived from the records, and reads only what has changed."""

    def __init__(self, index_manager: IndexManager) -> None:
        self.store = index_manager.kept(RecordStore)
        self._changes: list[str] | None = None
        self._done = 0

    def changed(self) -> tuple[bool, list[str]]:
        """Whether to start again, and the ids of the records to take up."""
        afresh = self._changes is not self.store.changes
        ids = self.store.changes[0 if afresh else self._done :]
        self._changes, self._done = self.store.changes, len(self.store.changes)
        return afresh, list(dict.fromkeys(ids))
