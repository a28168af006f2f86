"""Drops imported records whose text is already stored.

Records from another system have different ids, so duplicates can only be recognised by their text.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphmind.base.errors import UsageError
from graphmind.memory.records import Record
from graphmind.memory.text.duplicates import comparable_text, find_duplicates

# A fuzzy import compares every pair of texts, so with more pairs than this it is refused rather than left to run for
# minutes.
MAX_COMPARISONS = 100_000_000

# A cheap first pass compares only this many characters of each text, which rules out most pairs.
_PREFILTER_CHARS = 300


def drop_duplicates(
    incoming: Sequence[Record], stored: Iterable[Record], threshold: float | None, now: int
) -> list[Record]:
    """Return the incoming records whose text is not already stored in the same project.

    With a `threshold`, texts at least that similar count as duplicates too. If several incoming records have the same
    text, a current record is preferred to an expired or superseded one, and then the newest is preferred.
    """
    texts: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in stored:
        texts[record.project][comparable_text(record.text, record.type)] = record
    # For a fuzzy import, these hold each project's records and the starts of their texts, in the same order.
    prefixes: dict[str, list[str]] = defaultdict(list)
    candidates: dict[str, list[Record]] = defaultdict(list)
    if threshold:
        for project, by_text in texts.items():
            prefixes[project] = [text[:_PREFILTER_CHARS] for text in by_text]
            candidates[project] = list(by_text.values())
        comparisons = len(incoming) * (sum(map(len, prefixes.values())) + len(incoming) // 2)
        if comparisons > MAX_COMPARISONS:
            raise UsageError(
                f"fuzzy_threshold allows {MAX_COMPARISONS:,} pairs of texts; import fewer, or leave it out"
            )
    new_ids = set()
    for record in sorted(incoming, key=lambda record: (not record.is_current(now), -record.updated_ms)):
        text, project = comparable_text(record.text, record.type), record.project
        if text in texts[project]:
            continue
        if threshold:
            similar = [candidates[project][index] for index in _prefilter(text, prefixes[project], threshold)]
            if find_duplicates(record.text, record.type, similar, threshold, detail_may_differ=True):
                continue
            prefixes[project].append(text[:_PREFILTER_CHARS])
            candidates[project].append(record)
        texts[project][text] = record
        new_ids.add(record.id)
    return list({record.id: record for record in incoming if record.id in new_ids}.values())


def _prefilter(text: str, prefixes: list[str], threshold: float) -> list[int]:
    """Return the indexes of the prefixes that are similar enough to `text` to be worth a full comparison."""
    from rapidfuzz import fuzz, process

    matches = process.extract(
        text[:_PREFILTER_CHARS], prefixes, scorer=fuzz.ratio, score_cutoff=threshold * 70, limit=50
    )
    return [index for _, _, index in matches]
