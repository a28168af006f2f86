"""Captures a range of lines, and finds it again after its file was edited. Whitespace and wrapping are ignored.

A capture is an anchor's stored description of some code. The neighbours of a range are the nearest non-blank lines
above and below it.
"""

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

# A capture stores at most this many characters of its lines.
MAX_TEXT_CHARS = 20_000

# Text shorter than this can recur by chance, so it matches only in its old definition or beside an old neighbour.
_MIN_DISTINCTIVE_CHARS = 20
# Edited lines with one unchanged neighbour must be this similar to the old text, in percent. If both neighbours are
# unchanged, any text matches.
_MIN_EDITED_SIMILARITY = 60
# When several edited spans could match, each unchanged neighbour is worth this many points of similarity.
_NEIGHBOUR_BONUS = 30
# To bound the work, at most this many copies of a text in one file are considered.
_MAX_OCCURRENCES = 100
# Edited lines outside any definition are searched for up to this many lines away from their old place.
_SEARCH_RADIUS = 2000
# Another file is searched only if it contains this many of the captured text's longest words.
_SEARCH_WORD_COUNT = 4

_LAYOUT = re.compile(r"[^\S\n]+|[,;\\]")
_DROP_BRACKETS = str.maketrans("", "", "(){}")
_WORD = re.compile(r"\w{4,60}")

# A span is a first and a last line, counted from 1.
Span = tuple[int, int]


class _NormalizedFile(NamedTuple):
    lines: list[str]
    text: str  # This is all the lines, joined with nothing between them.
    starts: list[int]  # These are the offsets of the lines in `text`, followed by `len(text)`.


def _normalize_lines(text: str) -> list[str]:
    """Return the lines without what formatters change: blanks, commas, semicolons and the style of quotes."""
    return _LAYOUT.sub("", text).replace("'", '"').split("\n")


def _normalize(text: str) -> str:
    return "".join(_normalize_lines(text))


@lru_cache(16)
def _normalize_file(text: str) -> _NormalizedFile:
    lines = _normalize_lines(text)
    return _NormalizedFile(lines, "".join(lines), [0, *accumulate(map(len, lines))])


def capture_lines(source: Source, first: int, last: int) -> CodeCapture:
    text = "\n".join(source.lines[first - 1 : last])[:MAX_TEXT_CHARS]
    node = symbol_at(source.nodes, first)
    return CodeCapture(
        path=source.file.path,
        line=first,
        line_end=last,
        digest=source.file.digest,
        label=node.label if node else "",
        name=node.name if node else "",
        text=text,
        neighbours=_neighbour_hashes(source, first, last),
        copy_count=max(len(_occurrences(source, text)) - 1, 0),
    )


def capture_lines_with_definition(code: Code, source: Source, first: int, last: int) -> CodeCapture:
    """Capture lines, their enclosing definition and their copies in other files. This searches the workspace."""
    capture, node = capture_lines(source, first, last), symbol_at(source.nodes, first)
    copies = {_path_hash(other) for other, _ in _find_in_other_files(code, capture)}
    enclosing = definitions.capture_definition(code, node) if node else None
    return replace(capture, enclosing=enclosing, lookalikes=tuple(sorted(copies)))


def locate(code: Code, anchor: Anchor) -> Location:
    """Return where an anchor's lines are now, and whether they are intact, moved, changed or gone."""
    original = anchor.original
    for capture in anchor.newest_first:
        file = code.file(capture.path)
        if file and file.digest == capture.digest:
            return _location(original, capture, code.source(file), (capture.line, capture.line_end))
    captures = [_shift_with_definition(code, capture) for capture in anchor.newest_first]
    for find in (_find_unchanged, _find_rewrapped, _find_edited):
        for capture in captures:
            file = code.file(capture.path)
            if file and (span := find(code.source(file), capture)):
                return _location(original, None if find is _find_edited else capture, code.source(file), span)
    for capture in captures:
        elsewhere = _find_in_other_files(code, capture)
        if len(elsewhere) == 1:
            return _location(original, capture, *elsewhere[0])
    newest = anchor.newest_first[0]
    return Location(GONE, newest.path, newest.line, newest.line_end, newest.label)


