"""Makes `#if` branches parse. Which symbols a build defines is not known, so every branch is kept if it can be."""

from __future__ import annotations

import re
from itertools import pairwise

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(if|elif|else|endif)\b([^\n]*)", re.MULTILINE)
_NOT_CODE = re.compile(
    rb'//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*#[^\n]*|"(?:[^"\\\n]|\\.)*"|\'\\?.\'', re.MULTILINE | re.DOTALL
)
_MAX_NESTING = 20
# Blanks that stay where an `#if` and its `#endif` were.
_OPENS, _CLOSES = b"\f", b"\v"
_MARKS = re.compile(rb"[\f\v]")


def without_rival_branches(source: bytes) -> bytes:
    """Blank the directives and, where branches are parts of one statement or declaration, all but the first."""
    if b"#" not in source:
        return source
    text = bytearray(source)
    open_: list[list[re.Match[bytes]]] = []
    directives = list(_DIRECTIVE.finditer(source))
    for directive in directives:
        if directive[1] == b"if":
            open_.append([])
        if open_:
            open_[-1].append(directive)
        if directive[1] == b"endif" and open_ and len(marks := open_.pop()) > 2 and len(open_) < _MAX_NESTING:
            spans = [(start.end(), end.start()) for start, end in pairwise(marks)]
            if not all(_stands_alone(bytes(text[start:end])) for start, end in spans):
                spans.pop(1 if marks[0][2].strip() == b"false" else 0)
                for start, end in spans:
                    text[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])
    for directive in directives:
        mark = {b"if": _OPENS, b"endif": _CLOSES}.get(directive[1], b"")
        text[directive.start() : directive.end()] = mark.ljust(len(directive[0]))
    return bytes(text)


def conditional_bounds(prepared: bytes) -> list[int]:
    """The offsets at which the text goes in and out of `#if`, by turns."""
    bounds, depth = [], 0
    for mark in _MARKS.finditer(prepared):
        before, depth = depth, depth + 1 if mark[0] == _OPENS else max(depth - 1, 0)
        if bool(before) != bool(depth):
            bounds.append(mark.start())
    return bounds


def _stands_alone(branch: bytes) -> bool:
    code = _NOT_CODE.sub(b"", branch).strip()
    balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    return not code or (balanced and code.endswith((b";", b"}")) and not code.startswith((b"{", b"=", b".", b"else")))
