"""Checks a claim against the artifacts (the recorded steps of tasks), and reports which support or contradict it.

The check can also consult the project's digest, which is a computed summary of the artifacts.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests, require_artifact
from graphmind.memory.tasks.grounding import MIN_SAME_OVERLAP, ClaimMatch, closest_line, match_claim
from graphmind.memory.tasks.model import require_task
from graphmind.memory.tasks.steps import StepOptions, store_step
from graphmind.memory.tasks.trust import VERIFIED, Trust
from graphmind.memory.views.hits import COMPACT_WIDTH
from graphmind.memory.views.records import anchor_views
from graphmind.memory.views.tasks import UNLIMITED, entry_view
from graphmind.render.budget import as_json, tokens_in
from graphmind.render.untrusted import one_line

# This is the confidence of each status when every word of the claim matches. A partial match lowers it in proportion.
# `canonically_grounded` means that unverified artifacts agree, and `digest_only` that only the digest matches.
_MAX_CONFIDENCE = {VERIFIED: 0.95, "canonically_grounded": 0.75, "conflicted": 0.35, "digest_only": 0.25}
_ARTIFACT_LISTS = ("supporting_artifacts", "conflicting_artifacts")
# This many tokens are reserved for the paging fields and the record's id, which are added to the result later.
_RESERVED_TOKENS = 25
# Every listed artifact takes at least this many tokens, which limits how many artifacts can fit in a budget.
_MIN_ENTRY_TOKENS = 40

UNGROUNDED = "insufficient_grounding"


def find_candidates(
    context: Context, digests: Digests, task_id: str | None, thread_id: str | None, artifact_ids: Sequence[str]
) -> list[Record]:
    """Return the artifacts to check a claim against, filtered by task, thread and ids where those are given."""
    task_id = require_task(context.store, context.tenant, task_id).id if task_id else None
    wanted_ids = {require_artifact(context, id_).id for id_ in artifact_ids}
    return [
        record
        for record in digests.records
        if record.kind == ARTIFACT
        and task_id in (None, tasks.task_id_of(record))
        and thread_id in (None, record.fields.get("thread_id"))
        and (not wanted_ids or record.id in wanted_ids)
        # The record of an earlier check repeats the claim, and must not become its support.
        and not tasks.is_claim_check(record)
    ]


class ClaimCheck:
    """Holds the outcome of matching one claim against some artifacts."""

    def __init__(
        self, context: Context, digests: Digests, claim: str, candidates: list[Record], *, include_digests: bool
    ) -> None:
        self._context, self._trust, self._claim = context, digests.trust, claim
        self._matches = match_claim(claim, candidates, digests.trust)
        self._digest_lines: list[dict[str, str]] = []
        self.status, self._overlap = _status(self._matches, digests.trust)
        if include_digests:
            brief = digests.brief()
            if closest := closest_line(claim, brief.fields["notes"]):
                line, overlap = closest
                self._digest_lines.append({"artifact_id": brief.id, "summary": line})
                if not self._matches:
                    self.status, self._overlap = "digest_only", overlap

    def result(self, limit: int, max_tokens: int | None, remarks: Sequence[str] = ()) -> dict[str, Any]:
        """Return the answer, with up to `limit` supporting and `limit` conflicting artifacts.

        The operation may write to the memory, so it cannot be repeated for a next page. The answer is therefore cut to
        fit `max_tokens`, unless that is None.
        """
        remarks = [*self._warnings(limit), *remarks]
        if max_tokens is None:
            return self._build(len(self._matches), UNLIMITED, remarks)
        budget = max_tokens - _RESERVED_TOKENS
        count = min(len(self._matches), limit, budget // _MIN_ENTRY_TOKENS + 1)
        while True:
            result = self._build(count, COMPACT_WIDTH, remarks)
            needed = tokens_in(as_json(result))
            if needed <= budget:
                return result
            if count <= 0:
                raise UsageError(f"max_tokens is too small for this answer, which needs {needed + _RESERVED_TOKENS}")
            count = min(count - 1, max(0, count * budget // needed + 1))

    def record(self, result: Mapping[str, Any], options: StepOptions, task_id: str | None) -> Record:
        """Store the outcome as an artifact. That artifact never counts as a verification of the claim."""
        fields = {
            "summary": f"{self.status}: {self._claim.strip()}",
            "artifact_role": "claim_grounding",
            "verification_status": self.status,
            "related_artifact_ids": [entry["artifact_id"] for side in _ARTIFACT_LISTS for entry in result[side]],
            "task_id": task_id,
        }
        fields = {name: value for name, value in fields.items() if value}
        return store_step(self._context, options, tasks.VERIFICATION, fields)

    def _warnings(self, limit: int) -> list[str]:
        if not self._matches:
            return []
        warnings = ["matched by words: read the artifacts before relying on them"]
        anchors = (view for match in self._matches[:limit] for view in anchor_views(self._context, match.artifact))
        if any(anchor["state"] in (CHANGED, GONE) for anchor in anchors):
            warnings.append("some of their code has changed since")
        return warnings

    def _build(self, count: int, width: int, remarks: Sequence[str]) -> dict[str, Any]:
        result: dict[str, Any] = {
            "claim": one_line(self._claim, width),
            "grounding_status": self.status,
            "confidence": round(_MAX_CONFIDENCE.get(self.status, 0) * self._overlap, 2),
        }
        left_out = 0
        for key, supports in zip(_ARTIFACT_LISTS, (True, False), strict=True):
            side = [match for match in self._matches if match.supports is supports]
            result[key] = [
                entry_view(self._context, self._trust, match.artifact, match.statement, width) for match in side[:count]
            ]
            left_out += len(side[count:])
        result["consulted_digests"], result["notes"] = self._digest_lines, list(remarks)
        if left_out:
            result["notes"].append(f"{left_out} more: raise --k or --max-tokens")
        return result


def _status(matches: list[ClaimMatch], trust: Trust) -> tuple[str, float]:
    """Return a claim's status, and the word overlap of the match that decides the status.

    The claim is verified only if it says the same as an artifact that another agent has verified. It is not enough for
    the claim to match the text of a verification.
    """
    if not matches:
        return UNGROUNDED, 0
    if not all(match.supports for match in matches):
        return "conflicted", matches[0].overlap
    for match in matches:
        if match.overlap >= MIN_SAME_OVERLAP and trust.verdicts(match.artifact).supporting:
            return VERIFIED, match.overlap
    return "canonically_grounded", matches[0].overlap