def needs_new_capture(code: Code, anchor: Anchor, location: Location) -> bool:
    """Return whether the lines are now in a file or definition that none of their captures records."""
    return (location.path, location.label) not in {(capture.path, capture.label) for capture in anchor.captures}


def _location(original: CodeCapture, matched: CodeCapture | None, source: Source, span: Span) -> Location:
    """Return the location of a span. `matched` is the capture with the span's text, or None if the text was edited."""
    if matched is None or _normalize(matched.text) != _normalize(original.text):
        state = CHANGED
    else:
        state = INTACT if (source.file.path, span[0]) == (original.path, original.line) else MOVED
    node = symbol_at(source.nodes, span[0])
    return Location(state, source.file.path, *span, node.label if node else "", node)


def _shift_with_definition(code: Code, capture: CodeCapture) -> CodeCapture:
    """Return the capture at the place where the lines would be if they had moved along with their definition."""
    if capture.enclosing is None:
        return capture
    definition = definitions.locate(code, Anchor(capture.enclosing))
    if definition.state == GONE:
        return capture
    shift = definition.line - capture.enclosing.line
    return replace(
        capture,
        path=definition.path,
        label=definition.label,
        line=capture.line + shift,
        line_end=capture.line_end + shift,
    )


def _find_unchanged(source: Source, capture: CodeCapture) -> Span | None:
    """Return the best occurrence of the captured text, judged by its definition, its neighbours and its distance."""
    spans = _occurrences(source, capture.text)
    if not spans:
        return None

    def rating(span: Span) -> tuple[bool, int, int, Span]:
        same_label = _label_at(source, span[0]) == capture.label
        return same_label, _count_same_neighbours(source, capture, span), -abs(span[0] - capture.line), span

    same_label, same_neighbours, _, best = max(map(rating, spans))
    # If the file has fewer copies of the text than before, the captured copy itself may have been removed.
    if len(spans) <= capture.copy_count:
        return best if same_label and same_neighbours == 2 else None
    return best if same_label or same_neighbours or len(capture.text.strip()) >= _MIN_DISTINCTIVE_CHARS else None


def _find_rewrapped(source: Source, capture: CodeCapture) -> Span | None:
    """Return the lines that differ only in the brackets that a formatter adds or removes when it wraps a statement."""
    wanted = _normalize(capture.text).translate(_DROP_BRACKETS)
    definition = _enclosing_definition(source, capture)
    if not wanted or (capture.label and definition is None):
        return None
    all_lines = _normalize_file(source.text).lines
    start, stop = (definition.line_start, definition.line_end) if definition else (1, len(all_lines))
    lines = [line.translate(_DROP_BRACKETS) for line in all_lines[start - 1 : stop]]
    text, starts = "".join(lines), [0, *accumulate(map(len, lines))]
    if text.count(wanted) != 1:
        return None
    offset = text.index(wanted)
    first, last = bisect_right(starts, offset), bisect_right(starts, offset + len(wanted) - 1)
    span = (start + first - 1, start + last - 1)
    if definition and capture.enclosing and source.fingerprint(definition) == capture.enclosing.fingerprint:
        return span
    # If the number of lines is the same, nothing was wrapped, and different brackets mean different code.
    fills_its_lines = starts[last] - starts[first - 1] == len(wanted)
    line_count_changed = last - first != capture.line_end - capture.line
    return span if fills_its_lines and line_count_changed and not capture.copy_count else None


