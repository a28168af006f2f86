"""Ranks the takeaways, which are the records most worth reading before starting work.

Each takeaway also records why it is displayed or left out.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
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
DISPLAYED = "displayed"
DECISIONS, FIXES, FAILURES = "Decisions", "Validated Fixes", "Known Failures"
COMMANDS, FOLLOW_UPS, EVIDENCE, OTHER = "Commands/Paths", "Open Follow-ups", "Evidence", "Other Takeaways"
CATEGORIES = (DECISIONS, FIXES, FAILURES, COMMANDS, FOLLOW_UPS, EVIDENCE, OTHER)

# A takeaway's score adds up these weights for its tags and type, so that decisions and outcomes come before progress.
_KIND_WEIGHTS = {"decision": 12, "finish": 10, "evidence": 8, "failure": 8, "run": 5, "progress": 3}
_CONTEXT_WEIGHTS = {"ctx:file:": 5, "ctx:subsystem:": 4}
_TYPE_WEIGHTS = {"decision": 10, "summary": 6, "research": 5, "trace": 3, "plan": 2}
# An artifact (a recorded step of a task) is scored like a note that has the tag and the type given here.
_NOTE_EQUIVALENTS = {
    tasks.DECISION: ("kind:decision", "decision"),
    tasks.FINISH: ("kind:finish", "summary"),
    tasks.EVIDENCE: ("kind:evidence", "research"),
    tasks.RUN_FINISH: ("kind:run", "trace"),
    tasks.PROGRESS: ("kind:progress", "summary"),
    tasks.START: ("kind:progress", "plan"),
}
# A record scores higher if other records share its tags with these prefixes.
_RECURRING_TAG_PREFIXES = ("kind:", "ctx:", "priority:", "importance:")
# This tag marks a lesson, which is one record that merges several similar notes.
_LESSON_TAG = "kind:consolidated"
# Another tenant's lesson is offered only if it has at least this priority. A lesson gets it only with evidence.
_MIN_SHARED_PRIORITY = 8
# A record that has not changed for this long loses a little of its score.
_STALE_AFTER_MS = 30 * 86_400_000
# A note may have a line that tells an agent what to do, which starts with "Agent action:".
_ACTION = re.compile(r"(?i)\bagent action:[^\n]*")
# A takeaway is cut to this many characters, so that a dozen fit in the default budget.
_MAX_TEXT_CHARS = 320


@dataclass
class Takeaway:
    record: Record
    scope: str  # This is `PROJECT`, `TENANT` or `CROSS_TENANT`.
    category: str
    text: str
    sources: list[str]  # These name the lists that hold the record, such as the list of all failures.
    components: dict[str, float]  # These parts add up to the score.
    decision: str = ""  # This is `displayed`, or the reason why the takeaway is not displayed.

    @property
    def score(self) -> float:
        return round(sum(self.components.values()), 2)


def rank_takeaways(store: RecordStore, tenant: str, project: str, limits: dict[str, int]) -> list[Takeaway]:
    """Return every candidate, the best first. `limits` says how many of each scope are displayed."""
    digests, now = Digests(store, tenant), now_ms()
    records = list(digests.records)
    if limits.get(CROSS_TENANT):
        records += _other_tenants_lessons(store, tenant, now)
    sources: dict[str, dict[str, float]] = defaultdict(dict)
    for role in LIBRARIES:
        for entry in digests.entries(role, notes=True):
            sources[entry.record.id].setdefault(role, entry.details.get("score", 0))
    tag_counts = Counter(tag for record in records for tag in _tags(record) if tag.startswith(_RECURRING_TAG_PREFIXES))
    # An open task gives one takeaway, which is attached to its start artifact and shows its goal and next step.
    open_tasks = {start.id: task for task in digests.tasks if task.is_open and (start := task.latest(tasks.START))}

    def candidate(record: Record) -> Takeaway:
        scope = PROJECT if project in ("", record.project) else TENANT
        if record.tenant != tenant:
            scope = CROSS_TENANT
        category, text = _categorize_artifact(record) if record.kind == ARTIFACT else _categorize_note(record)
        if task := open_tasks.get(record.id):
            category = FOLLOW_UPS
            text = f"{task.goal}. Next: {task.next_step}" if task.next_step else task.goal
        components = _score_components(record, sources[record.id], tag_counts, now)
        verdicts = digests.trust.verdicts(record)
        components["open_task"] = 15 if record.id in open_tasks else 0
        components["verification"] = 15 if verdicts.supporting else 0
        if verdicts.refuting:
            components["verification"] = -15
        return Takeaway(record, scope, category, one_line(text, _MAX_TEXT_CHARS), list(sources[record.id]), components)

    ranked = sorted(map(candidate, records), key=lambda takeaway: -takeaway.score)
    displayed_texts, displayed = set(), Counter[str]()
    for takeaway in ranked:
        if not takeaway.category:
            takeaway.decision = "routine"
        elif canonical(takeaway.text) in displayed_texts:
            takeaway.decision = "duplicate"
        elif displayed[takeaway.scope] >= limits.get(takeaway.scope, 0):
            takeaway.decision = "below_limit"
        else:
            takeaway.decision = DISPLAYED
            displayed[takeaway.scope] += 1
            displayed_texts.add(canonical(takeaway.text))
    return ranked


def _other_tenants_lessons(store: RecordStore, tenant: str, now: int) -> list[Record]:
    others = (
        record
        for record in store.records.values()
        if record.tenant != tenant and record.kind == CHUNK and record.is_current(now)
    )
    return tasks.newest_first(
        record for record in others if _LESSON_TAG in _tags(record) and priority_of(record.tags) >= _MIN_SHARED_PRIORITY
    )


def _tags(record: Record) -> set[str]:
    """Return a record's tags in lower case. An artifact also gets the tags that an equivalent note would have."""
    tags = {tag.casefold() for tag in record.tags}
    if record.kind == ARTIFACT:
        if equivalent := _NOTE_EQUIVALENTS.get(tasks.effective_type(record)):
            tags.add(equivalent[0])
        if tasks.failure_summary(record):
            tags.add("kind:failure")
    return tags


