"""Removes values from the signatures in a page: those of constants, parameters' defaults, and any other literal.

A signature is stored as text, in any language and perhaps cut short, so it is scanned rather than parsed.
"""

from __future__ import annotations

import re

OMITTED = "…"

_VALUE_KINDS = ("constant", "variable", "field", "property")
_NUMBER = r"(?<![\w$])\d[\w.]*"
_DOUBLE_QUOTED = r'"(?:\\.?|[^"\\])*"?|`[^`]*`?'
_LITERAL = re.compile(rf"{_DOUBLE_QUOTED}|'(?:\\.?|[^'\\])*'?|{_NUMBER}", re.DOTALL)
# In Rust a lone apostrophe starts a lifetime.
_RUST_LITERAL = re.compile(rf"{_DOUBLE_QUOTED}|'\\?.'|{_NUMBER}", re.DOTALL)
_MACRO_HEAD = re.compile(r"#\s*define\s+\w+(?:\([^)]*\))?")

_EQUALS = r"(?<![=!<])=(?![=>])"
# What introduces a value, where that is not only `=`.
_ASSIGNMENTS = {"ruby": rf"{_EQUALS}|(?<=\w):(?= )", "elixir": r"\\\\", "css": ":", "scss": ":"}
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def without_values(signature: str, name: str, kind: str, language: str) -> str:
    if kind == "heading":
        return signature
    if head := _MACRO_HEAD.match(signature):
        return head[0]
    text = (_RUST_LITERAL if language == "rust" else _LITERAL).sub(OMITTED, signature)
    assignment = _ASSIGNMENTS.get(language, _EQUALS)
    if not re.search(assignment, text):
        return text
    # An operator's or a setter's name may hold a `=` of its own.
    start = text.find(name) + len(name) if name in text else 0
    kept, depth = [text[:start]], 0
    value_depth: int | None = None  # Of the value that is being skipped.
    for token in re.compile(rf"(?P<assignment>{assignment}) ?|\w+|.", re.DOTALL).finditer(text, start):
        if value_depth == depth and token[0] in (",", *_CLOSING):
            value_depth = None
        depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        if value_depth is not None:
            continue
        kept.append(token[0])
        if not token["assignment"]:
            continue
        if depth == 0 and kind in _VALUE_KINDS:
            return "".join(kept) + OMITTED
        # Elsewhere `=` binds a type or names a function. Rust has no defaults, and Ruby needs no brackets around them.
        if language == "ruby" or (depth > 0 and language != "rust"):
            kept.append(OMITTED)
            value_depth = depth
    return "".join(kept)
