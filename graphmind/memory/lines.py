"""Knows some lines again. They are compared without their layout, so a statement may have been wrapped or joined."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from graphmind.memory.code import CHANGED, GONE, INTACT, MOVED, Code, Location
from graphmind.memory.fingerprints import Source
from graphmind.memory.records import Sighting
from graphmind.navigate.symbols import symbol_at

MAX_TEXT = 20_000

# Shorter text says too little to be known anywhere but where it was.
_TELLING = 20
_EDITED = 60
_LAYOUT = re.compile(r"[^\S\n]+|[,;\\]")
_WORD = re.compile(r"\w{4,60}")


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


def sight(source: Source, first: int, last: int) -> Sighting:
    text, node = "\n".join(source.lines[first - 1 : last])[:MAX_TEXT], symbol_at(source.nodes, first)
    twins = len(_occurrences(source, text)) - 1
    label, name = (node.label, node.name) if node else ("", "")
    around = _around(source, first, last)
    return Sighting(
        source.file.path, first, last, source.file.digest, label, name, text=text, around=around, twins=max(twins, 0)
    )


def _around(source: Source, first: int, last: int) -> tuple[int, int]:
    lines = _squeezed(source.text).lines
    above = next((lines[at] for at in range(first - 2, -1, -1) if lines[at]), "")
    below = next((lines[at] for at in range(last, len(lines)) if lines[at]), "")
    return crc32(above.encode()), crc32(below.encode())


def _occurrences(source: Source, text: str) -> list[tuple[int, int]]:
    """The runs of whole lines that say the same."""
    wanted, (_, squeezed, starts) = "".join(_squeeze(text)), _squeezed(source.text)
    found: list[tuple[int, int]] = []
    at = squeezed.find(wanted) if wanted else -1
    while at >= 0 and len(found) < 100:
        first, last = bisect_right(starts, at), bisect_right(starts, at + len(wanted) - 1)
        if starts[first - 1] == at and (starts[last] == at + len(wanted) or len(text) == MAX_TEXT):
            found.append((first, last))
        at = squeezed.find(wanted, starts[first])
    return found


def locate(code: Code, seen: Sighting) -> Location:
    def located(state: str, source: Source, first: int, last: int) -> Location:
        node = symbol_at(source.nodes, first)
        state = INTACT if state == MOVED and (source.file.path, first) == (seen.path, seen.line) else state
        return Location(state, source.file.path, first, last, node.label if node else "", node)

    if file := code.file(seen.path):
        source = code.source(file)
        if file.digest == seen.digest:
            return located(INTACT, source, seen.line, seen.line_end)
        if same := _same(source, seen):
            return located(MOVED, source, *same)
        if edited := _edited(source, seen):
            return located(CHANGED, source, *edited)
    if found := _in_another_file(code, seen):
        return located(MOVED, *found)
    return Location(GONE, seen.path, seen.line, seen.line_end, seen.label)


def _label(source: Source, line: int) -> str:
    node = symbol_at(source.nodes, line)
    return node.label if node else ""


def _neighbours(source: Source, seen: Sighting, span: tuple[int, int]) -> int:
    return sum(ours == theirs for ours, theirs in zip(_around(source, *span), seen.around, strict=True))


def _same(source: Source, seen: Sighting) -> tuple[int, int] | None:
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


def _edited(source: Source, seen: Sighting) -> tuple[int, int] | None:
    """Lines that stand between the same neighbours, or else the most alike in the same definition."""
    from rapidfuzz import fuzz

    lines, wanted, size = _squeezed(source.text).lines, "".join(_squeeze(seen.text)), seen.line_end - seen.line
    owner = next((node for node in source.nodes if node.parent and node.label == seen.label), None)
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


def _in_another_file(code: Code, seen: Sighting) -> tuple[Source, int, int] | None:
    """Only with its neighbours or its definition, since a line alone may always have been there too."""
    words = sorted({*_WORD.findall(seen.text), seen.name} - {""}, key=lambda word: (-len(word), word))[:4]
    found = []
    for source in code.holding(words) or ():
        for span in _occurrences(source, seen.text) if source.file.path != seen.path else ():
            neighbours = _neighbours(source, seen, span)
            if neighbours == 2 or (neighbours and seen.label and _label(source, span[0]) == seen.label):
                found.append((source, *span))
    return found[0] if len(found) == 1 else None