def _score_components(
    record: Record, sources: dict[str, float], tag_counts: Counter[str], now: int
) -> dict[str, float]:
    tags, priority = _tags(record), priority_of(record.tags)
    type_ = _NOTE_EQUIVALENTS.get(tasks.effective_type(record), ("", ""))[1] if record.kind == ARTIFACT else record.type
    # A fact's importance weighs half as much as a priority tag, because every fact has an importance by default.
    importance = 5 * record.fields.get("importance", 0) if record.kind == FACT else 0
    priority_score = 10 * priority if priority <= 10 else min(priority, 100)
    # The keys appear in answers. `multi_query` rewards a record that is in several lists, such as decisions and
    # evidence. `search_score` is its score as a highlight, and `library_bonus` rewards a lesson.
    return {
        "explicit": max(priority_score, importance),
        "kind_weight": sum(weight for kind, weight in _KIND_WEIGHTS.items() if f"kind:{kind}" in tags)
        + sum(weight for start, weight in _CONTEXT_WEIGHTS.items() for tag in tags if tag.startswith(start)),
        "type_weight": _TYPE_WEIGHTS.get(type_, 0),
        "recurrence": sum(min(tag_counts[tag] - 1, 5) for tag in tags if tag.startswith(_RECURRING_TAG_PREFIXES)),
        "multi_query": 3 * max(len(sources) - 1, 0),
        "search_score": 2 * sources.get(HIGHLIGHTS, 0),
        "library_bonus": 15 if _LESSON_TAG in tags else 0,
        "staleness_penalty": -2 if now - record.updated_ms > _STALE_AFTER_MS else 0,
    }


def _categorize_artifact(artifact: Record) -> tuple[str, str]:
    """Return an artifact's category and text. Both are empty for a routine step."""
    if decided := tasks.decision_summary(artifact):
        return DECISIONS, decided
    fields, failed = artifact.fields, tasks.failure_summary(artifact)
    parts = {
        FIXES if "validation" in fields else OTHER: "; ".join(fields.get("what_worked", ())),
        FAILURES: failed,
        FOLLOW_UPS: "; ".join(fields.get("followups", ())),
        EVIDENCE: libraries.evidence_summary(artifact),
    }
    labels = {FAILURES: "Failed", FOLLOW_UPS: "Follow up", EVIDENCE: "Checked"}
    if present := [(category, text) for category, text in parts.items() if text]:
        (main_category, main_text), *others = present
        return main_category, ". ".join([main_text, *(f"{labels[category]}: {text}" for category, text in others)])
    if artifact.type == tasks.RUN_FINISH and "command" in fields:
        return COMMANDS, artifact.headline
    return (OTHER, artifact.headline) if priority_of(artifact.tags) or artifact.type == tasks.REVISION else ("", "")


def _categorize_note(note: Record) -> tuple[str, str]:
    """Return a note's category and text. The category is empty for a routine note."""
    action = _ACTION.search(note.text)
    # The text before the "agent action" is shortened, so that the action itself is not cut off.
    text = f"{one_line(note.text[: action.start()], _MAX_TEXT_CHARS // 2)} {action[0]}" if action else note.text
    tags = _tags(note)
    categories = {
        DECISIONS: tasks.decision_summary(note),
        FIXES: note.type == "fix" or not tags.isdisjoint(("kind:fix", "kind:finish")),
        FAILURES: tasks.failure_summary(note),
        COMMANDS: note.type == "command" or not tags.isdisjoint(("kind:command", "kind:run")),
        FOLLOW_UPS: note.type == "plan" or not tags.isdisjoint(("kind:followup", "todo")),
        EVIDENCE: libraries.evidence_summary(note),
        OTHER: action
        or priority_of(tags)
        or not (note.type in ("code", "trace", "message") or is_routine(note.text, note.type, tags)),
    }
    return next((category for category, applies in categories.items() if applies), ""), text