def _find_edited(source: Source, capture: CodeCapture) -> Span | None:
    """Return the edited form of the captured lines, searching their old definition or the area around them.

    A span qualifies if it has both old neighbours, or if it has one old neighbour and a similar text.
    """
    from rapidfuzz import fuzz

    definition = _enclosing_definition(source, capture)
    if definition:
        start, stop = definition.line_start, definition.line_end
    elif capture.label:
        return None
    else:
        start, stop = max(1, capture.line - _SEARCH_RADIUS), capture.line + _SEARCH_RADIUS
    lines, wanted = _normalize_file(source.text).lines, _normalize(capture.text)
    extra_lines = capture.line_end - capture.line
    best_score, best_span = 0.0, None
    for first in range(start, min(stop, len(source.lines) - extra_lines) + 1):
        first_line, text = lines[first - 1], "".join(lines[first - 1 : first + extra_lines])
        if not first_line or text == wanted or crc32(first_line.encode()) in capture.neighbours:
            continue
        span = (first, first + extra_lines)
        same_neighbours = _count_same_neighbours(source, capture, span)
        similarity = fuzz.ratio(text, wanted) if same_neighbours else 0
        score = similarity + _NEIGHBOUR_BONUS * same_neighbours
        if (similarity >= _MIN_EDITED_SIMILARITY or same_neighbours == 2) and score > best_score:
            best_score, best_span = score, span
    return best_span


def _find_in_other_files(code: Code, capture: CodeCapture) -> list[tuple[Source, Span]]:
    """Return the copies of the captured text in other files.

    Equal text can occur by chance, so a copy also needs both old neighbours, or one of them and the old label.
    """
    words = sorted({*_WORD.findall(capture.text), capture.name} - {""}, key=lambda word: (-len(word), word))
    copies = []
    for source in code.sources_containing(words[:_SEARCH_WORD_COUNT]) or ():
        if source.file.path == capture.path or _path_hash(source) in capture.lookalikes:
            continue
        for span in _occurrences(source, capture.text):
            same_neighbours = _count_same_neighbours(source, capture, span)
            if same_neighbours == 2 or (
                same_neighbours and capture.label and _label_at(source, span[0]) == capture.label
            ):
                copies.append((source, span))
    return copies


def _occurrences(source: Source, text: str) -> list[Span]:
    """Return the runs of whole lines that equal a text once both are normalized."""
    wanted = _normalize(text)
    _, file_text, starts = _normalize_file(source.text)
    was_truncated = len(text) == MAX_TEXT_CHARS
    spans: list[Span] = []
    offset = file_text.find(wanted) if wanted else -1
    while offset >= 0 and len(spans) < _MAX_OCCURRENCES:
        end = offset + len(wanted)
        first, last = bisect_right(starts, offset), bisect_right(starts, end - 1)
        if starts[first - 1] == offset and (starts[last] == end or was_truncated):
            spans.append((first, last))
        offset = file_text.find(wanted, starts[first])
    return spans


def _neighbour_hashes(source: Source, first: int, last: int) -> tuple[int, int]:
    """Return hashes of the nearest non-blank lines above and below a range."""
    lines = _normalize_file(source.text).lines
    above = next((lines[index] for index in range(first - 2, -1, -1) if lines[index]), "")
    below = next((lines[index] for index in range(last, len(lines)) if lines[index]), "")
    return crc32(above.encode()), crc32(below.encode())


def _count_same_neighbours(source: Source, capture: CodeCapture, span: Span) -> int:
    """Return how many of the two lines around a span are the ones that were around the captured lines."""
    return sum(new == old for new, old in zip(_neighbour_hashes(source, *span), capture.neighbours, strict=True))


def _enclosing_definition(source: Source, capture: CodeCapture) -> Node | None:
    """Return the definition with the captured label. Among overloads, the nearest to the captured line wins."""
    nodes = [node for node in source.nodes if node.parent and node.label == capture.label]
    return min(nodes, key=lambda node: max(node.line_start - capture.line, capture.line - node.line_end), default=None)


def _label_at(source: Source, line: int) -> str:
    node = symbol_at(source.nodes, line)
    return node.label if node else ""


def _path_hash(source: Source) -> int:
    return crc32(source.file.path.encode())
