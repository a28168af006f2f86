"""Summaries of many artifacts. Each is computed when it is asked for, so none is stored, stale or open to forgery.

A digest's id says how to compute it: `digest:ROLE`, followed by `:PROJECT`, or by `:TASK` for a task's.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Final

from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.store import RecordStore
from graphmind.memory.tasks import libraries
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import values_of
from graphmind.memory.tasks.libraries import Entry, Library
from graphmind.memory.tasks.model import DIGEST, Task
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.text.wording import canonical
from graphmind.render.budget import pluralize

PREFIX: Final = "digest:"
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

_LINES = 20


class Digests:
    """Those of one project or, without one, of the whole tenant."""

    def __init__(self, store: RecordStore, tenant: str, project: str | None = None) -> None:
        self._store, self._tenant, self._project = store, tenant, project or None
        self.trust = Trust(store, tenant)

    @cached_property
    def records(self) -> list[Record]:
        """Notes and confirmed facts too."""
        current = tasks.current(self._store, self._tenant)
        return [it for it in current if self._project in (None, it.project) and it.type != DIGEST]

    @cached_property
    def tasks(self) -> list[Task]:
        return [it for it in tasks.tasks_of(self._store, self._tenant) if self._project in (None, it.project)]

    def entries(self, role: str, *, notes: bool = False) -> list[Entry]:
        return LIBRARIES[role]([it for it in self.records if notes or it.kind == ARTIFACT], self.trust)

    def library(self, role: str) -> Record:
        entries = self.entries(role)
        summary = f"{role.replace('_', ' ').capitalize()}: {pluralize(len(entries), 'item')}"
        return self._digest(role, summary, [(it.record, it.summary) for it in entries])

    def brief(self) -> Record:
        opened = [it for it in self.tasks if it.is_open]
        decided, failed = (self.entries(role, notes=True) for role in (DECISIONS, FAILURES))
        decided = [it for it in decided if it.details["explicit"]]
        counts = {"open task": len(opened), "finished task": len(self.tasks) - len(opened)}
        counts |= {"decision": len(decided), "failure": len(failed)}
        lines = [(it.artifacts[-1], f"Open: {it.goal}") for it in opened[: _LINES // 3]]
        lines += [(it.record, it.summary) for some in (decided, failed) for it in some[: _LINES // 3]]
        return self._digest(BRIEF, ", ".join(pluralize(count, noun) for noun, count in counts.items()), lines)

    def resume(self, task: Task) -> Record:
        lines = [(it, it.headline) for it in reversed(task.standing)]
        return self._digest(RESUME, f"{task.status}: {task.goal}", lines, task)

    def _digest(self, role: str, summary: str, lines: Sequence[tuple[Record, str]], task: Task | None = None) -> Record:
        scope, lines = task.id if task else self._project, lines[:_LINES]
        id_, at = PREFIX + role + f":{scope}" * bool(scope), max((it.created_ms for it, _ in lines), default=0)
        fields = {
            "task_id": task.id if task else id_,
            "thread_id": id_,
            "artifact_role": role,
            "summary": summary,
            "notes": [line for _, line in lines],
            "related_artifact_ids": list(dict.fromkeys(it.id for it, _ in lines if it.kind == ARTIFACT)),
        }
        text = "\n".join([summary, *(line for _, line in lines)])
        project = task.project if task else self._project or ""
        return Record(id_, ARTIFACT, self._tenant, "graphmind", at, at, "final", text, DIGEST, project, fields=fields)


def digest_of(store: RecordStore, tenant: str, id_: str) -> Record | None:
    """None if the id is not a digest's."""
    role, _, scope = id_.strip().removeprefix(PREFIX).partition(":")
    if not id_.strip().startswith(PREFIX) or role not in ROLES:
        return None
    if role == RESUME:
        task = tasks.find_task(store, tenant, scope)
        return Digests(store, tenant).resume(task) if task else None
    digests = Digests(store, tenant, scope)
    return digests.brief() if role == BRIEF else digests.library(role)


def gathered(artifacts: Iterable[Record], *names: str) -> list[str]:
    """What these fields hold, without repeats."""
    lines: dict[str, str] = {}
    for line in (str(it) for artifact in artifacts for name in names for it in values_of(artifact.fields, name)):
        lines.setdefault(canonical(line), line)
    return list(lines.values())
