"""`artifact.find_related`: what the artifacts say about a claim."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests
from graphmind.memory.tasks.trust import VERIFIED, Trust
from graphmind.memory.views.hits import COMPACT_WIDTH
from graphmind.memory.views.records import anchor_views
from graphmind.operations.artifact.digests import K, item_line, item_of
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.operations.task.steps import Step, TaskId, append, lines, name, require_artifact, require_task
from graphmind.render.budget import DEFAULT_TOKENS, Items, as_json, printable, tokens_in
from graphmind.render.results import single_result
from graphmind.render.untrusted import one_line

if TYPE_CHECKING:
    from graphmind.memory.tasks.grounding import Bearing

# How sure each status can be, where every word of the claim is matched.
_CEILINGS = {VERIFIED: 0.95, "canonically_grounded": 0.75, "conflicted": 0.35, "digest_only": 0.25}
_SIDES = {"supporting_artifacts": "for", "conflicting_artifacts": "against"}
# What is added to a result after it has been fitted: its paging, and the id of its record.
_RESERVED_TOKENS = 25


class FindRelated(WriteRequest):
    claim: Annotated[str, about("A statement.", max_length=10_000)]
    task_id: TaskId | None = None
    thread_id: Annotated[str, name("Only this thread.", rare=True)] | None = None
    candidate_artifact_ids: Annotated[list[str], lines("Only these artifacts.")] = field(default_factory=list)
    k: K = 8
    include_digests: Annotated[bool, about("Consult the project's brief too, which covers its notes.")] = False
    create_artifact: Annotated[bool, about("Record the outcome. The record verifies nothing.")] = False
    record_task_id: Annotated[str, name("The task to record it in.", rare=True)] | None = None


def _related_text(result: dict[str, Any]) -> list[str]:
    return [
        f"{result['grounding_status']}, confidence {result['confidence']}",
        *(f"{label} {item_line(it)}" for side, label in _SIDES.items() for it in result[side]),
        *(f"digest {it['artifact_id']}: {it['summary']}" for it in result["consulted_digests"]),
        *result["notes"],
        *[f"recorded as {result.get('artifact_id')}"] * ("artifact_id" in result),
    ]


@operation(
    "artifact.find_related",
    FindRelated,
    alias="artifact.verify",
    command="artifact find-related",
    positional=("claim",),
    text=_related_text,
    # memd's `notes` are remarks on the answer, which the usual text form would take for notes from the memory.
    formats=dict.fromkeys(("text", "llm"), lambda result: printable("\n".join(_related_text(result)))),
    writes=True,
)
def find_related(context: Context, request: FindRelated) -> Items[dict[str, Any]]:
    """The artifacts that speak for and against a claim. It matches words, and verifies nothing."""
    from graphmind.memory.tasks.grounding import bearings, closest_line

    if not request.claim.strip():
        raise UsageError("claim is blank")
    digests = Digests(context.store, context.tenant, request.project_id)
    found = bearings(request.claim, _candidates(context, request, digests), digests.trust)
    briefs = [digests.brief()] if request.include_digests else []
    hints = [(it.id, *closest) for it in briefs if (closest := closest_line(request.claim, it.fields["notes"]))]
    status, overlap = _status(found, digests.trust) or (("digest_only", hints[0][2]) if hints else ("", 0))
    notes = ["matched by words: read the artifacts before relying on them"] * bool(found)
    if any(
        view["state"] in (CHANGED, GONE) for it in found[: request.k] for view in anchor_views(context, it.artifact)
    ):
        notes.append("some of their code has changed since")
    width = MAX_COUNT if request.all else COMPACT_WIDTH

    def showing(count: int) -> dict[str, Any]:
        sides = [[it for it in found if it.supports is side] for side in (True, False)]
        left_out = sum(len(side[count:]) for side in sides)
        return {
            "claim": one_line(request.claim, width),
            "grounding_status": status or "insufficient_grounding",
            "confidence": round(_CEILINGS.get(status, 0) * overlap, 2),
            **{
                name: [item_of(context, digests.trust, it.artifact, it.statement, width) for it in side[:count]]
                for name, side in zip(_SIDES, sides, strict=True)
            },
            "consulted_digests": [{"artifact_id": id_, "summary": line} for id_, line, _ in hints],
            "notes": notes + [f"{left_out} more: raise --k or --max-tokens"] * bool(left_out),
        }

    # It may write, so it is not paged, and must fit by itself.
    room, count = (request.max_tokens or DEFAULT_TOKENS) - _RESERVED_TOKENS, len(found)
    count = count if request.all else min(count, request.k, room // 40 + 1)
    while (needed := tokens_in(as_json(result := showing(count)))) > room and not request.all:
        if count <= 0:
            raise UsageError(f"max_tokens is too small for this answer, which needs {needed + _RESERVED_TOKENS}")
        count = min(count - 1, max(0, count * room // needed + 1))
    if request.create_artifact:
        result["artifact_id"] = _record(context, request, result)
    return single_result(result, int(not status))


def _candidates(context: Context, request: FindRelated, digests: Digests) -> list[Record]:
    task = require_task(context, request.task_id).id if request.task_id else None
    named = {require_artifact(context, it).id for it in request.candidate_artifact_ids}
    return [
        it
        for it in digests.records
        if it.kind == ARTIFACT
        and task in (None, tasks.task_id_of(it))
        and request.thread_id in (None, it.fields.get("thread_id"))
        and (not named or it.id in named)
        # The record of an earlier look repeats the claim, and must not become its support.
        and not tasks.is_claim_check(it)
    ]


def _status(found: list[Bearing], trust: Trust) -> tuple[str, float] | None:
    """A verified artifact vouches only for a claim that says the same. Nobody has verified a verifier's words."""
    from graphmind.memory.tasks.grounding import SAME

    if not found:
        return None
    if not all(it.supports for it in found):
        return "conflicted", found[0].overlap
    verified = [it for it in found if it.overlap >= SAME and trust.verdicts(it.artifact).supporting]
    return (VERIFIED, verified[0].overlap) if verified else ("canonically_grounded", found[0].overlap)


def _record(context: Context, request: FindRelated, result: dict[str, Any]) -> str:
    fields = {
        "summary": f"{result['grounding_status']}: {request.claim.strip()}",
        "artifact_role": "claim_grounding",
        "verification_status": result["grounding_status"],
        "related_artifact_ids": [it["artifact_id"] for side in _SIDES for it in result[side]],
        "task_id": request.record_task_id or request.task_id,
    }
    step = Step(author=request.author, project_id=request.project_id, explicit_only=True)
    stored = append(context, step, tasks.VERIFICATION, {name: it for name, it in fields.items() if it})
    return stored.build(0, 1)["artifact_id"]
