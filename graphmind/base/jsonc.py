"""Reads JSON with comments and trailing commas, as `tsconfig.json`, `deno.jsonc` and editors' settings have.

Comments and trailing commas are overwritten with spaces. The result is plain JSON in which no position has changed.
"""

from __future__ import annotations

import json
import re
from itertools import accumulate

# This limit is far deeper than any configuration, and shallow enough for readers that recurse.
MAX_DEPTH = 32

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# This matches text that is never blanked: a string, or an unclosed comment, which the JSON parser then refuses.
_NEVER_BLANKED = rf"{_STRING}|/\*(?![\s\S]*?\*/)[\s\S]*"
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


def loads(text: str) -> object:
    """Parse the text, or raise `ValueError` if it is invalid."""
    plain = as_json(text)
    steps = (_NESTING.get(token, 0) for token in re.findall(rf"{_STRING}|[\[\]{{}}]", plain))
    if max(accumulate(steps), default=0) > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    return json.loads(plain, strict=False)


def as_json(text: str) -> str:
    return _blanked(r",(?=\s*[]}])", without_comments(text))


def without_comments(text: str) -> str:
    return _blanked(rf"\A\ufeff|{_COMMENT}", text)


def _blanked(pattern: str, text: str) -> str:
    return re.sub(f"({_NEVER_BLANKED})|{pattern}", lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
