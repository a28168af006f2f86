"""Defines a trail, which holds the symbols that an investigation visited and the claims that it made about them.

A trail is stored as a record. The symbols are that record's anchors, and claims refer to them by index.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.unicode import folded
from graphmind.memory.anchors.code import Location
from graphmind.memory.context import Context
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.records import SHORT_ID, TRAIL, Anchor, Record, now_ms
from graphmind.memory.text.wording import canonical

# A label is a title, which has to fit on a line of a list.
MAX_LABEL_CHARS = 200


class Visit(Struct, frozen=True, omit_defaults=True):
    annotation: str = ""
    relevance: float = 0.5


class Claim(Struct, frozen=True, omit_defaults=True):
    statement: str
    confidence: float = 0.5
    # These two hold the indexes of the symbols that are evidence for and against the claim.
    supporting: tuple[int, ...] = ()
    contradicting: tuple[int, ...] = ()
    from_hypotheses: tuple[int, ...] = ()


class Conflict(Struct, frozen=True):
    hypothesis_a: str
    hypothesis_b: str
    resolution: str  # This is `resolved` or `unresolved`.
    winner: str | None
    score_delta: float  # This is the difference between the two claims' confidences.


class Trail(Struct, frozen=True):
    """Holds the fields of a trail's record."""

    label: str
    summary: str = ""
    merged_into: str = ""
    visits: tuple[Visit, ...] = ()  # There is one visit for each of the record's anchors.
    hypotheses: tuple[Claim, ...] = ()
    conclusions: tuple[Claim, ...] = ()
    open_questions: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()

    def evidence_indexes(self, claim: Claim) -> list[int]:
        """Return the indexes of the symbols that are evidence for or against a claim or any hypothesis behind it."""
        evidence: list[int] = []
        for source in (claim, *(self.hypotheses[index] for index in claim.from_hypotheses)):
            evidence += (*source.supporting, *source.contradicting)
        return list(dict.fromkeys(evidence))

    @property
    def text(self) -> str:
        lines = [self.label, self.summary]
        lines += [f"Concluded: {claim.statement}" for claim in self.conclusions]
        lines += [f"Supposed: {claim.statement}" for claim in self.hypotheses]
        return "\n".join(filter(None, [*lines, *(f"Open: {question}" for question in self.open_questions)]))


def read_trail(record: Record) -> Trail:
    """Return a record's trail. Raise a `UsageError` if it is malformed, which can happen after an import."""
    try:
        trail = msgspec.convert(record.fields, Trail)
    except msgspec.ValidationError as error:
        raise UsageError(f"trail {record.id} is malformed: {error}") from None
    claims, indexes = (*trail.hypotheses, *trail.conclusions), range(len(record.anchors))
    if (
        len(trail.visits) != len(indexes)
        or any(index not in indexes for claim in claims for index in (*claim.supporting, *claim.contradicting))
        or any(index not in range(len(trail.hypotheses)) for claim in claims for index in claim.from_hypotheses)
    ):
        raise UsageError(f"trail {record.id} is malformed: it names a symbol or a hypothesis that it does not hold")
    return trail


class LocatedTrail(NamedTuple):
    """Holds a trail together with the current locations of its symbols."""

    record: Record
    trail: Trail
    locations: Sequence[Location]

    def symbols(self, indexes: Iterable[int]) -> set[tuple[str, str]]:
        return {(self.locations[index].path, self.locations[index].label) for index in indexes}


def claim_key(claim: Claim) -> str:
    """Return a key that is equal for claims that differ only in case and spacing."""
    return canonical(claim.statement)


def current_trails(context: Context) -> list[Record]:
    """Return the tenant's current trails, the latest first."""
    now = now_ms()
    return [record for record in reversed(context.store.of_kind(context.tenant, TRAIL)) if record.is_current(now)]


def find_trail(context: Context, name: str) -> Record:
    """Return the trail with this id, or else the latest trail with this label. An empty name means the latest trail."""
    if (record := context.store.find(context.tenant, name)) is not None:
        return context.store.require(context.tenant, record.id, TRAIL)
    for record in current_trails(context):
        if not name or folded(str(record.fields.get("label"))) == " ".join(folded(name).split()):
            return record
    raise NotFoundError(f"no trail has the id or label {name[:80]}" if name else "no trail has been saved")


def locate_trail(context: Context, record: Record) -> LocatedTrail:
    return LocatedTrail(record, read_trail(record), context.locator.locate_all(record) if record.anchors else [])


def store_trail(
    context: Context,
    author: str | None,
    trail: Trail,
    anchors: tuple[Anchor, ...],
    tags: tuple[str, ...],
    merged_from: Sequence[Record] = (),
) -> Record:
    """Store a trail, and mark the trails that it was merged from. A retry returns the record of its first try."""
    with context.transaction(author) as transaction:
        values = {"text": trail.text, "type": "trail", "project": context.project, "tags": tags, "anchors": anchors}
        draft = transaction.draft(TRAIL, "final", fields=msgspec.to_builtins(trail), **values)
        if earlier := RecentWrites(context.store, transaction, TRAIL, {draft.text}).take(draft):
            return earlier
        record = transaction.put("save", draft)
        for source in (context.store.require(context.tenant, trail_record.id) for trail_record in merged_from):
            transaction.update(
                "merge", source, record.id[-SHORT_ID:], fields={**source.fields, "merged_into": record.id}
            )
    return record
