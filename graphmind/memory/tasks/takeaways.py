"""The few records that are most worth reading before any work, and why each was chosen or passed over."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from graphmind.memory.notes.lifetimes import is_routine, priority_of
from graphmind.memory.records import ARTIFACT, CHUNK, FACT, Record, now_ms
from graphmind.memory.store import RecordStore
from graphmind.memory.tasks import libraries
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import HIGHLIGHTS, LIBRARIES, Digests
from graphmind.memory.text.wording import canonical
from graphmind.render.untrusted import one_line

PROJECT, TENANT, CROSS_TENANT = "project", "tenant", "cross_tenant"
SHOWN = "displayed"
DECISIONS, FIXES, FAILURES = "Decisions", "Validated Fixes", "Known Failures"
COMMANDS, FOLLOW_UPS, EVIDENCE, OTHER = "Commands/Paths", "Open Follow-ups", "Evidence", "Other Takeaways"
CATEGORIES = (DECISIONS, FIXES, FAILURES, COMMANDS, FOLLOW_UPS, EVIDENCE, OTHER)

_KIND_WEIGHTS = {"decision": 12, "finish": 10, "evidence": 8, "failure": 8, "run": 5, "progress": 3}
_CONTEXT_WEIGHTS = {"ctx:file:": 5, "ctx:subsystem:": 4}
_TYPE_WEIGHTS = {"decision": 10, "summary": 6, "research": 5, "trace": 3, "plan": 2}
# The tag and the type that a note would have, if it said what an artifact does.
_AS_A_NOTE = {
    tasks.DECISION: ("kind:decision", "decision"),
    tasks.FINISH: ("kind:finish", "summary"),
    tasks.EVIDENCE: ("kind:evidence", "research"),
    tasks.RUN_FINISH: ("kind:run", "trace"),
    tasks.PROGRESS: ("kind:progress", "summary"),
    tasks.START: ("kind:progress", "plan"),
}
_RECURRING = ("kind:", "ctx:", "priority:", "importance:")
_LESSON, _SHARED_PRIORITY, _OLD_MS = "kind:consolidated", 8, 30 * 86_400_000
_ACTION = re.compile(r"(?i)\bagent action:[^\n]*")
_WIDTH = 320


@dataclass
class Takeaway:
    record: Record
    scope: str
    category: str
    text: str
    sources: list[str]  # The libraries that hold it.
    components: dict[str, float]
    decision: str = ""  # `displayed`, or why it is not.

    @property
    def score(self) -> float:
        return round(sum(self.components.values()), 2)


def takeaways(store: RecordStore, tenant: str, project: str, limits: dict[str, int]) -> list[Takeaway]:
    """Every candidate, the best first. `limits` says how many of each scope are displayed."""
    digests, now = Digests(store, tenant), now_ms()
    records = digests.records + (_lessons_of_others(store, tenant, now) if limits.get(CROSS_TENANT) else [])
    sources: dict[str, dict[str, float]] = defaultdict(dict)
    for role in LIBRARIES:
        for entry in digests.entries(role, notes=True):
            sources[entry.record.id].setdefault(role, entry.details.get("score", 0))
    shared = Counter(tag for record in records for tag in _tags(record) if tag.startswith(_RECURRING))
    # An open task is told once, by its start, with where it has got to.
    opened = {start.id: task for task in digests.tasks if task.is_open and (start := task.latest(tasks.START))}

    def candidate(record: Record) -> Takeaway:
        scope = CROSS_TENANT if record.tenant != tenant else PROJECT if project in ("", record.project) else TENANT
        category, text = _told(record)
        if task := opened.get(record.id):
            category, text = FOLLOW_UPS, task.goal + f". Next: {task.next_step}" * bool(task.next_step)
        components = _components(record, sources[record.id], shared.__getitem__, now)
        verdicts = digests.trust.verdicts(record)
        components["open_task"] = 15 * (record.id in opened)
        components["verification"] = -15 if verdicts.refuting else 15 * bool(verdicts.supporting)
        return Takeaway(record, scope, category, one_line(text, _WIDTH), list(sources[record.id]), components)

    ranked = sorted(map(candidate, records), key=lambda it: -it.score)
    seen, shown = set(), Counter[str]()
    for it in ranked:
        if not it.category:
            it.decision = "routine"
        elif canonical(it.text) in seen:
            it.decision = "duplicate"
        elif shown[it.scope] >= limits.get(it.scope, 0):
            it.decision = "below_limit"
        else:
            it.decision = SHOWN
            shown[it.scope] += 1
            seen.add(canonical(it.text))
    return ranked


def _lessons_of_others(store: RecordStore, tenant: str, now: int) -> list[Record]:
    others = (it for it in store.records.values() if it.tenant != tenant and it.kind == CHUNK and it.is_current(now))
    return tasks.newest_first(it for it in others if _LESSON in _tags(it) and priority_of(it.tags) >= _SHARED_PRIORITY)


def _tags(record: Record) -> set[str]:
    tags = {tag.casefold() for tag in record.tags}
    if record.kind == ARTIFACT:
        tags |= {*_AS_A_NOTE.get(tasks.role_of(record), ())[:1], *["kind:failure"] * bool(tasks.what_failed(record))}
    return tags


def _components(record: Record, sources: dict[str, float], sharing: Callable[[str], int], now: int) -> dict[str, float]:
    tags, priority = _tags(record), priority_of(record.tags)
    type_ = _AS_A_NOTE.get(tasks.role_of(record), ("", ""))[1] if record.kind == ARTIFACT else record.type
    # Every fact has an importance, so it says less than a priority that somebody chose to give.
    importance = 5 * record.fields.get("importance", 0) if record.kind == FACT else 0
    return {
        "explicit": max(10 * priority if priority <= 10 else min(priority, 100), importance),
        "kind_weight": sum(weight for kind, weight in _KIND_WEIGHTS.items() if f"kind:{kind}" in tags)
        + sum(weight for start, weight in _CONTEXT_WEIGHTS.items() for tag in tags if tag.startswith(start)),
        "type_weight": _TYPE_WEIGHTS.get(type_, 0),
        "recurrence": sum(min(sharing(tag) - 1, 5) for tag in tags if tag.startswith(_RECURRING)),
        "multi_query": 3 * max(len(sources) - 1, 0),
        "search_score": 2 * sources.get(HIGHLIGHTS, 0),
        "library_bonus": 15 * (_LESSON in tags),
        "staleness_penalty": -2 * (now - record.updated_ms > _OLD_MS),
    }


def _told(record: Record) -> tuple[str, str]:
    """Its category and what it says. Neither, if it only marks time."""
    return _artifact_told(record) if record.kind == ARTIFACT else _note_told(record)


def _artifact_told(artifact: Record) -> tuple[str, str]:
    if decided := tasks.what_was_decided(artifact):
        return DECISIONS, decided
    fields, failed = artifact.fields, tasks.what_failed(artifact)
    parts = {
        FIXES if "validation" in fields else OTHER: "; ".join(fields.get("what_worked", ())),
        FAILURES: failed,
        FOLLOW_UPS: "; ".join(fields.get("followups", ())),
        EVIDENCE: libraries.what_was_shown(artifact),
    }
    labels = {FAILURES: "Failed", FOLLOW_UPS: "Follow up", EVIDENCE: "Checked"}
    if told := [(category, text) for category, text in parts.items() if text]:
        return told[0][0], ". ".join([told[0][1], *(f"{labels[category]}: {text}" for category, text in told[1:])])
    if artifact.type == tasks.RUN_FINISH and "command" in fields:
        return COMMANDS, artifact.headline
    return (OTHER, artifact.headline) if priority_of(artifact.tags) or artifact.type == tasks.REVISION else ("", "")


def _note_told(note: Record) -> tuple[str, str]:
    action = _ACTION.search(note.text)
    # What to do about it must outlast any cut.
    text = f"{one_line(note.text[: action.start()], _WIDTH // 2)} {action[0]}" if action else note.text
    tags = _tags(note)
    categories = {
        DECISIONS: tasks.what_was_decided(note),
        FIXES: note.type == "fix" or not tags.isdisjoint(("kind:fix", "kind:finish")),
        FAILURES: tasks.what_failed(note),
        COMMANDS: note.type == "command" or not tags.isdisjoint(("kind:command", "kind:run")),
        FOLLOW_UPS: note.type == "plan" or not tags.isdisjoint(("kind:followup", "todo")),
        EVIDENCE: libraries.what_was_shown(note),
        OTHER: action
        or priority_of(tags)
        or not (note.type in ("code", "trace", "message") or is_routine(note.text, note.type, tags)),
    }
    return next((category for category, applies in categories.items() if applies), ""), text
