"""Finds a definition's doc comment by offsets in the text, since grammars attach comments to unpredictable nodes."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from inspect import cleandoc

from tree_sitter import Node

from graphmind.syntax.walker import MAX_DOC

# Only this many comments above a definition are read, because a long doc comment is truncated anyway.
MAX_COMMENTS = 100
# A comment belongs to a definition only if at most this much white space lies between them.
_MAX_GAP_BYTES = 200

_BLOCK_MARKERS = re.compile(
    r"\A(?:/[*+]+!?|\(\*+|\{-\s?\|?|<#|--\[=*\[|#[=|]|\{)|(?:\*+/|\+/|\*+\)|-?\}|#>|\]=*\]|[=|]#)\Z"
)
_LEADING_STARS = re.compile(r"^[ \t]*\*+(?: |$)", re.MULTILINE)
_LINE_MARKERS = re.compile(r"""^[ \t]*(?://+!?|--+(?: ?\|)?|#+'?|;+|%+|!+[>!]?|"+)[ \t]?""", re.MULTILINE)
_STRING = re.compile(r"""(?:~?[a-zA-Z]{0,3})(\"\"\"|'''|"|')(.*?)(?:\1)?""", re.DOTALL)
# This matches a line that is only a separator, such as `-----`.
_SEPARATOR_LINE = re.compile(r"^[ \t]*(?:[-=*#~_/+] ?){3,}$", re.MULTILINE)
_SPACE = re.compile(rb"\s*")


class Comments:
    """Indexes a file's comments and annotations by their offsets."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        # This maps the end offset of each comment or annotation to its start offset and its doc text. The doc text is
        # None for a plain comment, which is read from the source when needed, and "" for an annotation.
        self._by_end: dict[int, tuple[int, str | None]] = {}
        self._annotations: dict[int, int] = {}  # This maps the start offset of each annotation to its end offset.

    def add(self, node: Node, text: str | None) -> None:
        start = skip_space(self._source, node.start_byte)
        self._by_end.setdefault(trim_end(self._source, start, node.end_byte), (start, text))

    def add_annotation(self, node: Node) -> None:
        self.add(node, "")
        self._annotations[node.start_byte] = node.end_byte

    def after_annotations(self, start: int, limit: int) -> int:
        """Returns the offset after the annotations that begin at `start`, going no further than `limit`."""
        while start < self._annotations.get(start, start) <= limit:
            start = skip_space(self._source, self._annotations[start])
        return start

    def annotations_between(self, start: int, end: int) -> list[tuple[int, int]]:
        """Returns the start and end of each annotation that starts in a range.

        Call this only after all annotations have been added.
        """
        starts = self._annotation_starts
        inside = starts[bisect_left(starts, start) : bisect_left(starts, end)]
        return [(annotation_start, self._annotations[annotation_start]) for annotation_start in inside]

    @cached_property
    def _annotation_starts(self) -> list[int]:
        return sorted(self._annotations)

    def preamble_start(self, start: int) -> int:
        """Returns where the comments and annotations right above a definition start, or `start` if there are none."""
        for _ in range(MAX_COMMENTS):
            end = trim_end(self._source, max(0, start - _MAX_GAP_BYTES), start)
            if end not in self._by_end or self._source.count(b"\n", end, start) > 1:
                break
            comment_start, text = self._by_end[end]
            if text is None and (not self._starts_line(comment_start) or self._source.startswith(b"#!", comment_start)):
                break
            start = comment_start
        return start

    def contains(self, offset: int) -> bool:
        """Returns whether an offset is inside a comment. Call this only after all comments have been added."""
        index = bisect_right(self._ends, offset)
        return index < len(self._ends) and self._by_end[self._ends[index]][0] <= offset

    @cached_property
    def _ends(self) -> list[int]:
        return sorted(self._by_end)

    def end_of_code(self, start: int, end: int) -> int:
        """Returns the end of a range, leaving out comment lines at the end, because they describe the next code."""
        end = trim_end(self._source, start, end)
        while end in self._by_end and self._by_end[end][0] > start and self._starts_line(self._by_end[end][0]):
            end = trim_end(self._source, start, self._by_end[end][0])
        return end

    def _starts_line(self, offset: int) -> bool:
        return not self._source[self._source.rfind(b"\n", 0, offset) + 1 : offset].strip()

    def doc_above(self, start: int) -> str:
        """Returns the comments right above an offset, up to a blank line, without their markers."""
        source = self._source
        comments: list[str] = []
        for _ in range(MAX_COMMENTS):
            end = trim_end(source, max(0, start - _MAX_GAP_BYTES), start)
            if end not in self._by_end or source.count(b"\n", end, start) > 1:
                break
            start, text = self._by_end[end]
            if text is None:
                if not self._starts_line(start) or source.startswith(b"#!", start):
                    break  # The comment belongs to the code before it, or is a shebang line.
                comments.append(_strip_markers(source[start : min(end, start + 4 * MAX_DOC)].decode(errors="ignore")))
            elif text:
                return text
        return _SEPARATOR_LINE.sub("", "\n".join(reversed(comments))).strip()


def _strip_markers(comment: str) -> str:
    if _BLOCK_MARKERS.match(comment) and not comment.startswith("#=="):
        return cleandoc(_LEADING_STARS.sub("", _BLOCK_MARKERS.sub("", comment))).strip()
    return _LINE_MARKERS.sub("", comment)


def docstring(source: bytes, node: Node) -> str:
    """Returns the text of a doc comment or docstring, without its markers or quotes."""
    text = source[node.start_byte : min(node.end_byte, node.start_byte + 4 * MAX_DOC)].decode(errors="ignore")
    if node.is_extra:
        return _strip_markers(text)
    quoted = _STRING.fullmatch(text)
    return cleandoc(quoted[2] if quoted else text).strip()


def skip_space(source: bytes, start: int) -> int:
    space = _SPACE.match(source, start)
    return space.end() if space else start


def trim_end(source: bytes, start: int, end: int) -> int:
    """Returns the end of a range without its trailing white space."""
    while end > start and source[end - 1] in b" \t\r\n\f":
        end -= 1
    return end
