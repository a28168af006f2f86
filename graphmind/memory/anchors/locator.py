"""Ties records to code, and says on each read where that code is now."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from graphmind.base.errors import GraphmindError, UsageError
from graphmind.base.unicode import composed
from graphmind.index.roles import SOURCE
from graphmind.memory.anchors import definitions, lines
from graphmind.memory.anchors.code import GONE, Code, Location, whole_file
from graphmind.memory.records import Anchor, Record
from graphmind.memory.store import RecordStore
from graphmind.navigate.symbols import Locate, find_files, find_symbols, require_file, suggestions
from graphmind.store.schema import Node

MAX_RECOGNISED = 8

_KEPT_SIGHTINGS = 4
_RANGE = re.compile(r"(.+?)[:#]L?([0-9]{1,9})(?:-L?([0-9]{1,9}))?")
_QUOTED = re.compile(r"`([^`\s]{2,200})`")
_MENTION = re.compile(r"(?<![\w/.:-])\w+(?:(?:::|[./#-])\w+)*(?::[0-9]+(?:-[0-9]+)?|\(\))?")
# Prose has no underscore or dot inside a word, no capital after a small letter, and no brackets after a word.
_LIKE_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:::|[.#])\w|\(\)")


def on_symbol(code: Code, written: str, locate: Locate) -> list[Anchor]:
    """`path:FIRST-LAST` means those lines, and any other form of a symbol its definition, with all its overloads."""
    if (span := _RANGE.fullmatch(written.strip())) and span[3]:
        return [on_lines(code, written, locate)]
    nodes = _nodes(code, written, locate)
    if not nodes:
        near = suggestions(code.graph, written)
        raise UsageError(
            f"cannot anchor to {written[:100]}: nothing has that name" + f"; try {', '.join(near)}" * bool(near)
        )
    if not _is_one(nodes):
        places = ", ".join(f"{code.graph.files[it.file].path}:{it.line}" for it in nodes[:5])
        raise UsageError(
            f"cannot anchor to {written[:100]}: it could be {len(nodes)} definitions; name one, such as {places}"
        )
    return [Anchor(definitions.sight(code, node)) for node in nodes]


def on_lines(code: Code, written: str, locate: Locate) -> Anchor:
    if (span := _RANGE.fullmatch(written.strip())) is None:
        raise UsageError(f"lines are written path:FIRST or path:FIRST-LAST, not {written[:100]}")
    source, first, last = code.source(require_file(code.graph, span[1], locate)), int(span[2]), int(span[3] or span[2])
    if not 1 <= first <= last <= len(source.lines):
        raise UsageError(f"{written} is not a range of that file, whose lines are 1 to {len(source.lines)}")
    return Anchor(lines.sight_closely(code, source, first, last))


def _nodes(code: Code, written: str, locate: Locate) -> list[Node]:
    """Where source and tests share a name, it means the source."""
    nodes = find_symbols(code.graph, written, locate)
    nodes = nodes or [whole_file(file) for file in find_files(code.graph, written, locate) if file.searchable]
    classes = {node.id for node in nodes}
    nodes = [node for node in nodes if node.kind != "constructor" or node.parent not in classes]
    return [node for node in nodes if code.graph.files[node.file].role == SOURCE] or nodes


def _is_one(nodes: Sequence[Node]) -> bool:
    return len({(node.file, node.label) for node in nodes}) == 1


def mentions(text: str) -> list[str]:
    """What a text writes as code. A plain word never counts, even if something has that name."""
    text = composed(text[:20_000])
    found = [*_QUOTED.findall(text), *(word for word in _MENTION.findall(text) if _LIKE_CODE.search(word))]
    # Every Python class has these, whether or not it spells them out.
    found = [word for word in found if not re.fullmatch(r"__\w+__(?:\(\))?", word)]
    return list(dict.fromkeys(found))[: 4 * MAX_RECOGNISED]


def recognised(code: Code, written: Iterable[str], locate: Locate) -> list[Anchor]:
    """Anchors for the mentions that can mean only one thing."""
    anchors: list[Anchor] = []
    for each in written:
        with suppress(UsageError):
            if _RANGE.fullmatch(each):
                anchors.append(on_lines(code, each, locate))
            elif _is_one(nodes := _nodes(code, each, locate)):
                anchors += [Anchor(definitions.sight(code, node)) for node in nodes[:MAX_RECOGNISED]]
        if len(anchors) >= MAX_RECOGNISED:
            break
    return [replace(anchor, recognised=True) for anchor in anchors[:MAX_RECOGNISED]]


def distinct(anchors: Iterable[Anchor]) -> tuple[Anchor, ...]:
    found: dict[tuple[str, int, int, str], Anchor] = {}
    for anchor in anchors:
        found.setdefault((anchor.seen.path, anchor.seen.line, anchor.seen.line_end, anchor.seen.kind), anchor)
    return tuple(found.values())


def afresh(code: Code, anchor: Anchor, location: Location) -> Anchor:
    """An anchor to the code as it is now. It must not be gone."""
    if anchor.seen.kind:
        assert location.node is not None
        return Anchor(definitions.sight(code, location.node), recognised=anchor.recognised)
    source = code.source(code.graph.catalog.by_path[location.path])
    return Anchor(lines.sight_closely(code, source, location.line, location.line_end), recognised=anchor.recognised)


class Locator:
    """Locates anchors for one answer, and afterwards stores where it found the ones that have travelled."""

    def __init__(self, code: Code, store: RecordStore) -> None:
        self.code, self._store = code, store
        self._found: dict[Anchor, Location] = {}
        self._travelled: dict[str, dict[Anchor, Anchor]] = {}

    def locate(self, record: Record, anchor: Anchor) -> Location:
        if not anchor.seen.digest:
            # It came from a command, a URL or a file outside the index.
            return Location("unknown", anchor.seen.path, anchor.seen.line, anchor.seen.line_end, "")
        kind = definitions if anchor.seen.kind else lines
        if anchor not in self._found:
            self._found[anchor] = kind.locate(self.code, anchor)
        location, travelled = self._found[anchor], self._travelled.get(record.id, {})
        if location.state != GONE and anchor not in travelled and kind.needs_sighting(self.code, anchor, location):
            later = (*anchor.later, afresh(self.code, anchor, location).seen)[-_KEPT_SIGHTINGS:]
            self._travelled.setdefault(record.id, {})[anchor] = replace(anchor, later=later)
        return location

    def all_of(self, record: Record) -> list[Location]:
        return [self.locate(record, anchor) for anchor in record.anchors]

    def save(self) -> None:
        """Only a help to later searches, so a reader neither waits for it nor fails with it."""
        if not self._travelled:
            return
        with suppress(GraphmindError, OSError), self._store.changing("", "graphmind", wait=False) as change:
            for id_, anchors in self._travelled.items():
                if (record := self._store.records.get(id_)) and not anchors.keys().isdisjoint(record.anchors):
                    change.put("follow", replace(record, anchors=tuple([anchors.get(it, it) for it in record.anchors])))
