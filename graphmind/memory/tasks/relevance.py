"""Orders a short list of items by how well each one matches a query."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def sort_by_relevance(items: Sequence[T], text: Callable[[T], str], query: str) -> tuple[list[T], int]:
    """Return the items with the best matches first, and the number that match. Equal items keep their order."""
    if not query.strip() or not items:
        return list(items), 0
    from graphmind.retrieval.relevance import text_relevance

    scores = text_relevance([text(item) for item in items], query)
    order = sorted(range(len(items)), key=lambda index: -scores[index])
    return [items[index] for index in order], sum(score > 0 for score in scores)
