"""Holds the latest version of every record in memory, and writes changes to the journal in transactions.

The journal is the file on disk. Other processes write to it too, so the store reads their new entries before each use.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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

_RECORD_DECODER = msgspec.json.Decoder(Record)
# Rows are fetched this many at a time, so that old versions do not all sit in memory at once.
_ROWS_PER_FETCH = 8192


def normalize_id(text: str) -> str:
    """Return the id in what a user typed or pasted. A passage's id gives the id of its document."""
    return text.strip().strip("[]").lower().partition("#")[0]


class RecordStore:
    """Holds the records of all tenants of one repository."""

    def __init__(self, index_manager: IndexManager) -> None:
        self.journal = Journal(Path(main_checkout(str(index_manager.root))))
        # A journal's stamp is a value that changes whenever the file does. This is the stamp as of the last read.
        self._stamp: object = None
        self._write_connection: Connection | None = None
        self._reset()

    def _reset(self) -> None:
        self.records: dict[str, Record] = {}
        self._by_kind: dict[tuple[str, str], dict[str, Record]] = defaultdict(dict)
        self._last_read: Position = (0, 0, "")
        # This lists the id of each record that changes, for `RecordCache`. A reset replaces the list with a new one.
        self.changes: list[str] = []

    def close(self) -> None:
        self.journal.close()

    def refresh(self) -> RecordStore:
        """Read the entries that have been written since the last call, and return the store."""
        if self._write_connection is None and self._stamp != self.journal.stamp():
            if self.journal.stamp() is None:
                self._stamp = None
                self._reset()
            else:
                with self.journal.reading() as connection:
                    self._catch_up(connection)
                    self._stamp = self.journal.stamp()
        return self

    def _catch_up(self, connection: Connection) -> None:
        """Apply the journal's entries after the last one that was read."""
        query = "SELECT seq, at_ms, record_id, record FROM journal.entries WHERE seq >= {} ORDER BY seq"
        last_seq = self._last_read[0]
        result = connection.execute(query.format(last_seq))
        if last_seq and (result.fetchone() or ())[:3] != self._last_read:
            # The last entry that was read is not there any more, so the file has been restored from a copy.
            self._reset()
            result = connection.execute(query.format(0))
        last = self._last_read
        records: dict[str, Record | None] = {}
        try:
            while rows := result.fetchmany(_ROWS_PER_FETCH):
                latest_texts = {record_id: text for _, _, record_id, text in rows}
                for record_id, text in latest_texts.items():
                    records[record_id] = _RECORD_DECODER.decode(text) if text else None
                last = rows[-1][:3]
        except msgspec.DecodeError as error:
            raise self.journal.damaged(error) from None
        self._apply(list(records.items()))
        self._last_read = last

    def _apply(self, records: Sequence[tuple[str, Record | None]]) -> None:
        """Store new versions of records by their ids. None stands for a record that was erased."""
        keys_to_sort = set()
        for record_id, record in records:
            old = self.records.get(record_id)
            if old and (record is None or (old.tenant, old.kind) != (record.tenant, record.kind)):
                del self.records[record_id], self._by_kind[old.tenant, old.kind][record_id]
            if record is not None:
                same_kind = self._by_kind[record.tenant, record.kind]
                newest = next(reversed(same_kind.values()), None)
                if newest and record_id not in same_kind and record.created_ms < newest.created_ms:
                    keys_to_sort.add((record.tenant, record.kind))
                self.records[record_id] = same_kind[record_id] = record
            self.changes.append(record_id)
        # Only an import or a restore brings records that are older than some already here.
        for key in keys_to_sort:
            self._by_kind[key] = dict(sorted(self._by_kind[key].items(), key=lambda item: item[1].created_ms))

    def of_kind(self, tenant: str, *kinds: str) -> list[Record]:
        """Return a tenant's records of some kinds, the oldest of each kind first."""
        return [record for kind in kinds for record in self._by_kind.get((tenant, kind), {}).values()]

    def newest_first(self, tenant: str, kind: str) -> Iterator[Record]:
        return reversed(self._by_kind.get((tenant, kind), {}).values())

    def intern(self, record: Record) -> Record:
        """Return the stored record if it equals `record`, and otherwise `record`. This saves RAM in a large import."""
        stored = self.records.get(record.id)
        return stored if stored == record else record

    def find(self, tenant: str, record_id: str) -> Record | None:
        """Return the tenant's record that has this id or whose id ends with it, or None."""
        record_id = normalize_id(record_id)
        record = self.records.get(record_id)
        if record is not None or len(record_id) < SHORT_ID:
            return record if record and record.tenant == tenant else None
        matches = [
            record for key, record in self.records.items() if key.endswith(record_id) and record.tenant == tenant
        ]
        if len(matches) > 1:
            raise UsageError(f"{record_id} is the end of several ids: {', '.join(record.id for record in matches[:3])}")
        return matches[0] if matches else None

    def require(self, tenant: str, record_id: str, *kinds: str) -> Record:
        record = self.find(tenant, record_id)
        if record is None or record.status == "deleted":
            raise NotFoundError(f"no record has the id {record_id[:80]}")
        if kinds and record.kind not in kinds:
            raise UsageError(f"{record_id} is a {record.kind}, and this needs a {' or a '.join(kinds)}")
        return record

    @contextmanager
    def transaction(self, tenant: str, author: str, *, wait: bool = True) -> Iterator[Transaction]:
        """Lock the journal, bring the store up to date, and yield a transaction that applies whole or not at all."""

        def after_commit() -> None:
            before = self._last_read
            self._apply(list(transaction.records.items()))
            self._last_read = position(transaction.entries[-1]) if transaction.entries else before
            erased = [entry for entry in transaction.entries if entry.record_id not in self.records]
            if any(entry.action == "prune" for entry in erased):
                # A new snapshot is started, so that the previous snapshot keeps the pruned records and can restore
                # them.
                self.journal.backups.begin_running_snapshot()
            else:
                self.journal.backups.append_write(before, transaction.entries, len(self.records), current_version())
            # A wipe removes forgotten text from the disk. If this transaction forgot nothing, any pending wipe is from
            # an earlier write. Errors are then ignored, so that this write does not seem to have failed.
            with nullcontext() if forgotten_ids else suppress(GraphmindError):
                finish_wipe(self.journal, self.records)

        with self.journal.writing(self._stamp, wait=wait, then=after_commit) as (connection, unchanged):
            if not unchanged:
                self._catch_up(connection)
            transaction = Transaction(tenant, author, self._last_read[0])
            self._write_connection = connection
            try:
                yield transaction
            finally:
                self._write_connection = None
            if forgotten_ids := [entry.record_id for entry in transaction.entries if entry.action == FORGET]:
                begin_wipe(self.journal, connection, forgotten_ids, transaction.reveals_forgotten_text)
            erased_ids = [record_id for record_id, record in transaction.records.items() if record is None]
            append(connection, transaction.entries, erased_ids)
        self._stamp = self.journal.written

    def snapshot(self, reason: str) -> Snapshot | None:
        """Take a snapshot of the committed records and return it. Return None if the memory is empty."""
        if self._write_connection is not None:
            return self.journal.backups.take(self._write_connection, reason)
        if self.journal.stamp() is None:
            return None
        with self.transaction("", ""):
            return self.snapshot(reason)

    def compact(self, *, drop_versions: bool = False) -> Sizes:
        """Shrink the file by removing its free space. `drop_versions` also removes the records' earlier versions."""
        assert self._write_connection is None
        return self.journal.compact(drop_versions=drop_versions)

    def rename_if_damaged(self) -> Path | None:
        """Rename the file if it cannot be read, and return its new path. Return None if it is sound."""
        self._stamp = None
        self._reset()
        if new_path := self.journal.rename_if_damaged(self._catch_up):
            self._reset()
        return new_path

    def erased_entries(self) -> dict[str, Entry]:
        """Return the last journal entry of each record that has been erased."""
        if self.journal.stamp() is None:
            return {}
        with nullcontext(self._write_connection) if self._write_connection else self.journal.reading() as connection:
            rows = connection.execute("SELECT * FROM journal.entries WHERE record = '' ORDER BY seq").fetchall()
        return {entry.record_id: entry for entry in map(Entry._make, rows) if entry.record_id not in self.records}

    def audit(
        self, tenant: str, record_id: str | None = None, offset: int = 0, limit: int = 2**60
    ) -> tuple[list[Entry], int]:
        """Return a page of journal entries, the newest first and without their records, and the total count."""
        if self.journal.stamp() is None:
            return [], 0
        rows = "FROM journal.entries WHERE tenant = $1 AND ($2 IS NULL OR ends_with(record_id, $2))"
        with self.journal.reading() as connection:
            total = connection.execute(f"SELECT count(*) {rows}", [tenant, record_id]).fetchall()[0][0]
            query = f"SELECT * REPLACE ('' AS record) {rows} ORDER BY seq DESC LIMIT {int(limit)} OFFSET {int(offset)}"
            return [Entry(*row) for row in connection.execute(query, [tenant, record_id]).fetchall()], total


