"""Cuts a file into the pieces that are ranked: a definition with its doc comment, or a few paragraphs."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from graphmind.store.schema import Node
    from graphmind.syntax.facts import Outline

VALUE_KINDS = frozenset({"variable", "constant", "field"})
TYPE_KINDS = frozenset({"class", "struct", "interface", "trait", "enum", "type"})

# A chunk ends at the first blank line past this many characters, or at any line past twice as many.
_CHUNK = 1200
# Less than this after the end of a definition is closing brackets.
_TRAILER = 80
# The model reads only the start of a passage.
_PASSAGE = 500
_PREAMBLE = ("#", "//", "/*", "*", "@", "--", "[")
_LEGAL = ("copyright", "license", "licence")


class Symbol(NamedTuple):
    line: int
    line_start: int
    line_end: int
    name: str
    label: str
    kind: str
    doc: str
    id: int
    parent: int  # 0 for the symbol that stands for the file.

    @classmethod
    def of(cls, it: Node | Outline) -> Symbol:
        return cls(it.line, it.line_start, it.line_end, it.name, it.label, it.kind, it.doc, it.id, it.parent)


class Chunk(NamedTuple):
    start: int  # Its first line. It lasts until the next chunk.
    line: int  # That of the definition that it opens, or 0.
    label: str  # Of the definition that it is part of.
    text: str
    passage: str  # What is embedded for it.


def cut(path: str, text: str, symbols: Sequence[Symbol]) -> list[Chunk]:
    """The symbols must be sorted. What is only blank is left out."""
    lines = StringIO(text, "\n").readlines()
    offsets = [0, 0, *accumulate(map(len, lines))]
    openings = _openings(lines, symbols)
    title, chunks = title_of(path), []
    for start, stop in pairwise([*openings, len(lines) + 1]):
        owner = openings[start]
        end = min(owner.line_end + 1, stop) if owner else start
        if owner and offsets[stop] - offsets[end] < _TRAILER:
            end = stop
        for symbol, first, last in ((owner, start, end), (None, end, stop)):
            label = symbol.label if symbol else ""
            for piece in _pieces(text[offsets[first] : offsets[last]]):
                after = first + piece.count("\n")
                if symbol and first <= symbol.line < max(after, first + 1):
                    code = text[offsets[symbol.line] : min(offsets[end], offsets[symbol.line] + _PASSAGE)]
                    chunks.append(Chunk(first, symbol.line, label, piece, f"{title} {label}: {_told(symbol, code)}"))
                elif not piece.isspace():
                    told = (_without_notice(piece) if first == 1 else piece).lstrip()[:_PASSAGE]
                    chunks.append(Chunk(first, 0, label, piece, f"{title} {label}: {told}"))
                first = after
    return chunks


def _told(symbol: Symbol, code: str) -> str:
    """A definition's doc, then its code. A docstring that closely follows a signature is not said twice."""
    return code if symbol.doc[:20] in code[:150] else f"{symbol.doc[: _PASSAGE // 2]} {code}"


def summary(path: str, symbols: Sequence[Symbol], chunks: Sequence[Chunk]) -> str:
    """A passage for the file as a whole: its name, what it says of itself, and its largest definitions."""
    defined = sorted((it for it in symbols if it.parent), key=lambda it: it.line_start - it.line_end)[:30]
    if not defined:
        return chunks[0].passage if chunks else ""
    docs = [it.doc for it in symbols if not it.parent and not _is_notice(it.doc)] + [defined[0].doc]
    doc = next(filter(None, docs), "").partition("\n\n")[0][: _PASSAGE // 3]
    names = ", ".join(dict.fromkeys(it.name for it in defined))
    return f"{title_of(path)}: {doc} {names[:_PASSAGE]}"


def title_of(path: str) -> str:
    """A file's name, after that of its folder."""
    return " ".join(posixpath.splitext(path)[0].split("/")[-2:])


def _is_notice(text: str) -> bool:
    """One mention is a pointer to a licence, from a comment that may say something else too."""
    return sum(map(text.lower().count, _LEGAL)) > 1


def _without_notice(text: str) -> str:
    return "\n\n".join(paragraph for paragraph in text[: 2 * _CHUNK].split("\n\n") if not _is_notice(paragraph))


def _openings(lines: list[str], symbols: Sequence[Symbol]) -> dict[int, Symbol | None]:
    """The lines at which a chunk must begin, in order, with the definition that begins there."""
    openings: dict[int, Symbol | None] = {1: None}
    floor = 0
    for symbol in symbols:
        if not symbol.parent or not floor < symbol.line <= len(lines):
            continue
        if symbol.doc or (symbol.kind not in VALUE_KINDS and symbol.line_end > symbol.line_start):
            start = max(min(symbol.line_start, symbol.line), floor + 1)
            while start > floor + 1 and lines[start - 2].lstrip().startswith(_PREAMBLE):
                start -= 1
            openings[start] = symbol
        floor = symbol.line
    return openings


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > 1.5 * _CHUNK:
        blank = text.find("\n\n", start + _CHUNK, start + 2 * _CHUNK)
        stop = blank + 2 if blank >= 0 else text.find("\n", start + _CHUNK) + 1 or len(text)
        yield text[start:stop]
        start = stop
    if start < len(text):
        yield text[start:]
