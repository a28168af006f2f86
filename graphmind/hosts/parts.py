"""What graphmind puts in a host's files. A part works on text, and raises ValueError on text that it cannot read."""

from __future__ import annotations

import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graphmind.hosts import jsonc
from graphmind.hosts.templates import MARK, filled, program_in

NAME = "graphmind"


class Setup(NamedTuple):
    host: str
    program: tuple[str, ...]  # The words that start graphmind.
    root: Path
    user: bool

    @property
    def hook(self) -> tuple[str, ...]:
        return *self.program, "hook", "--host", self.host, "--user" if self.user else "--project"

    @property
    def hook_command(self) -> str:
        if os.name == "nt":
            return " ".join(f'"{word}"' if " " in word else word for word in self.hook)
        return shlex.join(self.hook)


class Found(NamedTuple):
    programs: list[str]  # What it runs.
    missing: Sequence[str] = ()
    withheld: Sequence[str] = ()  # Variables that matter here, and that the host will not pass to the server.


class Part(ABC):
    name: str

    @abstractmethod
    def add(self, text: str, setup: Setup) -> str:
        """Adding it again changes nothing."""

    @abstractmethod
    def remove(self, text: str, original: str) -> str:
        """`original` is the file as it was before graphmind, if that is known. An empty result means no file."""

    @abstractmethod
    def find(self, text: str) -> Found | None: ...


def tidied(text: str, original: str, *paths: Sequence[str]) -> str:
    """Take out the containers that were made for graphmind and are now empty, the innermost first."""
    before = jsonc.load(original)
    for keys in paths:
        if jsonc.get(jsonc.load(text), keys, object) in ({}, []) and jsonc.get(before, keys, object) is None:
            text = jsonc.delete(text, keys)
    return "" if text.strip() == "{}" and not original.strip() else text


def appended(text: str, block: str) -> str:
    """After a blank line."""
    gap = "" if not text.strip("\ufeff") else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + block).replace("\n", jsonc.newline_of(text))


@dataclass
class OwnFile(Part):
    """A whole file. It is graphmind's while it has the mark."""

    name: str
    template: str

    def add(self, text: str, setup: Setup) -> str:
        wanted = filled(self.template, setup.program, setup.hook)
        # Git may have checked it out with other line ends.
        return wanted if not text or (MARK in text and text.replace("\r\n", "\n") != wanted) else text

    def remove(self, text: str, original: str) -> str:
        return "" if MARK in text else text

    def find(self, text: str) -> Found | None:
        return Found(program_in(text)) if text else None


@dataclass
class Block(Part):
    """Lines between two marks, in a file that is the user's."""

    name: str
    comment: str  # With `{}` for its text.

    def lines(self, setup: Setup) -> str:
        return filled("guidance.md", setup.program, ())

    def placed(self, text: str, block: str) -> str:
        return appended(text, block)

    def _span(self, text: str) -> tuple[int, int] | None:
        first, last = (re.escape(self.comment.format(f"{NAME}:{it}")) for it in ("start", "end"))
        marks = list(re.finditer(rf"(?m)(?:^|(?<=\ufeff))(?:({first})|{last})[ \t\r]*$\n?", text))
        if marks and [bool(it[1]) for it in marks] != [True, False]:
            raise ValueError(f"its {NAME}:start and {NAME}:end marks are not one pair")
        return (marks[0].start(), marks[1].end()) if marks else None

    def add(self, text: str, setup: Setup) -> str:
        block = f"{self.comment.format(f'{NAME}:start')}\n{self.lines(setup)}{self.comment.format(f'{NAME}:end')}\n"
        if span := self._span(text):
            return text[: span[0]] + block.replace("\n", jsonc.newline_of(text)) + text[span[1] :]
        return self.placed(text, block)

    def remove(self, text: str, original: str) -> str:
        span = self._span(text)
        return re.sub(r"(?<=\n)\r?\n\Z", "", text[: span[0]]) + text[span[1] :] if span else text

    def find(self, text: str) -> Found | None:
        return Found([]) if self._span(text) else None
