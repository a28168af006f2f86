"""Declares `artifact.find_related`, which finds the recorded steps of tasks (artifacts) for and against a claim."""

from __future__ import annotations

from typing import Annotated, Any

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.tasks.digests import Digests
from graphmind.memory.tasks.steps import StepOptions
from graphmind.memory.views.tasks import entry_line
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.operations.task.arguments import MaxResults, TaskId, list_argument, name_argument
from graphmind.render.budget import DEFAULT_TOKENS, Items, printable
from graphmind.render.results import single_result


class FindRelated(WriteRequest):
    claim: Annotated[str, about("The statement to check.", max_length=10_000)]
    task_id: TaskId | None = None
    thread_id: Annotated[str, name_argument("Only this thread.", advanced=True)] | None = None
    candidate_artifact_ids: Annotated[list[str], list_argument("Only these artifacts.")] = field(default_factory=list)
    k: MaxResults = 8
    include_digests: Annotated[bool, about("Also consult the project's summary, which covers its notes.")] = False
    create_artifact: Annotated[bool, about("Store the outcome as an artifact. That verifies nothing.")] = False
    record_task_id: Annotated[str, name_argument("The task to store that artifact in.", advanced=True)] | None = None


def _claim_check_text(result: dict[str, Any]) -> list[str]:
    lines = [f"{result['grounding_status']}, confidence {result['confidence']}"]
    lines += [f"for {entry_line(entry)}" for entry in result["supporting_artifacts"]]
    lines += [f"against {entry_line(entry)}" for entry in result["conflicting_artifacts"]]
    lines += [f"digest {digest['artifact_id']}: {digest['summary']}" for digest in result["consulted_digests"]]
    lines += result["notes"]
    if "artifact_id" in result:
        lines.append(f"recorded as {result['artifact_id']}")
    return lines


@operation(
    "artifact.find_related",
    FindRelated,
    alias="artifact.verify",
    command="artifact find-related",
    positional=("claim",),
    text=_claim_check_text,
    # As in memd, this result's `notes` are remarks on the answer. The usual text format would mistake them for notes
    # from the memory, so it is replaced.
    formats=dict.fromkeys(("text", "llm"), lambda result: printable("\n".join(_claim_check_text(result)))),
    writes=True,
)
def find_related(context: Context, request: FindRelated) -> Items[dict[str, Any]]:
    """Find the artifacts that speak for and against a claim. This matches words, and verifies nothing."""
    from graphmind.memory.tasks.claim_check import UNGROUNDED, ClaimCheck, find_candidates

    if not request.claim.strip():
        raise UsageError("claim is blank")
    digests = Digests(context.store, context.tenant, request.project_id)
    candidates = find_candidates(context, digests, request.task_id, request.thread_id, request.candidate_artifact_ids)
    check = ClaimCheck(context, digests, request.claim, candidates, include_digests=request.include_digests)
    remarks = []
    if request.record_task_id and not request.create_artifact:
        remarks.append("nothing was recorded: record_task_id needs create_artifact")
    result = check.result(request.k, None if request.all else request.max_tokens or DEFAULT_TOKENS, remarks)
    if request.create_artifact:
        options = StepOptions(request.author, request.project_id, explicit_only=True)
        result["artifact_id"] = check.record(result, options, request.record_task_id or request.task_id).id
    return single_result(result, exit_code=1 if check.status == UNGROUNDED else 0)
