"""Finds where the code of an anchor is now, each time that its record is read.

An anchor ties a record to code. It keeps snapshots of that code, called captures: the original, and later ones
taken where the code was found again.
"""

from __future__ import annotations

from contextlib import suppress

from msgspec.structs import replace

from graphmind.base.errors import GraphmindError
from graphmind.memory.anchors import definitions, lines
from graphmind.memory.anchors.code import GONE, UNKNOWN, Code, Location
from graphmind.memory.anchors.create import recapture
from graphmind.memory.records import Anchor, Record
from graphmind.memory.store import RecordStore

# An anchor keeps this many captures besides its original. That covers a few git branches that each have the code in a
# different place.
_MAX_LATER_CAPTURES = 4


class AnchorLocator:
    """Locates anchors for one answer, and afterwards stores the new places of the code that has moved."""

    def __init__(self, code: Code, store: RecordStore) -> None:
        self.code, self._store = code, store
        self._locations: dict[Anchor, Location] = {}
        # For each record's id, this maps each stored anchor to the updated anchor that `save` will write.
        self._updates: dict[str, dict[Anchor, Anchor]] = {}

    def locate(self, record: Record, anchor: Anchor) -> Location:
        original = anchor.original
        if not original.digest:
            # The anchor came from a command's output, a URL or a file outside the index.
            return Location(UNKNOWN, original.path, original.line, original.line_end, "")
        finder = definitions if original.kind else lines
        if anchor not in self._locations:
            self._locations[anchor] = finder.locate(self.code, anchor)
        location = self._locations[anchor]
        is_updated = anchor in self._updates.get(record.id, {})
        if location.state != GONE and not is_updated and finder.needs_new_capture(self.code, anchor, location):
            later = (*anchor.later, recapture(self.code, anchor, location).original)
            self._updates.setdefault(record.id, {})[anchor] = replace(anchor, later=later[-_MAX_LATER_CAPTURES:])
        return location

    def locate_all(self, record: Record) -> list[Location]:
        return [self.locate(record, anchor) for anchor in record.anchors]

    def save(self) -> None:
        """Store the new captures. They only help later searches, so this method never waits for a lock or raises."""
        if not self._updates:
            return
        with suppress(GraphmindError, OSError), self._store.transaction("", "graphmind", wait=False) as transaction:
            for record_id, updates in self._updates.items():
                record = self._store.records.get(record_id)
                if record and not updates.keys().isdisjoint(record.anchors):
                    anchors = tuple([updates.get(anchor, anchor) for anchor in record.anchors])
                    transaction.put("follow", replace(record, anchors=anchors))
