"""Prepares a record for an export that is meant for other people.

What a user wrote is always kept. But an anchor or a stash also quotes code, perhaps from a file that was never
committed.
"""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from graphmind.base.redaction import without_secret_literals
from graphmind.memory.records import STASH, CodeCapture, Record

_VALUE_KINDS = ("constant", "variable", "field", "macro")


def for_sharing(record: Record) -> Record:
    """The same version of the record, without constants' values and secrets in the code that it quotes."""
    if not record.anchors:
        return record
    anchors = tuple(
        replace(anchor, seen=_shared_sighting(anchor.original), later=tuple(map(_shared_sighting, anchor.later)))
        for anchor in record.anchors
    )
    fields = record.fields
    if record.kind == STASH:
        fields = {**fields, "nodes": [_shared_match(node) for node in fields["nodes"]]}
    return replace(record, anchors=anchors, fields=fields)


def _shared_sighting(seen: CodeCapture) -> CodeCapture:
    # Probes are a definition's longest words, so a constant's are its value. Its name finds it in another file too.
    holds_value = seen.kind in _VALUE_KINDS or any(without_secret_literals(probe) != probe for probe in seen.probes)
    return replace(
        seen,
        probes=(seen.name,) if seen.probes and holds_value else seen.probes,
        text=without_secret_literals(seen.text),
        within=seen.within and _shared_sighting(seen.within),
    )


def _shared_match(node: dict[str, Any]) -> dict[str, Any]:
    shared = dict(node)
    if "match_text" in node:
        shared["match_text"] = without_secret_literals(node["match_text"])
    for name in ("context_before", "context_after"):
        if name in node:
            shared[name] = [without_secret_literals(line) for line in node[name]]
    return shared
