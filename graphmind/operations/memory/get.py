"""`memory get`: any one record, in full."""

from __future__ import annotations

from typing import Any, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, SESSION, TRAIL, now_ms
from graphmind.memory.tasks.digests import find_digest
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.records import RecordView, record_lines, record_view
from graphmind.memory.views.trust import verdict_fields
from graphmind.operations.memory.arguments import Id, VisibilityRequest
from graphmind.operations.registry import operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result
from graphmind.reports.map.derived_notes import derived_note

# A long text is paged in pieces of so many characters.
PIECE = 100


class Get(VisibilityRequest):
    chunk_id: Id


class LinkView(TypedDict):
    to: str
    type: str


class Whole(RecordView):
    tenant_id: str
    author: str
    trust_tier: str
    expires_at_ms: int | None
    review_after_ms: int | None
    links: list[LinkView]


class Got(Paged):
    found: bool
    status: NotRequired[str]
    tier: NotRequired[str]
    lifecycle: NotRequired[dict[str, Any]]
    hidden: NotRequired[bool]
    hidden_reason: NotRequired[str]
    chunk: NotRequired[Whole]  # With the fields of its kind, such as `source` or `importance`.


def _got_text(result: Got) -> list[str]:
    if "chunk" not in result:
        hidden = f"hidden: add --include-{result['hidden_reason']} to see it" if result["found"] else ""
        return [hidden or "no record has that id"]
    chunk = result["chunk"]
    return [*record_lines(chunk), *(f"{it['type']} -> {it['to']}" for it in chunk["links"])]


@operation("memory.get", Get, command="memory get", positional=("chunk_id",), text=_got_text)
def get(context: Context, request: Get) -> Items[Got]:
    """One record in full, with where its code is now."""
    store, id_ = context.store, request.chunk_id
    record = derived_note(context, id_) or find_digest(store, context.tenant, id_) or store.find(context.tenant, id_)
    if record is None or record.status == "deleted":
        return Items(0, lambda start, stop: {"found": False}, exit_code=4)
    status, tier = record.status_at(now_ms()), record.fields.get("tier", "long_term")
    if reason := request.visibility.reason_hidden(record, now_ms()):
        return single_result({"found": True, "status": status, "tier": tier, "hidden": True, "hidden_reason": reason})
    own: Any = {name: value for name, value in record.fields.items() if name != "nodes"}
    if record.kind in (ARTIFACT, TRAIL, SESSION):
        # Their text says what their fields do, and only a text can be paged.
        own = {name: value for name, value in own.items() if name.endswith("_id") or name == "superseded_by"}
    trust = Trust(store, context.tenant)
    own |= verdict_fields(trust, record)
    lifecycle = {
        "status": status,
        "tier": tier,
        "expires_at_ms": record.expires_ms,
        "review_after_ms": record.review_ms,
    }

    def build(start: int, stop: int) -> Got:
        chunk: Whole = {
            **own,
            **record_view(context, record, record.text[start * PIECE : stop * PIECE]),
            "tenant_id": record.tenant,
            "author": record.author,
            "trust_tier": trust.tier(record),
            "expires_at_ms": record.expires_ms,
            "review_after_ms": record.review_ms,
            "links": [{"to": it.to, "type": it.type} for it in record.links if it.to in context.store.records],
        }
        return {"found": True, "status": status, "chunk": chunk, "lifecycle": lifecycle}

    return Items(max(1, -(-len(record.text) // PIECE)), build)
