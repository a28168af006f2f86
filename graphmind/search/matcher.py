"""Finds the lines of a text that a pattern matches, in time linear in the text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from graphmind.base.errors import UsageError
from graphmind.render.source_lines import split_lines
from graphmind.search.hits import Span
from graphmind.search.re2_pattern import compile_re2, for_marked, for_text, is_word, marked
from graphmind.search.regex import Chain, Choice, Class, Look, Named, Tree, leaves

# Later matches on a line are not marked.
MAX_SPANS = 32

_NOT_WORD = Class((Named("w"),), negated=True)


class Matcher:
    def __init__(self, tree: Tree, *, word: bool = False, multiline: bool = False) -> None:
        self.tree, self._word, self._multiline = tree, word, multiline
        atoms = leaves(tree)
        if not multiline and any(isinstance(it, Class) and it.literal == "\n" for it in atoms):
            raise UsageError("the pattern holds a line break, which only matches with -U (multiline)")
        self._boundaries = any(isinstance(it, Look) and it.unicode for it in atoms)
        parts = tree.parts if isinstance(tree, Chain) else ()
        characters = [it.literal or "" if isinstance(it, Class) and not it.fold else "" for it in parts]
        self._literal = "".join(characters) if all(characters) else ""
        runs = "".join([it if it.isascii() and it.isprintable() and it else "\n" for it in characters])
        self.required = max(runs.split("\n"), key=len)  # Text that every match holds.
        # Compiled now, so that a bad pattern is refused even if there is nothing to search.
        self._ascii: Any = None if self._literal else self._compile(lambda it: for_text(it, unicode=False))

    def _compile(self, write: Any) -> Any:
        """The match proper is the last group: the first if it must be a word, else the whole."""
        pattern = write(self.tree)
        if self._word:
            pattern = f"{write(Choice((Look('^'), _NOT_WORD)))}({pattern}){write(Choice((Look('$'), _NOT_WORD)))}"
        return compile_re2(pattern, multiline=self._multiline)

    @cached_property
    def _unicode(self) -> Any:
        return self._compile(lambda it: for_text(it, unicode=True))

    @cached_property
    def _marked(self) -> Any:
        return self._compile(for_marked)

    def lines(self, text: str) -> Iterator[tuple[int, str, list[Span]]]:
        """Each matching line's number, its text and its matches."""
        if not text:
            return
        if self._multiline:
            yield from _by_line(text, self._spans(text, len(text) + 1))
            return
        number, counted = 1, 0
        data: Any = text if self._literal else text.encode()
        newline: Any = "\n" if self._literal else b"\n"
        search = None if self._literal else (self._ascii if text.isascii() else self._unicode).search
        at = 0
        while at < len(data):
            if search is None:
                found = data.find(self._literal, at)
            else:
                found = match.start() if (match := search(data, at)) else -1
            start = data.rfind(newline, 0, found) + 1
            if found < 0 or start == len(data):
                return
            at = data.find(newline, found) + 1 or len(data) + 1
            line = data[start : at - 1] if search is None else data[start : at - 1].decode()
            if spans := self._spans(line, MAX_SPANS):
                number, counted = number + data.count(newline, counted, start), start
                yield number, line, spans

    def whole_matches(self, text: str) -> Iterator[tuple[int, Span]]:
        """For a multiline pattern: each line on which a match starts, and that match counted from the line's start."""
        number, counted, last = 1, 0, 0
        for start, end in self._spans(text, len(text) + 1):
            number, counted = number + text.count("\n", counted, start), start
            if number != last and (start < len(text) or text[-1:] not in "\n"):
                last, margin = number, text.rfind("\n", 0, start) + 1
                yield number, (start - margin, end - margin)

    def _spans(self, text: str, most: int) -> list[Span]:
        if self._literal:
            return self._literal_spans(text, most)
        if text.isascii():
            return _matches(self._ascii, text, most)
        if not self._boundaries:
            return _matches(self._unicode, text, most)
        wrapped, spans, breaks, counted = marked(text), [], 0, 0
        for span in _matches(self._marked, wrapped, 3 * len(text) + 1):
            places = []
            for place in span:
                breaks, counted = breaks + wrapped.count("\n", counted, place), place
                places.append(divmod(place + 2 * breaks, 3))
            # Only an empty match can lie between a character and its marks.
            if not places[0][1]:
                spans.append((places[0][0], places[1][0]))
        return spans[:most]

    def _literal_spans(self, text: str, most: int) -> list[Span]:
        spans: list[Span] = []
        start = text.find(self._literal)
        while start >= 0 and len(spans) < most:
            end = start + len(self._literal)
            if self._word and word_edges(text, start, end) < 2:
                end = start + 1
            else:
                spans.append((start, end))
            start = text.find(self._literal, end)
        return spans


def word_edges(text: str, start: int, end: int) -> int:
    """How many ends of a span have no word character beside them."""
    return (start == 0 or not is_word(text[start - 1])) + (end >= len(text) or not is_word(text[end]))


def _matches(pattern: Any, text: str, most: int) -> list[Span]:
    data, group = text.encode(), pattern.groups
    spans: list[Span] = []
    at = counted = characters = 0
    while at <= len(data) and len(spans) < most and (match := pattern.search(data, at)):
        start, end = match.span(group)
        at = end + (start == end)
        if start < len(data) and data[start] & 0xC0 == 0x80:
            continue
        if len(data) != len(text):
            first = characters + len(data[counted:start].decode())
            counted, characters = end, first + len(data[start:end].decode())
            start, end = first, characters
        if start < end or not spans or spans[-1][1] != end:
            spans.append((start, end))
    return spans


def _by_line(text: str, spans: list[Span]) -> Iterator[tuple[int, str, list[Span]]]:
    """Cut matches that cross lines into one span for each line."""
    first, start = 0, 0
    for number, line in enumerate(split_lines(text) if spans else (), 1):
        end, inside = start + len(line), []
        while first < len(spans) and spans[first][0] <= end:
            left, right = spans[first]
            inside.append((max(left, start) - start, min(right, end) - start))
            if right > end + 1:
                break
            first += 1
        if inside:
            yield number, line, inside[:MAX_SPANS]
        start = end + 1
