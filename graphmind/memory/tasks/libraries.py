"""Collects the failures, decisions, evidence and highlights of all tasks.

Each such list is called a library, as in the memory tool memd. A highlight is a lesson that a record holds: a decision,
a tactic that worked, or a warning.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from graphmind.memory.records import ARTIFACT, Record
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.model import task_id_of
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.text.wording import canonical
from graphmind.render.untrusted import one_line

# A highlight's score adds up these weights. A lesson ranks highest if it was validated and many tasks repeat it.
_CATEGORY_SCORES = {"decision": 2.6, "tactic": 2.3, "warning": 1.7}
_TRUST_SCORES = {"verified": 1.6, "canonical": 1.0, "summarized": 0.4, "raw": 0.0}
_VALIDATED_SCORE, _PER_TASK, _PER_PROJECT, _PER_ARTIFACT = 1.1, 0.8, 1.0, 0.4
# This is the highest score possible. A highlight's confidence is its score divided by this.
_MAX_SCORE = 12.3


class LibraryEntry(NamedTuple):
    record: Record
    summary: str
    details: dict[str, Any]  # Each library has its own keys.


# A library is a function that takes the current records, the newest first, and returns its entries.
Library = Callable[[Sequence[Record], Trust], list[LibraryEntry]]


def failures(records: Sequence[Record], trust: Trust) -> list[LibraryEntry]:
    return [LibraryEntry(record, line, {}) for record in records if (line := tasks.failure_summary(record))]


def decisions(records: Sequence[Record], trust: Trust) -> list[LibraryEntry]:
    """Return the explicit decisions, followed by decisions implied by a task's finish, a review or a verification."""
    explicit = [
        LibraryEntry(record, line, {"explicit": True}) for record in records if (line := tasks.decision_summary(record))
    ]
    implied = (record for record in records if record.kind == ARTIFACT and not tasks.decision_summary(record))
    return explicit + [
        LibraryEntry(record, line, {"explicit": False}) for record in implied if (line := _implied_decision(record))
    ]


def _implied_decision(artifact: Record) -> str:
    if artifact.type == tasks.FINISH:
        return one_line("; ".join(artifact.fields.get("what_worked", ())) or artifact.fields.get("summary", ""))
    is_judgement = artifact.type in (tasks.REVIEW, tasks.VERIFICATION) and "summary" in artifact.fields
    return artifact.headline if is_judgement and not tasks.is_claim_check(artifact) else ""


def evidence(records: Sequence[Record], trust: Trust) -> list[LibraryEntry]:
    return [
        LibraryEntry(record, line, {"supports_claim": record.fields.get("supports_claim")})
        for record in records
        if (line := evidence_summary(record))
    ]


def evidence_summary(record: Record) -> str:
    """Return a record's evidence in one line, or an empty string if it holds none."""
    if record.kind != ARTIFACT:
        return record.headline if tasks.has_type_or_tag(record, {"kind:evidence"}) else ""
    if tasks.effective_type(record) == tasks.EVIDENCE:
        return one_line("; ".join(record.text[:1000].splitlines()))
    return one_line("; ".join(record.fields.get("validation", ())))


def highlights(records: Sequence[Record], trust: Trust) -> list[LibraryEntry]:
    """Return the lessons, the best supported first. A lesson that tasks repeat is listed once, and scores higher."""
    groups: dict[tuple[str, str], list[tuple[Record, str]]] = defaultdict(list)
    for record in records:
        for category, line in dict.fromkeys(_lessons(record)):
            groups[category, canonical(line)].append((record, line))
    entries = []
    for (category, _), group in groups.items():
        sources = [record for record, _ in group]
        task_count = len(set(map(task_id_of, sources)))
        validated = any("validation" in source.fields for source in sources)
        # A failure becomes a highlight only if it recurred or was validated.
        if category == "warning" and len(sources) < 2 and not validated:
            continue
        best, line = max(group, key=lambda pair: _TRUST_SCORES[trust.promotion(pair[0])])
        score = (
            _CATEGORY_SCORES[category]
            + _TRUST_SCORES[trust.promotion(best)]
            + _VALIDATED_SCORE * validated
            + _PER_TASK * min(task_count, 3)
            + _PER_PROJECT * min(len({source.project for source in sources}), 3)
            + _PER_ARTIFACT * min(len(sources), 4)
        )
        reasons = [f"in {task_count} task" if task_count == 1 else f"in {task_count} tasks", trust.promotion(best)]
        if validated:
            reasons.append("validated")
        details = {"category": category, "rationale": ", ".join(reasons), "support_count": len(sources)}
        entries.append(
            LibraryEntry(best, line, details | {"score": round(score, 2), "confidence": round(score / _MAX_SCORE, 2)})
        )
    return sorted(entries, key=lambda entry: -entry.details["score"])


def _lessons(record: Record) -> Iterator[tuple[str, str]]:
    """Yield the category and the text of each lesson in a record."""
    if decision := tasks.decision_summary(record):
        yield "decision", decision
    if record.kind == ARTIFACT:
        for line in record.fields.get("what_worked", ()):
            yield "tactic", one_line(line)
        for field in tasks.FAILURE_FIELDS:
            for line in record.fields.get(field, ()):
                yield "warning", one_line(line)
