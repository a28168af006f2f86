"""A lesson is one record that stands for several. Its sources stay, superseded."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.records import CHUNK, FACT, Link, Record
from graphmind.memory.store import Transaction
from graphmind.memory.text.duplicates import VARIANT_SEPARATOR, group_duplicates
from graphmind.memory.text.wording import canonical, parse_wording

LESSON = "kind:consolidated"

# A lesson must stay small enough to be shown. Every source names its lesson, however many there are.
_MAX_LINKS = 25
_MAX_GATHERED = 100  # Anchors, and likewise tags.
_MAX_WORDINGS = 8


class Draft(NamedTuple):
    text: str
    sources: Sequence[Record]
    replaces: Sequence[Record]  # Those of the sources of which it says everything.
    tags: Sequence[str] = ()
    confidence: float | None = None


def may_merge(record: Record, now: int) -> bool:
    """In code, every character counts."""
    return record.kind in (CHUNK, FACT) and record.is_current(now) and record.type != "code"


def drafts(records: Iterable[Record], near: float) -> list[Draft]:
    """A lesson for each group of near-duplicates. A chunk never becomes a fact, or leaves its project or episode."""
    apart = defaultdict(list)
    for record in records:
        apart[record.kind, record.project, record.fields.get("episode_id")].append(record)
    groups = (group for each in apart.values() for group in group_duplicates(each, near) if len(group) > 1)
    return [Draft(merged_text(part), part, part) for group in groups for part in _parts(group) if len(part) > 1]


def _parts(group: list[Record]) -> Iterator[list[Record]]:
    part: list[Record] = []
    gathered: tuple[set[Any], ...] = (set(), set(), set())
    for record in group:
        places = {(it.original.path, it.original.line, it.original.line_end) for it in record.anchors}
        own: tuple[set[Any], ...] = (places, set(record.tags), {parse_wording(record.text).words})
        limits = (_MAX_GATHERED, _MAX_GATHERED, _MAX_WORDINGS)
        if part and any(
            len(had | new) > max(most, len(had)) for had, new, most in zip(gathered, own, limits, strict=True)
        ):
            yield part
            part, gathered = [], (set(), set(), set())
        part.append(record)
        for had, new in zip(gathered, own, strict=True):
            had |= new
    yield part


def merged_text(sources: Iterable[Record]) -> str:
    """The fullest wording, and then each other that it does not hold. A word more can narrow what a text claims."""
    texts: dict[tuple[str, ...], str] = {}
    for text in (it.strip() for record in sources for it in record.text.split(VARIANT_SEPARATOR)):
        texts.setdefault(parse_wording(text).words, text)
    kept: list[str] = []
    for words in sorted(texts, key=len, reverse=True):
        sentences = re.compile(rf"(?:^|[.!] ){re.escape(canonical(texts[words]))}(?:[.!] |$)") if kept else None
        if not (sentences and any(sentences.search(canonical(it)) for it in kept)):
            kept.append(texts[words])
    return VARIANT_SEPARATOR.join(kept)


def gathered(sources: Sequence[Record], tags: Sequence[str] = ()) -> dict[str, Any]:
    """The values of a record that keeps all that these have, other than their text."""
    expiries = [it.expires_ms for it in sources]
    types = Counter(it.type for it in sources if it.type not in ("note", "fact"))
    return {
        "type": types.most_common(1)[0][0] if types else sources[0].type,
        "tags": tuple(dict.fromkeys([LESSON, *tags, *(tag for it in sources for tag in it.tags)])),
        "anchors": distinct_anchors(anchor for it in sorted(sources, key=_age) for anchor in it.anchors),
        "expires_ms": None if None in expiries else max(filter(None, expiries), default=None),
        "review_ms": min((it.review_ms for it in sources if it.review_ms is not None), default=None),
    }


def _age(record: Record) -> int:
    return -record.updated_ms


def store(transaction: Transaction, draft: Draft) -> Record:
    """The sources must be as the book now has them."""
    sources, first = draft.sources, draft.sources[0]
    own, replaced = {it.id for it in sources}, {it.id for it in draft.replaces}
    fields = {name: value for it in reversed(sources) for name, value in it.fields.items()}
    # One would stand in for the whole text, and the other would have the lesson counted as short-lived.
    fields = {name: value for name, value in fields.items() if name not in ("body_compressed", "tier", "confidence")}
    fields["source_count"] = sum(it.fields.get("source_count", 1) for it in sources)
    if first.kind == FACT:
        fields["importance"] = max(it.fields["importance"] for it in sources)
    if draft.confidence is not None:
        fields["confidence"] = draft.confidence
    outward = {(link.to, link.type): link for it in sources for link in it.links if link.type != "SUPERSEDES"}
    links = [link for link in outward.values() if link.to not in own]
    links += [
        Link(it.id, "SUPERSEDES" if it.id in replaced else "BUILDS_ON", transaction.now) for it in sources[:_MAX_LINKS]
    ]
    lesson = transaction.create(
        "consolidate",
        first.kind,
        "confirmed" if first.kind == FACT else "final",
        text=draft.text,
        project=first.project if len({it.project for it in sources}) == 1 else "",
        fields=fields,
        links=tuple(links),
        **gathered(sources, draft.tags),
    )
    for source in draft.replaces:
        retire(transaction, source, lesson)
    return lesson


def retire(transaction: Transaction, record: Record, successor: Record, **fields: str) -> None:
    noted = {**record.fields, **fields, "superseded_by": successor.id}
    transaction.update("supersede", record, successor.id, status="superseded", fields=noted)


def worth_sharing(
    records: Iterable[Record], shared: Sequence[Record], near: float, coming: set[str]
) -> list[list[Record]]:
    """Lessons, and what several projects have each noted, unless the shared tenant has it already.

    In a dry run, the records that are `coming` stand for the lessons that would be made of them.
    """
    known = {parse_wording(it.text).words for it in shared}
    return [
        part
        for group in group_duplicates(records, near)
        if len({it.project for it in group}) > 1 or any(LESSON in it.tags or it.id in coming for it in group)
        for part in _parts(group)
        if parse_wording(merged_text(part)).words not in known
    ]


def share(transaction: Transaction, sources: Sequence[Record], tenant: str) -> Record:
    """A copy, as a chunk: one tenant cannot confirm a fact for another."""
    own, transaction.tenant = transaction.tenant, tenant
    fields = {"promoted_from": sources[0].id, "source_tenant": own}
    copy = transaction.create("promote", CHUNK, "final", text=merged_text(sources), fields=fields, **gathered(sources))
    transaction.tenant = own
    return copy
