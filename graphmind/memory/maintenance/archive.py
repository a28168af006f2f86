"""Writes and verifies the archive of the records that a purge removes.

The file has the same layout as an archive of the memory tool memd. Each entry has one extra field, which
holds the whole graphmind record.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from graphmind.base.atomic import sync_folder
from graphmind.base.errors import GraphmindError, UsageError
from graphmind.base.text import decode
from graphmind.memory.formats.json_input import check_nesting, describe_error
from graphmind.memory.records import CHUNK, Record
from graphmind.memory.text.wording import canonical

FORMAT = "memd_purge_archive_v1"
# An archive is verified in RAM, so an archive larger than this is neither written nor read.
MAX_BYTES = 2**30

_REASONS = ("hidden_retention_candidate", "unreadable_active_payload")


class Metadata(Struct):
    chunk_id: str
    tenant_id: str
    project_id: str | None = None
    chunk_type: str = "doc"
    status: str = "deleted"
    timestamp_created: int = 0
    hash: str = ""
    lifecycle: dict[str, Any] = {}
    canonical_text: str | None = None


class Payload(Struct):
    chunk_id: str = ""
    tenant_id: str = ""
    text: str = ""
    tags: tuple[str, ...] = ()


class ArchiveEntry(Struct):
    reason: str
    metadata: Metadata
    payload_available: bool
    payload: Payload | None = None
    record: Record | None = None  # The record's text is in `payload`. memd's own archives lack this field.

    def restored(self) -> Record | None:
        """Return the archived record, or None if its text was already lost when it was archived."""
        metadata = self.metadata
        text = self.payload.text if self.payload else metadata.canonical_text
        if self.record:
            return replace(self.record, text=text or "")
        if not text:
            return None
        status = metadata.status.lower()
        return Record(
            id=metadata.chunk_id.lower(),
            kind=CHUNK,
            tenant=metadata.tenant_id,
            author="memd",
            created_ms=metadata.timestamp_created,
            updated_ms=metadata.timestamp_created,
            status=status if status in ("superseded", "expired") else "deleted",
            text=text,
            type=metadata.chunk_type.lower(),
            project=metadata.project_id or "",
            tags=self.payload.tags if self.payload else (),
        )


class Archive(Struct, kw_only=True):
    archive_format: str
    tenant_id: str
    project_id: str | None = None
    created_unix_ms: int = 0
    cutoff_unix_ms: int = 0
    record_count: int
    records: list[ArchiveEntry]


class VerifiedArchive(NamedTuple):
    archive: Archive
    sha256: str
    size: int


class ArchiveError(GraphmindError):
    """An archive is damaged, or is not the one that was expected."""

    code = "BAD_ARCHIVE"
    exit_code = 4


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _entry_for(record: Record, now: int) -> ArchiveEntry:
    lifecycle = {
        "tier": record.fields.get("tier", "long_term"),
        "superseded_by": record.fields.get("superseded_by"),
        "expires_at_ms": record.expires_ms,
        "review_after_ms": record.review_ms,
        "lifecycle_updated_at_ms": record.updated_ms,
    }
    scope = record.id, record.tenant, record.project or None
    state = record.type, record.status_at(now), record.created_ms
    metadata = Metadata(*scope, *state, _digest(record.text), lifecycle, canonical(record.text))
    payload = Payload(record.id, record.tenant, record.text, record.tags)
    return ArchiveEntry(_REASONS[0], metadata, True, payload, replace(record, text=""))


def write(
    path: Path, records: Sequence[Record], tenant: str, project: str | None, now: int, cutoff: int
) -> VerifiedArchive:
    """Write a new archive, and return once it is on disk and has been read back with exactly these records."""
    archive = Archive(
        archive_format=FORMAT,
        tenant_id=tenant,
        project_id=project or None,
        created_unix_ms=now,
        cutoff_unix_ms=cutoff,
        record_count=len(records),
        records=[_entry_for(record, now) for record in records],
    )
    data = msgspec.json.format(msgspec.json.encode(archive), indent=1) + b"\n"
    if len(data) > MAX_BYTES:
        raise UsageError(f"the archive would be over {MAX_BYTES >> 30} GB; give a lower --limit")
    folders = [path.parent, *(parent.parent for parent in path.parents if not parent.exists())]
    path.parent.mkdir(parents=True, exist_ok=True)
    # An atomic write would replace a file that appeared meanwhile, and an archive must never replace another.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        for folder in folders:
            sync_folder(folder)
        verified = verify(path)
        if [entry.restored() for entry in verified.archive.records] != list(records):
            raise ArchiveError(f"{path} did not read back as it was written")
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return verified


def verify(path: Path) -> VerifiedArchive:
    if not path.is_file():
        raise UsageError(f"{path} is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over {MAX_BYTES >> 30} GB")
    data = path.read_bytes()
    try:
        archive = msgspec.json.decode(check_nesting(decode(data)), type=Archive)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArchiveError(f"{path} is damaged or is not a purge archive: {describe_error(error)}") from None
    if problem := _find_problem(archive):
        raise ArchiveError(f"{path} fails verification: {problem}")
    return VerifiedArchive(archive, sha256(data).hexdigest(), len(data))


def _find_problem(archive: Archive) -> str | None:
    """Return what is wrong with an archive, or None if nothing is."""
    if archive.archive_format != FORMAT:
        return f"its format is {archive.archive_format[:80]!r}, not {FORMAT}"
    if archive.record_count != len(archive.records):
        return f"its record_count is {archive.record_count}, but it holds {len(archive.records)}"
    counts = Counter(entry.metadata.chunk_id for entry in archive.records)
    for number, entry in enumerate(archive.records):
        id_, tenant = entry.metadata.chunk_id, entry.metadata.tenant_id
        payload, record = entry.payload or Payload(), entry.record
        problems = {
            "has no id": not id_.strip(),
            "has the id of another entry": counts[id_] > 1,
            "has no known reason": entry.reason not in _REASONS,
            "belongs to another tenant": tenant != archive.tenant_id,
            "belongs to another project": archive.project_id not in (None, entry.metadata.project_id),
            "has a payload that contradicts payload_available": entry.payload_available != (entry.payload is not None),
            "has another entry's payload": payload.chunk_id not in ("", id_) or payload.tenant_id not in ("", tenant),
            "has another entry's record": record and (record.id, record.tenant) != (id_, tenant),
            "has a text that does not match its hash": record and _digest(payload.text) != entry.metadata.hash,
        }
        for problem, applies in problems.items():
            if applies:
                return f"records[{number}] {problem}"
    return None
