"""Other people's text in Markdown. It stays text: it never becomes a heading, a list, a link or HTML."""

from __future__ import annotations

import re

from graphmind.render.budget import printable

_MARKUP = re.compile(
    r"[\\`*\[\]<>#|~&!$%=^{}@]"  # Obsidian gives `%%`, `==`, `$` and `^` a meaning too, and GitHub `@`.
    r"|(?<![^\W_])_|_(?![^\W_])"  # Inside a word it is no emphasis, and most names have one.
    r"|^[+-]|:(?=//)|(?<=www)\."  # A list, or a bare address.
)
_NUMBERED = re.compile(r"^(\d+)(?=[.)](?: |$))")
_TICKS = re.compile("`+")


def plain(text: str) -> str:
    """On one line, at its start or in its middle."""
    return _NUMBERED.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))))


def code(text: str) -> str:
    """A file's name may hold a line break, which is spelt out."""
    ticks = _ticks(text, 1) + " " * ("`" in text)
    return ticks + printable(text).replace("\n", "\\n") + ticks[::-1]


def fenced(text: str, language: str = "") -> str:
    fence = _ticks(text, 3)
    return "\n".join([fence + language, printable(text.replace("\r\n", "\n")).strip("\n"), fence])


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _TICKS.findall(text))])
