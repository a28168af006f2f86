"""Summarises where a task stands: its decisions, failures and runs, and the code that has changed since."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

from graphmind.base.errors import NotFoundError
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import Digests, distinct_values
from graphmind.memory.tasks.model import Task, require_task
from graphmind.memory.tasks.relevance import sort_by_relevance
from graphmind.memory.views.hits import HIT_WIDTH
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_views
from graphmind.memory.views.tasks import (
    DigestResult,
    EntryView,
    TaskView,
    digest_result,
    entry_line,
    entry_view,
    task_line,
    task_view,
)
from graphmind.render.budget import Items
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line

# Only this many of the latest runs are shown, because earlier runs are usually attempts at the same thing.
_MAX_RUNS = 5
# These fields are gathered from all of a task's steps, and shown with these labels.
_LABELS = {
    "blockers": "blocked by",
    "what_failed": "failed",
    "what_worked": "worked",
    "validation": "checked",
    "followups": "follow up",
}


class RunView(TypedDict):
    artifact_id: str
    tool_name: str | None
    status: str | None
    command: str | None
    notes: str | None
    timestamp_created: int


class TaskState(TypedDict):
    task: TaskView
    latest_summary: str | None
    decisions: list[EntryView]
    blockers: list[str]
    what_worked: list[str]
    what_failed: list[str]
    validation: list[str]
    followups: list[str]
    recent_runs: list[RunView]
    changed_code: list[AnchorView]  # These anchors of the task's artifacts have changed or gone.
    source_artifact_ids: list[str]
    promotion_state: str


class ResumeResult(DigestResult):
    resume: TaskState


def task_to_resume(context: Context, digests: Digests, task_id: str | None) -> Task:
    """Return the task with this id. Without an id, return the open task that was active last."""
    if task_id is not None:
        return require_task(context.store, context.tenant, task_id)
    for task in digests.tasks:
        if task.is_open:
            return task
    raise NotFoundError("no task is open; `task list` shows the finished ones")


def resume_task(
    context: Context, digests: Digests, task: Task, query: str, limit: int, width: int
) -> Items[ResumeResult]:
    """Return the state of a task. Each list has at most `limit` items, and each text at most `width` characters."""
    steps, digest = task.current_steps[::-1], digests.resume(task)
    values = {name: distinct_values(steps, name) for name in _LABELS}
    values["what_failed"] = distinct_values(steps, "what_failed", "failed_attempts")
    values = {name: sort_by_relevance(lines, str, query)[0][:limit] for name, lines in values.items()}
    decisions = [(step, line) for step in steps if (line := tasks.decision_summary(step))][:limit]
    # A finished run is shown by its finish step alone.
    finished_run_ids = {step.fields.get("run_id") for step in steps}
    runs = [
        step for step in steps if step.type in (tasks.RUN_START, tasks.RUN_FINISH) and step.id not in finished_run_ids
    ]
    runs = runs[:_MAX_RUNS]
    changed, summary = _changed_code(context, steps)[:limit], _latest_summary(steps)

    def build(start: int, stop: int, width: int) -> ResumeResult:
        """Build a page, which holds the items from `start` to `stop` of every list."""
        state: Any = {
            "task": task_view(task, width),
            "latest_summary": one_line(summary, width) or None,
            "decisions": [
                entry_view(context, digests.trust, step, line, width) for step, line in decisions[start:stop]
            ],
            **{name: [one_line(line, width) for line in lines[start:stop]] for name, lines in values.items()},
            "recent_runs": [_run_view(run, width) for run in runs[start:stop]],
            "changed_code": changed[start:stop],
            # An id takes about 40 characters.
            "source_artifact_ids": [step.id for step in steps[: min(limit, width // 40)]],
            "promotion_state": digests.trust.promotion(digest),
        }
        return {**digest_result(context, digests.trust, digest, width), "resume": state}

    longest = max(*map(len, values.values()), len(decisions), len(runs), len(changed))
    return shrinkable_items(max(longest, 1), build, width)


def resume_text(result: ResumeResult) -> list[str]:
    state: Any = result["resume"]
    lines = [task_line(state["task"])]
    if state["latest_summary"]:
        lines.append(f"latest: {state['latest_summary']}")
    lines += [f"decided {entry_line(decision)}" for decision in state["decisions"]]
    lines += [f"{label}: {line}" for name, label in _LABELS.items() for line in state[name]]
    for run in state["recent_runs"]:
        details = " — ".join(filter(None, [run["command"] or run["tool_name"], run["notes"]]))
        lines.append(one_line(f"run {run['status'] or 'finished'}: {details}", HIT_WIDTH))
    return lines + [f"since then: {anchor_text(anchor)}" for anchor in state["changed_code"]]


def _latest_summary(steps: Sequence[Record]) -> str:
    """Return the summary of the latest progress, evidence or finish step. Only those describe the task's state."""
    reports = (step for step in steps if tasks.effective_type(step) in (tasks.PROGRESS, tasks.FINISH, tasks.EVIDENCE))
    return next((str(step.fields["summary"]) for step in reports if "summary" in step.fields), "")


def _changed_code(context: Context, steps: Sequence[Record]) -> list[AnchorView]:
    views = (view for step in steps for view in anchor_views(context, step))
    changed = {(view["file_path"], view["line"]): view for view in views if view["state"] in (CHANGED, GONE)}
    return list(changed.values())


def _run_view(step: Record, width: int) -> RunView:
    return {
        "artifact_id": step.id,
        "tool_name": step.fields.get("tool_name"),
        "status": step.fields.get("status"),
        "command": one_line(step.fields.get("command", ""), width) or None,
        "notes": one_line(step.fields.get("notes", ""), width) or None,
        "timestamp_created": step.created_ms,
    }
