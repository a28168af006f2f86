"""Tasks, as their artifacts tell them. A task is only ever added to, so its state is worked out on each read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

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

# A status is any word. These are the ones that mean something here.
_OPEN = {IN_PROGRESS, "open", "active", "pending", "blocked", "paused"}
_FAILED = {"failed", "failure", "fail", "error", "errored", "crashed", "timeout", "timed_out", "aborted", "killed"}
_DECISION_TAGS = {"decision", "kind:decision"}
_FAILURE_TAGS = {"failure", "pitfall", "kind:failure", "kind:pitfall"}


@dataclass(frozen=True)
class Task:
    id: str
    artifacts: list[Record]  # The oldest first, and never empty. Superseded ones are among them; deleted ones are not.

    @property
    def goal(self) -> str:
        stated = next((it for it in reversed(self.artifacts) if role_of(it) == START), self.artifacts[0])
        return one_line(stated.fields.get("goal") or stated.fields.get("summary") or stated.headline)

    @property
    def status(self) -> str:
        """Progress after a finish opens the task again."""
        last = self.latest(START, PROGRESS, FINISH)
        usual = "completed" if last and last.type == FINISH else IN_PROGRESS
        return str(last.fields.get("status", usual)) if last else usual

    @property
    def is_open(self) -> bool:
        return plain_status(self.status) in _OPEN

    @property
    def updated_ms(self) -> int:
        return self.artifacts[-1].created_ms

    @property
    def project(self) -> str:
        return self.artifacts[0].project

    @property
    def next_step(self) -> str:
        """The last one named, unless the task has been finished since."""
        for step in reversed(self.standing):
            if step.type == FINISH or "next_step" in step.fields:
                return one_line(step.fields.get("next_step", ""))
        return ""

    @property
    def standing(self) -> list[Record]:
        """The artifacts that no revision has replaced."""
        return [it for it in self.artifacts if it.status != "superseded"]

    def latest(self, *types: str) -> Record | None:
        return next((it for it in reversed(self.artifacts) if it.type in types), None)


def plain_status(status: str) -> str:
    return "_".join(status.casefold().replace("-", " ").split())


def artifacts_of(store: RecordStore, tenant: str) -> list[Record]:
    """The oldest first, without the deleted."""
    return [it for it in store.of_kind(tenant, ARTIFACT) if it.status != "deleted"]


def task_id_of(artifact: Record) -> str:
    return str(artifact.fields.get("task_id", artifact.id))


def role_of(record: Record) -> str:
    """A revision stands in for what it revises."""
    return str(record.fields.get("revises", record.type))


def is_claim_check(record: Record) -> bool:
    """Whether it is the stored outcome of `artifact.find_related`, which only repeats the claim."""
    return record.fields.get("artifact_role") == "claim_grounding"


def find_task(store: RecordStore, tenant: str, id_: str) -> Task | None:
    """By its id, or by that of any of its artifacts, or by the end of either."""
    artifacts = artifacts_of(store, tenant)

    def steps(task_id: str) -> Task | None:
        found = [it for it in artifacts if task_id_of(it) == task_id]
        return Task(task_id, found) if found else None

    if task := steps(id_.strip()):
        return task
    step = store.find(tenant, id_)
    return steps(task_id_of(step)) if step and step.kind == ARTIFACT else None


def tasks_of(store: RecordStore, tenant: str) -> list[Task]:
    """The tasks that were started, the latest activity first."""
    steps: dict[str, list[Record]] = {}
    for artifact in artifacts_of(store, tenant):
        id_ = task_id_of(artifact)
        # Moved to the end, so that the order holds within one millisecond too.
        steps[id_] = steps.pop(id_, [])
        steps[id_].append(artifact)
    tasks = (Task(id_, artifacts) for id_, artifacts in reversed(steps.items()))
    return [task for task in tasks if task.latest(START)]


def newest_first(records: Iterable[Record]) -> list[Record]:
    """Of two from one millisecond, the later in `records` comes first."""
    return sorted(records, key=lambda it: it.created_ms)[::-1]


def current(store: RecordStore, tenant: str) -> list[Record]:
    """The notes, confirmed facts and artifacts that may be shown unasked, the newest first."""
    now = now_ms()
    return newest_first(it for it in store.of_kind(tenant, CHUNK, FACT, ARTIFACT) if it.is_current(now))


def is_marked(record: Record, marks: set[str]) -> bool:
    return record.type in marks or any(tag.casefold() in marks for tag in record.tags)


def what_was_decided(record: Record) -> str:
    """Empty if the record holds no decision."""
    if not is_marked(record, _DECISION_TAGS) and role_of(record) != DECISION:
        return ""
    said, why = record.fields.get("summary"), record.fields.get("why_chosen")
    if record.kind != ARTIFACT or not (said or why):
        return record.headline
    return one_line(f"{said} (why: {why})" if said and why else str(said or why))


def what_failed(record: Record) -> str:
    """Empty if the record holds no failure."""
    fields = record.fields if record.kind == ARTIFACT else {}
    parts = ["blocked: " * (name == "blockers") + it for name in FAILURE_FIELDS for it in fields.get(name, ())]
    ended_badly = record.type in (RUN_FINISH, FINISH) and plain_status(fields.get("status", "")) in _FAILED
    if not parts and (ended_badly or is_marked(record, _FAILURE_TAGS)):
        return one_line(record.headline + f" ({fields.get('notes')})" * ("notes" in fields))
    return one_line("; ".join(parts))


def decisions(store: RecordStore, tenant: str) -> list[tuple[Record, str]]:
    """Each record and a line that says what was decided, the newest first."""
    return [(record, line) for record in current(store, tenant) if (line := what_was_decided(record))]


def failures(store: RecordStore, tenant: str) -> list[tuple[Record, str]]:
    """Each record and a line that says what failed, the newest first."""
    return [(record, line) for record in current(store, tenant) if (line := what_failed(record))]
