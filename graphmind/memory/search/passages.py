"""Cuts a long text into passages. Together they are the text, character for character."""

from __future__ import annotations

PASSAGE = 1200


def passages(text: str) -> list[tuple[int, int]]:
    """Their ids are handed out, so the rule must not change."""
    spans, start = [], 0
    while len(text) - start > PASSAGE:
        window = text[start : start + PASSAGE]
        cuts = (window.rfind(seam, PASSAGE // 4) for seam in ("\n#", "\n\n", "\n", ". ", " "))
        end = start + next((cut + 1 for cut in cuts if cut >= 0), PASSAGE)
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]
