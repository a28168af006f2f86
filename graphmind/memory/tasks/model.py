"""Defines a task as the list of its artifacts, each of which records one step.

Artifacts are only ever added, so a task's state is computed on each read.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from graphmind.base.errors import NotFoundError
from graphmind.memory.records import ARTIFACT, CHUNK, FACT, Record, now_ms
from graphmind.memory.store import RecordStore
from graphmind.render.untrusted import one_line

START: Final = "task_start"
PROGRESS: Final = "task_progress"
RUN_START: Final = "run_start"
RUN_FINISH: Final = "run_finish"
EVIDENCE: Final = "evidence"
REVIEW: Final = "review"
REVISION: Final = "revision"
VERIFICATION: Final = "verification"
DECISION: Final = "decision"
FINISH: Final = "task_finish"
DIGEST: Final = "digest"

IN_PROGRESS: Final = "in_progress"
FAILURE_FIELDS: Final = ("failed_attempts", "what_failed", "blockers")

# A status may be any word, but only these words mean that a task is open or has failed.
_OPEN_STATUSES = {IN_PROGRESS, "open", "active", "pending", "blocked", "paused"}
_FAILED_STATUSES = {
    "failed",
    "failure",
    "fail",
    "error",
    "errored",
    "crashed",
    "timeout",
    "timed_out",
    "aborted",
    "killed",
}
_DECISION_TAGS = {"decision", "kind:decision"}
_FAILURE_TAGS = {"failure", "pitfall", "kind:failure", "kind:pitfall"}


@dataclass(frozen=True)
class Task:
    """Holds a task's artifacts, the oldest first. The list is never empty, and includes superseded artifacts."""

    id: str
    artifacts: list[Record]

    @property
    def goal(self) -> str:
        start = next((step for step in reversed(self.artifacts) if effective_type(step) == START), self.artifacts[0])
        return one_line(start.fields.get("goal") or start.fields.get("summary") or start.headline)

    @property
    def status(self) -> str:
        """Return the latest status. Progress after a finish opens the task again."""
        last = self.latest(START, PROGRESS, FINISH)
        default = "completed" if last and last.type == FINISH else IN_PROGRESS
        return str(last.fields.get("status", default)) if last else default

    @property
    def is_open(self) -> bool:
        return normalize_status(self.status) in _OPEN_STATUSES

    @property
    def updated_ms(self) -> int:
        return self.artifacts[-1].created_ms

    @property
    def project(self) -> str:
        return self.artifacts[0].project

    @property
    def next_step(self) -> str:
        """Return the next step that was recorded last, or an empty string if the task was finished after that."""
        for step in reversed(self.current_steps):
            if step.type == FINISH or "next_step" in step.fields:
                return one_line(step.fields.get("next_step", ""))
        return ""

    @property
    def current_steps(self) -> list[Record]:
        """Return the artifacts that no revision has superseded."""
        return [step for step in self.artifacts if step.status != "superseded"]

    def latest(self, *types: str) -> Record | None:
        return next((step for step in reversed(self.artifacts) if step.type in types), None)


def normalize_status(status: str) -> str:
    return "_".join(status.casefold().replace("-", " ").split())


def artifacts_of(store: RecordStore, tenant: str) -> list[Record]:
    """Return a tenant's artifacts that are not deleted, the oldest first."""
    return [record for record in store.of_kind(tenant, ARTIFACT) if record.status != "deleted"]


def task_id_of(artifact: Record) -> str:
    return str(artifact.fields.get("task_id", artifact.id))


def effective_type(record: Record) -> str:
    """Return a record's type or, for a revision, the type of the artifact that it revises."""
    return str(record.fields.get("revises", record.type))


def is_claim_check(record: Record) -> bool:
    """Return whether a record is the stored outcome of checking a claim with `artifact.find_related`."""
    return record.fields.get("artifact_role") == "claim_grounding"


def find_task(store: RecordStore, tenant: str, id_: str) -> Task | None:
    """Return the task that has this id, or that has an artifact with this id, or None. A short id is accepted."""
    artifacts = artifacts_of(store, tenant)

    def task_with_id(task_id: str) -> Task | None:
        steps = [artifact for artifact in artifacts if task_id_of(artifact) == task_id]
        return Task(task_id, steps) if steps else None

    if task := task_with_id(id_.strip()):
        return task
    step = store.find(tenant, id_)
    return task_with_id(task_id_of(step)) if step and step.kind == ARTIFACT else None


def tasks_of(store: RecordStore, tenant: str) -> list[Task]:
    """Return the tasks that were started, the most recently active first."""
    steps: dict[str, list[Record]] = {}
    for artifact in artifacts_of(store, tenant):
        id_ = task_id_of(artifact)
        # Each step moves its task to the end of the dict. This orders the tasks correctly even if their times are
        # equal.
        steps[id_] = steps.pop(id_, [])
        steps[id_].append(artifact)
    tasks = (Task(id_, artifacts) for id_, artifacts in reversed(steps.items()))
    return [task for task in tasks if task.latest(START)]


def newest_first(records: Iterable[Record]) -> list[Record]:
    """Sort records from newest to oldest. Within one millisecond, the order of `records` is reversed."""
    return sorted(records, key=lambda record: record.created_ms)[::-1]


def current_records(store: RecordStore, tenant: str) -> list[Record]:
    """Return the notes, confirmed facts and artifacts that are current, the newest first."""
    now = now_ms()
    return newest_first(record for record in store.of_kind(tenant, CHUNK, FACT, ARTIFACT) if record.is_current(now))


def has_type_or_tag(record: Record, names: set[str]) -> bool:
    return record.type in names or any(tag.casefold() in names for tag in record.tags)


def decision_summary(record: Record) -> str:
    """Return a record's decision in one line, or an empty string if it holds none."""
    if not has_type_or_tag(record, _DECISION_TAGS) and effective_type(record) != DECISION:
        return ""
    summary, why = record.fields.get("summary"), record.fields.get("why_chosen")
    if record.kind != ARTIFACT or not (summary or why):
        return record.headline
    return one_line(f"{summary} (why: {why})" if summary and why else str(summary or why))


def failure_summary(record: Record) -> str:
    """Return a record's failures in one line, or an empty string if it holds none."""
    fields = record.fields if record.kind == ARTIFACT else {}
    parts = []
    for name in FAILURE_FIELDS:
        prefix = "blocked: " if name == "blockers" else ""
        parts += [prefix + line for line in fields.get(name, ())]
    has_failed = record.type in (RUN_FINISH, FINISH) and normalize_status(fields.get("status", "")) in _FAILED_STATUSES
    if not parts and (has_failed or has_type_or_tag(record, _FAILURE_TAGS)):
        return one_line(f"{record.headline} ({fields['notes']})" if "notes" in fields else record.headline)
    return one_line("; ".join(parts))


def decisions(store: RecordStore, tenant: str) -> list[tuple[Record, str]]:
    """Return each record that holds a decision, with its summary, the newest first."""
    return [(record, line) for record in current_records(store, tenant) if (line := decision_summary(record))]


def failures(store: RecordStore, tenant: str) -> list[tuple[Record, str]]:
    """Return each record that holds a failure, with its summary, the newest first."""
    return [(record, line) for record in current_records(store, tenant) if (line := failure_summary(record))]


def require_task(store: RecordStore, tenant: str, id_: str) -> Task:
    if (task := find_task(store, tenant, id_)) is None:
        raise NotFoundError(f"no task has the id {id_[:80]!r}; `task list` shows them")
    return task
