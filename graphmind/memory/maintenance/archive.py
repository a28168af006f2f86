"""The file that holds what a purge removes. It has memd's layout, with each whole record added."""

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


class Archived(Struct):
    reason: str
    metadata: Metadata
    payload_available: bool
    payload: Payload | None = None
    record: Record | None = None  # Without its text, which the payload has. memd's own archives lack it.

    def restored(self) -> Record | None:
        """None if its text was already lost when it was archived."""
        it, text = self.metadata, self.payload.text if self.payload else self.metadata.canonical_text
        if self.record:
            return replace(self.record, text=text or "")
        status = it.status.lower() if it.status.lower() in ("superseded", "expired") else "deleted"
        made, tags = it.timestamp_created, self.payload.tags if self.payload else ()
        values = (text or "", it.chunk_type.lower(), it.project_id or "", tags)
        return Record(it.chunk_id.lower(), CHUNK, it.tenant_id, "memd", made, made, status, *values) if text else None


class Archive(Struct, kw_only=True):
    archive_format: str
    tenant_id: str
    project_id: str | None = None
    created_unix_ms: int = 0
    cutoff_unix_ms: int = 0
    record_count: int
    records: list[Archived]


class Verified(NamedTuple):
    archive: Archive
    sha256: str
    size: int


class ArchiveError(GraphmindError):
    """An archive is damaged, or is not the one that was expected."""

    code = "BAD_ARCHIVE"
    exit_code = 4


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _archived(record: Record, now: int) -> Archived:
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
    return Archived(_REASONS[0], metadata, True, payload, replace(record, text=""))


def write(path: Path, records: Sequence[Record], tenant: str, project: str | None, now: int, cutoff: int) -> Verified:
    """Return only once the file is on disk, and has been read back and found to hold these very records."""
    archive = Archive(
        archive_format=FORMAT,
        tenant_id=tenant,
        project_id=project or None,
        created_unix_ms=now,
        cutoff_unix_ms=cutoff,
        record_count=len(records),
        records=[_archived(it, now) for it in records],
    )
    data = msgspec.json.format(msgspec.json.encode(archive), indent=1) + b"\n"
    if len(data) > MAX_BYTES:
        raise UsageError(f"the archive would be over {MAX_BYTES >> 30} GB; give a lower --limit")
    folders = [path.parent, *(it.parent for it in path.parents if not it.exists())]
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        for folder in folders:
            sync_folder(folder)
        verified = verify(path)
        if [it.restored() for it in verified.archive.records] != list(records):
            raise ArchiveError(f"{path} did not read back as it was written")
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return verified


def verify(path: Path) -> Verified:
    if not path.is_file():
        raise UsageError(f"{path} is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over {MAX_BYTES >> 30} GB")
    data = path.read_bytes()
    try:
        archive = msgspec.json.decode(check_nesting(decode(data)), type=Archive)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArchiveError(f"{path} is not a whole purge archive: {describe_error(error)}") from None
    if flaw := _flaw(archive):
        raise ArchiveError(f"{path} fails verification: {flaw}")
    return Verified(archive, sha256(data).hexdigest(), len(data))


def _flaw(archive: Archive) -> str | None:
    if archive.archive_format != FORMAT:
        return f"its format is {archive.archive_format[:80]!r}, not {FORMAT}"
    if archive.record_count != len(archive.records):
        return f"its record_count is {archive.record_count}, but it holds {len(archive.records)}"
    counts = Counter(it.metadata.chunk_id for it in archive.records)
    for number, it in enumerate(archive.records):
        id_, tenant = it.metadata.chunk_id, it.metadata.tenant_id
        payload, record = it.payload or Payload(), it.record
        flaws = {
            "has no id": not id_.strip(),
            "has the id of another": counts[id_] > 1,
            "has no known reason": it.reason not in _REASONS,
            "belongs to another tenant": tenant != archive.tenant_id,
            "belongs to another project": archive.project_id not in (None, it.metadata.project_id),
            "has a payload that contradicts payload_available": it.payload_available != (it.payload is not None),
            "has the payload of another": payload.chunk_id not in ("", id_) or payload.tenant_id not in ("", tenant),
            "has the record of another": record and (record.id, record.tenant) != (id_, tenant),
            "has a text that does not match its hash": record and _digest(payload.text) != it.metadata.hash,
        }
        if flaw := next((flaw for flaw, applies in flaws.items() if applies), None):
            return f"records[{number}] {flaw}"
    return None
