"""Reads and writes the Open Memory Format (OMF) 1.0, with the extension that the memory tool memd defines.

The format carries each record's text and lifecycle (its status and expiry), but no anchors to code and no links.
"""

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
from graphmind.memory.formats.json_input import check_nesting, describe_error
from graphmind.memory.formats.validate import LAST_MS, validate_record
from graphmind.memory.records import CHUNK, DOCUMENT, Record, new_id

VERSION = "1.0"

_APP = "graphmind"
_TYPES = ("code", "doc", "trace", "decision", "plan", "research", "message", "summary", "other")
# A note may have at most this many characters, so a longer text is imported as a document.
_MAX_CHUNK_CHARS = 1_000_000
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


class IncomingRecord(NamedTuple):
    record: Record
    archived: bool = False


def iso_timestamp(ms: int) -> str:
    return datetime.fromtimestamp(min(ms, LAST_MS) // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def build_document(items: Iterable[dict[str, Any]], now: int) -> dict[str, Any]:
    return {"omf": VERSION, "exported_at": iso_timestamp(now), "source": {"app": _APP}, "memories": list(items)}


def build_item(record: Record, now: int) -> dict[str, Any]:
    status = "final" if record.status_at(now) == "confirmed" else record.status_at(now)
    lifecycle = {
        "status": status,
        "tier": record.fields.get("tier", "long_term"),
        "supersedes": next((link.to for link in record.links if link.type == "SUPERSEDES"), None),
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
        "created_at": iso_timestamp(record.created_ms),
        "updated_at": iso_timestamp(record.updated_ms),
        "expires_at": None if record.expires_ms is None else iso_timestamp(record.expires_ms),
        "extensions": {"memd": memd, _APP: {"kind": record.kind, "type": record.type}},
    }
    return {name: value for name, value in item.items() if value is not None}


def parse_document(text: str, name: str, tenant: str, now: int) -> list[IncomingRecord]:
    """Parse the text of an OMF file. An error names the file and the line."""
    try:
        parsed = json.loads(check_nesting(text))
    except json.JSONDecodeError as error:
        raise UsageError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name}:1: {describe_error(error)}") from None
    try:
        return read_document(parsed, tenant, now)
    except _ItemError as error:
        raise UsageError(f"{name}:{_item_line(text, error.number)}: {error}") from None
    except UsageError as error:
        raise UsageError(f"{name}:1: {error}") from None


class _ItemError(UsageError):
    """Says that an item of the document is invalid. `number` is the item's position."""

    number = 0


def _item_line(text: str, number: int) -> int:
    """Return the line on which an item starts, by skipping the items before it."""
    start, gap, decoder = re.search(r'"memories"\s*:\s*\[\s*', text), re.compile(r"\s*,?\s*"), json.JSONDecoder()
    offset = start.end() if start else 0
    try:
        for _ in range(number):
            offset = decoder.raw_decode(text, offset)[1]
            if separator := gap.match(text, offset):
                offset = separator.end()
    except ValueError:
        return 1
    return text.count("\n", 0, offset) + 1


def read_document(document: object, tenant: str, now: int) -> list[IncomingRecord]:
    """Return the records of a decoded OMF document, under new ids."""
    if not isinstance(document, dict) or document.get("omf") != VERSION:
        version = _as_mapping(document).get("omf")
        raise UsageError(f'an OMF document is an object with "omf": "{VERSION}", not {version!r:.40}')
    if not isinstance(document.get("memories"), list):
        raise UsageError('an OMF document has a list of "memories"')
    trust_lifecycle = _as_mapping(document.get("source")).get("app") in ("memd", _APP)
    records = []
    for number, item in enumerate(document["memories"]):
        try:
            records.append(_read_item(msgspec.convert(item, _Item), trust_lifecycle, tenant, now))
        except (UsageError, ValueError) as error:
            item_error = _ItemError(f"memories[{number}]: {describe_error(error)}")
            item_error.number = number
            raise item_error from None
    return records


def _as_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _read_item(item: _Item, trust_lifecycle: bool, tenant: str, now: int) -> IncomingRecord:
    if not item.content.strip():
        raise UsageError("its content is blank")
    memd, graphmind_extension = (_as_mapping(_as_mapping(item.extensions).get(app)) for app in ("memd", _APP))
    lifecycle = _Lifecycle()
    if trust_lifecycle and memd.get("v") == 1 and memd.get("lifecycle") is not None:
        lifecycle = msgspec.convert(memd["lifecycle"], _Lifecycle)
    created = timestamp_ms(item.created_at) if item.created_at else now
    type_ = "note" if graphmind_extension.get("type") == "note" else str(memd.get("chunk_type")).lower()
    project = memd.get("project_id") if isinstance(memd.get("project_id"), str) else None
    fields: dict[str, Any] = {"tier": lifecycle.tier} if lifecycle.tier in ("working", "history") else {}
    if memd.get("ingestion_mode") == "conversation":
        fields["mode"] = "conversation"
    # memd's statuses are translated so that a record hidden in memd is hidden here too. graphmind derives `expired`
    # from the expiry date, so an expired record gets a date that is not in the future.
    status = {"expired": "final", "error": "deleted", "candidate": "proposed"}.get(
        lifecycle.status or "", lifecycle.status
    )
    expires = lifecycle.expires_at_ms
    if lifecycle.status == "expired":
        expires = min(now, now if expires is None else expires)
    is_long = len(item.content) > _MAX_CHUNK_CHARS
    record = Record(
        new_id(),
        DOCUMENT if is_long else CHUNK,
        tenant,
        "",
        created,
        max(created, lifecycle.lifecycle_updated_at_ms or (timestamp_ms(item.updated_at) if item.updated_at else 0)),
        status or "final",
        item.content,
        type_ if type_ in (*_TYPES, "note") else "doc",
        (project or item.category or "").strip(),
        tuple(dict.fromkeys(tag for raw_tag in item.tags or () if (tag := raw_tag.strip()))),
        expires,
        lifecycle.review_after_ms,
        {"title": "", **fields} if is_long else fields,
    )
    validate_record(record)
    # Encoding raises an error for a lone surrogate, which JSON can express but the memory cannot store.
    msgspec.json.encode(record)
    return IncomingRecord(record, (item.status or "").strip().lower() in ("archived", "expired"))
