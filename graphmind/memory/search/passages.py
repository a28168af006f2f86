"""Cuts a long text into passages, which are the units that a search scores. The passages cover the whole text."""

from __future__ import annotations

# Users keep passage ids, which contain the passage's number. So neither this size nor the rule for cutting may change.
MAX_PASSAGE_CHARS = 1200

# A passage ends at one of these separators, which are listed in order of preference.
_SEPARATORS = ("\n#", "\n\n", "\n", ". ", " ")
# A separator is ignored if cutting there would leave a passage shorter than this.
_MIN_PASSAGE_CHARS = MAX_PASSAGE_CHARS // 4


def passage_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each passage."""
    spans, start = [], 0
    while len(text) - start > MAX_PASSAGE_CHARS:
        window = text[start : start + MAX_PASSAGE_CHARS]
        cuts = (window.rfind(separator, _MIN_PASSAGE_CHARS) for separator in _SEPARATORS)
        end = start + next((cut + 1 for cut in cuts if cut >= 0), MAX_PASSAGE_CHARS)
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]
