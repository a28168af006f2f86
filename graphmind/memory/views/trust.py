"""Builds the fields of an answer that say how far a record can be trusted, and why."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.tasks.model import VERIFICATION, task_id_of
from graphmind.memory.tasks.trust import DIGEST_TIER, NOT_A_STEP, PROMOTION_STATES, VERIFIED, Trust
from graphmind.memory.views.records import AnchorView

# A view names at most this many of the agents who verified or disputed a record, to save tokens.
_MAX_AGENTS_NAMED = 5


class VerificationHint(TypedDict):
    requires_verification: bool
    reason: str


class GroundingRef(TypedDict):
    """Refers to an artifact (a recorded step of a task) that a record is based on."""

    artifact_id: str
    task_id: str
    thread_id: str
    artifact_kind: str
    promotion_state: str


class TrustView(TypedDict):
    trust_tier: str  # This is a level of trust from `memory/tasks/trust.py`, such as `verified_record`.
    promotion_state: str  # This is the same level in one word: raw, summarized, canonical or verified.
    verification_hint: NotRequired[VerificationHint]
    grounding_refs: NotRequired[list[GroundingRef]]


def trust_view(
    trust: Trust, record: Record, anchors: Sequence[AnchorView], sources: Iterable[Record] = ()
) -> TrustView:
    """Return a record's trust fields. `sources` are the artifacts that the record is based on."""
    tier = trust.tier(record)
    reason = _reason_to_verify(trust, record, tier, anchors)
    view: TrustView = {
        "trust_tier": tier,
        "promotion_state": PROMOTION_STATES[tier],
        "verification_hint": {"requires_verification": bool(reason), "reason": reason or "another agent verified it"},
    }
    if references := [_grounding_ref(trust, source) for source in sources if source.kind == ARTIFACT]:
        view["grounding_refs"] = references
    return view


def _reason_to_verify(trust: Trust, record: Record, tier: str, anchors: Sequence[AnchorView]) -> str:
    """Return why a reader should check the record, or an empty string if there is no reason."""
    if record.status == "superseded":
        return "it has been superseded"
    if trust.verdicts(record).refuting:
        return "another agent disputes it"
    if any(anchor["state"] in (CHANGED, GONE) for anchor in anchors):
        return "its code has changed"
    if tier == VERIFIED:
        return ""
    if record.kind == ARTIFACT and record.type == VERIFICATION:
        return trust.reason_not_counted(record) or "it does not verify its claim"
    reason_by_tier = {NOT_A_STEP: "no artifact backs it", DIGEST_TIER: "a summary: read its sources"}
    return reason_by_tier.get(tier, "not yet verified")


def _grounding_ref(trust: Trust, artifact: Record) -> GroundingRef:
    return {
        "artifact_id": artifact.id,
        "task_id": task_id_of(artifact),
        "thread_id": artifact.fields.get("thread_id", task_id_of(artifact)),
        "artifact_kind": artifact.type,
        "promotion_state": trust.promotion(artifact),
    }


def verdict_fields(trust: Trust, record: Record) -> dict[str, list[str]]:
    """Return the agents who verified or disputed a record, as `verified_by` and `disputed_by`."""
    fields = {}
    for name, verifications in zip(("verified_by", "disputed_by"), trust.verdicts(record), strict=True):
        if verifications:
            fields[name] = [verification.fields["agent_id"] for verification in verifications[:_MAX_AGENTS_NAMED]]
    return fields
