"""Restores purged records from the archive file that the purge wrote."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.files import input_path
from graphmind.memory.formats.merge import plan_merge
from graphmind.memory.formats.validate import validate_record
from graphmind.memory.maintenance.archive import ArchiveError, verify
from graphmind.memory.maintenance.retention import hidden_since
from graphmind.memory.records import CONTENT_KINDS, FACT, SHORT_ID, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.render.budget import Paged


class UnpurgeResult(Paged):
    restored: int
    already_present: int
    without_text: int


def restore_archive(
    context: Context, name: str, ids: Sequence[str], author: str | None, *, revive: bool
) -> UnpurgeResult:
    """Restore the records with these ids, or all records if `ids` is empty.

    They keep their deleted, superseded or expired status unless `revive` is set.
    """
    archive = verify(input_path(context, name)).archive
    if archive.tenant_id != context.tenant:
        raise UsageError(f"the archive belongs to the tenant {archive.tenant_id[:200]!r}; give that as --tenant-id")
    id_suffixes = tuple(id_.strip(" []").lower() for id_ in ids)
    entries = [entry for entry in archive.records if not id_suffixes or entry.metadata.chunk_id.endswith(id_suffixes)]
    for id_suffix in id_suffixes:
        if len(id_suffix) < SHORT_ID or not any(entry.metadata.chunk_id.endswith(id_suffix) for entry in entries):
            raise NotFoundError(f"no record of the archive has the id {id_suffix[:80]}")
    records = [record for entry in entries if (record := entry.restored())]
    for record in records:
        try:
            validate_record(record)
            if hidden_since(record, now_ms()) is None or record.kind not in CONTENT_KINDS:
                raise UsageError("a purge would not have archived this record")
        except UsageError as error:
            raise ArchiveError(f"{name}: {record.id[:80]}: {error}; nothing was restored") from None
    with context.transaction(author) as transaction:
        stored = context.store.records
        missing = [record for record in records if record.id not in stored]
        # As in an import, a stash (saved search results) is renamed if another stash now has its name.
        plan_merge(context.store, missing, {}).apply(transaction, "unpurge", "")
        for record in records:
            if revive and stored.get(record.id) in (None, record):
                _revive(transaction, transaction.latest(record))
        restored = sum(record.id in transaction.records for record in records)
    return {
        "restored": restored,
        "already_present": len(records) - restored,
        "without_text": len(entries) - len(records),
    }


def _revive(transaction: Transaction, record: Record) -> None:
    fields = {name: value for name, value in record.fields.items() if name not in ("superseded_by", "tier")}
    transaction.update(
        "revive", record, status="proposed" if record.kind == FACT else "final", expires_ms=None, fields=fields
    )
