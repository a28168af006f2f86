"""Cuts a file into the chunks that semantic search ranks: a definition with its doc comment, or a few paragraphs.

Each chunk also has a passage, which is the short text that the embedding model turns into a vector.
"""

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

# A long text is split at the first blank line past this many characters, or at a line break if no blank line is near.
_CHUNK_CHARS = 1200
# Text after a definition joins the definition's chunk if it is shorter than this, as closing brackets are.
_TRAILER_CHARS = 80
# The embedding model reads only about this many characters.
_PASSAGE_CHARS = 500
# A line with one of these prefixes is a comment or a decorator, and belongs to the definition below it.
_PREAMBLE_PREFIXES = ("#", "//", "/*", "*", "@", "--", "[")
_LICENCE_WORDS = ("copyright", "license", "licence")


class Symbol(NamedTuple):
    """The fields of a definition that semantic search needs."""

    line: int
    line_start: int
    line_end: int
    name: str
    label: str
    kind: str
    doc: str
    id: int
    parent: int  # This is 0 for the symbol that stands for the file.

    @classmethod
    def of(cls, node: Node | Outline) -> Symbol:
        return cls(
            node.line, node.line_start, node.line_end, node.name, node.label, node.kind, node.doc, node.id, node.parent
        )


class Chunk(NamedTuple):
    start: int  # This is the first line. A chunk lasts until the next one starts.
    line: int  # This is the line of the definition that starts in the chunk, or 0.
    label: str  # This names the definition that the chunk belongs to, such as `Cart.total`.
    text: str
    passage: str


def cut_into_chunks(path: str, text: str, symbols: Sequence[Symbol]) -> list[Chunk]:
    """Cut a file into chunks, leaving out blank ones. The symbols must be sorted by line."""
    lines = StringIO(text, "\n").readlines()
    offsets = [0, 0, *accumulate(map(len, lines))]
    starts = _chunk_starts(lines, symbols)
    title, chunks = title_of(path), []
    for start, stop in pairwise([*starts, len(lines) + 1]):
        owner = starts[start]
        end = min(owner.line_end + 1, stop) if owner else start
        if owner and offsets[stop] - offsets[end] < _TRAILER_CHARS:
            end = stop
        for symbol, first, last in ((owner, start, end), (None, end, stop)):
            label = symbol.label if symbol else ""
            for piece in _split_long_text(text[offsets[first] : offsets[last]]):
                next_first = first + piece.count("\n")
                if symbol and first <= symbol.line < max(next_first, first + 1):
                    code = text[offsets[symbol.line] : min(offsets[end], offsets[symbol.line] + _PASSAGE_CHARS)]
                    passage = _doc_and_code(symbol, code)
                    chunks.append(Chunk(first, symbol.line, label, piece, f"{title} {label}: {passage}"))
                elif not piece.isspace():
                    passage = (_without_licence_notice(piece) if first == 1 else piece).lstrip()[:_PASSAGE_CHARS]
                    chunks.append(Chunk(first, 0, label, piece, f"{title} {label}: {passage}"))
                first = next_first
    return chunks


def _doc_and_code(symbol: Symbol, code: str) -> str:
    """Return a definition's doc comment and then its code. A doc that is inside the code, as in Python, is not
    repeated.
    """
    return code if symbol.doc[:20] in code[:150] else f"{symbol.doc[: _PASSAGE_CHARS // 2]} {code}"


def summary(path: str, symbols: Sequence[Symbol], chunks: Sequence[Chunk]) -> str:
    """Return a passage for the whole file: its name, its own doc comment, and the names of its largest definitions."""
    definitions = (symbol for symbol in symbols if symbol.parent)
    largest = sorted(definitions, key=lambda symbol: symbol.line_start - symbol.line_end)[:30]
    if not largest:
        return chunks[0].passage if chunks else ""
    docs = [symbol.doc for symbol in symbols if not symbol.parent and not _is_licence_notice(symbol.doc)] + [
        largest[0].doc
    ]
    doc = next(filter(None, docs), "").partition("\n\n")[0][: _PASSAGE_CHARS // 3]
    names = ", ".join(dict.fromkeys(symbol.name for symbol in largest))
    return f"{title_of(path)}: {doc} {names[:_PASSAGE_CHARS]}"


def title_of(path: str) -> str:
    """Return the names of a file's folder and of the file, as in `auth hashers`."""
    return " ".join(posixpath.splitext(path)[0].split("/")[-2:])


def _is_licence_notice(text: str) -> bool:
    """Return whether a text uses legal words more than once. An ordinary comment may mention the licence once."""
    return sum(map(text.lower().count, _LICENCE_WORDS)) > 1


def _without_licence_notice(text: str) -> str:
    return "\n\n".join(
        paragraph for paragraph in text[: 2 * _CHUNK_CHARS].split("\n\n") if not _is_licence_notice(paragraph)
    )


def _chunk_starts(lines: list[str], symbols: Sequence[Symbol]) -> dict[int, Symbol | None]:
    """Map each line at which a chunk must start, in order, to the definition that starts there."""
    starts: dict[int, Symbol | None] = {1: None}
    previous_line = 0
    for symbol in symbols:
        if not symbol.parent or not previous_line < symbol.line <= len(lines):
            continue
        if symbol.doc or (symbol.kind not in VALUE_KINDS and symbol.line_end > symbol.line_start):
            start = max(min(symbol.line_start, symbol.line), previous_line + 1)
            while start > previous_line + 1 and lines[start - 2].lstrip().startswith(_PREAMBLE_PREFIXES):
                start -= 1
            starts[start] = symbol
        previous_line = symbol.line
    return starts


def _split_long_text(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > 1.5 * _CHUNK_CHARS:
        blank = text.find("\n\n", start + _CHUNK_CHARS, start + 2 * _CHUNK_CHARS)
        stop = blank + 2 if blank >= 0 else text.find("\n", start + _CHUNK_CHARS) + 1 or len(text)
        yield text[start:stop]
        start = stop
    if start < len(text):
        yield text[start:]
