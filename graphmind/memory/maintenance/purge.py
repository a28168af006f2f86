"""Archives and then removes the records that have been hidden for a long time. It also verifies archives.

A record is hidden once it has been deleted or superseded, or has expired.
"""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

from graphmind.base.cancellation import CancelledCallError
from graphmind.base.errors import BusyError, GraphmindError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.files import output_path
from graphmind.memory.maintenance.report_output import bracketed_id, format_size
from graphmind.memory.maintenance.retention import purgeable, size_of
from graphmind.memory.maintenance.scope import content_records
from graphmind.memory.records import Record, now_ms
from graphmind.render.budget import Paged, pluralize
from graphmind.render.results import key_value_lines
from graphmind.render.untrusted import one_line

if TYPE_CHECKING:
    from graphmind.memory.maintenance.archive import VerifiedArchive
# One purge removes at most this many records, so that it holds the memory's lock only briefly.
MAX_PURGED = 10_000
# The result has no further pages, so it lists only this many ids, and this many examples with their text.
_MAX_IDS, _MAX_EXAMPLES = 50, 10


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


class PurgeResult(Paged):
    status: str  # It is dry_run or completed.
    cutoff_unix_ms: int
    candidate_count: int
    candidate_ids: list[str]  # Only the first few are listed.
    examples: list[Candidate]
    estimated_payload_bytes: int
    hard_deleted_metadata_rows: int
    archive_verification: Verification | None
    snapshot: NotRequired[str]
    freed_bytes: NotRequired[int]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class PurgeOptions:
    author: str | None
    project_id: str | None
    grace_ms: int  # A record is purged only once it has been hidden for this long.
    limit: int
    archive: str | None  # Without an archive, the purge is a dry run.
    compact: bool


def purge_records(context: Context, options: PurgeOptions) -> PurgeResult:
    now = now_ms()
    cutoff = now - options.grace_ms
    hidden = purgeable(content_records(context, options.project_id), now, now)
    due = purgeable(hidden, now, cutoff)
    records = due[: min(options.limit, MAX_PURGED)]
    warnings = []
    if len(due) > len(records):
        warnings.append(f"{len(due) - len(records):,} more are past the limit; purge again for those")
    if len(hidden) > len(due):
        warnings.append(f"{len(hidden) - len(due):,} more were hidden too recently; see --older-than")
    result: PurgeResult = {
        "status": "completed" if options.archive else "dry_run",
        "cutoff_unix_ms": cutoff,
        "candidate_count": len(records),
        "candidate_ids": [record.id for record in records[:_MAX_IDS]],
        "examples": [
            {"chunk_id": record.id, "status": record.status_at(now), "text": one_line(record.text, 60)}
            for record in records[:_MAX_EXAMPLES]
        ],
        "estimated_payload_bytes": size_of(records),
        "hard_deleted_metadata_rows": 0,
        "archive_verification": None,
        "warnings": warnings,
    }
    if options.archive:
        _archive_and_erase(context, options, output_path(context, options.archive), records, result)
    return result


def check_archive(path: Path, tenant: str | None, project: str | None, min_records: int) -> Verification:
    """Verify an archive. Raise an `ArchiveError` if it is damaged, or has the wrong tenant, project or size."""
    from graphmind.memory.maintenance.archive import ArchiveError, verify

    verified = verify(path)
    checks = {"tenant": (tenant, verified.archive.tenant_id), "project": (project, verified.archive.project_id or "")}
    for name, (expected, actual) in checks.items():
        if expected not in (None, actual):
            raise ArchiveError(f"{path} fails verification: its {name} is {actual[:80]!r}, not {expected!r:.80}")
    if (count := verified.archive.record_count) < min_records:
        raise ArchiveError(f"{path} fails verification: it has {count:,} of the {min_records:,} records expected")
    return _verification(path, verified)


def purge_text(result: PurgeResult) -> list[str]:
    verification, count = result["archive_verification"], result["candidate_count"]
    if verification is None:
        lines = [f"would purge {pluralize(count, 'record')}, {format_size(result['estimated_payload_bytes'])}"]
        for example in result["examples"]:
            lines.append("  " + one_line(f"{bracketed_id(example['chunk_id'])} {example['status']}: {example['text']}"))
        if count > _MAX_EXAMPLES:
            lines.append(f"  and {count - _MAX_EXAMPLES:,} more")
        if count:
            lines.append("to do it, add --apply --archive FILE")
    else:
        lines = [f"purged {pluralize(result['hard_deleted_metadata_rows'], 'record')}"]
        lines.append(f"archive: {verification['archive']} (verified; `graphmind unpurge` brings its records back)")
        if "snapshot" in result:
            lines.append(f"snapshot: {result['snapshot']}")
        if "freed_bytes" in result:
            lines.append(f"freed: {format_size(result['freed_bytes'])}")
    return lines + result["warnings"]


def verification_text(result: Verification) -> list[str]:
    return [
        one_line(line, 5000)
        for line in key_value_lines({key: value for key, value in result.items() if value is not None})
    ]


def _archive_and_erase(
    context: Context, options: PurgeOptions, path: Path, records: list[Record], result: PurgeResult
) -> None:
    from graphmind.memory.maintenance import archive

    if os.path.lexists(path):
        raise UsageError(f"{path} exists already, and an archive is never overwritten; nothing was removed")
    try:
        verified = archive.write(path, records, context.tenant, options.project_id, now_ms(), result["cutoff_unix_ms"])
    except OSError as error:
        raise GraphmindError(f"could not write {path}: {error.strerror}; nothing was removed") from error
    result["archive_verification"] = _verification(path, verified)
    if records:
        try:
            unchanged = _erase(context, options, path, records, result)
        except (BusyError, CancelledCallError):
            # Both errors are raised before anything is erased. The archive is removed, because a retry would refuse to
            # overwrite it.
            path.unlink(missing_ok=True)
            raise
        result["hard_deleted_metadata_rows"] = len(unchanged)
        if changed := len(records) - len(unchanged):
            result["warnings"].append(f"{changed:,} changed while the archive was being written, and were not purged")
    if options.compact:
        try:
            before, after = context.store.compact()
            result["freed_bytes"] = before - after
        except (GraphmindError, OSError) as error:
            result["warnings"].append(f"the records were purged, but no space was freed: {error}")


def _erase(
    context: Context, options: PurgeOptions, path: Path, records: list[Record], result: PurgeResult
) -> list[Record]:
    """Erase the records that have not changed since they were archived, and return them."""
    with context.transaction(options.author) as transaction:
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


def _verification(path: Path, verified: VerifiedArchive) -> Verification:
    records = verified.archive.records
    missing = sum(not entry.payload_available for entry in records)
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
        "reasons": dict(Counter(entry.reason for entry in records)),
        "warnings": [f"{pluralize(missing, 'record')} without a payload"] if missing else [],
    }
