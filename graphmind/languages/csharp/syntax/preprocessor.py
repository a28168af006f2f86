"""Removes C#'s `#if` directives, so that the file can be parsed.

The symbols that a build defines are not known, so every branch is kept unless that would break the syntax.
"""

from __future__ import annotations

import re
from itertools import pairwise

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(if|elif|else|endif)\b([^\n]*)", re.MULTILINE)
_NOT_CODE = re.compile(
    rb'//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*#[^\n]*|"(?:[^"\\\n]|\\.)*"|\'\\?.\'', re.MULTILINE | re.DOTALL
)
# Each level of `#if` scans its branches again. Past this depth, all branches are kept without being scanned.
_MAX_NESTING = 20
# These whitespace characters mark where an `#if` and its `#endif` were, for `conditional_bounds`.
_IF_MARK, _ENDIF_MARK = b"\f", b"\v"
_MARKS = re.compile(rb"[\f\v]")


def remove_directives(source: bytes) -> bytes:
    """Blanks the directives. If an `#if`'s branches are parts of one statement or declaration, only one is kept."""
    if b"#" not in source:
        return source
    text = bytearray(source)
    open_conditionals: list[list[re.Match[bytes]]] = []
    directives = list(_DIRECTIVE.finditer(source))
    for directive in directives:
        if directive[1] == b"if":
            open_conditionals.append([])
        if open_conditionals:
            open_conditionals[-1].append(directive)
        if directive[1] == b"endif" and open_conditionals:
            conditional = open_conditionals.pop()
            if len(conditional) > 2 and len(open_conditionals) < _MAX_NESTING:
                _blank_conflicting_branches(text, conditional)
    for directive in directives:
        mark = {b"if": _IF_MARK, b"endif": _ENDIF_MARK}.get(directive[1], b"")
        text[directive.start() : directive.end()] = mark.ljust(len(directive[0]))
    return bytes(text)


def conditional_bounds(prepared: bytes) -> list[int]:
    """Returns the start and end offsets of each outermost `#if`, in order, in the result of `remove_directives`."""
    bounds, depth = [], 0
    for mark in _MARKS.finditer(prepared):
        was_inside = depth > 0
        depth = depth + 1 if mark[0] == _IF_MARK else max(depth - 1, 0)
        if was_inside != (depth > 0):
            bounds.append(mark.start())
    return bounds


def _blank_conflicting_branches(text: bytearray, directives: list[re.Match[bytes]]) -> None:
    """Blanks all but one branch between an `#if` and its `#endif`, unless the branches can follow one another."""
    branches = [(start.end(), end.start()) for start, end in pairwise(directives)]
    if all(_is_self_contained(bytes(text[start:end])) for start, end in branches):
        return
    branches.pop(1 if directives[0][2].strip() == b"false" else 0)
    for start, end in branches:
        text[start:end] = re.sub(rb"[^\n]", b" ", text[start:end])


def _is_self_contained(branch: bytes) -> bool:
    """Returns whether a branch is empty, or holds only whole statements and declarations."""
    code = _NOT_CODE.sub(b"", branch).strip()
    balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    return not code or (balanced and code.endswith((b";", b"}")) and not code.startswith((b"{", b"=", b".", b"else")))
