"""From a pattern to the trigrams that a file must hold. A plan may admit too much, never too little."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.postings import grams_of, read_postings, slot_of
from graphmind.search.regex import Chain, Choice, Class, Look, Range, Tree
from graphmind.store.graph import Graph
from graphmind.store.schema import UNPOSTED, File

if TYPE_CHECKING:
    from pyroaring import BitMap

# More spellings than this of one stretch cost more to look up than they save.
_MAX_SPELLINGS = 16
_MAX_TRIGRAMS = 24


class Plan(NamedTuple):
    every: bool  # All of the parts, or else any of them.
    parts: tuple[Plan | bytes, ...]

    def __str__(self) -> str:
        shown = [part.decode(errors="replace") if isinstance(part, bytes) else f"({part})" for part in self.parts]
        return (" " if self.every else " | ").join(shown) or "*"


ANYTHING = Plan(True, ())

# A stretch of a pattern: one of a few known strings, case-folded, or else something that satisfies a plan.
_Piece = frozenset[str] | Plan


def plan_for(tree: Tree) -> Plan:
    return _required(_pieces(tree))


def _pieces(tree: Tree) -> list[_Piece]:
    if isinstance(tree, Look):
        return []
    if isinstance(tree, Class):
        ranges = [item for item in tree.items if isinstance(item, Range) and ord(item.last) - ord(item.first) < 10]
        if tree.negated or len(ranges) < len(tree.items):
            return [ANYTHING]
        characters = {chr(code).casefold() for it in ranges for code in range(ord(it.first), ord(it.last) + 1)}
        return [frozenset(characters) if len(characters) <= _MAX_SPELLINGS else ANYTHING]
    if isinstance(tree, Chain):
        return _joined(piece for part in tree.parts for piece in _pieces(part))
    if isinstance(tree, Choice):
        return [_either([_pieces(option) for option in tree.options])]
    inner = _pieces(tree.inner)
    if tree.least == 0:
        return [_either([inner, []]) if tree.most == 1 else ANYTHING]
    # What comes before meets the first round, and what comes after meets the last.
    return inner if tree.most == 1 else [*inner, ANYTHING, *inner[-1:]]


def _joined(pieces: Iterable[_Piece]) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        last = joined[-1] if joined else None
        if isinstance(last, frozenset) and isinstance(piece, frozenset) and len(last) * len(piece) <= _MAX_SPELLINGS:
            joined[-1] = frozenset({start + end for start in last for end in piece})
        else:
            joined.append(piece)
    return joined


def _either(options: list[list[_Piece]]) -> _Piece:
    known = [option[0] if option else frozenset({""}) for option in options if len(option) <= 1]
    spellings = [each for each in known if isinstance(each, frozenset)]
    if len(spellings) == len(options) and sum(map(len, spellings)) <= _MAX_SPELLINGS:
        return frozenset().union(*spellings)
    return _combine(False, map(_required, options))


def _required(pieces: list[_Piece]) -> Plan:
    return _combine(True, (it if isinstance(it, Plan) else _combine(False, map(_holding, sorted(it))) for it in pieces))


def _holding(text: str) -> Plan:
    return Plan(
        True, tuple(it for grams in grams_of(text.encode()) for it in grams[:: len(grams) // _MAX_TRIGRAMS + 1])
    )


def _combine(every: bool, plans: Iterable[Plan]) -> Plan:
    parts: dict[Plan | bytes, None] = {}
    for plan in plans:
        if not plan.parts and not every:
            return ANYTHING
        parts.update(dict.fromkeys(plan.parts if plan.every == every or len(plan.parts) == 1 else (plan,)))
    only = next(iter(parts), None)
    return only if len(parts) == 1 and isinstance(only, Plan) else Plan(every, tuple(parts))


def candidates(graph: Graph, plan: Plan) -> list[File]:
    """The searchable files that may satisfy a plan."""
    postings = read_postings(graph, _slots(plan))
    found: list[int] = []
    for segment, files in graph.catalog.segments.items():
        scanned = segment == UNPOSTED or not plan.parts
        found += files if scanned else files.intersection(_files(plan, postings.get(segment, {})))
    return [graph.files[file] for file in found]


def _slots(plan: Plan) -> set[int]:
    return {slot for part in plan.parts for slot in ((slot_of(part),) if isinstance(part, bytes) else _slots(part))}


def _files(plan: Plan, postings: Mapping[int, BitMap]) -> BitMap:
    from pyroaring import BitMap

    parts = [
        postings.get(slot_of(it), BitMap()) if isinstance(it, bytes) else _files(it, postings) for it in plan.parts
    ]
    return BitMap.intersection(*parts) if plan.every else BitMap.union(*parts)
