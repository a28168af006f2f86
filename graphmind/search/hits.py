"""Defines the types that all search modes share: what to search (`Scope`, `Document`) and what was found (`Hit`)."""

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
    """Holds a text to search: a file, a command's output, a downloaded URL or stdin."""

    def __init__(self, path: str, read: Callable[[], str], file: File | None = None, *, on_disk: bool = True) -> None:
        self.path, self.read, self.file, self.on_disk = path, read, file, on_disk

    @classmethod
    def indexed(cls, root: Path, file: File, required_text: str = "") -> Document:
        return cls(file.path, lambda: read_text(root, file.path, file.size, required_text), file)

    @cached_property
    def text(self) -> str:
        """Return the text. It is read only once, so the lines that are shown are the lines that were searched."""
        return self.read()

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def time_key(self, root: Path, order: str) -> float:
        """Return a sort key by modification time. `order` is `recent` or `oldest`. Non-files sort last."""
        with suppress(OSError):
            if self.on_disk:
                modified = os.stat(root / self.path).st_mtime_ns
                return -modified if order == "recent" else modified
        return float("inf")


@dataclass
class Scope:
    """Says which documents one search covers."""

    admits: Callable[[File], bool] | None = None  # This selects indexed files. None selects them all.
    unindexed_documents: list[Document] = field(default_factory=list)
    uses_index: bool = True
    errors: list[str] = field(default_factory=list)  # Each source that could not be read adds a message here.


class Hit(Struct, gc=False):
    """Describes one matching line."""

    document: Document
    line: int
    spans: Sequence[Span]  # These are the matches, as character offsets in the line.
    score: float = 0.0
    parts: dict[str, float] | None = None  # With `--explain`, this holds the components of the score.
