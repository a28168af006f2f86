"""Reads the names that code passes to reflection, as in `getattr(self, "visit_" + kind)`.

Such a name is inside a string, so no edge shows it. `impact` reads the lines around each reflective call. The dead code
report reads the whole of each file that uses reflection.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import re2

if TYPE_CHECKING:
    from graphmind.languages.conventions import Conventions

_QUOTED_NAME = re.compile(r"""["']([A-Za-z_]\w+)["'](?!\s*(?:\+|\.\s*\$))""")
# The groups of these patterns are the start of a name, the end that follows it, and an end without a start.
_END = rb"_\w{2,}|[A-Z]\w{2,}"
_FORMATTED_NAME = re2.compile(
    rb"""['"`]([A-Za-z_]\w+)(?:(?:%s|[#$]?\{[^{}]*\})(\w+)['"`]|%[sd(]|[#$]?\{|['"`]\s*(?:\+|\.\s*\$))"""
    rb"""|(?:%s|\}|\+\s*['"`]|\w\s*\.\s*['"])(""" + _END + rb""")['"`]"""
)
_PASTED_START = re2.compile(rb"(\w{2,})[ \t]*##()()")
_PASTED_END = re2.compile(rb"()()##[ \t]*(" + _END + rb")")


class NamePattern(NamedTuple):
    """Holds the fixed start and end of a name whose middle is computed. One of them may be empty."""

    start: str
    end: str

    def matches(self, name: str) -> bool:
        return name.startswith(self.start) and name[len(self.start) :].endswith(self.end)


def quoted_names(text: str) -> list[str]:
    """Returns the whole names that the text has in quotes."""
    return _QUOTED_NAME.findall(text)


def computed_names(text: bytes, conventions: Conventions) -> Iterator[tuple[NamePattern, int]]:
    """Yields the pattern of each name that the text puts together, with its offset."""
    for regex in (_PASTED_START, _PASTED_END) if conventions.pastes_tokens else (_FORMATTED_NAME,):
        for match in regex.finditer(text):
            start, end, lone_end = ((group or b"").decode() for group in match.groups())
            if (start + end + lone_end).strip("_"):
                yield NamePattern(start, end or lone_end), match.start()


def reflection_markers(conventions: Conventions) -> tuple[str, ...]:
    """Returns the pieces of text by which a file shows that it uses reflection."""
    return (*(f"{name}(" for name in sorted(conventions.reflective_functions)), *conventions.reflective_syntax)
