"""Erases records for good: one record with every copy of its text, or all the records that match some conditions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.unicode import folded
from graphmind.memory.context import Context
from graphmind.memory.maintenance.disk_space import memory_vectors, remove_unused_vectors, vector_files
from graphmind.memory.maintenance.forget import forget
from graphmind.memory.maintenance.wipe import FORGET
from graphmind.memory.notes.documents import passage_span
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, SESSION, SHORT_ID, TRAIL, Record
from graphmind.memory.search.filters import notes_in_project, records_in_project
from graphmind.memory.store import Transaction, normalize_id


def forget_record(context: Context, author: str | None, record_id: str) -> tuple[Record, list[str]]:
    """Erase a record. Return the record, and the ids of the copies that were erased with it.

    The id of a passage erases its whole document.
    """
    with context.transaction(author) as transaction:
        record = context.store.find(context.tenant, record_id) or _erased_placeholder(context, transaction, record_id)
        if record.kind == DOCUMENT:
            # This raises if the id names a passage that the document does not have.
            passage_span(record, record_id.partition("#")[2])
        erased = forget(transaction, context.store, record)
    _clear_caches(context)
    return record, [copy.id for copy in erased if copy.id != record.id]


def _erased_placeholder(context: Context, transaction: Transaction, record_id: str) -> Record:
    """Return an empty stand-in for a record that was already purged or pruned.

    Snapshots still hold such a record's text, and the stand-in lets `forget` remove it from them.
    """
    suffix = normalize_id(record_id)
    entries = [
        entry
        for entry in context.store.erased_entries().values()
        if entry.tenant == context.tenant and entry.record_id.endswith(suffix)
    ]
    if len(suffix) < SHORT_ID or len(entries) != 1:
        raise NotFoundError(f"no record has the id {record_id[:80]}")
    if entries[0].action == FORGET:
        raise NotFoundError(f"{record_id[:80]} has been forgotten already")
    now = transaction.now
    return Record(entries[0].record_id, CHUNK, context.tenant, transaction.author, now, now, "deleted")


def _clear_caches(context: Context) -> None:
    """Remove the embedding vectors of erased texts and the consolidation log, because both can reveal those texts."""
    context.store.journal.path.with_name("consolidate.log").unlink(missing_ok=True)
    database = memory_vectors(context.index_manager.database)
    if vector_files(database):
        from graphmind.memory.search.index import vector_keys

        remove_unused_vectors(database, vector_keys(context.store.records.values()), dry_run=False)


class PruneFilter(NamedTuple):
    """Selects the records to prune. A record must meet all the conditions."""

    project: str | None
    statuses: frozenset[str]
    min_age_ms: int
    text: str
    tags: Sequence[str]

    def select(self, context: Context, now: int) -> list[Record]:
        # Task steps, trails and session summaries record past work, so they are pruned only once marked as deleted.
        history = records_in_project(context, self.project, ARTIFACT, TRAIL, SESSION)
        deleted_history = [record for record in history if record.status == "deleted"]
        text = folded(self.text)
        return [
            record
            for record in notes_in_project(context, self.project) + deleted_history
            if record.status_at(now) in self.statuses
            and now - record.updated_ms >= self.min_age_ms
            and text in folded(record.text)
            and has_tags(record, self.tags)
        ]


def prune_records(context: Context, author: str | None, selection: PruneFilter, *, confirmed: bool) -> list[Record]:
    """Erase and return the selected records.

    Unless the user has `confirmed` it, refuse to erase all of the confirmed facts or all of the ordinary notes.
    """
    with context.transaction(author) as transaction:
        records = selection.select(context, transaction.now)
        remaining = Counter(record.status for record in notes_in_project(context, selection.project))
        remaining -= Counter(record.status for record in records)
        current_statuses = {record.status for record in records if record.is_current(transaction.now)}
        leaves_none = any(not remaining[status] for status in current_statuses & {"confirmed", "final"})
        if leaves_none and not confirmed:
            raise UsageError(
                f"that would erase all {len(records)} of them; add --confirm, or look first with --dry-run"
            )
        for record in records:
            transaction.erase("prune", record)
    return records
