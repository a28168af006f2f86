"""A trail: the symbols that an investigation visited, and what it made of them.

The symbols are the record's anchors. Everything else names them by position.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import Location
from graphmind.memory.records import Anchor, Record
from graphmind.memory.text.wording import canonical

# Two claims are at odds if they say different things and this much of their evidence is the same.
CONFLICT_SHARE = 0.3
# The more confident of them wins if it leads by this much.
DECISIVE_LEAD = 0.2


class Visit(Struct, frozen=True, omit_defaults=True):
    annotation: str = ""
    relevance: float = 0.5


class Claim(Struct, frozen=True, omit_defaults=True):
    statement: str
    confidence: float = 0.5
    supporting: tuple[int, ...] = ()
    contradicting: tuple[int, ...] = ()
    from_hypotheses: tuple[int, ...] = ()


class Conflict(Struct, frozen=True):
    hypothesis_a: str
    hypothesis_b: str
    resolution: str  # resolved or unresolved.
    winner: str | None
    score_delta: float


class Trail(Struct, frozen=True):
    """A record's fields."""

    label: str
    summary: str = ""
    merged_into: str = ""
    visits: tuple[Visit, ...] = ()  # One for each anchor.
    hypotheses: tuple[Claim, ...] = ()
    conclusions: tuple[Claim, ...] = ()
    open_questions: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()

    def rests_on(self, claim: Claim) -> list[int]:
        """Its own evidence, and that of the hypotheses that it was drawn from."""
        claims = [claim, *(self.hypotheses[at] for at in claim.from_hypotheses)]
        return list(dict.fromkeys(at for it in claims for at in (*it.supporting, *it.contradicting)))

    @property
    def text(self) -> str:
        lines = [self.label, self.summary]
        lines += [f"Concluded: {it.statement}" for it in self.conclusions]
        lines += [f"Supposed: {it.statement}" for it in self.hypotheses]
        return "\n".join(filter(None, [*lines, *(f"Open: {it}" for it in self.open_questions)]))


def trail_of(record: Record) -> Trail:
    """Raises a `UsageError` for one that does not hold together, such as an import that was edited by hand."""
    try:
        trail = msgspec.convert(record.fields, Trail)
    except msgspec.ValidationError as error:
        raise UsageError(f"trail {record.id} is malformed: {error}") from None
    claims, places = (*trail.hypotheses, *trail.conclusions), range(len(record.anchors))
    if (
        len(trail.visits) != len(places)
        or any(at not in places for it in claims for at in (*it.supporting, *it.contradicting))
        or any(at not in range(len(trail.hypotheses)) for it in claims for at in it.from_hypotheses)
    ):
        raise UsageError(f"trail {record.id} is malformed: it names a symbol or a hypothesis that it does not hold")
    return trail


class Located(NamedTuple):
    """A trail, and where its symbols are now."""

    record: Record
    trail: Trail
    places: Sequence[Location]

    def symbols(self, positions: Iterable[int]) -> set[tuple[str, str]]:
        return {(self.places[at].path, self.places[at].label) for at in positions}


def merge(label: str, sources: Sequence[Located]) -> tuple[Trail, tuple[Anchor, ...]]:
    """A symbol that two trails saw in different versions stays twice, since their claims rest on different code."""
    anchors: dict[tuple[str, str, str], tuple[Anchor, Visit]] = {}
    hypotheses: list[Claim] = []
    conclusions: list[Claim] = []
    for record, trail, places in sources:
        keys = [
            (at.path, at.label, it.original.fingerprint or it.original.text)
            for it, at in zip(record.anchors, places, strict=True)
        ]
        for key, anchor, visit in zip(keys, record.anchors, trail.visits, strict=True):
            anchor, old = anchors.get(key, (anchor, visit))
            annotation = "; ".join(dict.fromkeys(filter(None, (old.annotation, visit.annotation))))
            anchors[key] = anchor, Visit(annotation, max(old.relevance, visit.relevance))
        positions = {key: at for at, key in enumerate(anchors)}
        moved = [positions[key] for key in keys]
        supposed = [_add(hypotheses, _renumbered(it, moved, [])) for it in trail.hypotheses]
        for each in trail.conclusions:
            _add(conclusions, _renumbered(each, moved, supposed))
    trails = [it.trail for it in sources]
    merged = Trail(
        label,
        "\n".join(dict.fromkeys(it.summary for it in trails if it.summary)),
        "",
        tuple(visit for _, visit in anchors.values()),
        tuple(hypotheses),
        tuple(conclusions),
        tuple(dict.fromkeys(question for it in trails for question in it.open_questions)),
        tuple(dict.fromkeys([*(conflict for it in trails for conflict in it.conflicts), *_conflicts(sources)])),
    )
    return merged, tuple(anchor for anchor, _ in anchors.values())


def _renumbered(claim: Claim, symbols: Sequence[int], hypotheses: Sequence[int]) -> Claim:
    return replace(
        claim,
        supporting=tuple(symbols[at] for at in claim.supporting),
        contradicting=tuple(symbols[at] for at in claim.contradicting),
        from_hypotheses=tuple(hypotheses[at] for at in claim.from_hypotheses if at < len(hypotheses)),
    )


def wording(claim: Claim) -> str:
    return canonical(claim.statement)


def _add(claims: list[Claim], new: Claim) -> int:
    """Return its position. One that is already there gains its evidence."""
    for at, old in enumerate(claims):
        if wording(old) == wording(new):
            names = ("supporting", "contradicting", "from_hypotheses")
            united = {name: tuple(dict.fromkeys((*getattr(old, name), *getattr(new, name)))) for name in names}
            claims[at] = replace(old, confidence=max(old.confidence, new.confidence), **united)
            return at
    claims.append(new)
    return len(claims) - 1


def _conflicts(sources: Sequence[Located]) -> Iterator[Conflict]:
    for one, other in combinations(sources, 2):
        for kind in ("hypotheses", "conclusions"):
            theirs = [(it, other.symbols(other.trail.rests_on(it))) for it in getattr(other.trail, kind)]
            for first in getattr(one.trail, kind):
                ours = one.symbols(one.trail.rests_on(first))
                for second, evidence in theirs:
                    opposed = one.symbols(first.supporting) & other.symbols(second.contradicting)
                    opposed |= one.symbols(first.contradicting) & other.symbols(second.supporting)
                    share = len(ours & evidence) / max(len(ours), len(evidence), 1)
                    if opposed or (share >= CONFLICT_SHARE and wording(first) != wording(second)):
                        lead = round(abs(first.confidence - second.confidence), 6)
                        best = max(first, second, key=lambda it: it.confidence)
                        winner = best.statement if lead >= DECISIVE_LEAD else None
                        yield Conflict(
                            first.statement, second.statement, "resolved" if winner else "unresolved", winner, lead
                        )
