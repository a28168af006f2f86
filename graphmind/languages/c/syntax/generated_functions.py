"""Finds the functions that a macro's expansion defines, for a macro that is defined and used in the same file."""

from __future__ import annotations

import re
from collections.abc import Iterator

# These limits bound the size of one expansion. They are the lengths, in characters, of a macro's body and arguments.
_MAX_BODY = 20_000
_MAX_ARGUMENT = 200
_WORD = re.compile(r"[A-Za-z_]\w*")
_PASTE = re.compile(r"\s*##\s*")
_FUNCTION_HEAD = re.compile(r"\b(\w++)\s*\((?:[^(){};]|\([^(){};]*\))*+\)\s*$")
_BOUNDARY = re.compile(r"[{};]")


def find_generated_functions(parameters: tuple[str, ...], body: str, arguments: str) -> Iterator[tuple[str, bool]]:
    """Yields the name of each function in a macro's expansion, and whether the function is static."""
    if len(body) > _MAX_BODY:
        return
    substitutions = dict(
        zip(parameters, (argument.strip()[:_MAX_ARGUMENT] for argument in arguments.split(",")), strict=False)
    )
    code = _PASTE.sub("", _WORD.sub(lambda word: substitutions.get(word[0], word[0]), body))
    depth = start = 0
    for boundary in _BOUNDARY.finditer(code):
        before = code[start : boundary.start()]
        if boundary[0] == "{" and not depth and (head := _FUNCTION_HEAD.search(before)):
            # A function has a type before its name. A statement such as `if (...) {` has none.
            words = _WORD.findall(before[: head.start()])
            if words and "else" not in words and "=" not in before:
                yield head[1], "static" in words
        depth += (boundary[0] == "{") - (boundary[0] == "}")
        start = boundary.end()
