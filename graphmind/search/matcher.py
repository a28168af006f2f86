"""Finds the lines of a text that a pattern matches. It uses RE2, so the time grows linearly with the text's length."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from graphmind.base.errors import UsageError
from graphmind.render.source_lines import split_lines
from graphmind.search.hits import Span
from graphmind.search.re2_pattern import (
    add_word_marks,
    compile_re2,
    is_word_character,
    translate_for_marked_text,
    translate_for_text,
)
from graphmind.search.regex import Alternation, Assertion, CharacterClass, Concatenation, NamedClass, Tree, leaves

# Only this many matches on a line are highlighted.
MAX_SPANS = 32

_NOT_WORD = CharacterClass((NamedClass("w"),), negated=True)


class Matcher:
    def __init__(self, tree: Tree, *, word: bool = False, multiline: bool = False) -> None:
        self.tree, self._word, self._multiline = tree, word, multiline
        atoms = leaves(tree)
        if not multiline and any(isinstance(atom, CharacterClass) and atom.literal == "\n" for atom in atoms):
            raise UsageError("the pattern holds a line break, which only matches with -U (multiline)")
        self._has_unicode_boundaries = any(isinstance(atom, Assertion) and atom.unicode for atom in atoms)
        parts = tree.parts if isinstance(tree, Concatenation) else ()
        characters = [_exact_character(part) for part in parts]
        self._literal = "".join(characters) if all(characters) else ""
        # `runs` has one line for each run of literal, printable ASCII characters in the pattern.
        runs = "".join([character if " " <= character <= "~" else "\n" for character in characters])
        self.required = max(runs.split("\n"), key=len)  # Every match contains this text.
        # The pattern is compiled now, so that a bad pattern is refused even if there is nothing to search.
        self._ascii_regex: Any = (
            None if self._literal else self._compile(lambda tree: translate_for_text(tree, unicode=False))
        )

    def _compile(self, translate: Any) -> Any:
        """Compile the pattern. For a whole-word search, group 1 is the match without the characters around it."""
        pattern = translate(self.tree)
        if self._word:
            before, after = (translate(Alternation((Assertion(edge), _NOT_WORD))) for edge in "^$")
            pattern = f"{before}({pattern}){after}"
        return compile_re2(pattern, multiline=self._multiline)

    @cached_property
    def _unicode_regex(self) -> Any:
        return self._compile(lambda tree: translate_for_text(tree, unicode=True))

    @cached_property
    def _marked_regex(self) -> Any:
        return self._compile(translate_for_marked_text)

    def lines(self, text: str) -> Iterator[tuple[int, str, list[Span]]]:
        """Yield each matching line's number, its text and the spans of its matches."""
        if not text:
            return
        if self._multiline:
            yield from _split_spans_by_line(text, self._spans(text, len(text) + 1))
            return
        number, counted_to = 1, 0
        data: Any = text if self._literal else text.encode()
        newline: Any = "\n" if self._literal else b"\n"
        search = None if self._literal else (self._ascii_regex if text.isascii() else self._unicode_regex).search
        position = 0
        while position < len(data):
            if search is None:
                match_start = data.find(self._literal, position)
            else:
                match_start = match.start() if (match := search(data, position)) else -1
            start = data.rfind(newline, 0, match_start) + 1
            if match_start < 0 or start == len(data):
                return
            position = data.find(newline, match_start) + 1 or len(data) + 1
            line = data[start : position - 1] if search is None else data[start : position - 1].decode()
            if spans := self._spans(line, MAX_SPANS):
                number, counted_to = number + data.count(newline, counted_to, start), start
                yield number, line, spans

    def whole_matches(self, text: str) -> Iterator[tuple[int, Span]]:
        """Yield each line on which a multiline match starts, and the match's span counted from that line's start."""
        number, counted_to, last_number = 1, 0, 0
        for start, end in self._spans(text, len(text) + 1):
            number, counted_to = number + text.count("\n", counted_to, start), start
            if number != last_number and (start < len(text) or text[-1:] not in "\n"):
                last_number, line_start = number, text.rfind("\n", 0, start) + 1
                yield number, (start - line_start, end - line_start)

    def _spans(self, text: str, max_spans: int) -> list[Span]:
        if self._literal:
            return self._literal_spans(text, max_spans)
        if text.isascii():
            return _match_spans(self._ascii_regex, text, max_spans)
        if not self._has_unicode_boundaries:
            return _match_spans(self._unicode_regex, text, max_spans)
        # RE2 lacks Unicode word boundaries, so it searches a copy in which each character stands between two marks.
        # Each character thus becomes a triple, except for line breaks.
        marked_text, spans, line_breaks, counted_to = add_word_marks(text), [], 0, 0
        for span in _match_spans(self._marked_regex, marked_text, 3 * len(text) + 1):
            places = []
            for place in span:
                line_breaks, counted_to = line_breaks + marked_text.count("\n", counted_to, place), place
                places.append(divmod(place + 2 * line_breaks, 3))
            # Each place is (character, offset within its triple). A match that starts inside a triple is empty, so it
            # is dropped.
            if not places[0][1]:
                spans.append((places[0][0], places[1][0]))
        return spans[:max_spans]

    def _literal_spans(self, text: str, max_spans: int) -> list[Span]:
        spans: list[Span] = []
        start = text.find(self._literal)
        while start >= 0 and len(spans) < max_spans:
            end = start + len(self._literal)
            if self._word and count_word_edges(text, start, end) < 2:
                end = start + 1
            else:
                spans.append((start, end))
            start = text.find(self._literal, end)
        return spans


def _exact_character(part: Tree) -> str:
    """Return the one character that a part of a pattern matches, or "" if it can match several."""
    return (part.literal or "") if isinstance(part, CharacterClass) and not part.fold else ""


def count_word_edges(text: str, start: int, end: int) -> int:
    """Count how many ends of a span (0, 1 or 2) have no word character just outside them."""
    return (start == 0 or not is_word_character(text[start - 1])) + (
        end >= len(text) or not is_word_character(text[end])
    )


def _match_spans(pattern: Any, text: str, max_spans: int) -> list[Span]:
    """Return the spans of a compiled pattern's matches, converted from bytes to characters."""
    data, group = text.encode(), pattern.groups
    spans: list[Span] = []
    position = counted_to = characters = 0
    while position <= len(data) and len(spans) < max_spans and (match := pattern.search(data, position)):
        start, end = match.span(group)
        position = end + (start == end)
        if start < len(data) and data[start] & 0xC0 == 0x80:
            continue  # An empty match lies inside a UTF-8 character.
        if len(data) != len(text):
            first = characters + len(data[counted_to:start].decode())
            counted_to, characters = end, first + len(data[start:end].decode())
            start, end = first, characters
        if start < end or not spans or spans[-1][1] != end:
            spans.append((start, end))
    return spans


def _split_spans_by_line(text: str, spans: list[Span]) -> Iterator[tuple[int, str, list[Span]]]:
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
