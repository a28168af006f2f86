"""How an artifact is shown, and how far any record can be trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.durations import ago
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.tasks.artifacts import text_of
from graphmind.memory.tasks.model import DIGEST, VERIFICATION, task_id_of
from graphmind.memory.tasks.trust import CANDIDATE, HINT, PROMOTIONS, VERIFIED, Trust
from graphmind.operations.memory.common import AnchorView, anchor_views, entry_lines, marks_of, short
from graphmind.render.budget import as_json, tokens_in
from graphmind.render.source_lines import shorten

# The fields of its kind, beside `artifact_id`, `artifact_kind`, `timestamp_created`, its trust and its anchors.
ArtifactView = dict[str, Any]

_MAX_NAMED = 5
# Roughly what `total`, `truncated` and `budget_info` itself add to a result.
_OVERHEAD_TOKENS = 50


class Hint(TypedDict):
    requires_verification: bool
    reason: str


class GroundingRef(TypedDict):
    artifact_id: str
    task_id: str
    thread_id: str
    artifact_kind: str
    promotion_state: str


class Trusted(TypedDict):
    trust_tier: str
    promotion_state: str
    verification_hint: NotRequired[Hint]
    grounding_refs: NotRequired[list[GroundingRef]]


class BudgetInfo(TypedDict):
    requested_budget: NotRequired[int]
    estimated_output_tokens: int
    truncated: bool
    omitted_fields: list[str]
    dropped_result_count: int
    duplicate_drop_count: int


def trusted(trust: Trust, record: Record, anchors: Sequence[AnchorView], grounds: Iterable[Record] = ()) -> Trusted:
    """`grounds` are the artifacts that it rests on."""
    tier = trust.tier(record)
    view: Trusted = {"trust_tier": tier, "promotion_state": PROMOTIONS[tier]}
    doubt = _doubt(trust, record, tier, anchors)
    view["verification_hint"] = {"requires_verification": bool(doubt), "reason": doubt or "another agent verified it"}
    if refs := [_grounding_ref(trust, it) for it in grounds if it.kind == ARTIFACT]:
        view["grounding_refs"] = refs
    return view


def _doubt(trust: Trust, record: Record, tier: str, anchors: Sequence[AnchorView]) -> str:
    if record.status == "superseded":
        return "it has been superseded"
    if trust.verdicts(record).refuting:
        return "another agent disputes it"
    if any(it["state"] in (CHANGED, GONE) for it in anchors):
        return "its code has changed"
    if tier == VERIFIED:
        return ""
    if record.kind == ARTIFACT and record.type == VERIFICATION:
        return trust.objection(record) or "it does not verify its claim"
    return {CANDIDATE: "no artifact backs it", HINT: "a summary: read its sources"}.get(tier, "not yet verified")


def _grounding_ref(trust: Trust, artifact: Record) -> GroundingRef:
    return {
        "artifact_id": artifact.id,
        "task_id": task_id_of(artifact),
        "thread_id": artifact.fields.get("thread_id", task_id_of(artifact)),
        "artifact_kind": artifact.type,
        "promotion_state": trust.promotion(artifact),
    }


def standing(trust: Trust, record: Record) -> dict[str, list[str]]:
    """Who has verified or disputed it."""
    sides = zip(("verified_by", "disputed_by"), trust.verdicts(record), strict=True)
    return {name: [it.fields["agent_id"] for it in replies[:_MAX_NAMED]] for name, replies in sides if replies}


def artifact_view(context: Context, trust: Trust, record: Record, width: int) -> ArtifactView:
    """Its texts are cut to `width` characters. A deleted one keeps its place in its task, and says nothing."""
    view: ArtifactView = {"artifact_id": record.id, "artifact_kind": record.type, "task_id": task_id_of(record)}
    if record.status == "deleted":
        return view | {"timestamp_created": record.created_ms, "deleted": True}
    fields = {name: it if name.endswith("_id") else _clipped(it, width) for name, it in record.fields.items()}
    tier = trust.tier(record)
    more = {
        "project_id": record.project,
        "tags": list(record.tags),
        "anchors": anchor_views(context, record),
        "clipped": fields != record.fields,
    }
    own = {"timestamp_created": record.created_ms, "trust_tier": tier, "promotion_state": PROMOTIONS[tier]}
    return view | fields | view | own | standing(trust, record) | {name: it for name, it in more.items() if it}


def _clipped(value: Any, width: int) -> Any:
    if isinstance(value, list):
        return [_clipped(it, width) for it in value[: max(1, width // 40)]]
    if isinstance(value, dict):
        return value if len(text := as_json(value)) <= width else shorten(text, width)
    return shorten(value, width) if isinstance(value, str) else value


def artifact_lines(view: ArtifactView, *, with_task: bool = False) -> list[str]:
    marks = [f"[{short(view['artifact_id'])}]", view["artifact_kind"]]
    if view.get("deleted"):
        return [" ".join([*marks, "(deleted)"])]
    if view["artifact_kind"] == DIGEST:
        text = "\n".join([view.get("summary", ""), *view.get("notes", ())])
    else:
        text = text_of(view["artifact_kind"], view)
        marks += [f"by {view.get('agent_id')}"] * ("agent_id" in view) + [ago(view["timestamp_created"], now_ms())]
        marks += [f"in {short(view['task_id'])}"] * (with_task and view["task_id"] != view["artifact_id"])
        marks += [f"re {short(view.get('reply_to_artifact_id', ''))}"] * ("reply_to_artifact_id" in view)
    marks += [*(f"#{tag}" for tag in view.get("tags", ())), *["(superseded)"] * ("superseded_by" in view)]
    return entry_lines([*marks, *marks_of(view)], text)


def budget_info(
    result: Mapping[str, Any], requested: int | None, omitted: list[str], dropped: int, duplicates: int
) -> BudgetInfo:
    info: BudgetInfo = {
        "estimated_output_tokens": tokens_in(as_json(result)) + _OVERHEAD_TOKENS,
        "truncated": bool(dropped) or any(it.get("clipped") for it in result["results"]),
        "omitted_fields": omitted,
        "dropped_result_count": dropped,
        "duplicate_drop_count": duplicates,
    }
    if requested:
        info["requested_budget"] = requested
    return info
