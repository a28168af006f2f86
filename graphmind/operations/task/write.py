"""Declares the operations that record a task's steps, from its start to its finish."""

from __future__ import annotations

from typing import Annotated

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.steps import StepResult, step_text, with_started_run
from graphmind.operations.registry import operation
from graphmind.operations.task.arguments import (
    Blockers,
    Command,
    Confidence,
    EvidenceKind,
    ExpectedOutputs,
    FailedAttempts,
    Followups,
    Goal,
    Hypothesis,
    Inputs,
    MetricName,
    Metrics,
    MetricValue,
    Motivation,
    NextStep,
    Notes,
    Outputs,
    Parameters,
    ParentTask,
    Question,
    Refutes,
    StepRequest,
    Summary,
    Supports,
    TaskId,
    Tool,
    Uncertainty,
    Validation,
    Version,
    WhatWorked,
    Why,
    append_step,
    list_argument,
    name_argument,
    step_fields,
)
from graphmind.render.budget import Items
from graphmind.render.results import single_result


class StartRequest(StepRequest):
    goal: Goal
    motivation: Motivation | None = None
    hypothesis: Hypothesis | None = None
    scientific_question: Question | None = None
    expected_outputs: ExpectedOutputs = field(default_factory=list)
    parent_task_id: ParentTask | None = None


@operation("task.start", StartRequest, command="task start", positional=("goal",), text=step_text, writes=True)
def start(context: Context, request: StartRequest) -> Items[StepResult]:
    """Begin a task. Later sessions are reminded of the task until it is finished."""
    fields = step_fields(request, "goal") | {"status": tasks.IN_PROGRESS}
    return single_result(append_step(context, request, tasks.START, fields))


class ProgressRequest(StepRequest):
    task_id: TaskId
    summary: Summary
    blockers: Blockers = field(default_factory=list)
    failed_attempts: FailedAttempts = field(default_factory=list)
    next_step: NextStep | None = None


@operation(
    "task.progress",
    ProgressRequest,
    command="task progress",
    positional=("task_id", "summary"),
    text=step_text,
    writes=True,
)
def progress(context: Context, request: ProgressRequest) -> Items[StepResult]:
    """Record where a task has got to, what failed, and what comes next."""
    fields = step_fields(request, "task_id", "summary") | {"status": tasks.IN_PROGRESS}
    return single_result(append_step(context, request, tasks.PROGRESS, fields))


class RunStartRequest(StepRequest):
    task_id: TaskId
    tool_name: Tool
    command: Command | None = None
    tool_version: Version | None = None
    why_chosen: Why | None = None
    parameters: Parameters = None
    inputs: Inputs = field(default_factory=list)
    summary: Summary | None = None


@operation(
    "task.run_start",
    RunStartRequest,
    command="task run-start",
    positional=("task_id", "tool_name"),
    text=step_text,
    writes=True,
)
def run_start(context: Context, request: RunStartRequest) -> Items[StepResult]:
    """Record that a run of some tool has begun."""
    fields = step_fields(request, "task_id", "tool_name") | {"status": "started"}
    return single_result(append_step(context, request, tasks.RUN_START, fields))


class RunFinishRequest(StepRequest):
    task_id: TaskId
    status: Annotated[
        str, name_argument("Any word, such as completed. The words failed, error and timeout mean failure.")
    ]
    tool_name: Tool | None = None
    command: Command | None = None
    tool_version: Version | None = None
    outputs: Outputs = field(default_factory=list)
    metrics: Metrics = None
    notes: Notes | None = None
    validation: Validation = field(default_factory=list)


@operation(
    "task.run_finish",
    RunFinishRequest,
    command="task run-finish",
    positional=("task_id", "status"),
    text=step_text,
    writes=True,
)
def run_finish(context: Context, request: RunFinishRequest) -> Items[StepResult]:
    """Record how a run ended. The tool and the command default to the ones given at the run's start."""
    fields = with_started_run(context, step_fields(request, "task_id", "status"))
    return single_result(append_step(context, request, tasks.RUN_FINISH, fields))


class EvidenceRequest(StepRequest):
    task_id: TaskId
    evidence_kind: EvidenceKind
    summary: Summary | None = None
    supports_claim: Supports | None = None
    refutes: Refutes = False
    metric_name: MetricName | None = None
    metric_value: MetricValue | None = None
    metrics: Metrics = None


@operation(
    "task.add_evidence",
    EvidenceRequest,
    command="task add-evidence",
    positional=("task_id", "evidence_kind", "summary"),
    text=step_text,
    writes=True,
)
def add_evidence(context: Context, request: EvidenceRequest) -> Items[StepResult]:
    """Record something that was observed or measured."""
    return single_result(
        append_step(context, request, tasks.EVIDENCE, step_fields(request, "task_id", "evidence_kind"))
    )


class FinishRequest(StepRequest):
    task_id: TaskId
    status: Annotated[str, name_argument("Any word, such as failed. A blocked or paused task stays open.")] = (
        "completed"
    )
    summary: Summary | None = None
    what_worked: WhatWorked = field(default_factory=list)
    what_failed: Annotated[list[str], list_argument("What failed.", "--failed")] = field(default_factory=list)
    validation: Validation = field(default_factory=list)
    uncertainty: Uncertainty = field(default_factory=list)
    followups: Followups = field(default_factory=list)
    confidence: Confidence | None = None


@operation(
    "task.finish", FinishRequest, command="task finish", positional=("task_id", "summary"), text=step_text, writes=True
)
def finish(context: Context, request: FinishRequest) -> Items[StepResult]:
    """End a task, with what worked, what failed and what is left."""
    return single_result(append_step(context, request, tasks.FINISH, step_fields(request, "task_id", "status")))
