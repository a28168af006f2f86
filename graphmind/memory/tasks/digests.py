"""Computes digests, which are summaries of many artifacts (the recorded steps of tasks).

A digest is computed each time it is asked for, so it cannot be stale or forged. Its id says how to compute it:
`digest:ROLE`, followed by `:PROJECT`, or by `:TASK` for a task's digest. The role is the kind of digest, and is one of
`ROLES`. A library is a digest that lists all records of one sort, such as all failures.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Final

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.store import RecordStore
from graphmind.memory.tasks import libraries
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import field_values
from graphmind.memory.tasks.libraries import Library, LibraryEntry
from graphmind.memory.tasks.model import DIGEST, Task
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.text.wording import canonical
from graphmind.render.budget import pluralize

DIGEST_PREFIX: Final = "digest:"
BRIEF: Final = "project_brief"
RESUME: Final = "task_resume"
FAILURES: Final = "failure_library"
DECISIONS: Final = "decision_library"
EVIDENCE: Final = "evidence_library"
HIGHLIGHTS: Final = "highlight_library"

LIBRARIES: Final[dict[str, Library]] = {
    FAILURES: libraries.failures,
    DECISIONS: libraries.decisions,
    EVIDENCE: libraries.evidence,
    HIGHLIGHTS: libraries.highlights,
}
ROLES: Final = (BRIEF, RESUME, *LIBRARIES)

# A digest lists at most this many records, so that it can be read at a glance.
_MAX_LINES = 20


class Digests:
    """Computes the digests of one project or, without a project, of the whole tenant."""

    def __init__(self, store: RecordStore, tenant: str, project: str | None = None) -> None:
        self._store, self._tenant, self._project = store, tenant, project or None
        self.trust = Trust(store, tenant)

    @cached_property
    def records(self) -> list[Record]:
        """Return the current artifacts, notes and confirmed facts, the newest first."""
        current = tasks.current_records(self._store, self._tenant)
        return [record for record in current if self._project in (None, record.project) and record.type != DIGEST]

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for task in tasks.tasks_of(self._store, self._tenant) if self._project in (None, task.project)]

    def entries(self, role: str, *, notes: bool = False) -> list[LibraryEntry]:
        """Return the entries of one library. With `notes`, notes and facts are included as well as artifacts."""
        return LIBRARIES[role]([record for record in self.records if notes or record.kind == ARTIFACT], self.trust)

    def library(self, role: str) -> Record:
        """Return the digest of one library."""
        entries = self.entries(role)
        summary = f"{role.replace('_', ' ').capitalize()}: {pluralize(len(entries), 'item')}"
        return self._digest(role, summary, [(entry.record, entry.summary) for entry in entries])

    def brief(self) -> Record:
        """Return the project's brief, a digest of its open tasks, decisions and failures."""
        open_tasks = [task for task in self.tasks if task.is_open]
        decisions, failures = (self.entries(role, notes=True) for role in (DECISIONS, FAILURES))
        decisions = [entry for entry in decisions if entry.details["explicit"]]
        counts = {"open task": len(open_tasks), "finished task": len(self.tasks) - len(open_tasks)}
        counts |= {"decision": len(decisions), "failure": len(failures)}
        lines = [(task.artifacts[-1], f"Open: {task.goal}") for task in open_tasks[: _MAX_LINES // 3]]
        lines += [
            (entry.record, entry.summary) for entries in (decisions, failures) for entry in entries[: _MAX_LINES // 3]
        ]
        return self._digest(BRIEF, ", ".join(pluralize(count, noun) for noun, count in counts.items()), lines)

    def resume(self, task: Task) -> Record:
        """Return a task's digest, which lists its steps, the newest first."""
        lines = [(step, step.headline) for step in reversed(task.current_steps)]
        return self._digest(RESUME, f"{task.status}: {task.goal}", lines, task)

    def _digest(self, role: str, summary: str, lines: Sequence[tuple[Record, str]], task: Task | None = None) -> Record:
        scope, lines = task.id if task else self._project, lines[:_MAX_LINES]
        id_ = f"{DIGEST_PREFIX}{role}:{scope}" if scope else f"{DIGEST_PREFIX}{role}"
        newest_ms = max((record.created_ms for record, _ in lines), default=0)
        fields = {
            "task_id": task.id if task else id_,
            "thread_id": id_,
            "artifact_role": role,
            "summary": summary,
            "notes": [line for _, line in lines],
            "related_artifact_ids": list(dict.fromkeys(record.id for record, _ in lines if record.kind == ARTIFACT)),
        }
        text = "\n".join([summary, *(line for _, line in lines)])
        project = task.project if task else self._project or ""
        return Record(
            id_,
            ARTIFACT,
            self._tenant,
            "graphmind",
            newest_ms,
            newest_ms,
            "final",
            text,
            DIGEST,
            project,
            fields=fields,
        )


def find_digest(store: RecordStore, tenant: str, id_: str) -> Record | None:
    """Compute and return the digest that an id names, or None if the id names no digest."""
    role, _, scope = id_.strip().removeprefix(DIGEST_PREFIX).partition(":")
    if not id_.strip().startswith(DIGEST_PREFIX) or role not in ROLES:
        return None
    if role == RESUME:
        task = tasks.find_task(store, tenant, scope)
        return Digests(store, tenant).resume(task) if task else None
    digests = Digests(store, tenant, scope)
    return digests.brief() if role == BRIEF else digests.library(role)


def distinct_values(artifacts: Iterable[Record], *names: str) -> list[str]:
    """Return the values of some fields across artifacts, without repeats."""
    values: dict[str, str] = {}
    for artifact in artifacts:
        for name in names:
            for value in map(str, field_values(artifact.fields, name)):
                values.setdefault(canonical(value), value)
    return list(values.values())


def require_artifact(context: Context, id_: str) -> Record:
    return find_digest(context.store, context.tenant, id_) or context.store.require(context.tenant, id_, ARTIFACT)
