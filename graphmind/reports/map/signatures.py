"""Shortens a definition's signature and its documentation to one line each, for the map."""

from __future__ import annotations

import re

from graphmind.base.redaction import without_secrets
from graphmind.languages.registry import conventions_of, layout_pattern, layouts
from graphmind.reports.map.readme import first_sentences
from graphmind.store.schema import Node

# A longer signature would cost as many tokens as several other definitions.
MAX_SIGNATURE_CHARS = 140

_STRING_DEFAULT = re.compile(r"""(\w+[^=,()"'\n]{0,40}=\s*)("[^"]*"|'[^']*')""")
_ANONYMOUS_EXPORTS = tuple(start for layout in layouts() for start in layout.anonymous_exports)
_BOILERPLATE = re.compile(
    rf"(?i)copyright|licen[sc]e|spdx|all rights|^\W*(?:@|todo|{layout_pattern(lambda layout: layout.doc_directives)})"
)


def signature_of(node: Node, family: str) -> str:
    """Returns a definition's signature on one short line, without any value that could be a secret."""
    text = " ".join(node.signature.split()) or node.name
    # A variable's value is shown only if it is a call without arguments, such as `LazySettings()`, which tells its
    # type.
    if node.kind in ("variable", "constant") and not re.fullmatch(r"[^=]*= (?:new )?[\w.]+\(\)", text):
        text = text.partition("=")[0].strip()
    elif node.kind == "macro" and (head := conventions_of(family).macro_head.match(text)):
        text = head[0]
    text = _truncate(_STRING_DEFAULT.sub(_hide_secret_default, text))
    if node.name in text or text.startswith(_ANONYMOUS_EXPORTS):
        return text
    if text.startswith("("):
        return f"{node.name}{text}"
    return node.name if "{" in text else f"{text} {node.name}"


def _hide_secret_default(match: re.Match[str]) -> str:
    return match[0] if without_secrets(match[0]) == match[0] else f"{match[1]}…"


def _truncate(signature: str) -> str:
    """Cuts a long signature, at the end of a parameter if possible."""
    if len(signature) <= MAX_SIGNATURE_CHARS:
        return signature
    comma = signature.rfind(", ", 0, MAX_SIGNATURE_CHARS)
    text = f"{signature[:comma]}, …" if comma > 0 else f"{signature[:MAX_SIGNATURE_CHARS]}…"
    return f"{text})" if text.count("(") > text.count(")") else text


def summary_of(node: Node, max_chars: int = 120) -> str:
    """Returns the first sentence of a definition's documentation.

    Returns "" if that sentence is a licence notice or a directive for a tool.
    """
    text = first_sentences(re.sub(r"(?m)^[=~-]{3,}$", "", node.doc), 1000)
    sentence = re.split(r"(?<=[a-z)`]{2}\.) (?=[A-Z@{<])", text)[0]
    return "" if _BOILERPLATE.search(sentence) else first_sentences(sentence, max_chars)
