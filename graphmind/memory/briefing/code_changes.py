"""Checks whether the code that some records are anchored to has changed.

It reads the files directly, so it never waits for the index.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, Location
from graphmind.memory.context import Context
from graphmind.memory.records import Anchor, Record
from graphmind.render.untrusted import one_line

# Only this much changed code is parsed, so that a session starts quickly. Past this limit, a change is reported by
# its file rather than by its definition.
MAX_PARSED_BYTES = 400_000


class CodeChanges:
    """Locates the anchors of some records. A file is parsed only if its digest (content hash) has changed."""

    def __init__(self, context: Context, records: Iterable[Record]) -> None:
        from graphmind.index.unindexed import digest_on_disk

        self._files: dict[str, tuple[int, int]] = {}  # This maps a path to the file's digest and size.
        self._parsed: set[str] = set()
        bytes_left = MAX_PARSED_BYTES
        anchors = (anchor for record in records for anchor in record.anchors)
        for capture in (capture for anchor in anchors for capture in anchor.captures):
            if capture.digest and capture.path not in self._files:
                self._files[capture.path] = digest_on_disk(context.root, capture.path)
            digest, size = self._files.get(capture.path, (0, 0))
            if digest != capture.digest and capture.path not in self._parsed and size <= bytes_left:
                self._parsed.add(capture.path)
                bytes_left -= size
        self._locator = context.locator_without_index(self._parsed) if self._parsed else None

    def locate(self, record: Record, anchor: Anchor) -> Location:
        original = anchor.original
        if not original.digest or self._files[original.path][0] == original.digest:
            return Location(INTACT, original.path, original.line, original.line_end, original.label)
        if self._locator is None or not self._parsed.issuperset(capture.path for capture in (original, *anchor.later)):
            return Location(CHANGED, original.path, original.line, original.line_end, original.path)
        return self._locator.locate(record, anchor)

    def remark(self, *records: Record) -> str:
        """Return a remark that names up to three changes to these records' code, or "" if nothing changed."""
        locations = (self.locate(record, anchor) for record in records for anchor in record.anchors)
        changes = dict.fromkeys(_change_text(location) for location in locations if location.state in (CHANGED, GONE))
        return f" (since then: {one_line(', '.join(islice(changes, 3)))})" if changes else ""


def _change_text(location: Location) -> str:
    where = "" if location.label in ("", location.path) else f" in {location.path}"
    return f"{location.label or location.path}{where} {'moved or gone' if location.state == GONE else 'changed'}"
