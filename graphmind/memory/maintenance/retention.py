"""Decides which records may be purged, and which only clutter the memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from graphmind.memory.notes.lifetimes import is_routine
from graphmind.memory.records import ARTIFACT, CHUNK, Record
from graphmind.memory.tasks.model import DIGEST
from graphmind.memory.text.duplicates import comparable_text

DAY_MS = 86_400_000

_GENERATED_SUMMARY_TEXT = re.compile(
    r"\Atask digest status generated|(?:highlight|failure|decision|evidence)(?:_library| library for )"
)


def hidden_since(record: Record, now: int) -> int | None:
    """Return when a record was deleted, superseded or expired, or None if the record must not be purged.

    Three kinds of hidden record are never purged. A rejected fact is needed to recognise the same fact if it is
    proposed again. A revised step is part of its task's history. A digest (a generated report) cannot be imported, so
    it could not be restored from the archive.
    """
    if record.kind == ARTIFACT and record.type == DIGEST:
        return None
    status = record.status_at(now)
    if status == "expired":
        return record.updated_ms if record.status == "expired" else record.expires_ms
    is_hidden = status in ("deleted", "error") or (status == "superseded" and record.kind != ARTIFACT)
    return record.updated_ms if is_hidden else None


def purgeable(records: Iterable[Record], now: int, cutoff: int) -> list[Record]:
    """Return the records that were hidden by the time `cutoff`, the longest hidden first."""
    dated = ((hidden_since(record, now), record) for record in records)
    due = [(since, record) for since, record in dated if since is not None and since <= cutoff]
    return [record for _, record in sorted(due, key=lambda pair: pair[0])]


def size_of(records: Iterable[Record]) -> int:
    """Return the size in bytes of the records' latest versions."""
    return sum(len(msgspec.json.encode(record)) for record in records)


def is_routine_progress(record: Record) -> bool:
    return record.kind == CHUNK and is_routine(record.text, record.type, record.tags)


def is_generated_digest(record: Record) -> bool:
    """Return whether a record's tags mark it as a summary that the memory tool memd generated.

    Such records come only from imports, because graphmind computes its summaries on each read.
    """
    prefixes = ("task:role:", "task:digest:")
    return "task:status:generated" in record.tags and any(tag.startswith(prefixes) for tag in record.tags)


def reads_like_generated_summary(record: Record) -> bool:
    """Return whether a record's text starts like one of the summaries that memd generates."""
    return bool(_GENERATED_SUMMARY_TEXT.search(record.text[:300].lower()))


def duplicate_groups(records: Iterable[Record]) -> list[list[Record]]:
    """Group the records of one project whose texts differ only in case and spacing.

    The groups are sorted largest first. Within a group, the records are sorted newest first.
    """
    groups = defaultdict(list)
    for record in records:
        groups[record.kind, record.project, comparable_text(record.text, record.type)].append(record)
    repeated = (
        sorted(group, key=lambda record: record.created_ms)[::-1] for group in groups.values() if len(group) > 1
    )
    return sorted(repeated, key=len, reverse=True)
