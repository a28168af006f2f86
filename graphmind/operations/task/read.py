"""Declares the operations that list tasks, show one task's history, and show what is needed to resume a task."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests
from graphmind.memory.tasks.model import require_task, task_id_of
from graphmind.memory.tasks.resume import ResumeResult, resume_task, resume_text, task_to_resume
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView, artifact_lines, artifact_view
from graphmind.memory.views.hits import HIT_WIDTH
from graphmind.memory.views.records import short_id
from graphmind.memory.views.tasks import (
    TaskView,
    task_line,
    task_view,
)
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.arguments import MaxResults, Query, TaskId, name_argument
from graphmind.render.budget import Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line


class ListTasksRequest(Request):
    status: (
        Annotated[str, name_argument("Only tasks with this status, or `open` for all that are unfinished.")] | None
    ) = None
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


class TaskList(Paged):
    tasks: list[TaskView]


@operation(
    "task.list",
    ListTasksRequest,
    command="task list",
    text=lambda result: list(map(task_line, result["tasks"])) if result["total"] else ["no tasks"],
)
def list_tasks(context: Context, request: ListTasksRequest) -> Items[TaskList]:
    """List the tasks. Open tasks come first, and the most recently active come first within each group."""
    status = tasks.normalize_status(request.status or "")
    matching = [
        task
        for task in Digests(context.store, context.tenant, request.project_id).tasks
        if status in ("", tasks.normalize_status(task.status)) or (status == "open" and task.is_open)
    ]
    matching.sort(key=lambda task: not task.is_open)

    def build(start: int, stop: int, width: int) -> TaskList:
        return {"tasks": [task_view(task, width) for task in matching[start:stop]]}

    return shrinkable_items(len(matching), build, HIT_WIDTH, limit=request.limit)


class GetTaskRequest(Request):
    task_id: TaskId


class TaskHistory(Paged):
    task_id: str
    status: str
    artifacts: list[ArtifactView]


def _history_text(result: TaskHistory) -> list[str]:
    heading = one_line(f"task {short_id(result['task_id'])}: {result['status']}")
    return [heading, *(line for artifact in result["artifacts"] for line in artifact_lines(artifact))]


@operation("task.get", GetTaskRequest, command="task get", positional=("task_id",), text=_history_text)
def get(context: Context, request: GetTaskRequest) -> Items[TaskHistory]:
    """Show every step of a task, the oldest first."""
    task, trust = require_task(context.store, context.tenant, request.task_id), Trust(context.store, context.tenant)
    steps = [step for step in context.store.of_kind(context.tenant, ARTIFACT) if task_id_of(step) == task.id]

    def build(start: int, stop: int, width: int) -> TaskHistory:
        artifacts = [artifact_view(context, trust, step, width) for step in steps[start:stop]]
        return {"task_id": task.id, "status": task.status, "artifacts": artifacts}

    return shrinkable_items(len(steps), build, MAX_COUNT if request.all else HIT_WIDTH)


class ResumeTaskRequest(Request):
    task_id: (
        Annotated[str, name_argument("A task's id, or its last 8 characters. By default, the latest open task.")] | None
    ) = None
    query: Query = ""
    k: MaxResults = 20


@operation("task.resume", ResumeTaskRequest, command="task resume", positional=("task_id",), text=resume_text)
def resume(context: Context, request: ResumeTaskRequest) -> Items[ResumeResult]:
    """Show where a task stands: what was decided, what failed, and which of its code has changed since."""
    digests = Digests(context.store, context.tenant, request.project_id)
    task = task_to_resume(context, digests, request.task_id)
    limit, width = (MAX_COUNT, MAX_COUNT) if request.all else (request.k, HIT_WIDTH)
    return resume_task(context, digests, task, request.query, limit, width)
