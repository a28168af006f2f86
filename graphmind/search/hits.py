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
    """A text to search: a file, or the output of a command, a URL or stdin."""

    def __init__(self, path: str, read: Callable[[], str], file: File | None = None, *, on_disk: bool = True) -> None:
        self.path, self.read, self.file, self.on_disk = path, read, file, on_disk

    @classmethod
    def indexed(cls, root: Path, file: File, required_text: str = "") -> Document:
        return cls(file.path, lambda: read_text(root, file.path, file.size, required_text), file)

    @cached_property
    def text(self) -> str:
        """The text, cached so that the lines shown are the lines that were searched."""
        return self.read()

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def time_key(self, root: Path, order: str) -> float:
        """Return a key that sorts files by modification time, `recent` or `oldest` first, and other texts last."""
        with suppress(OSError):
            if self.on_disk:
                modified = os.stat(root / self.path).st_mtime_ns
                return -modified if order == "recent" else modified
        return float("inf")


@dataclass
class Scope:
    """The documents that one search covers."""

    admits: Callable[[File], bool] | None = None  # This selects indexed files. None selects them all.
    others: list[Document] = field(default_factory=list)  # Texts that the index does not hold.
    uses_index: bool = True
    errors: list[str] = field(default_factory=list)  # One message for each source that could not be read.


class Hit(Struct, gc=False):
    """One matching line."""

    document: Document
    line: int
    spans: Sequence[Span]  # The matches, as character offsets in the line.
    score: float = 0.0
    parts: dict[str, float] | None = None  # The components of the score, with `--explain`.
