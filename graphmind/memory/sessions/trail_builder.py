"""Builds a trail from the symbols that a session looked at and the claims that the caller makes.

A trail is the saved record of an investigation. A claim is a hypothesis or a conclusion.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from graphmind.base.errors import UsageError
from graphmind.memory.anchors import definitions
from graphmind.memory.anchors.create import anchors_for_mentions, anchors_for_symbol, find_mentions
from graphmind.memory.context import Context
from graphmind.memory.records import TRAIL, Anchor, require_text
from graphmind.memory.sessions.summaries import latest_distinct, read_events
from graphmind.memory.sessions.trails import Claim, Trail, Visit, claim_key

# A trail keeps this many of the session's most recently viewed symbols. Earlier symbols were usually dead ends.
MAX_VISITED = 60
# A caller may name at most this many symbols in one list, because each symbol has to be looked up.
MAX_NAMED_SYMBOLS = 200


Statement = Annotated[str, Meta(min_length=1, max_length=10_000)]


Fraction = Annotated[float, Meta(ge=0, le=1)]


SymbolNames = Annotated[list[str], Meta(max_length=MAX_NAMED_SYMBOLS)]


class VisitInput(Struct, forbid_unknown_fields=True):
    node_external_id: str  # This is the name of the symbol.
    annotation: Annotated[str, Meta(max_length=10_000)] = ""
    relevance: Fraction = 0.5


class ClaimInput(Struct, forbid_unknown_fields=True):
    statement: Statement
    confidence: Fraction = 0.5
    supporting_nodes: SymbolNames = []
    contradicting_nodes: SymbolNames = []
    from_hypotheses: list[int | str] = []  # Each item is a hypothesis's index from 0, or its statement.


T = TypeVar("T", VisitInput, ClaimInput)


def parse_inputs(values: Iterable[str | T], type_: type[T]) -> list[T]:
    """Convert each string to a visit or a claim.

    A string may hold JSON, which is how a command line gives a structure.
    """
    items: list[T] = []
    for value in values:
        if not isinstance(value, str):
            items.append(value)
        elif not re.match(r'\s*(\[\s*)?\{\s*"', value):
            items.append(type_(require_text(value)))
        else:
            try:
                decoded = msgspec.json.decode(value, type=list[type_] | type_)  # type: ignore[valid-type]
            except msgspec.DecodeError as error:
                raise UsageError(f"trail.save: {value[:60]} looks like JSON, but: {error}") from None
            items += decoded if isinstance(decoded, list) else [decoded]
    return items


class TrailBuilder:
    """Collects a trail's symbols as a list of distinct anchors. Claims refer to symbols by their index in that list."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._indexes: dict[tuple[str, int, int, str], int] = {}
        self.anchors: list[Anchor] = []
        self.visits: list[Visit] = []

    def add(self, anchors: Iterable[Anchor], visit: Visit | None = None) -> list[int]:
        """Add the anchors that are new, and return the index of each."""
        indexes = []
        for anchor in anchors:
            capture = anchor.original
            index = self._indexes.setdefault(
                (capture.path, capture.line, capture.line_end, capture.kind), len(self.anchors)
            )
            if index == len(self.anchors):
                self.anchors.append(anchor)
                self.visits.append(Visit())
            self.visits[index] = visit or self.visits[index]
            indexes.append(index)
        return indexes

    def add_named(self, name: str, visit: Visit | None = None) -> list[int]:
        """Add a symbol by name, and return the indexes of its anchors.

        If the name is ambiguous, it means the definition of that name that is already in the trail.
        """
        try:
            return self.add(anchors_for_symbol(self._context.locator.code, name, self._context.path), visit)
        except UsageError:
            if len({anchor.original.path for anchor in self._anchors_named(name)}) != 1:
                raise
            return self.add(self._anchors_named(name), visit)

    def _anchors_named(self, name: str) -> list[Anchor]:
        return [anchor for anchor in self.anchors if name in (anchor.original.name, anchor.original.label)]

    def add_viewed(self, path: str, label: str) -> None:
        """Add a symbol that the session looked at, unless it has since been renamed or removed."""
        code = self._context.locator.code
        if file := code.file(path):
            nodes = [node for node in code.source(file).nodes if (node.label == label if label else not node.parent)]
            self.add(Anchor(definitions.capture_definition(code, node)) for node in nodes[:3])

    def _add_mentioned(self, text: str) -> list[int]:
        """Add the symbols that a text writes as code, and return their indexes.

        The result also includes each symbol already in the trail whose name is a plain word of the text.
        """
        indexes = self.add(anchors_for_mentions(self._context.locator.code, find_mentions(text), self._context.path))
        words = set(re.findall(r"\w+", text)) - {self.anchors[index].original.name for index in indexes}
        return indexes + [
            index
            for index, anchor in enumerate(self.anchors)
            if anchor.original.name in words and anchor.original.kind != "module"
        ]

    def claim(self, claim_input: ClaimInput, hypotheses: Sequence[Claim]) -> Claim:
        contradicting = [index for name in claim_input.contradicting_nodes for index in self.add_named(name)]
        supporting = [index for name in claim_input.supporting_nodes for index in self.add_named(name)]
        if not claim_input.supporting_nodes:
            with suppress(UsageError):
                supporting = [
                    index for index in self._add_mentioned(claim_input.statement) if index not in contradicting
                ]
        from_hypotheses = [_hypothesis_index(reference, hypotheses) for reference in claim_input.from_hypotheses]
        index_lists = (tuple(dict.fromkeys(indexes)) for indexes in (supporting, contradicting, from_hypotheses))
        return Claim(require_text(claim_input.statement).strip(), claim_input.confidence, *index_lists)

    def build(
        self,
        label: str,
        summary: str,
        hypotheses: Sequence[ClaimInput],
        conclusions: Sequence[ClaimInput],
        questions: Iterable[str],
    ) -> Trail:
        """Return the trail. The symbols that its claims name are added to `anchors`."""
        hypothesis_claims = tuple(self.claim(hypothesis, ()) for hypothesis in hypotheses)
        conclusion_claims = tuple(self.claim(conclusion, hypothesis_claims) for conclusion in conclusions)
        open_questions = tuple(dict.fromkeys(filter(None, map(str.strip, questions))))
        return Trail(
            label, summary.strip(), "", tuple(self.visits), hypothesis_claims, conclusion_claims, open_questions
        )


def _hypothesis_index(reference: int | str, hypotheses: Sequence[Claim]) -> int:
    for index, hypothesis in enumerate(hypotheses):
        if str(reference) == str(index) or claim_key(Claim(str(reference))) == claim_key(hypothesis):
            return index
    raise UsageError(f"from_hypotheses: {reference!r:.80} is neither a hypothesis's statement nor its position from 0")


def viewed_symbols(context: Context, session_id: str | None, label: str) -> list[tuple[str, str]]:
    """Return the path and label of each symbol that a session looked at.

    Symbols are left out if the session only saw them before it saved a trail with a label other than `label`.
    """
    session = session_id or context.activity.current()
    events = read_events(context.activity, session, context.tenant) if session else []
    if session_id and not events:
        raise UsageError(f"no session is named {session_id[:80]}; `report efficiency` lists them")
    records = context.store.records

    def is_other_trail(id_: str) -> bool:
        record = records.get(id_)
        return record is not None and record.kind == TRAIL and record.fields.get("label") != label.strip()

    start = 0
    for index, event in enumerate(events):
        if event.op == "trail.save" and any(map(is_other_trail, event.wrote)):
            start = index
    return latest_distinct((symbol for event in events[start:] for symbol in event.seen), MAX_VISITED)[::-1]
