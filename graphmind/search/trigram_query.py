"""Derives from a pattern which trigrams a matching file must contain, as an AND/OR query.

A trigram is three consecutive bytes. The query may select files that do not match, but it never misses a matching file.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.postings import grams_of, read_postings, slot_of
from graphmind.search.regex import Alternation, Assertion, CharacterClass, Concatenation, Range, Tree
from graphmind.store.graph import Graph
from graphmind.store.schema import NO_SEGMENT, File

if TYPE_CHECKING:
    from pyroaring import BitMap

# If a piece of a pattern can match more strings than this, looking them all up costs more time than it saves.
_MAX_EXACT_STRINGS = 16
# A longer literal is looked up by a sample of about this many of its trigrams.
_MAX_TRIGRAMS = 24


class TrigramQuery(NamedTuple):
    needs_all: bool  # True for AND, and False for OR.
    parts: tuple[TrigramQuery | bytes, ...]

    def __str__(self) -> str:
        shown = [part.decode(errors="replace") if isinstance(part, bytes) else f"({part})" for part in self.parts]
        return (" " if self.needs_all else " | ").join(shown) or "*"


ANYTHING = TrigramQuery(True, ())  # This query requires no trigram, so it selects every file.

# A piece of a pattern is described by the few exact strings that it can match (case-folded), or by a query.
_Piece = frozenset[str] | TrigramQuery


def query_for(tree: Tree) -> TrigramQuery:
    return _query_for_sequence(_pieces(tree))


def _pieces(tree: Tree) -> list[_Piece]:
    if isinstance(tree, Assertion):
        return []
    if isinstance(tree, CharacterClass):
        ranges = [item for item in tree.items if isinstance(item, Range) and ord(item.last) - ord(item.first) < 10]
        if tree.negated or len(ranges) < len(tree.items):
            return [ANYTHING]
        characters = {chr(code).casefold() for span in ranges for code in range(ord(span.first), ord(span.last) + 1)}
        return [frozenset(characters) if len(characters) <= _MAX_EXACT_STRINGS else ANYTHING]
    if isinstance(tree, Concatenation):
        return _concatenate(piece for part in tree.parts for piece in _pieces(part))
    if isinstance(tree, Alternation):
        return [_alternatives([_pieces(option) for option in tree.options])]
    inner = _pieces(tree.inner)
    if tree.min_count == 0:
        return [_alternatives([inner, []]) if tree.max_count == 1 else ANYTHING]
    # `a(bc)+d` becomes `abc`, anything, `bcd`. The preceding text joins the first repetition, and the following text
    # joins the last repetition.
    return inner if tree.max_count == 1 else [*inner, ANYTHING, *inner[-1:]]


def _concatenate(pieces: Iterable[_Piece]) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        last = joined[-1] if joined else None
        if (
            isinstance(last, frozenset)
            and isinstance(piece, frozenset)
            and len(last) * len(piece) <= _MAX_EXACT_STRINGS
        ):
            joined[-1] = frozenset({start + end for start in last for end in piece})
        else:
            joined.append(piece)
    return joined


def _alternatives(options: list[list[_Piece]]) -> _Piece:
    single_pieces = [option[0] if option else frozenset({""}) for option in options if len(option) <= 1]
    exact_strings = [piece for piece in single_pieces if isinstance(piece, frozenset)]
    if len(exact_strings) == len(options) and sum(map(len, exact_strings)) <= _MAX_EXACT_STRINGS:
        return frozenset().union(*exact_strings)
    return _combine(False, map(_query_for_sequence, options))


def _query_for_sequence(pieces: list[_Piece]) -> TrigramQuery:
    return _combine(True, map(_query_for_piece, pieces))


def _query_for_piece(piece: _Piece) -> TrigramQuery:
    return piece if isinstance(piece, TrigramQuery) else _combine(False, map(_query_for_text, sorted(piece)))


def _query_for_text(text: str) -> TrigramQuery:
    """Return the query for a literal text. For a long text, an even sample of its trigrams is enough."""
    samples = (grams[:: len(grams) // _MAX_TRIGRAMS + 1] for grams in grams_of(text.encode()))
    return TrigramQuery(True, tuple(gram for sample in samples for gram in sample))


def _combine(needs_all: bool, queries: Iterable[TrigramQuery]) -> TrigramQuery:
    parts: dict[TrigramQuery | bytes, None] = {}
    for query in queries:
        if not query.parts and not needs_all:
            return ANYTHING
        parts.update(dict.fromkeys(query.parts if query.needs_all == needs_all or len(query.parts) == 1 else (query,)))
    first_part = next(iter(parts), None)
    return (
        first_part
        if len(parts) == 1 and isinstance(first_part, TrigramQuery)
        else TrigramQuery(needs_all, tuple(parts))
    )


def candidates(graph: Graph, query: TrigramQuery) -> list[File]:
    """Return the searchable files that may satisfy a query."""
    postings = read_postings(graph, _slots(query))
    file_ids: list[int] = []
    for segment, files in graph.catalog.segments.items():
        must_scan = segment == NO_SEGMENT or not query.parts
        file_ids += files if must_scan else files.intersection(_matching_files(query, postings.get(segment, {})))
    return [graph.files[file] for file in file_ids]


def _slots(query: TrigramQuery) -> set[int]:
    """Return the slots that a query needs. A slot is the number under which the index lists a trigram's files."""
    return {slot for part in query.parts for slot in ((slot_of(part),) if isinstance(part, bytes) else _slots(part))}


def _matching_files(query: TrigramQuery, postings: Mapping[int, BitMap]) -> BitMap:
    from pyroaring import BitMap

    parts = [
        postings.get(slot_of(part), BitMap()) if isinstance(part, bytes) else _matching_files(part, postings)
        for part in query.parts
    ]
    return BitMap.intersection(*parts) if query.needs_all else BitMap.union(*parts)
