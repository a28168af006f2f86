"""Builds the answer of `memory get`, which shows one record with all its fields and pages through its text."""

from __future__ import annotations

import math
from typing import Any, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, SESSION, TRAIL, Record, now_ms
from graphmind.memory.search.filters import Visibility
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.records import RecordView, record_lines, record_view
from graphmind.memory.views.trust import verdict_fields
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result

# Paging counts items, so a long text is treated as items of this many characters.
CHARS_PER_ITEM = 100


class LinkView(TypedDict):
    to: str
    type: str


class FullRecordView(RecordView):
    tenant_id: str
    author: str
    trust_tier: str
    expires_at_ms: int | None
    review_after_ms: int | None
    links: list[LinkView]


class RecordDetails(Paged):
    found: bool
    status: NotRequired[str]
    tier: NotRequired[str]
    lifecycle: NotRequired[dict[str, Any]]
    hidden: NotRequired[bool]
    hidden_reason: NotRequired[str]
    chunk: NotRequired[FullRecordView]  # This also holds the fields of the record's kind, such as `importance`.


def record_details(context: Context, record: Record, visibility: Visibility) -> Items[RecordDetails]:
    """Return a record in full or, if the record is hidden, only the reason why it is hidden."""
    now = now_ms()
    status, lifecycle_tier = record.status_at(now), record.fields.get("tier", "long_term")
    if reason := visibility.reason_hidden(record, now):
        return single_result(
            {"found": True, "status": status, "tier": lifecycle_tier, "hidden": True, "hidden_reason": reason}
        )
    trust = Trust(context.store, context.tenant)
    fields: Any = _fields_to_show(record) | verdict_fields(trust, record)
    lifecycle = {
        "status": status,
        "tier": lifecycle_tier,
        "expires_at_ms": record.expires_ms,
        "review_after_ms": record.review_ms,
    }

    def build(start: int, stop: int) -> RecordDetails:
        view: FullRecordView = {
            **fields,
            **record_view(context, record, record.text[start * CHARS_PER_ITEM : stop * CHARS_PER_ITEM]),
            "tenant_id": record.tenant,
            "author": record.author,
            "trust_tier": trust.tier(record),
            "expires_at_ms": record.expires_ms,
            "review_after_ms": record.review_ms,
            "links": [{"to": link.to, "type": link.type} for link in record.links if link.to in context.store.records],
        }
        return {"found": True, "status": status, "chunk": view, "lifecycle": lifecycle}

    return Items(max(1, math.ceil(len(record.text) / CHARS_PER_ITEM)), build)


def _fields_to_show(record: Record) -> dict[str, Any]:
    """Return the short entries of `record.fields`. Long entries are left out, because only the text can be paged."""
    if record.kind in (ARTIFACT, TRAIL, SESSION):
        # The text of such a record repeats its fields, so only the references to other records are shown.
        return {name: value for name, value in record.fields.items() if name.endswith("_id") or name == "superseded_by"}
    return {name: value for name, value in record.fields.items() if name != "nodes"}


def record_details_lines(result: RecordDetails) -> list[str]:
    if not result["found"]:
        return ["no record has that id"]
    if "chunk" not in result:
        return [f"hidden: add --include-{result['hidden_reason']} to see it"]
    view = result["chunk"]
    return [*record_lines(view), *(f"{link['type']} -> {link['to']}" for link in view["links"])]
