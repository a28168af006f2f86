"""Reads JSON with comments and trailing commas, such as `tsconfig.json`, `deno.jsonc` and editors' settings.

Comments and trailing commas are overwritten with spaces. The result is plain JSON in which no position has changed.
"""

from __future__ import annotations

import json
import re
from itertools import accumulate

# This limit is far deeper than any configuration, and shallow enough for readers that recurse.
MAX_DEPTH = 32

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# This matches text that is never overwritten: a string, or an unclosed comment, which the JSON parser then refuses.
_PROTECTED_TEXT = rf"{_STRING}|/\*(?![\s\S]*?\*/)[\s\S]*"
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}


def loads(text: str) -> object:
    """Parse the text, or raise `ValueError` if it is invalid."""
    plain = as_json(text)
    depth_changes = (_DEPTH_CHANGE.get(token, 0) for token in re.findall(rf"{_STRING}|[\[\]{{}}]", plain))
    if max(accumulate(depth_changes), default=0) > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    return json.loads(plain, strict=False)


def as_json(text: str) -> str:
    return _overwrite_with_spaces(r",(?=\s*[]}])", without_comments(text))


def without_comments(text: str) -> str:
    return _overwrite_with_spaces(rf"\A\ufeff|{_COMMENT}", text)


def _overwrite_with_spaces(pattern: str, text: str) -> str:
    """Overwrite each match of `pattern` with spaces, unless the match lies inside a string. Line breaks stay."""
    return re.sub(f"({_PROTECTED_TEXT})|{pattern}", lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
