"""How long a note is worth showing. No note is refused: routine progress only expires."""

from __future__ import annotations

import re
from collections.abc import Iterable

ROUTINE_MS = 14 * 86_400_000

_PRIORITY = re.compile(r"(?i)(?:priority|importance): ?([0-9]{1,6})")
_LASTING_TAGS = {"kind:decision", "kind:evidence", "kind:finish", "kind:failure", "kind:consolidated"}
_LASTING_WORDS = re.compile(
    r"(?i)\b(?:decid|decision|root cause|because|fail|fix|block|pitfall|never|must|agent action)"
)


def priority_of(tags: Iterable[str]) -> int:
    """From `priority:N` or `importance:N`; 0 without either."""
    return max((int(found[1]) for tag in tags if (found := _PRIORITY.fullmatch(tag))), default=0)


def is_routine(text: str, type_: str, tags: Iterable[str]) -> bool:
    """Tagged as progress, with no sign of anything that outlasts it."""
    tags = {tag.casefold() for tag in tags}
    return "kind:progress" in tags and not (
        type_ == "decision"
        or priority_of(tags)
        or any(tag in _LASTING_TAGS or tag.startswith("ctx:") for tag in tags)
        or _LASTING_WORDS.search(text)
    )
