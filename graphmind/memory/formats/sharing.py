"""Prepares a record for an export that is meant for other people.

What a user wrote is always kept. But anchors and stashes (saved search results) also quote code, perhaps from a file
that was never committed, so those quotations are redacted.
"""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from graphmind.base.redaction import without_constant_values, without_secret_literals
from graphmind.memory.records import STASH, CodeCapture, Record

_VALUE_KINDS = ("constant", "variable", "field", "macro")


def redact_for_sharing(record: Record) -> Record:
    """Return a copy of the record without constants' values or secrets in the code that it quotes."""
    if not record.anchors:
        return record
    anchors = tuple(
        replace(anchor, original=_redact_code(anchor.original), later=tuple(map(_redact_code, anchor.later)))
        for anchor in record.anchors
    )
    fields = record.fields
    if record.kind == STASH:
        fields = {**fields, "nodes": [_redact_match(node) for node in fields["nodes"]]}
    return replace(record, anchors=anchors, fields=fields)


def _redact_code(capture: CodeCapture) -> CodeCapture:
    # `rare_words` holds a definition's longest words, and for a constant those words reveal the value.
    # The words only serve to find the definition in another file, and its name works just as well for that.
    holds_value = capture.kind in _VALUE_KINDS or any(
        without_secret_literals(word) != word for word in capture.rare_words
    )
    return replace(
        capture,
        rare_words=(capture.name,) if capture.rare_words and holds_value else capture.rare_words,
        text=without_constant_values(capture.text),
        enclosing=_redact_code(capture.enclosing) if capture.enclosing else None,
    )


def _redact_match(node: dict[str, Any]) -> dict[str, Any]:
    shared = dict(node)
    if "match_text" in node:
        shared["match_text"] = without_constant_values(node["match_text"])
    for name in ("context_before", "context_after"):
        if name in node:
            shared[name] = [without_constant_values(line) for line in node[name]]
    return shared
