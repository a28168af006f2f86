"""Builds the view of one search hit, and the report of what a compact search left out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from graphmind.memory.context import Context
from graphmind.memory.search.ranking import RankedRecord
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView
from graphmind.memory.views.records import RecordView, record_view
from graphmind.memory.views.trust import TrustView, trust_view, verdict_fields
from graphmind.render.budget import as_json, tokens_in

# A hit shows this many characters of its text: a whole passage by default, or a few lines in a compact search.
HIT_WIDTH, COMPACT_WIDTH = 1200, 300
# When the token budget cuts texts to fewer characters than this, the hits also lose their `EXPLANATORY_FIELDS`.
MIN_WIDTH_FOR_DETAILS = 150
EXPLANATORY_FIELDS = ("verification_hint", "grounding_refs")

# The keys `total`, `truncated` and `budget_info` are added after a result is measured, and take about this many tokens.
_OVERHEAD_TOKENS = 50


class Hit(RecordView, TrustView):
    score: float
    tenant_id: NotRequired[str]
    source: NotRequired[dict[str, str]]
    episode_id: NotRequired[str]
    artifact: NotRequired[ArtifactView]
    expanded_siblings: NotRequired[list[RecordView]]


class BudgetInfo(TypedDict):
    requested_budget: NotRequired[int]
    estimated_output_tokens: int
    truncated: bool
    omitted_fields: list[str]
    dropped_result_count: int
    duplicate_drop_count: int


def hit_view(context: Context, trust: Trust, ranked: RankedRecord, width: int) -> Hit:
    """Return a hit with `width` characters of its text. The excerpt of a longer text starts at the match."""
    record = ranked.record
    start = ranked.start if len(record.text) > width else 0
    view = record_view(context, record, record.text[start : start + width])
    hit: dict[str, Any] = {**view, "score": ranked.score}
    hit |= trust_view(trust, record, view["anchors"], [record])
    hit |= verdict_fields(trust, record)
    if width < MIN_WIDTH_FOR_DETAILS:
        hit = {name: value for name, value in hit.items() if name not in EXPLANATORY_FIELDS}
    else:
        hit |= {"tenant_id": record.tenant, "source": {}}
    hit |= {name: record.fields[name] for name in ("source", "episode_id") if name in record.fields}
    return cast(Hit, hit)


def budget_info(
    result: Mapping[str, Any],
    requested_budget: int | None,
    omitted_fields: list[str],
    dropped_count: int,
    duplicate_count: int,
) -> BudgetInfo:
    """Report a result's size in tokens, and the fields, hits and duplicates that were left out of it."""
    info: BudgetInfo = {
        "estimated_output_tokens": tokens_in(as_json(result)) + _OVERHEAD_TOKENS,
        "truncated": bool(dropped_count) or any(hit.get("clipped") for hit in result["results"]),
        "omitted_fields": omitted_fields,
        "dropped_result_count": dropped_count,
        "duplicate_drop_count": duplicate_count,
    }
    if requested_budget:
        info["requested_budget"] = requested_budget
    return info
