"""Declares the operations that record a decision, or that review, revise or verify an artifact (a step of a task)."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.steps import StepResult, check_artifact, step_text
from graphmind.operations.registry import about, operation
from graphmind.operations.task import arguments
from graphmind.operations.task.arguments import (
    StepRequest,
    TaskId,
    append_step,
    list_argument,
    name_argument,
    step_fields,
    text_argument,
)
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


class WriteArtifact(StepRequest, kw_only=True):
    """Holds the arguments of `artifact.create`. The other four operations are presets of it with the kind fixed."""

    artifact_kind: Annotated[Kind, about("The artifact's kind. A digest cannot be written.", advanced=True)] | None = (
        None
    )
    reply_to_artifact_id: (
        Annotated[str, name_argument("The artifact that this one replies to.", "--reply-to")] | None
    ) = None
    summary: arguments.Summary | None = None
    task_id: TaskId | None = None
    why_chosen: arguments.Why | None = None
    alternatives: Annotated[list[str], list_argument("What was not chosen.", "--instead-of")] = field(
        default_factory=list
    )
    supports_claim: arguments.Supports | None = None
    refutes: arguments.Refutes = False
    requested_action: Annotated[str, text_argument("What the reader is asked to do.")] | None = None
    method_summary: Annotated[str, text_argument("How it was done.", "--method")] | None = None
    validation: arguments.Validation = field(default_factory=list)
    confidence: arguments.Confidence | None = None

    artifact_role: Annotated[str, name_argument("Any word for the artifact's role.", advanced=True)] | None = None
    thread_id: (
        Annotated[
            str, name_argument("By default, the thread of the artifact replied to, or else of the task.", advanced=True)
        ]
        | None
    ) = None
    relation_kind: (
        Annotated[str, name_argument("Any word for the relation to the artifact replied to.", advanced=True)] | None
    ) = None
    challenge_id: Annotated[str, name_argument("Any id, to search by.", advanced=True)] | None = None
    related_artifact_ids: Annotated[list[str], list_argument("Other related artifacts.")] = field(default_factory=list)
    contributors: Annotated[list[Any], list_argument("Who else took part, as JSON.")] = field(default_factory=list)
    verification_status: Annotated[str, name_argument("Any word. It has no effect on trust.", advanced=True)] | None = (
        None
    )
    approval_state: Annotated[str, name_argument("Any word. It has no effect on trust.", advanced=True)] | None = None
    policy_tags: Annotated[list[str], list_argument("Any labels.")] = field(default_factory=list)
    status: Annotated[str, name_argument("Any word.", advanced=True)] | None = None

    goal: arguments.Goal | None = None
    motivation: arguments.Motivation | None = None
    hypothesis: arguments.Hypothesis | None = None
    scientific_question: arguments.Question | None = None
    expected_outputs: arguments.ExpectedOutputs = field(default_factory=list)
    parent_task_id: arguments.ParentTask | None = None
    blockers: arguments.Blockers = field(default_factory=list)
    failed_attempts: arguments.FailedAttempts = field(default_factory=list)
    next_step: arguments.NextStep | None = None
    tool_name: arguments.Tool | None = None
    tool_version: arguments.Version | None = None
    command: arguments.Command | None = None
    parameters: arguments.Parameters = None
    inputs: arguments.Inputs = field(default_factory=list)
    outputs: arguments.Outputs = field(default_factory=list)
    metrics: arguments.Metrics = None
    notes: arguments.Notes | None = None
    evidence_kind: arguments.EvidenceKind | None = None
    metric_name: arguments.MetricName | None = None
    metric_value: arguments.MetricValue | None = None
    what_worked: arguments.WhatWorked = field(default_factory=list)
    what_failed: arguments.WhatFailed = field(default_factory=list)
    uncertainty: arguments.Uncertainty = field(default_factory=list)
    followups: arguments.Followups = field(default_factory=list)


def _write(context: Context, request: WriteArtifact, kind: str, *, may_create_task: bool = False) -> StepResult:
    fields = step_fields(request)
    requested_kind = fields.pop("artifact_kind", kind)
    # A digest is a computed summary, and cannot be written. `check_artifact` refuses it with a message of its own.
    if requested_kind not in (kind, tasks.DIGEST):
        raise UsageError(f"artifact.{kind} cannot write a {requested_kind}; artifact.create takes any kind")
    check_artifact(requested_kind, fields)
    return append_step(context, request, kind, fields, may_create_task=may_create_task)


_REPLY_POSITIONALS = ("reply_to_artifact_id", "summary")


@operation(
    "artifact.decision",
    WriteArtifact,
    command="artifact decision",
    positional=("summary",),
    text=step_text,
    writes=True,
)
def decision(context: Context, request: WriteArtifact) -> Items[StepResult]:
    """Record what was chosen and why. The decision is tied to its code, and says when that code has changed."""
    return single_result(_write(context, request, tasks.DECISION))


@operation(
    "artifact.review",
    WriteArtifact,
    command="artifact review",
    positional=_REPLY_POSITIONALS,
    text=step_text,
    writes=True,
)
def review(context: Context, request: WriteArtifact) -> Items[StepResult]:
    """Review an artifact, or ask for a review. A review does not count as a verification."""
    return single_result(_write(context, request, tasks.REVIEW))


@operation(
    "artifact.revision",
    WriteArtifact,
    command="artifact revision",
    positional=_REPLY_POSITIONALS,
    text=step_text,
    writes=True,
)
def revision(context: Context, request: WriteArtifact) -> Items[StepResult]:
    """Supersede an artifact. The old artifact stays in its task, and points to the revision."""
    return single_result(_write(context, request, tasks.REVISION))


@operation(
    "artifact.verification",
    WriteArtifact,
    command="artifact verification",
    positional=_REPLY_POSITIONALS,
    text=step_text,
    writes=True,
)
def verification(context: Context, request: WriteArtifact) -> Items[StepResult]:
    """Confirm or dispute a claim. This counts only if your agent_id differs from that of the claim's author."""
    return single_result(_write(context, request, tasks.VERIFICATION))


@operation(
    "artifact.create",
    WriteArtifact,
    command="artifact create",
    positional=("artifact_kind", "summary"),
    text=step_text,
    writes=True,
)
def create(context: Context, request: WriteArtifact) -> Items[StepResult]:
    """Store an artifact of any kind except a digest. This is deprecated, since each kind has its own operation."""
    if request.artifact_kind is None:
        raise UsageError("artifact.create needs an artifact_kind")
    result = _write(context, request, request.artifact_kind, may_create_task=True)
    result.setdefault("warning", "artifact.create is deprecated: each kind has an operation of its own")
    return single_result(result)
