"""The Open Memory Format 1.0, with memd's extension. It carries texts and their lifecycle, but no anchors or links."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from graphmind.base.durations import timestamp_ms
from graphmind.base.errors import UsageError
from graphmind.memory.formats.json_input import fault, shallow
from graphmind.memory.formats.validate import LAST_MS, check
from graphmind.memory.records import CHUNK, DOCUMENT, Record, new_id

VERSION = "1.0"

_APP = "graphmind"
_TYPES = ("code", "doc", "trace", "decision", "plan", "research", "message", "summary", "other")
_LONGEST_CHUNK = 1_000_000
_Ms = Annotated[int, Meta(ge=0, le=2**53)]


class _Lifecycle(Struct):
    status: Literal["draft", "final", "candidate", "superseded", "expired", "error", "deleted"] | None = None
    tier: Literal["working", "long_term", "history"] | None = None
    expires_at_ms: _Ms | None = None
    review_after_ms: _Ms | None = None
    lifecycle_updated_at_ms: Annotated[int, Meta(ge=0, le=LAST_MS)] | None = None


class _Item(Struct):
    content: str
    category: str | None = None
    tags: list[str] | None = None
    status: str | None = None
    created_at: str | int | None = None
    updated_at: str | int | None = None
    expires_at: str | int | None = None
    extensions: dict[str, Any] | None = None


class Incoming(NamedTuple):
    record: Record
    archived: bool = False


def timestamp(ms: int) -> str:
    return datetime.fromtimestamp(min(ms, LAST_MS) // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def document(items: Iterable[dict[str, Any]], now: int) -> dict[str, Any]:
    return {"omf": VERSION, "exported_at": timestamp(now), "source": {"app": _APP}, "memories": list(items)}


def item_of(record: Record, now: int) -> dict[str, Any]:
    status = "final" if record.status_at(now) == "confirmed" else record.status_at(now)
    lifecycle = {
        "status": status,
        "tier": record.fields.get("tier", "long_term"),
        "supersedes": next((it.to for it in record.links if it.type == "SUPERSEDES"), None),
        "superseded_by": record.fields.get("superseded_by") or None,
        "expires_at_ms": record.expires_ms,
        "review_after_ms": record.review_ms,
        "lifecycle_updated_at_ms": record.updated_ms,
    }
    memd = {
        "v": 1,
        "chunk_id": record.id,
        "project_id": record.project or None,
        "chunk_type": record.type if record.type in _TYPES else "other",
        "ingestion_mode": record.fields.get("mode", "document"),
        "lifecycle": lifecycle,
    }
    item = {
        "content": record.text,
        "category": record.project or None,
        "tags": list(record.tags),
        "status": status if status in ("superseded", "expired") else "active",
        "created_at": timestamp(record.created_ms),
        "updated_at": timestamp(record.updated_ms),
        "expires_at": None if record.expires_ms is None else timestamp(record.expires_ms),
        "extensions": {"memd": memd, _APP: {"kind": record.kind, "type": record.type}},
    }
    return {name: value for name, value in item.items() if value is not None}


def parse(text: str, name: str, tenant: str, now: int) -> list[Incoming]:
    try:
        parsed = json.loads(shallow(text))
    except json.JSONDecodeError as error:
        raise UsageError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name}:1: {fault(error)}") from None
    try:
        return incoming(parsed, tenant, now)
    except _ItemError as error:
        raise UsageError(f"{name}:{_line_of(text, error.number)}: {error}") from None
    except UsageError as error:
        raise UsageError(f"{name}:1: {error}") from None


class _ItemError(UsageError):
    number = 0


def _line_of(text: str, number: int) -> int:
    """Where an item starts, found by passing over those before it."""
    start, gap, decoder = re.search(r'"memories"\s*:\s*\[\s*', text), re.compile(r"\s*,?\s*"), json.JSONDecoder()
    at = start.end() if start else 0
    try:
        for _ in range(number):
            at = decoder.raw_decode(text, at)[1]
            at = after.end() if (after := gap.match(text, at)) else at
    except ValueError:
        return 1
    return text.count("\n", 0, at) + 1


def incoming(given: object, tenant: str, now: int) -> list[Incoming]:
    if not isinstance(given, dict) or given.get("omf") != VERSION:
        found = given.get("omf") if isinstance(given, dict) else None
        raise UsageError(f'an OMF document is an object with "omf": "{VERSION}", not {found!r:.40}')
    if not isinstance(given.get("memories"), list):
        raise UsageError('an OMF document has a list of "memories"')
    trusted, found = _object(given.get("source")).get("app") in ("memd", _APP), []
    for number, item in enumerate(given["memories"]):
        try:
            found.append(_incoming(msgspec.convert(item, _Item), trusted, tenant, now))
        except (UsageError, ValueError) as error:
            refusal = _ItemError(f"memories[{number}]: {fault(error)}")
            refusal.number = number
            raise refusal from None
    return found


def _object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _incoming(item: _Item, trusted: bool, tenant: str, now: int) -> Incoming:
    if not item.content.strip():
        raise UsageError("its content is blank")
    memd, ours = (_object(_object(item.extensions).get(app)) for app in ("memd", _APP))
    life = _Lifecycle()
    if trusted and memd.get("v") == 1 and memd.get("lifecycle") is not None:
        life = msgspec.convert(memd["lifecycle"], _Lifecycle)
    created = timestamp_ms(item.created_at) if item.created_at else now
    type_ = "note" if ours.get("type") == "note" else str(memd.get("chunk_type")).lower()
    project = memd.get("project_id") if isinstance(memd.get("project_id"), str) else None
    fields: dict[str, Any] = {"tier": life.tier} if life.tier in ("working", "history") else {}
    fields |= {"mode": "conversation"} if memd.get("ingestion_mode") == "conversation" else {}
    # Rows that memd hides stay hidden. Its `expired` may have no date, and here an expiry is one.
    status = {"expired": "final", "error": "deleted", "candidate": "proposed"}.get(life.status or "", life.status)
    expires = life.expires_at_ms
    if life.status == "expired":
        expires = min(now, now if expires is None else expires)
    is_long = len(item.content) > _LONGEST_CHUNK
    record = Record(
        new_id(),
        DOCUMENT if is_long else CHUNK,
        tenant,
        "",
        created,
        max(created, life.lifecycle_updated_at_ms or (timestamp_ms(item.updated_at) if item.updated_at else 0)),
        status or "final",
        item.content,
        type_ if type_ in (*_TYPES, "note") else "doc",
        (project or item.category or "").strip(),
        tuple(dict.fromkeys(tag for it in item.tags or () if (tag := it.strip()))),
        expires,
        life.review_after_ms,
        {"title": "", **fields} if is_long else fields,
    )
    check(record)
    # Half of a character, which JSON can spell, cannot be stored.
    msgspec.json.encode(record)
    return Incoming(record, (item.status or "").strip().lower() in ("archived", "expired"))
