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
_SUFFIX = rb"_\w{2,}|[A-Z]\w{2,}"
# Each pattern below has three groups: a name's fixed prefix, a suffix after that prefix, and a suffix with no prefix.
_FORMATTED_NAME = re2.compile(
    rb"""['"`]([A-Za-z_]\w+)(?:(?:%s|[#$]?\{[^{}]*\})(\w+)['"`]|%[sd(]|[#$]?\{|['"`]\s*(?:\+|\.\s*\$))"""
    rb"""|(?:%s|\}|\+\s*['"`]|\w\s*\.\s*['"])(""" + _SUFFIX + rb""")['"`]"""
)
# These match the preprocessor's token pasting, as in `handle_ ## name`.
_PASTED_PREFIX = re2.compile(rb"(\w{2,})[ \t]*##()()")
_PASTED_SUFFIX = re2.compile(rb"()()##[ \t]*(" + _SUFFIX + rb")")


class NamePattern(NamedTuple):
    """Holds the fixed start (prefix) and end (suffix) of a name whose middle is computed. Either may be empty."""

    start: str
    end: str

    def matches(self, name: str) -> bool:
        return name.startswith(self.start) and name[len(self.start) :].endswith(self.end)


def quoted_names(text: str) -> list[str]:
    """Returns the complete names that appear in quotes in the text."""
    return _QUOTED_NAME.findall(text)


def computed_names(text: bytes, conventions: Conventions) -> Iterator[tuple[NamePattern, int]]:
    """Yields the pattern and the offset of each name that the code builds from pieces."""
    for regex in (_PASTED_PREFIX, _PASTED_SUFFIX) if conventions.pastes_tokens else (_FORMATTED_NAME,):
        for match in regex.finditer(text):
            start, end, lone_end = ((group or b"").decode() for group in match.groups())
            if (start + end + lone_end).strip("_"):
                yield NamePattern(start, end or lone_end), match.start()


def reflection_markers(conventions: Conventions) -> tuple[str, ...]:
    """Returns the strings that show that a file uses reflection, such as `getattr(`."""
    return (*(f"{name}(" for name in sorted(conventions.reflective_functions)), *conventions.reflective_syntax)
