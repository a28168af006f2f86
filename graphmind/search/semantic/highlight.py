"""Picks the line to show for a ranked chunk of code, and finds the question's words in that line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from graphmind.retrieval.tokenize import terms_of, tokens_of
from graphmind.search.hits import Span
from graphmind.search.semantic.matches import LexicalScores
from graphmind.search.semantic.ranking import RankedChunk

_IDENTIFIER = re.compile(r"\w+")
# A longer line is data or minified code, so only its start is read.
_MAX_LINE = 2000


def best_line(lines: Sequence[str], chunk: RankedChunk, lexical: LexicalScores) -> tuple[int, list[Span]] | None:
    """Return the chunk's best line and the spans to highlight, or None if an edit has removed the chunk's lines."""
    numbers = [chunk.line] if chunk.line else range(chunk.start, chunk.stop or len(lines) + 1)
    texts = {number: lines[number - 1][:_MAX_LINE] for number in numbers if number <= len(lines)}
    term_weights = lexical.term_weights

    def line_score(number: int) -> tuple[float, bool]:
        tokens = tokens_of(texts[number])
        terms = {term for token in tokens for term in _terms(token)}
        return sum(weight for term, weight in term_weights.items() if term in terms), bool(tokens)

    if not texts:
        return None
    line = max(texts, key=line_score) if len(texts) > 1 else next(iter(texts))
    identifiers = _IDENTIFIER.finditer(texts[line])
    question_terms = term_weights.keys()
    return line, [
        word.span() for word in identifiers if not question_terms.isdisjoint(_terms(word[0].encode(errors="replace")))
    ]


_terms = lru_cache(2**15)(terms_of)
