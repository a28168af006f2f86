"""Reading tasks: the list of them, one's history, and what it takes to carry on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

from graphmind.base.durations import ago
from graphmind.base.errors import NotFoundError
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests, gathered
from graphmind.memory.tasks.model import Task, task_id_of
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView, artifact_lines, artifact_view
from graphmind.memory.views.hits import WIDTH
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_views, short_id
from graphmind.operations.artifact.digests import Digested, Item, K, Query, by_relevance, digested, item_line, item_of
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.operations.task.steps import TaskId, name, require_task
from graphmind.render.budget import Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line

_RUNS = 5


class TaskView(TypedDict):
    task_id: str
    goal: str
    status: str
    updated_at_ms: int
    artifact_count: int
    next_step: NotRequired[str]
    project_id: NotRequired[str]


def task_view(task: Task, width: int) -> TaskView:
    view: TaskView = {
        "task_id": task.id,
        "goal": one_line(task.goal, width),
        "status": task.status,
        "updated_at_ms": task.updated_ms,
        "artifact_count": len(task.artifacts),
    }
    if task.next_step:
        view["next_step"] = one_line(task.next_step, width)
    if task.project:
        view["project_id"] = task.project
    return view


def task_line(view: TaskView) -> str:
    age = ago(view["updated_at_ms"], now_ms())
    said = f"[{short_id(view['task_id'])}] {one_line(view['status'])}, {age}: {view['goal']}"
    return f"{said} (next: {view['next_step']})" if "next_step" in view else said


class List(Request):
    status: Annotated[str, name("Only tasks with this status, or `open` for all that are unfinished.")] | None = None
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


class Listed(Paged):
    tasks: list[TaskView]


@operation(
    "task.list",
    List,
    command="task list",
    text=lambda result: [*map(task_line, result["tasks"]), *["no tasks"] * (not result["total"])],
)
def list_tasks(context: Context, request: List) -> Items[Listed]:
    """The tasks: the open ones first, then by their latest activity."""
    wanted = tasks.plain_status(request.status or "")
    found = [
        task
        for task in Digests(context.store, context.tenant, request.project_id).tasks
        if wanted in ("", tasks.plain_status(task.status)) or (wanted == "open" and task.is_open)
    ]
    found.sort(key=lambda task: not task.is_open)

    def build(start: int, stop: int, width: int) -> Listed:
        return {"tasks": [task_view(task, width) for task in found[start:stop]]}

    return shrinkable_items(len(found), build, WIDTH, limit=request.limit)


class Get(Request):
    task_id: TaskId


class History(Paged):
    task_id: str
    status: str
    artifacts: list[ArtifactView]


def _history_text(result: History) -> list[str]:
    heading = one_line(f"task {short_id(result['task_id'])}: {result['status']}")
    return [heading, *(line for it in result["artifacts"] for line in artifact_lines(it))]


@operation("task.get", Get, command="task get", positional=("task_id",), text=_history_text)
def get(context: Context, request: Get) -> Items[History]:
    """Every step of a task, the oldest first."""
    task, trust = require_task(context, request.task_id), Trust(context.store, context.tenant)
    steps = [it for it in context.store.of_kind(context.tenant, ARTIFACT) if task_id_of(it) == task.id]

    def build(start: int, stop: int, width: int) -> History:
        artifacts = [artifact_view(context, trust, it, width) for it in steps[start:stop]]
        return {"task_id": task.id, "status": task.status, "artifacts": artifacts}

    return shrinkable_items(len(steps), build, MAX_COUNT if request.all else WIDTH)


class Resume(Request):
    task_id: Annotated[str, name("A task's id, or its last 8 characters. By default, the latest open task.")] | None = (
        None
    )
    query: Query = ""
    k: K = 20


class Run(TypedDict):
    artifact_id: str
    tool_name: str | None
    status: str | None
    command: str | None
    notes: str | None
    timestamp_created: int


class State(TypedDict):
    task: TaskView
    latest_summary: str | None
    decisions: list[Item]
    blockers: list[str]
    what_worked: list[str]
    what_failed: list[str]
    validation: list[str]
    followups: list[str]
    recent_runs: list[Run]
    changed_code: list[AnchorView]  # What the task's artifacts were written about, and has changed or gone since.
    source_artifact_ids: list[str]
    promotion_state: str


class Resumed(Digested):
    resume: State


_LABELS = {
    "blockers": "blocked by",
    "what_failed": "failed",
    "what_worked": "worked",
    "validation": "checked",
    "followups": "follow up",
}


def _resumed_text(result: Resumed) -> list[str]:
    state: Any = result["resume"]

    def run(it: Run) -> str:
        what = " — ".join(filter(None, [it["command"] or it["tool_name"], it["notes"]]))
        return one_line(f"run {it['status'] or 'finished'}: {what}", WIDTH)

    return [
        task_line(state["task"]),
        *[f"latest: {state['latest_summary']}"] * bool(state["latest_summary"]),
        *(f"decided {item_line(it)}" for it in state["decisions"]),
        *(f"{label}: {line}" for name, label in _LABELS.items() for line in state[name]),
        *map(run, state["recent_runs"]),
        *(f"since then: {anchor_text(it)}" for it in state["changed_code"]),
    ]


@operation("task.resume", Resume, command="task resume", positional=("task_id",), text=_resumed_text)
def resume(context: Context, request: Resume) -> Items[Resumed]:
    """Where a task stands: what was decided, what failed, and which of its code has changed since."""
    digests = Digests(context.store, context.tenant, request.project_id)
    if request.task_id is not None:
        task = require_task(context, request.task_id)
    elif opened := [it for it in digests.tasks if it.is_open]:
        task = opened[0]
    else:
        raise NotFoundError("no task is open; `task list` shows the finished ones")
    steps, most, digest = task.standing[::-1], MAX_COUNT if request.all else request.k, digests.resume(task)
    told = {name: gathered(steps, name) for name in _LABELS}
    told["what_failed"] = gathered(steps, "what_failed", "failed_attempts")
    told = {name: by_relevance(lines, str, request.query)[0][:most] for name, lines in told.items()}
    decided = [(it, line) for it in steps if (line := tasks.what_was_decided(it))][:most]
    ended = {it.fields.get("run_id") for it in steps}
    runs = [it for it in steps if it.type in (tasks.RUN_START, tasks.RUN_FINISH) and it.id not in ended][:_RUNS]
    changed, latest = _changed_code(context, steps)[:most], _latest_summary(steps)

    def build(start: int, stop: int, width: int) -> Resumed:
        """A page holds the same positions of every list."""
        lists: Any = {name: [one_line(it, width) for it in lines[start:stop]] for name, lines in told.items()}
        state: Any = {
            "task": task_view(task, width),
            "latest_summary": one_line(latest, width) or None,
            "decisions": [item_of(context, digests.trust, it, line, width) for it, line in decided[start:stop]],
            **lists,
            "recent_runs": [_run(it, width) for it in runs[start:stop]],
            "changed_code": changed[start:stop],
            "source_artifact_ids": [it.id for it in steps[: min(most, width // 40)]],
            "promotion_state": digests.trust.promotion(digest),
        }
        return {**digested(context, digests.trust, digest, width), "resume": state}

    return shrinkable_items(
        max(1, *map(len, told.values()), len(decided), len(runs), len(changed)),
        build,
        MAX_COUNT if request.all else WIDTH,
    )


def _latest_summary(steps: Sequence[Record]) -> str:
    """What the task's own steps last said. Decisions and replies are about something else."""
    own = (it for it in steps if tasks.role_of(it) in (tasks.PROGRESS, tasks.FINISH, tasks.EVIDENCE))
    return next((str(it.fields["summary"]) for it in own if "summary" in it.fields), "")


def _changed_code(context: Context, steps: Sequence[Record]) -> list[AnchorView]:
    views = (view for it in steps for view in anchor_views(context, it) if view["state"] in (CHANGED, GONE))
    return list({(it["file_path"], it["line"]): it for it in views}.values())


def _run(step: Record, width: int) -> Run:
    return {
        "artifact_id": step.id,
        "tool_name": step.fields.get("tool_name"),
        "status": step.fields.get("status"),
        "command": one_line(step.fields.get("command", ""), width) or None,
        "notes": one_line(step.fields.get("notes", ""), width) or None,
        "timestamp_created": step.created_ms,
    }
