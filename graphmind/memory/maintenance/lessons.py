"""Merges near-duplicate notes into lessons.

A lesson is one record that supersedes several notes, which are its sources. The sources stay in the memory. A lesson
can hold several wordings, which are the different ways in which its sources said the same thing.
"""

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

# This tag marks a record as a lesson.
LESSON = "kind:consolidated"

# These limits keep a lesson small enough to be shown. A source that gets no link from the lesson still names the lesson
# in its own `superseded_by` field.
_MAX_LINKS = 25
_MAX_ANCHORS_OR_TAGS = 100
_MAX_WORDINGS = 8


class LessonDraft(NamedTuple):
    text: str
    sources: Sequence[Record]
    replaces: Sequence[Record]  # These sources are superseded, because the lesson keeps all of their content.
    tags: Sequence[str] = ()
    confidence: float | None = None


def may_merge(record: Record, now: int) -> bool:
    """Return whether a record may go into a lesson. Code snippets may not, because every character matters in code."""
    return record.kind in (CHUNK, FACT) and record.is_current(now) and record.type != "code"


def draft_lessons(records: Iterable[Record], similarity: float) -> list[LessonDraft]:
    """Draft a lesson for each group of near-duplicates. A group's notes share a kind, project and `episode_id`."""
    partitions = defaultdict(list)
    for record in records:
        partitions[record.kind, record.project, record.fields.get("episode_id")].append(record)
    groups = (group for partition in partitions.values() for group in group_duplicates(partition, similarity))
    parts = (part for group in groups if len(group) > 1 for part in _split_group(group))
    return [LessonDraft(merged_text(part), part, part) for part in parts if len(part) > 1]


def _split_group(group: list[Record]) -> Iterator[list[Record]]:
    """Split a group wherever one lesson would have too many anchors, tags or wordings."""
    limits = (_MAX_ANCHORS_OR_TAGS, _MAX_ANCHORS_OR_TAGS, _MAX_WORDINGS)
    part: list[Record] = []
    totals: tuple[set[Any], ...] = (set(), set(), set())
    for record in group:
        ranges = {(anchor.original.path, anchor.original.line, anchor.original.line_end) for anchor in record.anchors}
        additions: tuple[set[Any], ...] = (ranges, set(record.tags), {parse_wording(record.text).words})
        overflows = any(
            len(total | added) > max(limit, len(total))
            for total, added, limit in zip(totals, additions, limits, strict=True)
        )
        if part and overflows:
            yield part
            part, totals = [], (set(), set(), set())
        part.append(record)
        for total, added in zip(totals, additions, strict=True):
            total.update(added)
    yield part


def merged_text(sources: Iterable[Record]) -> str:
    """Return the text of a lesson: the longest wording first, and then the shorter wordings.

    A shorter wording is dropped only if it is a whole sentence of a longer wording. Otherwise it is kept, because the
    longer wording's extra words may narrow the claim.
    """
    texts: dict[tuple[str, ...], str] = {}
    for text in (variant.strip() for record in sources for variant in record.text.split(VARIANT_SEPARATOR)):
        texts.setdefault(parse_wording(text).words, text)
    variants: list[str] = []
    for words in sorted(texts, key=len, reverse=True):
        sentences = re.compile(rf"(?:^|[.!] ){re.escape(canonical(texts[words]))}(?:[.!] |$)") if variants else None
        if not (sentences and any(sentences.search(canonical(earlier)) for earlier in variants)):
            variants.append(texts[words])
    return VARIANT_SEPARATOR.join(variants)


def combined_values(sources: Sequence[Record], tags: Sequence[str] = ()) -> dict[str, Any]:
    """Return the type, tags, anchors and dates of a record that stands for all the sources."""
    expiries = [source.expires_ms for source in sources]
    types = Counter(source.type for source in sources if source.type not in ("note", "fact"))
    return {
        "type": types.most_common(1)[0][0] if types else sources[0].type,
        "tags": tuple(dict.fromkeys([LESSON, *tags, *(tag for source in sources for tag in source.tags)])),
        "anchors": distinct_anchors(
            anchor for source in sorted(sources, key=lambda source: -source.updated_ms) for anchor in source.anchors
        ),
        "expires_ms": None if None in expiries else max(filter(None, expiries), default=None),
        "review_ms": min((source.review_ms for source in sources if source.review_ms is not None), default=None),
    }


def store_lesson(transaction: Transaction, draft: LessonDraft) -> Record:
    """Store a lesson, and supersede the notes that it replaces. The sources must be their latest versions."""
    sources, first = draft.sources, draft.sources[0]
    source_ids, replaced_ids = {source.id for source in sources}, {source.id for source in draft.replaces}
    fields = {name: value for source in reversed(sources) for name, value in source.fields.items()}
    # Some fields are not inherited. A source's compressed text would be shown instead of the lesson's text, and a
    # source's tier could make the lesson short-lived.
    fields = {name: value for name, value in fields.items() if name not in ("body_compressed", "tier", "confidence")}
    fields["source_count"] = sum(source.fields.get("source_count", 1) for source in sources)
    if first.kind == FACT:
        fields["importance"] = max(source.fields["importance"] for source in sources)
    if draft.confidence is not None:
        fields["confidence"] = draft.confidence
    inherited_links = {
        (link.to, link.type): link for source in sources for link in source.links if link.type != "SUPERSEDES"
    }
    links = [link for link in inherited_links.values() if link.to not in source_ids]
    links += [
        Link(source.id, "SUPERSEDES" if source.id in replaced_ids else "BUILDS_ON", transaction.now)
        for source in sources[:_MAX_LINKS]
    ]
    lesson = transaction.create(
        "consolidate",
        first.kind,
        "confirmed" if first.kind == FACT else "final",
        text=draft.text,
        project=first.project if len({source.project for source in sources}) == 1 else "",
        fields=fields,
        links=tuple(links),
        **combined_values(sources, draft.tags),
    )
    for source in draft.replaces:
        retire(transaction, source, lesson)
    return lesson


def retire(transaction: Transaction, record: Record, successor: Record, **fields: str) -> None:
    """Mark a record as superseded by another, and set any further `fields` on it."""
    updated_fields = {**record.fields, **fields, "superseded_by": successor.id}
    transaction.update("supersede", record, successor.id, status="superseded", fields=updated_fields)


def groups_to_share(
    records: Iterable[Record], shared: Sequence[Record], similarity: float, planned: set[str]
) -> list[list[Record]]:
    """Return the groups worth copying to the shared tenant: lessons, and notes that several projects have.

    Groups that the shared tenant already has are left out. In a dry run, `planned` holds the ids of the notes that
    would become lessons.
    """
    known = {parse_wording(record.text).words for record in shared}
    return [
        part
        for group in group_duplicates(records, similarity)
        if len({record.project for record in group}) > 1
        or any(LESSON in record.tags or record.id in planned for record in group)
        for part in _split_group(group)
        if parse_wording(merged_text(part)).words not in known
    ]


def copy_to_tenant(transaction: Transaction, sources: Sequence[Record], tenant: str) -> Record:
    """Merge a group of notes into one new record in another tenant.

    The record is stored as a plain note (a chunk) and never as a fact, because one tenant cannot confirm another's
    facts.
    """
    source_tenant, transaction.tenant = transaction.tenant, tenant
    fields = {"promoted_from": sources[0].id, "source_tenant": source_tenant}
    copy = transaction.create(
        "promote", CHUNK, "final", text=merged_text(sources), fields=fields, **combined_values(sources)
    )
    transaction.tenant = source_tenant
    return copy
