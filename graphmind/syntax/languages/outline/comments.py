"""Finds a definition's doc comment by the text, since grammars hang comments wherever the parser happened to be."""

from __future__ import annotations

import re
from inspect import cleandoc

from tree_sitter import Node

from graphmind.syntax.walker import MAX_DOC

MAX_COMMENTS = 100

_BLOCK_MARKS = re.compile(r"\A(?:/[*+]+!?|\(\*+|\{-\s?\|?|<#|--\[=*\[|#[=|]|\{)|(?:\*+/|\+/|\*+\)|-?\}|#>|\]=*\]|[=|]#)\Z")
_STARS = re.compile(r"^[ \t]*\*+(?: |$)", re.MULTILINE)
_LINE_MARKS = re.compile(r"""^[ \t]*(?://+!?|--+(?: ?\|)?|#+'?|;+|%+|!+[>!]?|"+)[ \t]?""", re.MULTILINE)
_STRING = re.compile(r"""(?:~?[a-zA-Z]{0,3})(\"\"\"|'''|"|')(.*?)(?:\1)?""", re.DOTALL)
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
                if source[source.rfind(b"\n", 0, start) + 1 : start].strip() or source.startswith(b"#!", start):
                    break  # It trails the code before it, or names the interpreter.
                found.append(_unmarked(source[start : min(end, start + 4 * MAX_DOC)].decode(errors="ignore")))
            elif text:
                return text
        return "\n".join(reversed(found)).strip()


def _unmarked(comment: str) -> str:
    if _BLOCK_MARKS.match(comment) and not comment.startswith("#=="):
        return cleandoc(_STARS.sub("", _BLOCK_MARKS.sub("", comment))).strip()
    return _LINE_MARKS.sub("", comment)


def docstring(source: bytes, node: Node) -> str:
    text = source[node.start_byte : min(node.end_byte, node.start_byte + 4 * MAX_DOC)].decode(errors="ignore")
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