class Transaction:
    """Collects changes to records. Each change has an `action` and a `reason`, which the audit log shows."""

    def __init__(self, tenant: str, author: str, seq: int) -> None:
        self.tenant, self.author, self.now, self._seq = tenant, author, now_ms(), seq
        self.entries: list[Entry] = []
        self.records: dict[str, Record | None] = {}
        # This function returns whether a logged prompt or query reveals some of the text that this transaction forgets.
        self.reveals_forgotten_text: Callable[[str], bool] = lambda _: False

    def create(self, action: str, kind: str, status: str, reason: str = "", **values: Any) -> Record:
        return self.put(
            action, Record(new_id(), kind, self.tenant, self.author, self.now, self.now, status, **values), reason
        )

    def draft(self, kind: str, status: str, **values: Any) -> Record:
        """Return a new record without storing it. Its fields pass through JSON, to be comparable with stored fields."""
        record = Record(new_id(), kind, self.tenant, self.author, self.now, self.now, status, **values)
        return replace(record, fields=msgspec.json.decode(msgspec.json.encode(record.fields)))

    def update(self, action: str, record: Record, reason: str = "", **values: Any) -> Record:
        return self.put(action, self.latest(record).revised(self.now, **values), reason)

    def latest(self, record: Record) -> Record:
        """Return the record with the changes that this transaction has already made to it."""
        return self.records.get(record.id) or record

    def put(self, action: str, record: Record, reason: str = "") -> Record:
        text = msgspec.json.encode(record)
        # The record is decoded again, so that this process holds exactly what other processes will read.
        self.records[record.id] = stored = _RECORD_DECODER.decode(text)
        self._log(action, record, reason, text.decode())
        return stored

    def adopt(self, action: str, record: Record, reason: str = "") -> None:
        """Store a record that was itself decoded from JSON. Unlike `put`, this does not decode the record again."""
        self.records[record.id] = record
        self._log(action, record, reason, msgspec.json.encode(record).decode())

    def replay(self, entry: Entry, record: Record | None) -> None:
        """Append an entry from another journal. `record` is the latest version of the entry's record."""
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
    """Serves as the base class for caches that stay up to date by reading only the records that have changed."""

    def __init__(self, index_manager: IndexManager) -> None:
        self.store = index_manager.cached(RecordStore)
        self._changes: list[str] | None = None
        self._read_count = 0

    def take_changes(self) -> tuple[bool, list[str]]:
        """Return whether the cache must be cleared, and the ids of the records that changed since the last call."""
        is_reset = self._changes is not self.store.changes
        ids = self.store.changes[0 if is_reset else self._read_count :]
        self._changes, self._read_count = self.store.changes, len(self.store.changes)
        return is_reset, list(dict.fromkeys(ids))
