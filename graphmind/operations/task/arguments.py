"""Declares the arguments that the task and artifact operations share, and stores their requests as steps.

A step is one event in a task's history, such as its start, a run or a decision. Each step is stored in the memory as a
record of the kind `artifact`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from graphmind.memory.context import Context
from graphmind.memory.notes.chunks import Source
from graphmind.memory.tasks.steps import StepOptions, StepResult, step_result, store_step, validate_fields
from graphmind.operations.memory.arguments import NoteRequest
from graphmind.operations.registry import MAX_COUNT, about

# These limit the length of a text, a name and a list in one step. Each limit is far above what an agent writes.
MAX_PROSE = 100_000
MAX_NAME = 300
MAX_LIST_ITEMS = 1000


def text_argument(description: str, *flags: str) -> Meta:
    return about(description, *flags, max_length=MAX_PROSE)


def name_argument(description: str, *flags: str, advanced: bool = False) -> Meta:
    return about(description, *flags, advanced=advanced, max_length=MAX_NAME)


def list_argument(description: str, *flags: str) -> Meta:
    return about(description, *flags, max_length=MAX_LIST_ITEMS)


TaskId = Annotated[str, name_argument("A task's id, or its last 8 characters.", "--task")]


ArtifactId = Annotated[str, name_argument("An artifact's id, or its last 8 characters.")]


Query = Annotated[str, about("Sort the results by their relevance to this text.", max_length=10_000)]


MaxResults = Annotated[int, about("At most this many.", "--limit", ge=1, le=MAX_COUNT)]


Goal = Annotated[str, text_argument("What the task is for.")]


Motivation = Annotated[str, text_argument("Why the task matters.")]


Hypothesis = Annotated[str, text_argument("What is expected to be true.")]


Question = Annotated[str, text_argument("The question that the task answers.")]


ExpectedOutputs = Annotated[list[str], list_argument("What the task should produce.")]


ParentTask = Annotated[str, name_argument("The task that this task is part of.", "--parent")]


Summary = Annotated[str, text_argument("A summary. Its first line is shown beside the code.")]


Blockers = Annotated[list[str], list_argument("What is in the way.", "--blocker")]


FailedAttempts = Annotated[list[str], list_argument("What was tried and failed.", "--failed")]


NextStep = Annotated[str, text_argument("What to do next.", "--next")]


Tool = Annotated[str, name_argument("The program or tool.")]


Version = Annotated[str, name_argument("The tool's version.", advanced=True)]


Command = Annotated[str, text_argument("The command line. It is stored, never run.")]


Why = Annotated[str, text_argument("Why this was chosen.", "--why")]


Parameters = Annotated[Any, about("The run's settings, as JSON.")]


Inputs = Annotated[list[str], list_argument("What the run reads.")]


Outputs = Annotated[list[str], list_argument("What the run produced.")]


Metrics = Annotated[Any, about("Figures, as JSON.")]


Notes = Annotated[str, text_argument("What happened.")]


Validation = Annotated[list[str], list_argument("How the result was checked.", "--checked")]


EvidenceKind = Annotated[str, name_argument("Any word, such as test, benchmark or log.", "--kind")]


Supports = Annotated[bool, about("True if the evidence supports the claim, false if it refutes it.", "--supports")]


Refutes = Annotated[bool, about("The evidence refutes the claim. This equals supports_claim=false.", advanced=True)]


MetricName = Annotated[str, name_argument("What was measured.")]


MetricValue = Annotated[float | int | bool | str | list[Any] | dict[str, Any], about("The measurement.")]


WhatWorked = Annotated[list[str], list_argument("What worked.", "--worked")]


WhatFailed = Annotated[list[str], list_argument("What failed.")]


Uncertainty = Annotated[list[str], list_argument("What is still unsure.")]


Followups = Annotated[list[str], list_argument("What is left to do.", "--followup")]


Confidence = Annotated[float, about("From 0 to 1.", ge=0, le=1)]


class Provenance(Source):
    tool_version: str | None = None


class Dataset(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    version: str | None = None
    description: str | None = None


class Entity(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    entity_type: str
    role: str | None = None


class StepRequest(NoteRequest, kw_only=True):
    session_id: Annotated[str, name_argument("By default, the current session.", advanced=True)] | None = None
    provenance: (
        Annotated[Provenance, about("uri, repo, commit, path, tool_name, tool_version, tool_call_id.", advanced=True)]
        | None
    ) = None
    dataset_refs: Annotated[
        list[Dataset], about("A list of {name, version, description}.", advanced=True, max_length=MAX_LIST_ITEMS)
    ] = field(default_factory=list)
    entity_refs: Annotated[
        list[Entity], about("A list of {name, entity_type, role}.", advanced=True, max_length=MAX_LIST_ITEMS)
    ] = field(default_factory=list)


def step_fields(request: StepRequest, *required: str) -> dict[str, Any]:
    """Return the arguments that become an artifact's fields. The arguments of `NoteRequest` are left out."""
    names = (name for name in request.__struct_fields__ if name not in NoteRequest.__struct_fields__)
    return validate_fields({name: msgspec.to_builtins(getattr(request, name)) for name in names}, required)


def append_step(
    context: Context, request: StepRequest, kind: str, fields: Mapping[str, Any], *, may_create_task: bool = False
) -> StepResult:
    """Store a step, and return the result that all operations which record a step have in common."""
    options = StepOptions(request.author, request.project_id, request.tags, request.symbols, request.explicit_only)
    return step_result(context, store_step(context, options, kind, fields, may_create_task=may_create_task))
