"""What all the tasks together have shown: their failures, decisions, evidence and highlights."""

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

_CATEGORIES = {"decision": 2.6, "tactic": 2.3, "warning": 1.7}
_PROMOTIONS = {"verified": 1.6, "canonical": 1.0, "summarized": 0.4, "raw": 0.0}
_VALIDATED, _PER_TASK, _PER_PROJECT, _PER_ARTIFACT = 1.1, 0.8, 1.0, 0.4
_BEST_SCORE = 12.3


class Entry(NamedTuple):
    record: Record
    summary: str
    details: dict[str, Any]  # Particular to its library.


# Each takes current records, the newest first.
Library = Callable[[Sequence[Record], Trust], list[Entry]]


def failures(records: Sequence[Record], trust: Trust) -> list[Entry]:
    return [Entry(it, line, {}) for it in records if (line := tasks.what_failed(it))]


def decisions(records: Sequence[Record], trust: Trust) -> list[Entry]:
    """Those that were recorded as decisions, then those that finishes, reviews and verifications imply."""
    explicit = [Entry(it, line, {"explicit": True}) for it in records if (line := tasks.what_was_decided(it))]
    implied = (it for it in records if it.kind == ARTIFACT and not tasks.what_was_decided(it))
    return explicit + [Entry(it, line, {"explicit": False}) for it in implied if (line := _implied(it))]


def _implied(artifact: Record) -> str:
    if artifact.type == tasks.FINISH:
        return one_line("; ".join(artifact.fields.get("what_worked", ())) or artifact.fields.get("summary", ""))
    judges = artifact.type in (tasks.REVIEW, tasks.VERIFICATION) and "summary" in artifact.fields
    return artifact.headline if judges and not tasks.is_claim_check(artifact) else ""


def evidence(records: Sequence[Record], trust: Trust) -> list[Entry]:
    return [
        Entry(it, line, {"supports_claim": it.fields.get("supports_claim")})
        for it in records
        if (line := what_was_shown(it))
    ]


def what_was_shown(record: Record) -> str:
    """Empty if the record holds no evidence."""
    if record.kind != ARTIFACT:
        return record.headline if tasks.is_marked(record, {"kind:evidence"}) else ""
    if tasks.role_of(record) == tasks.EVIDENCE:
        return one_line("; ".join(record.text[:1000].splitlines()))
    return one_line("; ".join(record.fields.get("validation", ())))


def highlights(records: Sequence[Record], trust: Trust) -> list[Entry]:
    """The lessons, the best supported first. One that several tasks repeat is listed once, and counts for more."""
    groups: dict[tuple[str, str], list[tuple[Record, str]]] = defaultdict(list)
    for record in records:
        for category, line in dict.fromkeys(_lessons(record)):
            groups[category, canonical(line)].append((record, line))
    found = []
    for (category, _), group in groups.items():
        sources = [record for record, _ in group]
        task_count, validated = len(set(map(task_id_of, sources))), any("validation" in it.fields for it in sources)
        # A warning that came up once, and that nobody checked, is only a failure.
        if category == "warning" and len(sources) < 2 and not validated:
            continue
        best, line = max(group, key=lambda it: _PROMOTIONS[trust.promotion(it[0])])
        score = (
            _CATEGORIES[category]
            + _PROMOTIONS[trust.promotion(best)]
            + _VALIDATED * validated
            + _PER_TASK * min(task_count, 3)
            + _PER_PROJECT * min(len({it.project for it in sources}), 3)
            + _PER_ARTIFACT * min(len(sources), 4)
        )
        reasons = [f"in {task_count} task{'s' * (task_count > 1)}", trust.promotion(best), *["validated"] * validated]
        details = {"category": category, "rationale": ", ".join(reasons), "support_count": len(sources)}
        found.append(
            Entry(best, line, details | {"score": round(score, 2), "confidence": round(score / _BEST_SCORE, 2)})
        )
    return sorted(found, key=lambda it: -it.details["score"])


def _lessons(record: Record) -> Iterator[tuple[str, str]]:
    if decided := tasks.what_was_decided(record):
        yield "decision", decided
    for category, name in (("tactic", "what_worked"), *(("warning", it) for it in tasks.FAILURE_FIELDS)):
        yield from ((category, one_line(line)) for line in record.fields.get(name, ()) if record.kind == ARTIFACT)
