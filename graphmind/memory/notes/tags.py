"""Parses the tags that a user writes, and matches them against a record's tags."""

from __future__ import annotations

from collections.abc import Iterable

from graphmind.base.errors import UsageError
from graphmind.base.unicode import composed, folded
from graphmind.memory.records import Record

MAX_TAG_CHARS = 500


def parse_tags(arguments: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct tags in some arguments, each of which may be a comma-separated list."""
    tags: list[str] = []
    for argument in arguments:
        text = composed(argument).strip()
        parts = [part.strip() for part in text.split(",")]
        if text.startswith("[") and "]" not in parts[0] and len(parts) > 1:
            raise UsageError(f'{text[:80]!r} is neither a comma list of tags nor JSON such as ["a", "b"]')
        tags += filter(None, parts)
    if any(len(tag) > MAX_TAG_CHARS for tag in tags):
        raise UsageError(f"a tag may have at most {MAX_TAG_CHARS} characters")
    return tuple(dict.fromkeys(tags))


def has_tags(record: Record, tags: Iterable[str]) -> bool:
    """Return whether a record has all of these tags, in any letter case."""
    return set(map(folded, tags)) <= set(map(folded, record.tags))
