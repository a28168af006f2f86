"""Computes how far a record can be trusted.

Only stored verifications count, so a writer cannot raise a record's trust by setting one of its fields.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import Final, NamedTuple

from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.store import RecordStore
from graphmind.memory.tasks.model import DIGEST, VERIFICATION, task_id_of

CANDIDATE: Final = "semantic_candidate"
HINT: Final = "compiled_digest_hint"
CANONICAL: Final = "canonical_record"
VERIFIED: Final = "verified_record"

PROMOTION_STATES: Final = {CANDIDATE: "raw", HINT: "summarized", CANONICAL: "canonical", VERIFIED: "verified"}


class Verdicts(NamedTuple):
    """Holds the latest verification of a claim by each agent other than its author."""

    supporting: list[Record]
    refuting: list[Record]


def agent_key(agent_id: object) -> str:
    """Normalise an agent's id, so that case, width, spaces and invisible characters do not make another agent."""
    plain = unicodedata.normalize("NFKC", str(agent_id or "")).casefold()
    return "".join(char for char in plain if unicodedata.category(char)[0] not in "CZ")


def is_claim(record: Record) -> bool:
    """Return whether a record can be verified. Any step of a task can, unless it is deleted or a computed digest."""
    return record.kind == ARTIFACT and record.type != DIGEST and record.status != "deleted"


class Trust:
    """Answers questions of trust for one call. It reads the artifacts only when it is first asked about one."""

    def __init__(self, store: RecordStore, tenant: str) -> None:
        self._store, self._tenant = store, tenant

    def tier(self, record: Record) -> str:
        if record.kind != ARTIFACT:
            return CANDIDATE
        if record.type == DIGEST:
            return HINT
        claim = self.claim_of(record) if record.type == VERIFICATION else None
        supports_claim = claim is not None and any(reply.id == record.id for reply in self.verdicts(claim).supporting)
        return VERIFIED if supports_claim or self.verdicts(record).supporting else CANONICAL

    def promotion(self, record: Record) -> str:
        return PROMOTION_STATES[self.tier(record)]

    def claim_of(self, reply: Record) -> Record | None:
        claim = self._store.records.get(reply.fields.get("reply_to_artifact_id", ""))
        return claim if claim and claim.tenant == self._tenant and is_claim(claim) else None

    def verdicts(self, claim: Record) -> Verdicts:
        replies = self._verifications.get(claim.id, ()) if is_claim(claim) else ()
        latest = {agent_key(reply.fields["agent_id"]): reply for reply in replies if not self.objection(reply)}.values()
        supporting = [reply for reply in latest if reply.fields["supports_claim"] is True]
        return Verdicts(supporting, [reply for reply in latest if reply.fields["supports_claim"] is False])

    def objection(self, verification: Record) -> str:
        """Return why a verification does not count, or an empty string if it counts."""
        claim, agent = self.claim_of(verification), agent_key(verification.fields.get("agent_id"))
        if claim is None:
            return "it replies to no recorded claim"
        if not agent:
            return "it has no agent_id"
        if agent in self._claimants(claim):
            return "its agent_id is that of the claim"
        return "" if "supports_claim" in verification.fields else "it does not say whether it supports the claim"

    def _claimants(self, claim: Record) -> set[str]:
        """Return the agents who count as a claim's author.

        A step without an agent is also credited to its task's starter.
        """
        if signed := agent_key(claim.fields.get("agent_id")):
            return {signed}
        return {agent_key(claim.author), self._starters[task_id_of(claim)]}

    @cached_property
    def _starters(self) -> dict[str, str]:
        artifacts = reversed(self._store.of_kind(self._tenant, ARTIFACT))
        return {task_id_of(artifact): agent_key(artifact.fields.get("agent_id")) for artifact in artifacts}

    @cached_property
    def _verifications(self) -> dict[str, list[Record]]:
        now, replies = now_ms(), defaultdict(list)
        for artifact in self._store.of_kind(self._tenant, ARTIFACT):
            if artifact.type == VERIFICATION and artifact.is_current(now):
                replies[artifact.fields.get("reply_to_artifact_id", "")].append(artifact)
        return replies
