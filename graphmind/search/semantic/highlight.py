"""Picks the line that stands for a chunk, and marks the question's words in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from graphmind.retrieval.tokenize import terms_of, tokens_of
from graphmind.search.hits import Span
from graphmind.search.semantic.matches import Evidence
from graphmind.search.semantic.ranking import Ranked

_IDENTIFIER = re.compile(r"\w+")
# Of a longer line, which is data or minified code, only the start is looked at.
_MAX_LINE = 2000


def telling_line(lines: Sequence[str], chunk: Ranked, evidence: Evidence) -> tuple[int, list[Span]] | None:
    """None if the file has just lost those lines."""
    numbers = [chunk.line] if chunk.line else range(chunk.start, chunk.stop or len(lines) + 1)
    texts = {number: lines[number - 1][:_MAX_LINE] for number in numbers if number <= len(lines)}
    rarities = evidence.rarities

    def worth(number: int) -> tuple[float, bool]:
        tokens = tokens_of(texts[number])
        terms = {term for token in tokens for term in _terms(token)}
        return sum(rarity for term, rarity in rarities.items() if term in terms), bool(tokens)

    if not texts:
        return None
    line = max(texts, key=worth) if len(texts) > 1 else next(iter(texts))
    found = _IDENTIFIER.finditer(texts[line])
    return line, [it.span() for it in found if not rarities.keys().isdisjoint(_terms(it[0].encode(errors="replace")))]


_terms = lru_cache(2**15)(terms_of)
