"""Finds a definition's doc comment by the text, since grammars hang comments wherever the parser happened to be."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from inspect import cleandoc

from tree_sitter import Node

from graphmind.syntax.walker import MAX_DOC

MAX_COMMENTS = 100

_BLOCK_MARKS = re.compile(
    r"\A(?:/[*+]+!?|\(\*+|\{-\s?\|?|<#|--\[=*\[|#[=|]|\{)|(?:\*+/|\+/|\*+\)|-?\}|#>|\]=*\]|[=|]#)\Z"
)
_STARS = re.compile(r"^[ \t]*\*+(?: |$)", re.MULTILINE)
_LINE_MARKS = re.compile(r"""^[ \t]*(?://+!?|--+(?: ?\|)?|#+'?|;+|%+|!+[>!]?|"+)[ \t]?""", re.MULTILINE)
_STRING = re.compile(r"""(?:~?[a-zA-Z]{0,3})(\"\"\"|'''|"|')(.*?)(?:\1)?""", re.DOTALL)
_RULES = re.compile(r"^[ \t]*(?:[-=*#~_/+] ?){3,}$", re.MULTILINE)
_SPACE = re.compile(rb"\s*")


class Comments:
    def __init__(self, source: bytes) -> None:
        self._source = source
        # By where each ends: its start, and its text if that is not the comment itself. An annotation has none.
        self._ending: dict[int, tuple[int, str | None]] = {}
        self._annotations: dict[int, int] = {}

    def add(self, node: Node, text: str | None) -> None:
        start = skip_space(self._source, node.start_byte)
        self._ending.setdefault(trimmed(self._source, start, node.end_byte), (start, text))

    def add_annotation(self, node: Node) -> None:
        self.add(node, "")
        self._annotations[node.start_byte] = node.end_byte

    def after_annotations(self, start: int, limit: int) -> int:
        while start < self._annotations.get(start, start) <= limit:
            start = skip_space(self._source, self._annotations[start])
        return start

    def annotations_between(self, start: int, end: int) -> list[tuple[int, int]]:
        """Returns the start and end of each annotation that starts in a range. Call it once all have been added."""
        starts = self._annotation_starts
        inside = starts[bisect_left(starts, start) : bisect_left(starts, end)]
        return [(first, self._annotations[first]) for first in inside]

    @cached_property
    def _annotation_starts(self) -> list[int]:
        return sorted(self._annotations)

    def preamble_start(self, start: int) -> int:
        """Returns where the comments and annotations right above a definition start, or else `start`."""
        for _ in range(MAX_COMMENTS):
            end = trimmed(self._source, max(0, start - 200), start)
            if end not in self._ending or self._source.count(b"\n", end, start) > 1:
                break
            above, text = self._ending[end]
            if text is None and (not self._opens_line(above) or self._source.startswith(b"#!", above)):
                break
            start = above
        return start

    def cover(self, offset: int) -> bool:
        """Whether a place is inside a comment. Ask only once all have been added."""
        at = bisect_right(self._ends, offset)
        return at < len(self._ends) and self._ending[self._ends[at]][0] <= offset

    @cached_property
    def _ends(self) -> list[int]:
        return sorted(self._ending)

    def end_of_code(self, start: int, end: int) -> int:
        """Where a stretch ends without its closing comments, which are about what follows."""
        end = trimmed(self._source, start, end)
        while end in self._ending and self._ending[end][0] > start and self._opens_line(self._ending[end][0]):
            end = trimmed(self._source, start, self._ending[end][0])
        return end

    def _opens_line(self, offset: int) -> bool:
        return not self._source[self._source.rfind(b"\n", 0, offset) + 1 : offset].strip()

    def above(self, start: int) -> str:
        """The comments that lead up to a place with no blank line between, without their marks."""
        source = self._source
        found: list[str] = []
        for _ in range(MAX_COMMENTS):
            end = trimmed(source, max(0, start - 200), start)
            if end not in self._ending or source.count(b"\n", end, start) > 1:
                break
            start, text = self._ending[end]
            if text is None:
                if not self._opens_line(start) or source.startswith(b"#!", start):
                    break  # It trails the code before it, or names the interpreter.
                found.append(_unmarked(source[start : min(end, start + 4 * MAX_DOC)].decode(errors="ignore")))
            elif text:
                return text
        return _RULES.sub("", "\n".join(reversed(found))).strip()


def _unmarked(comment: str) -> str:
    if _BLOCK_MARKS.match(comment) and not comment.startswith("#=="):
        return cleandoc(_STARS.sub("", _BLOCK_MARKS.sub("", comment))).strip()
    return _LINE_MARKS.sub("", comment)


def docstring(source: bytes, node: Node) -> str:
    text = source[node.start_byte : min(node.end_byte, node.start_byte + 4 * MAX_DOC)].decode(errors="ignore")
    if node.is_extra:
        return _unmarked(text)
    quoted = _STRING.fullmatch(text)
    return cleandoc(quoted[2] if quoted else text).strip()


def skip_space(source: bytes, start: int) -> int:
    space = _SPACE.match(source, start)
    return space.end() if space else start


def trimmed(source: bytes, start: int, end: int) -> int:
    """The end of a stretch without the white space that closes it."""
    while end > start and source[end - 1] in b" \t\r\n\f":
        end -= 1
    return end
