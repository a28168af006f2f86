"""Where anchors are in a file that is edited again and again. Only an edit at the edge of one needs a parse."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.code import CHANGED, GONE, Location
from graphmind.memory.context import Context
from graphmind.memory.records import Anchor, Record

_KEPT_FILES = 64


class Places:
    def __init__(self, index_manager: IndexManager) -> None:
        self._known: OrderedDict[str, tuple[list[str], dict[Anchor, Location]]] = OrderedDict()

    def find(self, context: Context, path: str, text: str, anchors: dict[Anchor, Record]) -> dict[Anchor, Location]:
        """Without a parse, code that was pushed up or down stays `intact`, and a new comment makes it `changed`."""
        lines, (before, known) = text.split("\n"), self._known.pop(path, ([], {}))
        places = _shifted({it: known[it] for it in anchors}, before, lines) if anchors.keys() <= known.keys() else None
        if places is None:
            locator = context.locator_without_index([path])
            places = {anchor: locator.locate(record, anchor)._replace(node=None) for anchor, record in anchors.items()}
        self._known[path] = lines, places
        if len(self._known) > _KEPT_FILES:
            self._known.popitem(last=False)
        return places


def shared(first: Iterable[str], second: Iterable[str]) -> int:
    """The length of the start that they have in common."""
    return sum(takewhile(bool, map(eq, first, second)))


def _shifted(places: dict[Anchor, Location], old: Sequence[str], new: Sequence[str]) -> dict[Anchor, Location] | None:
    """None unless all that differs lies plainly before, inside or after each place."""
    if old == new:
        return places
    head = shared(old, new)
    stop = len(old) - shared(reversed(old[head:]), reversed(new[head:]))
    grown, shifted = len(new) - len(old), {}
    added = new[head : stop + grown]
    # A line that is indented further than a definition's name neither decorates it, ends it nor starts its neighbour.
    depth = min(map(_indent, filter(str.strip, (*old[head:stop], *added))), default=0)
    for anchor, at in places.items():
        if at.state == GONE:
            if anchor.original.name in "\n".join(added):
                return None
        elif gap := old[stop : at.line - 1]:
            if not any(map(str.strip, gap)) and depth <= _indent(old[at.line - 1]):
                return None
            at = at._replace(line=at.line + grown, line_end=at.line_end + grown)
        elif anchor.original.kind and at.line <= head < at.line_end and stop <= at.line_end:
            if depth <= _indent(old[at.line - 1]) or not new[at.line_end + grown - 1].strip():
                return None
            at = at._replace(state=CHANGED, line_end=at.line_end + grown)
        elif not any(map(str.strip, old[at.line_end : head])):
            return None
        shifted[anchor] = at
    return shifted


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
