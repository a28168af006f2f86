"""Finds the records to leave out when a question is limited to one repository in a folder of clones."""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.memory.records import CONTENT_KINDS


def anchored_elsewhere(context: Context) -> set[str]:
    """Return the ids of the records whose anchors now all lie outside the repository."""
    if not context.repo:
        return set()
    return {
        record.id
        for record in context.store.of_kind(context.tenant, *CONTENT_KINDS)
        if record.anchors and not any(context.covers(location.path) for location in context.locator.locate_all(record))
    }
