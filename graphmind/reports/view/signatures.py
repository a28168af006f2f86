"""Removes values from the signatures in the HTML page that `view` writes, so `retry(times=3)` becomes `retry(times=…)`.

A signature is stored as text, in any language and perhaps cut short, so it is scanned rather than parsed.
"""

from __future__ import annotations

import re

from graphmind.languages.conventions import Conventions
from graphmind.languages.registry import conventions_of
from graphmind.syntax.grammars import languages

OMITTED = "…"

_VALUE_KINDS = ("constant", "variable", "field", "property")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def without_values(signature: str, name: str, kind: str, language_name: str) -> str:
    """Returns a definition's signature with `…` in place of each value."""
    if kind == "heading":
        return signature
    language = languages()[language_name]
    conventions = conventions_of(language.family)
    if macro_head := conventions.macro_head.match(signature):
        return macro_head[0]
    text = conventions.literal.sub(OMITTED, signature)
    value_marker = language.default_marker or conventions.value_marker
    if not re.search(value_marker, text):
        return text
    # Scanning starts after the name, because a name such as `operator=` may itself contain `=`.
    name_end = text.find(name) + len(name) if name in text else 0
    return text[:name_end] + _without_assigned_values(text, name_end, kind, value_marker, conventions)


def _without_assigned_values(text: str, start: int, kind: str, value_marker: str, conventions: Conventions) -> str:
    """Returns the text from `start` on, without the expressions that follow `value_marker`."""
    pieces: list[str] = []
    depth = 0
    skipped_depth: int | None = None  # While a value is skipped, this is the depth of brackets at which it began.
    for token in re.compile(rf"(?P<marker>{value_marker}) ?|\w+|.", re.DOTALL).finditer(text, start):
        if skipped_depth == depth and token[0] in (",", *_CLOSING):
            skipped_depth = None
        if token[0] in _OPENING:
            depth += 1
        elif token[0] in _CLOSING:
            depth -= 1
        if skipped_depth is not None:
            continue
        pieces.append(token[0])
        if not token["marker"]:
            continue
        if depth == 0 and kind in _VALUE_KINDS:
            return "".join(pieces) + OMITTED
        # Only a parameter's default is removed. Elsewhere, as in `type Id = string`, the text after `=` is kept.
        if conventions.has_bare_parameters or (depth > 0 and conventions.has_default_values):
            pieces.append(OMITTED)
            skipped_depth = depth
    return "".join(pieces)
