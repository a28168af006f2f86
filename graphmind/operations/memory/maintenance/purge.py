"""Removing hidden records for good, by way of an archive."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from msgspec import field

from graphmind.base.cancellation import CancelledCallError
from graphmind.base.errors import BusyError, GraphmindError, NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.files import input_path, output_path
from graphmind.memory.maintenance.retention import hidden_since, purgeable, size_of
from graphmind.memory.records import CONTENT_KINDS, FACT, SHORT_ID, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.common import (
    Age,
    Days,
    File,
    ForMemd,
    Output,
    amount,
    grace_ms,
    markdown,
    marked,
    saved,
    scoped,
)
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import key_value_lines, single_result
from graphmind.render.untrusted import one_line

if TYPE_CHECKING:
    from graphmind.memory.maintenance.archive import Verified

MAX_PURGED = 10_000
_NAMED, _SHOWN = 50, 10


class Purge(WriteRequest, kw_only=True):
    older_than_days: Days = 30
    older_than: Age | None = None
    limit: Annotated[int, about("At most this many, up to 10,000.", ge=1, le=MAX_COUNT)] = 1000
    archive: Annotated[str, about("A new file, for the records that go.", min_length=1, max_length=4096)] | None = None
    apply: Annotated[bool, about("Really remove them. Needs --archive.")] = False
    dry_run: Annotated[bool, about("Only say which, as without --apply.", rare=True)] = False
    vacuum_metadata: Annotated[bool, about("Then give back the file's free space.", "--rewrite-segments")] = False
    include_unreadable_active: ForMemd = False


class Verification(Paged):
    status: str
    archive: str
    tenant_id: str
    project_id: str | None
    archive_sha256: str
    file_bytes: int
    record_count: int
    payload_available_count: int
    payload_missing_count: int
    reasons: dict[str, int]
    warnings: list[str]


class Candidate(TypedDict):
    chunk_id: str
    status: str
    text: str


class Purged(Paged):
    status: str  # dry_run or completed.
    cutoff_unix_ms: int
    candidate_count: int
    candidate_ids: list[str]  # The first 50.
    examples: list[Candidate]
    estimated_payload_bytes: int
    hard_deleted_metadata_rows: int
    archive_verification: Verification | None
    snapshot: NotRequired[str]
    freed_bytes: NotRequired[int]
    warnings: list[str]


def _purged_text(result: Purged) -> list[str]:
    verified, count = result["archive_verification"], result["candidate_count"]
    if verified is None:
        lines = [f"would purge {pluralize(count, 'record')}, {amount(result['estimated_payload_bytes'])}"]
        lines += [one_line(f"{marked(it['chunk_id'])} {it['status']}: {it['text']}") for it in result["examples"]]
        lines[1:] = [f"  {line}" for line in lines[1:]] + [f"  and {count - _SHOWN:,} more"] * (count > _SHOWN)
        lines += ["to do it, add --apply --archive FILE"] * bool(count)
    else:
        lines = [f"purged {pluralize(result['hard_deleted_metadata_rows'], 'record')}"]
        lines += [f"archive: {verified['archive']} (verified; `graphmind unpurge` brings its records back)"]
        lines += [f"snapshot: {result['snapshot']}"] if "snapshot" in result else []
        lines += [f"freed: {amount(result['freed_bytes'])}"] if "freed_bytes" in result else []
    return lines + result["warnings"]


@operation("memory.purge", Purge, command="memory purge", text=_purged_text, writes=True)
def purge(context: Context, request: Purge) -> Items[Purged]:
    """Remove records that have long been deleted, superseded or expired. Without --apply, only say which."""
    if request.apply and request.dry_run:
        raise UsageError("give --apply or --dry-run, not both")
    if request.apply and request.archive is None:
        raise UsageError("--apply needs --archive, a new file that will hold what is removed")
    now = now_ms()
    cutoff = now - grace_ms(request.older_than_days, request.older_than)
    hidden = purgeable(scoped(context, request), now, now)
    due = purgeable(hidden, now, cutoff)
    records = due[: min(request.limit, MAX_PURGED)]
    warnings = {
        f"{len(due) - len(records):,} more are past the limit; purge again for those": len(due) > len(records),
        f"{len(hidden) - len(due):,} more were hidden too lately; see --older-than": len(hidden) > len(due),
    }
    result: Purged = {
        "status": "completed" if request.apply else "dry_run",
        "cutoff_unix_ms": cutoff,
        "candidate_count": len(records),
        "candidate_ids": [it.id for it in records[:_NAMED]],
        "examples": [
            {"chunk_id": it.id, "status": it.status_at(now), "text": one_line(it.text, 60)} for it in records[:_SHOWN]
        ],
        "estimated_payload_bytes": size_of(records),
        "hard_deleted_metadata_rows": 0,
        "archive_verification": None,
        "warnings": [warning for warning, applies in warnings.items() if applies],
    }
    if request.apply and request.archive:
        _apply(context, request, output_path(context, request.archive), records, result)
    return single_result(result)


def _apply(context: Context, request: Purge, path: Path, records: list[Record], result: Purged) -> None:
    from graphmind.memory.maintenance import archive

    if os.path.lexists(path):
        raise UsageError(f"{path} exists already, and an archive is never overwritten; nothing was removed")
    try:
        verified = archive.write(path, records, context.tenant, request.project_id, now_ms(), result["cutoff_unix_ms"])
    except OSError as error:
        raise GraphmindError(f"could not write {path}: {error.strerror}; nothing was removed") from error
    result["archive_verification"] = _verification(path, verified)
    if records:
        try:
            unchanged = _erase(context, request, path, records, result)
        except (BusyError, CancelledCallError):
            # Both come before the commit, and an archive that is left would have the retry refused.
            path.unlink(missing_ok=True)
            raise
        result["hard_deleted_metadata_rows"] = len(unchanged)
        if kept := len(records) - len(unchanged):
            result["warnings"].append(f"{kept:,} changed while the archive was being written, and stayed")
    if request.vacuum_metadata:
        try:
            before, after = context.store.compact()
            result["freed_bytes"] = before - after
        except (GraphmindError, OSError) as error:
            result["warnings"].append(f"the purge stands, but no space was freed: {error}")


def _erase(context: Context, request: Purge, path: Path, records: list[Record], result: Purged) -> list[Record]:
    """Those that have not changed since they were archived."""
    with context.transaction(request.author) as transaction:
        unchanged = [record for record in records if context.store.records.get(record.id) == record]
        try:
            snapshot = context.store.snapshot("purge")
        except OSError as error:
            path.unlink(missing_ok=True)
            raise GraphmindError(f"could not take a snapshot: {error.strerror}; nothing was removed") from error
        if snapshot:
            result["snapshot"] = snapshot.id
        for record in unchanged:
            transaction.erase("purge", record, f"archived in {path}")
    return unchanged


def _verification(path: Path, verified: Verified) -> Verification:
    records = verified.archive.records
    missing = sum(not it.payload_available for it in records)
    return {
        "status": "verified",
        "archive": str(path),
        "tenant_id": verified.archive.tenant_id[:200],
        "project_id": verified.archive.project_id and verified.archive.project_id[:200],
        "archive_sha256": verified.sha256,
        "file_bytes": verified.size,
        "record_count": len(records),
        "payload_available_count": len(records) - missing,
        "payload_missing_count": missing,
        "reasons": dict(Counter(it.reason for it in records)),
        "warnings": [f"{pluralize(missing, 'record')} without a payload"] * bool(missing),
    }


class Check(Request, kw_only=True):
    archive: File
    expect_tenant_id: Annotated[str, about("Fail unless it is this tenant's.")] | None = None
    expect_project_id: Annotated[str, about("Fail unless it is this project's.")] | None = None
    min_records: Annotated[int, about("Fail if it holds fewer.", ge=0, le=MAX_COUNT)] = 0
    output: Output | None = None


def _verified_text(result: Verification) -> list[str]:
    return [
        one_line(line, 5000)
        for line in key_value_lines({key: value for key, value in result.items() if value is not None})
    ]


@operation(
    "memory.purge_archive",
    Check,
    command="memory purge-archive",
    positional=("archive",),
    text=_verified_text,
    formats=markdown(_verified_text),
)
def purge_archive(context: Context, request: Check) -> Items[Verification]:
    """Verify an archive that a purge wrote, here or in memd. It fails with exit code 4."""
    from graphmind.memory.maintenance.archive import ArchiveError, verify

    path = input_path(context, request.archive)
    verified = verify(path)
    expected = {
        "tenant": (request.expect_tenant_id, verified.archive.tenant_id),
        "project": (request.expect_project_id, verified.archive.project_id or ""),
    }
    for name, (wanted, actual) in expected.items():
        if wanted not in (None, actual):
            raise ArchiveError(f"{path} fails verification: its {name} is {actual[:80]!r}, not {wanted!r:.80}")
    if (count := verified.archive.record_count) < request.min_records:
        raise ArchiveError(f"{path} fails verification: it holds {count:,}, not at least {request.min_records:,}")
    return saved(context, request.output, single_result(_verification(path, verified)), _verified_text)


class Unpurge(WriteRequest):
    archive: File
    chunk_ids: Annotated[list[str], about("Only these records.", "--chunk-id")] = field(default_factory=list)
    revive: Annotated[bool, about("Make them count again. A fact is proposed anew.")] = False


class Unpurged(Paged):
    restored: int
    already_present: int
    without_text: int


@operation(
    "memory.unpurge", Unpurge, command="memory unpurge", positional=("archive",), text=key_value_lines, writes=True
)
def unpurge(context: Context, request: Unpurge) -> Items[Unpurged]:
    """Bring back the records of a purge's archive: as they were, and so hidden, unless --revive."""
    from graphmind.memory.formats import validate as soundness
    from graphmind.memory.formats.merge import plan_merge
    from graphmind.memory.maintenance.archive import ArchiveError, verify

    archive = verify(input_path(context, request.archive)).archive
    if archive.tenant_id != context.tenant:
        raise UsageError(f"the archive is of the tenant {archive.tenant_id[:200]!r}; give that as --tenant-id")
    endings = tuple(it.strip(" []").lower() for it in request.chunk_ids)
    entries = [it for it in archive.records if not endings or it.metadata.chunk_id.endswith(endings)]
    for ending in endings:
        if len(ending) < SHORT_ID or not any(it.metadata.chunk_id.endswith(ending) for it in entries):
            raise NotFoundError(f"no record of the archive has the id {ending[:80]}")
    records = [record for it in entries if (record := it.restored())]
    for record in records:
        try:
            soundness.validate_record(record)
            if hidden_since(record, now_ms()) is None or record.kind not in CONTENT_KINDS:
                raise UsageError("no purge takes such a record")
        except UsageError as error:
            raise ArchiveError(f"{request.archive}: {record.id[:80]}: {error}; nothing was restored") from None
    with context.transaction(request.author) as transaction:
        held = context.store.records
        # As in an import, a stash whose name has since been taken gets another.
        plan_merge(context.store, [it for it in records if it.id not in held], {}).apply(transaction, "unpurge", "")
        for record in records:
            if request.revive and held.get(record.id) in (None, record):
                _revive(transaction, transaction.latest(record))
        restored = sum(it.id in transaction.records for it in records)
    return single_result(
        {"restored": restored, "already_present": len(records) - restored, "without_text": len(entries) - len(records)}
    )


def _revive(transaction: Transaction, record: Record) -> None:
    fields = {name: value for name, value in record.fields.items() if name not in ("superseded_by", "tier")}
    transaction.update(
        "revive", record, status="proposed" if record.kind == FACT else "final", expires_ms=None, fields=fields
    )
