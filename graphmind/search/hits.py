"""What every mode of search takes and gives."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.schema import File

Span = tuple[int, int]


class Document:
    """A text to search: a file, in the index or not, or what a command, a URL or stdin gave."""

    def __init__(self, path: str, read: Callable[[], str], file: File | None = None, *, on_disk: bool = True) -> None:
        self.path, self.read, self.file, self.on_disk = path, read, file, on_disk

    @classmethod
    def indexed(cls, root: Path, file: File, holding: str = "") -> Document:
        return cls(file.path, lambda: read_text(root, file.path, file.size, holding), file)

    @cached_property
    def text(self) -> str:
        """Kept once read, so that what is shown is what was searched. `read` keeps nothing."""
        return self.read()

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def time_key(self, root: Path, order: str) -> float:
        """Sorts files by when they were changed, `recent` or `oldest` first, and other texts last."""
        with suppress(OSError):
            if self.on_disk:
                changed = os.stat(root / self.path).st_mtime_ns
                return -changed if order == "recent" else changed
        return float("inf")


@dataclass
class Scope:
    """Where to search."""

    admits: Callable[[File], bool] | None = None  # Which files of the index; None for all of them.
    others: list[Document] = field(default_factory=list)  # Texts that the index does not hold.
    uses_index: bool = True
    errors: list[str] = field(default_factory=list)  # Each names a source that failed.


class Hit(Struct, gc=False):
    """One line of an answer."""

    document: Document
    line: int
    spans: Sequence[Span]  # In characters of the line.
    score: float = 0.0
    parts: dict[str, float] | None = None  # What the score is made of, if that was asked for.
