"""Tracks where anchors are in a file that is edited repeatedly.

Most edits only shift line numbers. The file is parsed again when an edit touches the start or end of anchored code.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.code import CHANGED, GONE, Location
from graphmind.memory.context import Context
from graphmind.memory.records import Anchor, Record

# A server remembers the lines of this many files, which is more than one session edits at a time.
_MAX_CACHED_FILES = 64


class EditedFileAnchors:
    """Caches each file's lines and anchor locations as they were after its last edit."""

    def __init__(self, index_manager: IndexManager) -> None:
        self._cache: OrderedDict[str, tuple[list[str], dict[Anchor, Location]]] = OrderedDict()

    def find(self, context: Context, path: str, text: str, anchors: dict[Anchor, Record]) -> dict[Anchor, Location]:
        """Return where the anchors are in the file's new text.

        The file is not parsed if the cached locations can simply be shifted. In that case, code that only moved keeps
        its state. Code with an edit inside it becomes `changed`, even if only a comment was edited.
        """
        lines = text.split("\n")
        old_lines, cached = self._cache.pop(path, ([], {}))
        locations = None
        if anchors.keys() <= cached.keys():
            locations = _shift_locations({anchor: cached[anchor] for anchor in anchors}, old_lines, lines)
        if locations is None:
            locator = context.locator_without_index([path])
            locations = {
                anchor: locator.locate(record, anchor)._replace(node=None) for anchor, record in anchors.items()
            }
        self._cache[path] = lines, locations
        if len(self._cache) > _MAX_CACHED_FILES:
            self._cache.popitem(last=False)
        return locations


def common_prefix_length(first: Iterable[str], second: Iterable[str]) -> int:
    """Return how many leading items two sequences have in common."""
    return sum(takewhile(bool, map(eq, first, second)))


def _shift_locations(
    locations: dict[Anchor, Location], old: Sequence[str], new: Sequence[str]
) -> dict[Anchor, Location] | None:
    """Adjust locations for an edit, given the file's old and new lines.

    Return None unless the edit lies clearly before, inside or after every location.
    """
    if old == new:
        return locations
    start = common_prefix_length(old, new)
    stop = len(old) - common_prefix_length(reversed(old[start:]), reversed(new[start:]))
    # The edit replaced `old[start:stop]` with `added`.
    line_delta, shifted = len(new) - len(old), {}
    added = new[start : stop + line_delta]
    # An edit that is indented further than a definition's first line cannot add a decorator to that definition, end it
    # or start a new definition. So such an edit needs no parse.
    edit_indent = min(map(_indent, filter(str.strip, (*old[start:stop], *added))), default=0)
    for anchor, location in locations.items():
        if location.state == GONE:
            if anchor.original.name in "\n".join(added):
                return None
        elif lines_between := old[stop : location.line - 1]:
            # The edit is above the anchor.
            if not any(map(str.strip, lines_between)) and edit_indent <= _indent(old[location.line - 1]):
                return None
            location = location._replace(line=location.line + line_delta, line_end=location.line_end + line_delta)
        elif anchor.original.kind and location.line <= start < location.line_end and stop <= location.line_end:
            # The edit is inside the definition.
            if edit_indent <= _indent(old[location.line - 1]) or not new[location.line_end + line_delta - 1].strip():
                return None
            location = location._replace(state=CHANGED, line_end=location.line_end + line_delta)
        elif not any(map(str.strip, old[location.line_end : start])):
            # The edit touches the anchor's end.
            return None
        shifted[anchor] = location
    return shifted


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
