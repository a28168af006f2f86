"""How far a record can be relied on. It is worked out from the stored replies, so nothing that a writer sets counts."""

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

PROMOTIONS: Final = {CANDIDATE: "raw", HINT: "summarized", CANONICAL: "canonical", VERIFIED: "verified"}


class Verdicts(NamedTuple):
    """The latest verification of a claim by each other agent."""

    supporting: list[Record]
    refuting: list[Record]


def agent_key(agent_id: object) -> str:
    """Letter case, width, blanks and invisible characters do not make another agent."""
    plain = unicodedata.normalize("NFKC", str(agent_id or "")).casefold()
    return "".join(it for it in plain if unicodedata.category(it)[0] not in "CZ")


def is_claim(record: Record) -> bool:
    """Only what somebody recorded can be verified."""
    return record.kind == ARTIFACT and record.type != DIGEST and record.status != "deleted"


class Trust:
    """For one answer. It reads the artifacts only when it is asked about one."""

    def __init__(self, store: RecordStore, tenant: str) -> None:
        self._store, self._tenant = store, tenant

    def tier(self, record: Record) -> str:
        if record.kind != ARTIFACT:
            return CANDIDATE
        if record.type == DIGEST:
            return HINT
        claim = self.claim_of(record) if record.type == VERIFICATION else None
        countersigns = claim is not None and any(it.id == record.id for it in self.verdicts(claim).supporting)
        return VERIFIED if countersigns or self.verdicts(record).supporting else CANONICAL

    def promotion(self, record: Record) -> str:
        return PROMOTIONS[self.tier(record)]

    def claim_of(self, reply: Record) -> Record | None:
        claim = self._store.records.get(reply.fields.get("reply_to_artifact_id", ""))
        return claim if claim and claim.tenant == self._tenant and is_claim(claim) else None

    def verdicts(self, claim: Record) -> Verdicts:
        replies = self._verifications.get(claim.id, ()) if is_claim(claim) else ()
        latest = {agent_key(it.fields["agent_id"]): it for it in replies if not self.objection(it)}.values()
        return Verdicts(*([it for it in latest if it.fields["supports_claim"] is side] for side in (True, False)))

    def objection(self, verification: Record) -> str:
        """Why a verification counts for nothing, if it does."""
        claim, agent = self.claim_of(verification), agent_key(verification.fields.get("agent_id"))
        if claim is None:
            return "it replies to no recorded claim"
        if not agent:
            return "it has no agent_id"
        if agent in self._claimants(claim):
            return "its agent_id is that of the claim"
        return "" if "supports_claim" in verification.fields else "it does not say whether it supports the claim"

    def _claimants(self, claim: Record) -> set[str]:
        """An unsigned step is taken to be by whoever started its task."""
        if signed := agent_key(claim.fields.get("agent_id")):
            return {signed}
        return {agent_key(claim.author), self._starters[task_id_of(claim)]}

    @cached_property
    def _starters(self) -> dict[str, str]:
        artifacts = reversed(self._store.of_kind(self._tenant, ARTIFACT))
        return {task_id_of(it): agent_key(it.fields.get("agent_id")) for it in artifacts}

    @cached_property
    def _verifications(self) -> dict[str, list[Record]]:
        now, replies = now_ms(), defaultdict(list)
        for it in self._store.of_kind(self._tenant, ARTIFACT):
            if it.type == VERIFICATION and it.is_current(now):
                replies[it.fields.get("reply_to_artifact_id", "")].append(it)
        return replies
