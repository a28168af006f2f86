"""Computes how far a record can be trusted.

Each step of a task is stored as an artifact, and counts as a claim that another agent can verify. Only stored
verifications raise trust, so a writer cannot raise it by setting a field of the record.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import Final, NamedTuple

from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.store import RecordStore
from graphmind.memory.tasks.model import DIGEST, VERIFICATION, task_id_of

# These are the trust tiers, from lowest to highest.
NOT_A_STEP: Final = "semantic_candidate"  # The record is not a step of a task.
DIGEST_TIER: Final = "compiled_digest_hint"  # The record is a digest, which is a computed summary of steps.
UNVERIFIED: Final = "canonical_record"  # The record is a step of a task, and has not been verified.
VERIFIED: Final = "verified_record"  # The record is a step that another agent verified, or is that verification.

# Results also have a promotion state, which is an alias of the tier.
PROMOTION_STATES: Final = {NOT_A_STEP: "raw", DIGEST_TIER: "summarized", UNVERIFIED: "canonical", VERIFIED: "verified"}


class Verdicts(NamedTuple):
    """Holds each agent's latest verification of a claim. The claim's own author is left out."""

    supporting: list[Record]
    refuting: list[Record]


def agent_key(agent_id: object) -> str:
    """Normalise an agent's id, so that ids count as equal if they differ only in case, Unicode form or spacing.

    Invisible characters are ignored too.
    """
    plain = unicodedata.normalize("NFKC", str(agent_id or "")).casefold()
    return "".join(char for char in plain if unicodedata.category(char)[0] not in "CZ")


def is_claim(record: Record) -> bool:
    """Return whether a record can be verified. Any step of a task can, unless it is deleted or a computed digest."""
    return record.kind == ARTIFACT and record.type != DIGEST and record.status != "deleted"


class Trust:
    """Computes trust during one operation. The artifacts are read only when they are first needed."""

    def __init__(self, store: RecordStore, tenant: str) -> None:
        self._store, self._tenant = store, tenant

    def tier(self, record: Record) -> str:
        if record.kind != ARTIFACT:
            return NOT_A_STEP
        if record.type == DIGEST:
            return DIGEST_TIER
        claim = self.claim_of(record) if record.type == VERIFICATION else None
        supports_claim = claim is not None and any(reply.id == record.id for reply in self.verdicts(claim).supporting)
        return VERIFIED if supports_claim or self.verdicts(record).supporting else UNVERIFIED

    def promotion(self, record: Record) -> str:
        return PROMOTION_STATES[self.tier(record)]

    def claim_of(self, reply: Record) -> Record | None:
        claim = self._store.records.get(reply.fields.get("reply_to_artifact_id", ""))
        return claim if claim and claim.tenant == self._tenant and is_claim(claim) else None

    def verdicts(self, claim: Record) -> Verdicts:
        replies = self._verifications.get(claim.id, ()) if is_claim(claim) else ()
        latest = {
            agent_key(reply.fields["agent_id"]): reply for reply in replies if not self.reason_not_counted(reply)
        }.values()
        supporting = [reply for reply in latest if reply.fields["supports_claim"] is True]
        return Verdicts(supporting, [reply for reply in latest if reply.fields["supports_claim"] is False])

    def reason_not_counted(self, verification: Record) -> str:
        """Return why a verification does not count, or an empty string if it counts."""
        claim, agent = self.claim_of(verification), agent_key(verification.fields.get("agent_id"))
        if claim is None:
            return "it replies to no recorded claim"
        if not agent:
            return "it has no agent_id"
        if agent in self._authors_of(claim):
            return "its agent_id is that of the claim"
        return "" if "supports_claim" in verification.fields else "it does not say whether it supports the claim"

    def _authors_of(self, claim: Record) -> set[str]:
        """Return the agents who count as a claim's author.

        If the claim has no `agent_id`, they are the record's author and the agent who started the task.
        """
        if agent := agent_key(claim.fields.get("agent_id")):
            return {agent}
        return {agent_key(claim.author), self._starter_by_task[task_id_of(claim)]}

    @cached_property
    def _starter_by_task(self) -> dict[str, str]:
        artifacts = reversed(self._store.of_kind(self._tenant, ARTIFACT))
        return {task_id_of(artifact): agent_key(artifact.fields.get("agent_id")) for artifact in artifacts}

    @cached_property
    def _verifications(self) -> dict[str, list[Record]]:
        now, replies = now_ms(), defaultdict(list)
        for artifact in self._store.of_kind(self._tenant, ARTIFACT):
            if artifact.type == VERIFICATION and artifact.is_current(now):
                replies[artifact.fields.get("reply_to_artifact_id", "")].append(artifact)
        return replies
