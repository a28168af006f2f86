"""Scores a short list of texts against a question, without keeping an index."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.base.unicode import composed
from graphmind.retrieval.bm25 import Bm25Index, Postings
from graphmind.retrieval.question import Question


def text_relevance(texts: Sequence[str], query: str) -> list[float]:
    """Return the BM25 score of each text. No model is used, so that every machine gives the same order."""
    if not texts:
        return []
    index = Bm25Index([Postings.of(map(composed, texts))])
    scores: list[float] = index.scores(index.match(Question(composed(query)).terms)).round(6).tolist()
    return scores
