"""The functions that a macro writes, where the file that uses the macro also defines it."""

from __future__ import annotations

import re
from collections.abc import Iterator

_MAX_BODY = 20_000
_WORD = re.compile(r"[A-Za-z_]\w*")
_PASTE = re.compile(r"\s*##\s*")
_HEAD = re.compile(r"\b(\w++)\s*\((?:[^(){};]|\([^(){};]*\))*+\)\s*$")
_BOUNDARY = re.compile(r"[{};]")


def generated_functions(parameters: tuple[str, ...], body: str, arguments: str) -> Iterator[tuple[str, bool]]:
    """Each function's name, and whether it is static."""
    if len(body) > _MAX_BODY:
        return
    given = dict(zip(parameters, (each.strip()[:200] for each in arguments.split(",")), strict=False))
    code = _PASTE.sub("", _WORD.sub(lambda word: given.get(word[0], word[0]), body))
    depth = start = 0
    for boundary in _BOUNDARY.finditer(code):
        before = code[start : boundary.start()]
        if boundary[0] == "{" and not depth and (head := _HEAD.search(before)):
            # A type comes first, which a statement such as `if (...) {` lacks.
            words = _WORD.findall(before[: head.start()])
            if words and "else" not in words and "=" not in before:
                yield head[1], "static" in words
        depth += (boundary[0] == "{") - (boundary[0] == "}")
        start = boundary.end()
