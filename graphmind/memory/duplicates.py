"""Whether a text has been stored before."""

from __future__ import annotations

import re
from collections.abc import Sequence

from graphmind.memory.records import Record

# However alike the rest is, texts that differ in one of these say different things.
_DECISIVE = re.compile(
    r"[0-9]+(?:\.[0-9]+)*|\b(?:no|not|never|none|nor|cannot|without|avoid|always|\w+n['’]t)\b|`[^`]*`|\w+_\w+"
)


def canonical(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!")


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def duplicates_of(text: str, records: Sequence[Record], threshold: float = 1) -> list[tuple[Record, float]]:
    """Equal but for case and spacing or, below a threshold of 1, that alike by trigram Jaccard. The closest first."""
    from rapidfuzz import fuzz, process

    wanted, texts = canonical(text), [canonical(record.text) for record in records]
    found = {at: 1.0 for at, other in enumerate(texts) if other == wanted}
    if threshold < 1:
        trigrams, decisive = _trigrams(wanted), sorted(_DECISIVE.findall(wanted))
        # A cheap sieve first, on the texts' beginnings.
        near = process.extract(
            wanted[:300], [it[:300] for it in texts], scorer=fuzz.ratio, score_cutoff=threshold * 70, limit=200
        )
        for _, _, at in near:
            others = _trigrams(texts[at])
            likeness = len(trigrams & others) / max(len(trigrams | others), 1)
            if likeness >= threshold and sorted(_DECISIVE.findall(texts[at])) == decisive:
                found.setdefault(at, min(likeness, 0.999))
    return [(records[at], round(found[at], 3)) for at in sorted(found, key=lambda at: (-found[at], at))]
