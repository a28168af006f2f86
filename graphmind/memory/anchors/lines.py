"""Knows some lines again. They are compared without their layout, so a statement may have been wrapped or joined."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from graphmind.memory.anchors import definitions
from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, MOVED, Code, Location
from graphmind.memory.anchors.fingerprints import Source
from graphmind.memory.records import Anchor, CodeCapture
from graphmind.navigate.symbols import symbol_at
from graphmind.store.schema import Node

MAX_TEXT = 20_000

# Shorter text says too little to be known anywhere but where it was.
_TELLING = 20
_EDITED = 60
_LAYOUT = re.compile(r"[^\S\n]+|[,;\\]")
_BRACKETS = str.maketrans("", "", "(){}")
_WORD = re.compile(r"\w{4,60}")

Span = tuple[int, int]


class _Squeezed(NamedTuple):
    lines: list[str]
    text: str
    starts: list[int]  # Of each line in `text`, and then its end.


def _squeeze(text: str) -> list[str]:
    return _LAYOUT.sub("", text).replace("'", '"').split("\n")


@lru_cache(16)
def _squeezed(text: str) -> _Squeezed:
    lines = _squeeze(text)
    return _Squeezed(lines, "".join(lines), [0, *accumulate(map(len, lines))])


def capture_lines(source: Source, first: int, last: int) -> CodeCapture:
    text, node = "\n".join(source.lines[first - 1 : last])[:MAX_TEXT], symbol_at(source.nodes, first)
    twins = len(_occurrences(source, text)) - 1
    label, name = (node.label, node.name) if node else ("", "")
    around = _around(source, first, last)
    return CodeCapture(
        source.file.path, first, last, source.file.digest, label, name, text=text, around=around, twins=max(twins, 0)
    )


def capture_lines_with_definition(code: Code, source: Source, first: int, last: int) -> CodeCapture:
    """With what takes a search to find out: their definition, and the files that hold a copy."""
    seen, node = capture_lines(source, first, last), symbol_at(source.nodes, first)
    copies = {crc32(other.file.path.encode()) for other, _ in _in_other_files(code, seen)}
    return replace(
        seen, within=definitions.capture_definition(code, node) if node else None, rivals=tuple(sorted(copies))
    )


def _around(source: Source, first: int, last: int) -> tuple[int, int]:
    lines = _squeezed(source.text).lines
    above = next((lines[at] for at in range(first - 2, -1, -1) if lines[at]), "")
    below = next((lines[at] for at in range(last, len(lines)) if lines[at]), "")
    return crc32(above.encode()), crc32(below.encode())


def _occurrences(source: Source, text: str) -> list[Span]:
    """The runs of whole lines that say the same."""
    wanted, (_, squeezed, starts) = "".join(_squeeze(text)), _squeezed(source.text)
    found: list[Span] = []
    at = squeezed.find(wanted) if wanted else -1
    while at >= 0 and len(found) < 100:
        first, last = bisect_right(starts, at), bisect_right(starts, at + len(wanted) - 1)
        if starts[first - 1] == at and (starts[last] == at + len(wanted) or len(text) == MAX_TEXT):
            found.append((first, last))
        at = squeezed.find(wanted, starts[first])
    return found


def locate(code: Code, anchor: Anchor) -> Location:
    first, sightings = anchor.original, [*reversed(anchor.later), anchor.original]
    for seen in sightings:
        if (file := code.file(seen.path)) and file.digest == seen.digest:
            return _located(first, seen, code.source(file), (seen.line, seen.line_end))
    sightings = [_carried(code, seen) for seen in sightings]
    for search in (_same, _rewrapped, _edited):
        for seen in sightings:
            if (file := code.file(seen.path)) and (span := search(code.source(file), seen)):
                return _located(first, None if search is _edited else seen, code.source(file), span)
    for seen in sightings:
        if len(found := _in_other_files(code, seen)) == 1:
            return _located(first, seen, *found[0])
    last = anchor.later[-1] if anchor.later else first
    return Location(GONE, last.path, last.line, last.line_end, last.label)


def _located(first: CodeCapture, like: CodeCapture | None, source: Source, span: Span) -> Location:
    """`like` is the sighting whose text the lines have, if any."""
    if like is None or "".join(_squeeze(like.text)) != "".join(_squeeze(first.text)):
        state = CHANGED
    else:
        state = INTACT if (source.file.path, span[0]) == (first.path, first.line) else MOVED
    node = symbol_at(source.nodes, span[0])
    return Location(state, source.file.path, *span, node.label if node else "", node)


def needs_new_capture(code: Code, anchor: Anchor, location: Location) -> bool:
    """Whether a later search would do better to start from where the lines are now."""
    places = {(seen.path, seen.label) for seen in (anchor.original, *anchor.later)}
    return (location.path, location.label) not in places


def _carried(code: Code, seen: CodeCapture) -> CodeCapture:
    """Where the lines would be, had they gone along with their definition."""
    if seen.within is None or (home := definitions.locate(code, Anchor(seen.within))).state == GONE:
        return seen
    by = home.line - seen.within.line
    return replace(seen, path=home.path, label=home.label, line=seen.line + by, line_end=seen.line_end + by)


def _label(source: Source, line: int) -> str:
    node = symbol_at(source.nodes, line)
    return node.label if node else ""


def _neighbours(source: Source, seen: CodeCapture, span: Span) -> int:
    return sum(ours == theirs for ours, theirs in zip(_around(source, *span), seen.around, strict=True))


def _same(source: Source, seen: CodeCapture) -> Span | None:
    spans = _occurrences(source, seen.text)
    rated = [
        (_label(source, it[0]) == seen.label, _neighbours(source, seen, it), -abs(it[0] - seen.line), it)
        for it in spans
    ]
    if not rated:
        return None
    same_label, neighbours, _, span = max(rated)
    # Where there were twins and there are now fewer, this one may be the one that went.
    if len(spans) <= seen.twins:
        return span if same_label and neighbours == 2 else None
    return span if same_label or neighbours or len(seen.text.strip()) >= _TELLING else None


def _rewrapped(source: Source, seen: CodeCapture) -> Span | None:
    """The same but for the brackets that come and go as a statement is wrapped or joined."""
    wanted, lines = "".join(_squeeze(seen.text)).translate(_BRACKETS), _squeezed(source.text).lines
    owner = _owner(source, seen)
    if not wanted or (seen.label and owner is None):
        return None
    start, stop = (owner.line_start, owner.line_end) if owner else (1, len(lines))
    bare = [line.translate(_BRACKETS) for line in lines[start - 1 : stop]]
    text, starts = "".join(bare), [0, *accumulate(map(len, bare))]
    if text.count(wanted) != 1:
        return None
    at = text.index(wanted)
    first, last = bisect_right(starts, at), bisect_right(starts, at + len(wanted) - 1)
    unedited = owner and seen.within and source.fingerprint(owner) == seen.within.fingerprint
    # On as many lines as before, other brackets are another meaning.
    wrapped = starts[last] - starts[first - 1] == len(wanted) and last - first != seen.line_end - seen.line
    return (start + first - 1, start + last - 1) if unedited or (wrapped and not seen.twins) else None


def _owner(source: Source, seen: CodeCapture) -> Node | None:
    same = [node for node in source.nodes if node.parent and node.label == seen.label]
    return min(same, key=lambda it: max(it.line_start - seen.line, seen.line - it.line_end), default=None)


def _edited(source: Source, seen: CodeCapture) -> Span | None:
    """Lines that stand between the same neighbours, or else the most alike in the same definition."""
    from rapidfuzz import fuzz

    lines, wanted, size = _squeezed(source.text).lines, "".join(_squeeze(seen.text)), seen.line_end - seen.line
    owner = _owner(source, seen)
    if seen.label and owner is None:
        return None
    start, stop = (owner.line_start, owner.line_end) if owner else (max(1, seen.line - 2000), seen.line + 2000)
    best, found = 0.0, None
    for first in range(start, min(stop, len(source.lines) - size) + 1):
        text = "".join(lines[first - 1 : first + size])
        if lines[first - 1] and text != wanted and crc32(lines[first - 1].encode()) not in seen.around:
            neighbours = _neighbours(source, seen, (first, first + size))
            rating = fuzz.ratio(text, wanted) if neighbours else 0
            if (rating >= _EDITED or neighbours == 2) and rating + 30 * neighbours > best:
                best, found = rating + 30 * neighbours, (first, first + size)
    return found


def _in_other_files(code: Code, seen: CodeCapture) -> list[tuple[Source, Span]]:
    """Only with its neighbours or its definition, since a line alone may always have been there too."""
    words = sorted({*_WORD.findall(seen.text), seen.name} - {""}, key=lambda word: (-len(word), word))[:4]
    found = []
    for source in code.holding(words) or ():
        if source.file.path != seen.path and crc32(source.file.path.encode()) not in seen.rivals:
            for span in _occurrences(source, seen.text):
                neighbours = _neighbours(source, seen, span)
                if neighbours == 2 or (neighbours and seen.label and _label(source, span[0]) == seen.label):
                    found.append((source, span))
    return found
