"""Escapes untrusted text for Markdown, so that it never becomes a heading, a list, a link or HTML."""

from __future__ import annotations

import re

from graphmind.render.budget import printable

_MARKUP = re.compile(
    r"[\\`*\[\]<>#|~&!$%=^{}@]"  # Obsidian also treats `%%`, `==`, `$` and `^` as markup, and GitHub links `@name`.
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word, as in most names, is not emphasis.
    r"|^[+-]|:(?=//)|(?<=www)\."  # These would start a list item or make a bare URL a link.
)
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)](?: |$))")
_BACKTICKS = re.compile("`+")


def plain(text: str) -> str:
    """Return the text escaped and on one line. The result is safe both at the start of a line and in the middle."""
    return _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))))


def code(text: str) -> str:
    """Return the text as a code span. Line breaks are written as `\\n`, because even a file name may contain one."""
    delimiter, padding = _delimiter(text, 1), " " if "`" in text else ""
    content = printable(text).replace("\n", "\\n")
    return f"{delimiter}{padding}{content}{padding}{delimiter}"


def fenced(text: str, language: str = "") -> str:
    fence = _delimiter(text, 3)
    return "\n".join([fence + language, printable(text.replace("\r\n", "\n")).strip("\n"), fence])


def _delimiter(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in the text."""
    return "`" * max([min_length, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
