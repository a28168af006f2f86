"""Notes on the project that are never stored: `memory search` has them computed from the code as it is now."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from graphmind.memory.records import Record
from graphmind.operations.context import Context


def derived_notes(context: Context, query: str, tags: Sequence[str], project: str | None = None) -> Iterator[Record]:
    """The best first. An ordinary question has none, and does not touch the index."""
    return iter(())


def derived_note(context: Context, id_: str) -> Record | None:
    return None
