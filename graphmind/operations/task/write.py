"""The writes that take a task from its start to its finish."""

from __future__ import annotations

from typing import Annotated, Any

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.notes.retries import is_recent
from graphmind.memory.records import Record, now_ms
from graphmind.memory.tasks import model as tasks
from graphmind.operations.registry import about, operation
from graphmind.operations.task.steps import (
    Step,
    Stored,
    TaskId,
    append,
    fields_of,
    lines,
    name,
    prose,
    require_task,
    stored_text,
)
from graphmind.render.budget import Items

Goal = Annotated[str, prose("What the task is for.")]
Motivation = Annotated[str, prose("Why it matters.")]
Hypothesis = Annotated[str, prose("What is expected to be true.")]
Question = Annotated[str, prose("The question that it answers.")]
Expected = Annotated[list[str], lines("What it should produce.")]
ParentTask = Annotated[str, name("The task that it is part of.", "--parent")]
Summary = Annotated[str, prose("What there is to say. Its first line shows beside the code.")]
Blockers = Annotated[list[str], lines("What is in the way.", "--blocker")]
Attempts = Annotated[list[str], lines("What was tried and failed.", "--failed")]
NextStep = Annotated[str, prose("What to do next.", "--next")]
Tool = Annotated[str, name("The program or tool.")]
Version = Annotated[str, name("Its version.", rare=True)]
Command = Annotated[str, prose("The command line. It is stored, never run.")]
Why = Annotated[str, prose("Why this was chosen.", "--why")]
Parameters = Annotated[Any, about("Its settings, as JSON.")]
Inputs = Annotated[list[str], lines("What it reads.")]
Outputs = Annotated[list[str], lines("What it made.")]
Metrics = Annotated[Any, about("Figures, as JSON.")]
Notes = Annotated[str, prose("What happened.")]
Validation = Annotated[list[str], lines("How it was checked.", "--checked")]
EvidenceKind = Annotated[str, name("Any word, such as test, benchmark or log.", "--kind")]
Supports = Annotated[bool, about("It supports the claim. False means that it speaks against it.", "--supports")]
Refutes = Annotated[bool, about("The same as supports_claim: false.", rare=True)]
MetricName = Annotated[str, name("What was measured.")]
MetricValue = Annotated[float | int | bool | str | list[Any] | dict[str, Any], about("The measurement.")]
Worked = Annotated[list[str], lines("What worked.", "--worked")]
Failed = Annotated[list[str], lines("What did not.")]
Uncertainty = Annotated[list[str], lines("What is still unsure.")]
Followups = Annotated[list[str], lines("What is left to do.", "--followup")]
Confidence = Annotated[float, about("From 0 to 1.", ge=0, le=1)]


class Start(Step):
    goal: Goal
    motivation: Motivation | None = None
    hypothesis: Hypothesis | None = None
    scientific_question: Question | None = None
    expected_outputs: Expected = field(default_factory=list)
    parent_task_id: ParentTask | None = None


@operation("task.start", Start, command="task start", positional=("goal",), text=stored_text, writes=True)
def start(context: Context, request: Start) -> Items[Stored]:
    """Begin a task. Later sessions are told of it until it is finished."""
    return append(context, request, tasks.START, fields_of(request, "goal") | {"status": tasks.IN_PROGRESS})


class Progress(Step):
    task_id: TaskId
    summary: Summary
    blockers: Blockers = field(default_factory=list)
    failed_attempts: Attempts = field(default_factory=list)
    next_step: NextStep | None = None


@operation(
    "task.progress", Progress, command="task progress", positional=("task_id", "summary"), text=stored_text, writes=True
)
def progress(context: Context, request: Progress) -> Items[Stored]:
    """Say where a task has got to, what failed, and what comes next."""
    fields = fields_of(request, "task_id", "summary")
    return append(context, request, tasks.PROGRESS, fields | {"status": tasks.IN_PROGRESS})


