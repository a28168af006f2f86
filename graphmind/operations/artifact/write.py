"""Decisions, and the replies that review, revise or verify an artifact."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import text_of
from graphmind.memory.tasks.digests import ROLES
from graphmind.operations.registry import about, operation
from graphmind.operations.task import write as said
from graphmind.operations.task.steps import Step, Stored, TaskId, append, fields_of, lines, name, prose, stored_text
from graphmind.render.budget import Items
from graphmind.render.results import single_result

Kind = Literal[
    "task_start",
    "task_progress",
    "run_start",
    "run_finish",
    "evidence",
    "review",
    "revision",
    "verification",
    "decision",
    "digest",
    "task_finish",
]


class Artifact(Step, kw_only=True):
    """memd's four tools are `artifact.create` with the kind fixed, so each takes all of this."""

    artifact_kind: Annotated[Kind, about("Its kind. A digest cannot be written.", rare=True)] | None = None
    reply_to_artifact_id: Annotated[str, name("The artifact that it is about.", "--reply-to")] | None = None
    summary: said.Summary | None = None
    task_id: TaskId | None = None
    why_chosen: said.Why | None = None
    alternatives: Annotated[list[str], lines("What was not chosen.", "--instead-of")] = field(default_factory=list)
    supports_claim: said.Supports | None = None
    refutes: said.Refutes = False
    requested_action: Annotated[str, prose("What the reader is asked to do.")] | None = None
    method_summary: Annotated[str, prose("How it was done.", "--method")] | None = None
    validation: said.Validation = field(default_factory=list)
    confidence: said.Confidence | None = None

    artifact_role: Annotated[str, name("Any word for the part that it plays.", rare=True)] | None = None
    thread_id: Annotated[str, name("By default, that of what it replies to, or its task.", rare=True)] | None = None
    relation_kind: Annotated[str, name("Any word for how it bears on what it replies to.", rare=True)] | None = None
    challenge_id: Annotated[str, name("Any id, to search by.", rare=True)] | None = None
    related_artifact_ids: Annotated[list[str], lines("Other artifacts that bear on it.")] = field(default_factory=list)
    contributors: Annotated[list[Any], lines("Who else took part, as JSON.")] = field(default_factory=list)
    verification_status: Annotated[str, name("Any word. It has no effect on trust.", rare=True)] | None = None
    approval_state: Annotated[str, name("Any word. It has no effect on trust.", rare=True)] | None = None
    policy_tags: Annotated[list[str], lines("Any labels.")] = field(default_factory=list)
    status: Annotated[str, name("Any word.", rare=True)] | None = None

    goal: said.Goal | None = None
    motivation: said.Motivation | None = None
    hypothesis: said.Hypothesis | None = None
    scientific_question: said.Question | None = None
    expected_outputs: said.Expected = field(default_factory=list)
    parent_task_id: said.ParentTask | None = None
    blockers: said.Blockers = field(default_factory=list)
    failed_attempts: said.Attempts = field(default_factory=list)
    next_step: said.NextStep | None = None
    tool_name: said.Tool | None = None
    tool_version: said.Version | None = None
    command: said.Command | None = None
    parameters: said.Parameters = None
    inputs: said.Inputs = field(default_factory=list)
    outputs: said.Outputs = field(default_factory=list)
    metrics: said.Metrics = None
    notes: said.Notes | None = None
    evidence_kind: said.EvidenceKind | None = None
    metric_name: said.MetricName | None = None
    metric_value: said.MetricValue | None = None
    what_worked: said.Worked = field(default_factory=list)
    what_failed: said.Failed = field(default_factory=list)
    uncertainty: said.Uncertainty = field(default_factory=list)
    followups: said.Followups = field(default_factory=list)


def _write(context: Context, request: Artifact, kind: str, *, coins: bool = False) -> Items[Stored]:
    fields = fields_of(request)
    if tasks.DIGEST in (kind, request.artifact_kind) or tasks.plain_status(request.artifact_role or "") in ROLES:
        raise UsageError("a digest is computed from the artifacts, and cannot be written")
    if fields.pop("artifact_kind", kind) != kind:
        raise UsageError(f"artifact.{kind} cannot write a {request.artifact_kind}; artifact.create takes any kind")
    judges = kind in (tasks.REVIEW, tasks.VERIFICATION) and "reply_to_artifact_id" in fields
    if not judges and "status" not in fields and text_of(kind, fields) == text_of(kind, {}):
        raise UsageError("the artifact says nothing; give a summary")
    return append(context, request, kind, fields, coins=coins)


_REPLY = ("reply_to_artifact_id", "summary")


@operation(
    "artifact.decision", Artifact, command="artifact decision", positional=("summary",), text=stored_text, writes=True
)
def decision(context: Context, request: Artifact) -> Items[Stored]:
    """Record what was chosen and why. It follows its code, and says when that has changed."""
    return _write(context, request, tasks.DECISION)


@operation("artifact.review", Artifact, command="artifact review", positional=_REPLY, text=stored_text, writes=True)
def review(context: Context, request: Artifact) -> Items[Stored]:
    """Review an artifact, or ask for a review. It verifies nothing."""
    return _write(context, request, tasks.REVIEW)


@operation("artifact.revision", Artifact, command="artifact revision", positional=_REPLY, text=stored_text, writes=True)
def revision(context: Context, request: Artifact) -> Items[Stored]:
    """Supersede an artifact. The old one stays in its task, and names this one."""
    return _write(context, request, tasks.REVISION)


@operation(
    "artifact.verification", Artifact, command="artifact verification", positional=_REPLY, text=stored_text, writes=True
)
def verification(context: Context, request: Artifact) -> Items[Stored]:
    """Countersign or dispute a claim. It counts only with an agent_id other than the claim's."""
    return _write(context, request, tasks.VERIFICATION)


@operation(
    "artifact.create",
    Artifact,
    command="artifact create",
    positional=("artifact_kind", "summary"),
    text=stored_text,
    writes=True,
)
def create(context: Context, request: Artifact) -> Items[Stored]:
    """Write an artifact of any kind but a digest. Deprecated, as it is in memd: each kind has an operation."""
    if request.artifact_kind is None:
        raise UsageError("artifact.create needs an artifact_kind")
    stored = _write(context, request, request.artifact_kind, coins=True).build(0, 1)
    stored.setdefault("warning", "artifact.create is deprecated: each kind has an operation of its own")
    return single_result(stored)
