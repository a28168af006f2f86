"""Defines the parts that graphmind adds to the files of an agent or editor (a host), such as hooks or a skill.

A part edits a file's text and never touches the disk. It raises ValueError if it cannot read the text.
"""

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
from graphmind.hosts.templates import MARK, fill_template, programs_in

NAME = "graphmind"


class Setup(NamedTuple):
    """Says for which host and scope graphmind is being installed, and how the host is to start it."""

    host: str
    program: tuple[str, ...]  # This is the command line that starts graphmind.
    root: Path
    user: bool  # This is true to install for all of the user's projects, and false for the project at `root`.

    @property
    def hook(self) -> tuple[str, ...]:
        return *self.program, "hook", "--host", self.host, "--user" if self.user else "--project"

    @property
    def hook_command(self) -> str:
        if os.name == "nt":
            return " ".join(f'"{word}"' if " " in word else word for word in self.hook)
        return shlex.join(self.hook)


class Installed(NamedTuple):
    """Describes a part as it was found in a file."""

    programs: list[str]  # The part runs these programs.
    missing_events: Sequence[str] = ()  # These events should have a hook, but have none.
    missing_variables: Sequence[str] = ()  # The host will not pass these environment variables on to the server.


class Part(ABC):
    name: str

    @abstractmethod
    def add(self, text: str, setup: Setup) -> str:
        """Return the text with this part in it. Adding the part again changes nothing."""

    @abstractmethod
    def remove(self, text: str, original: str) -> str:
        """Return the text without this part. An empty result means that the file can be deleted.

        `original` is the file as it was before the install, if that is known.
        """

    @abstractmethod
    def find(self, text: str) -> Installed | None:
        """Describe this part as it is installed in the text. Return None if the text does not contain it."""


def without_empty_containers(text: str, original: str, *paths: Sequence[str]) -> str:
    """Remove the JSON containers at `paths`, in that order, if the install made them and they are now empty."""
    before = jsonc.load(original)
    for keys in paths:
        if jsonc.get(jsonc.load(text), keys, object) in ({}, []) and jsonc.get(before, keys, object) is None:
            text = jsonc.delete(text, keys)
    return "" if text.strip() == "{}" and not original.strip() else text


def append_block(text: str, block: str) -> str:
    """Append a block to a text, after a blank line. The block gets the text's line endings."""
    gap = ""
    if text.strip("\ufeff"):
        gap = "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + block).replace("\n", jsonc.newline_of(text))


@dataclass
class OwnFile(Part):
    """A file that graphmind writes from a template. If the user deletes its `MARK` line, the file is left alone."""

    name: str
    template: str

    def add(self, text: str, setup: Setup) -> str:
        wanted = fill_template(self.template, setup.program, setup.hook)
        # Git may have checked the file out with CRLF line ends, and that does not count as a change.
        return wanted if not text or (MARK in text and text.replace("\r\n", "\n") != wanted) else text

    def remove(self, text: str, original: str) -> str:
        return "" if MARK in text else text

    def find(self, text: str) -> Installed | None:
        return Installed(programs_in(text)) if text else None


@dataclass
class Block(Part):
    """A block of lines in one of the user's files, between a start comment and an end comment."""

    name: str
    comment: str  # This is the form of a comment in that file, with `{}` for its text.

    def lines(self, setup: Setup) -> str:
        return fill_template("guidance.md", setup.program, ())

    def insert(self, text: str, block: str) -> str:
        return append_block(text, block)

    def _mark(self, side: str) -> str:
        return self.comment.format(f"{NAME}:{side}")

    def _find_span(self, text: str) -> tuple[int, int] | None:
        first, last = re.escape(self._mark("start")), re.escape(self._mark("end"))
        marks = list(re.finditer(rf"(?m)(?:^|(?<=\ufeff))(?:({first})|{last})[ \t\r]*$\n?", text))
        if marks and [bool(mark[1]) for mark in marks] != [True, False]:
            raise ValueError(f"its {NAME}:start and {NAME}:end marks are not one pair")
        return (marks[0].start(), marks[1].end()) if marks else None

    def add(self, text: str, setup: Setup) -> str:
        block = f"{self._mark('start')}\n{self.lines(setup)}{self._mark('end')}\n"
        if span := self._find_span(text):
            return text[: span[0]] + block.replace("\n", jsonc.newline_of(text)) + text[span[1] :]
        return self.insert(text, block)

    def remove(self, text: str, original: str) -> str:
        if (span := self._find_span(text)) is None:
            return text
        # The blank line that `append_block` put before the block goes too.
        return re.sub(r"(?<=\n)\r?\n\Z", "", text[: span[0]]) + text[span[1] :]

    def find(self, text: str) -> Installed | None:
        return Installed([]) if self._find_span(text) else None