class RunStart(Step):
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
    RunStart,
    command="task run-start",
    positional=("task_id", "tool_name"),
    text=stored_text,
    writes=True,
)
def run_start(context: Context, request: RunStart) -> Items[Stored]:
    """Record that a run of some tool has begun."""
    return append(context, request, tasks.RUN_START, fields_of(request, "task_id", "tool_name") | {"status": "started"})


class RunFinish(Step):
    task_id: TaskId
    status: Annotated[str, name("Any word, such as completed. failed, error and timeout count as failures.")]
    tool_name: Tool | None = None
    command: Command | None = None
    tool_version: Version | None = None
    outputs: Outputs = field(default_factory=list)
    metrics: Metrics = None
    notes: Notes | None = None
    validation: Validation = field(default_factory=list)


@operation(
    "task.run_finish",
    RunFinish,
    command="task run-finish",
    positional=("task_id", "status"),
    text=stored_text,
    writes=True,
)
def run_finish(context: Context, request: RunFinish) -> Items[Stored]:
    """Record how a run ended. It takes the tool and the command of the run that it ends."""
    fields = fields_of(request, "task_id", "status")
    artifacts = require_task(context, request.task_id).artifacts
    if begun := _run_ended_by(artifacts, fields) or _run_just_ended_by(artifacts, fields):
        own = {name: begun.fields[name] for name in ("tool_name", "tool_version", "command") if name in begun.fields}
        fields = own | fields | {"run_id": begun.id}
    return append(context, request, tasks.RUN_FINISH, fields)


def _run_just_ended_by(artifacts: list[Record], fields: dict[str, Any]) -> Record | None:
    """A retry is about the run that its first try ended."""
    last = next((step for step in reversed(artifacts) if step.type in (tasks.RUN_START, tasks.RUN_FINISH)), None)
    if last is None or last.type != tasks.RUN_FINISH or not is_recent(last, now_ms()):
        return None
    if any(last.fields.get(name) != value for name, value in fields.items() if name != "task_id"):
        return None
    return next((step for step in artifacts if step.id == last.fields.get("run_id")), None)


def _run_ended_by(artifacts: list[Record], fields: dict[str, Any]) -> Record | None:
    """The one run still going that it could be about. Among several, a guess could blame the wrong command."""
    ended = {it.fields.get("run_id") for it in artifacts}
    going = [it for it in artifacts if it.type == tasks.RUN_START and it.id not in ended]
    for each in ("tool_name", "command"):
        going = [it for it in going if each not in fields or it.fields.get(each, fields[each]) == fields[each]]
    return going[-1] if len({(it.fields.get("tool_name"), it.fields.get("command")) for it in going}) == 1 else None


class Evidence(Step):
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
    Evidence,
    command="task add-evidence",
    positional=("task_id", "evidence_kind", "summary"),
    text=stored_text,
    writes=True,
)
def add_evidence(context: Context, request: Evidence) -> Items[Stored]:
    """Record something that was observed or measured."""
    return append(context, request, tasks.EVIDENCE, fields_of(request, "task_id", "evidence_kind"))


class Finish(Step):
    task_id: TaskId
    status: Annotated[str, name("Any word, such as failed. A blocked or paused task stays open.")] = "completed"
    summary: Summary | None = None
    what_worked: Worked = field(default_factory=list)
    what_failed: Annotated[list[str], lines("What did not.", "--failed")] = field(default_factory=list)
    validation: Validation = field(default_factory=list)
    uncertainty: Uncertainty = field(default_factory=list)
    followups: Followups = field(default_factory=list)
    confidence: Confidence | None = None


@operation(
    "task.finish", Finish, command="task finish", positional=("task_id", "summary"), text=stored_text, writes=True
)
def finish(context: Context, request: Finish) -> Items[Stored]:
    """End a task, with what worked, what failed and what is left."""
    return append(context, request, tasks.FINISH, fields_of(request, "task_id", "status"))
