"""Which records have had their day, and which only clutter the memory."""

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

_WRAPPER = re.compile(
    r"\Atask digest status generated|(?:highlight|failure|decision|evidence)(?:_library| library for )"
)


def hidden_since(record: Record, now: int) -> int | None:
    """None for a record that a purge must leave.

    A rejected fact stays, so that proposing it again is caught, and so does a revised step of a task's history.
    So does a dream's report, which could not be brought back, since no digest is ever taken from a file.
    """
    if record.kind == ARTIFACT and record.type == DIGEST:
        return None
    status = record.status_at(now)
    if status == "expired":
        return record.updated_ms if record.status == "expired" else record.expires_ms
    gone = status in ("deleted", "error") or (status == "superseded" and record.kind != ARTIFACT)
    return record.updated_ms if gone else None


def purgeable(records: Iterable[Record], now: int, cutoff: int) -> list[Record]:
    """The longest hidden first."""
    dated = ((hidden_since(it, now), it) for it in records)
    found = [(since, it) for since, it in dated if since is not None and since <= cutoff]
    return [it for _, it in sorted(found, key=lambda it: it[0])]


def size_of(records: Iterable[Record]) -> int:
    """In bytes, of their latest versions."""
    return sum(len(msgspec.json.encode(it)) for it in records)


def is_routine_progress(record: Record) -> bool:
    return record.kind == CHUNK and is_routine(record.text, record.type, record.tags)


def is_generated_digest(record: Record) -> bool:
    """memd stores its digests as chunks, which an import brings along. Ours are worked out on each read."""
    marks = ("task:role:", "task:digest:")
    return "task:status:generated" in record.tags and any(tag.startswith(marks) for tag in record.tags)


def is_generated_wrapper(record: Record) -> bool:
    return bool(_WRAPPER.search(record.text[:300].lower()))


def repeats(records: Iterable[Record]) -> list[list[Record]]:
    """Those of one project that are equal but for case and spacing. The largest group, and its newest, come first."""
    groups = defaultdict(list)
    for it in records:
        groups[it.kind, it.project, comparable_text(it.text, it.type)].append(it)
    repeated = (sorted(group, key=lambda it: it.created_ms)[::-1] for group in groups.values() if len(group) > 1)
    return sorted(repeated, key=len, reverse=True)
