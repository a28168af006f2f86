"""Recognises the notes that only report routine progress. Such notes expire by default."""

from __future__ import annotations

import re
from collections.abc import Iterable

# Two weeks is long enough to resume a piece of work.
ROUTINE_LIFETIME_MS = 14 * 86_400_000

_PRIORITY = re.compile(r"(?i)(?:priority|importance): ?([0-9]{1,6})")
_LASTING_TAGS = {"kind:decision", "kind:evidence", "kind:finish", "kind:failure", "kind:consolidated"}
_LASTING_WORDS = re.compile(
    r"(?i)\b(?:decid|decision|root cause|because|fail|fix|block|pitfall|never|must|agent action)"
)


def priority_of(tags: Iterable[str]) -> int:
    """Return the highest number in a `priority:N` or `importance:N` tag, or 0 if there is none."""
    return max((int(match[1]) for tag in tags if (match := _PRIORITY.fullmatch(tag))), default=0)


def is_routine(text: str, note_type: str, tags: Iterable[str]) -> bool:
    """Return whether a note is tagged as progress and shows no sign of holding a decision, a failure or a rule."""
    tags = {tag.casefold() for tag in tags}
    return "kind:progress" in tags and not (
        note_type == "decision"
        or priority_of(tags)
        or any(tag in _LASTING_TAGS or tag.startswith("ctx:") for tag in tags)
        or _LASTING_WORDS.search(text)
    )
