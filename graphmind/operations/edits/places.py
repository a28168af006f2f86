"""Where anchors are in a file that is edited again and again. A server parses it only when an edit comes near one."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from graphmind.index.keeper import Keeper
from graphmind.memory.code import GONE, Location
from graphmind.memory.records import Anchor, Record
from graphmind.operations.context import Context

_KEPT_FILES = 64


class Places:
    def __init__(self, keeper: Keeper) -> None:
        self._known: OrderedDict[str, tuple[list[str], dict[Anchor, Location]]] = OrderedDict()

    def find(self, context: Context, path: str, text: str, anchors: dict[Anchor, Record]) -> dict[Anchor, Location]:
        """Code that has only been pushed up or down may still read `intact` rather than `moved`."""
        lines, (before, known) = text.split("\n"), self._known.pop(path, ([], {}))
        places = _shifted({it: known[it] for it in anchors}, before, lines) if anchors.keys() <= known.keys() else None
        if places is None:
            locator = context.glance([path])
            places = {anchor: locator.locate(record, anchor)._replace(node=None) for anchor, record in anchors.items()}
        self._known[path] = lines, places
        if len(self._known) > _KEPT_FILES:
            self._known.popitem(last=False)
        return places


def shared(first: Iterable[str], second: Iterable[str]) -> int:
    """The length of the start that they have in common."""
    return sum(takewhile(bool, map(eq, first, second)))


def _shifted(places: dict[Anchor, Location], old: Sequence[str], new: Sequence[str]) -> dict[Anchor, Location] | None:
    """None unless a line of other code lies between each place and all that differs."""
    if old == new:
        return places
    head = shared(old, new)
    stop = len(old) - shared(reversed(old[head:]), reversed(new[head:]))
    grown, added, shifted = len(new) - len(old), "\n".join(new[head : stop + len(new) - len(old)]), {}
    for anchor, at in places.items():
        if at.state == GONE:
            if anchor.seen.name in added:
                return None
        elif at.line > stop and any(map(str.strip, old[stop : at.line - 1])):
            at = at._replace(line=at.line + grown, line_end=at.line_end + grown)
        elif not any(map(str.strip, old[at.line_end : head])):
            return None
        shifted[anchor] = at
    return shifted
