"""Finds the few candidates that may suit a use, among very many overloads, impls, interfaces or modules.

A language describes each candidate, and each use, by a shape. The index returns the candidates whose shapes overlap
that of the use, and the language tests those by its full rules. So a shape may say too little, which only costs time,
but it must never rule out a candidate that those rules would accept.

An index is an answer of the memo. Whatever was consulted to build it is an input of every file that uses it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, islice
from typing import Final, Generic, TypeAlias, TypeVar

from graphmind.resolve.memo import OverBudgetError
from graphmind.resolve.project import Project

T = TypeVar("T")

Shape: TypeAlias = Mapping[Hashable, "tuple[Shape, ...]"] | None
"""The heads that something may have, each with the shapes of its parts. `List<Item>` is `{List: ({Item: ()},)}`.

Two shapes overlap if they share a head whose parts all overlap. A part that only one of them has is ignored.
"""

ANY_SHAPE: Final[Shape] = None
EMPTY_SHAPE: Final[Shape] = {}

# Up to this many candidates, trying each costs no more than an index, and depends on fewer inputs.
MAX_LINEAR_SCAN = 8
# Higher, because with an index of names a new member of any holder makes every user of the index stale.
MAX_SCANNED_PARTS = 32
# Each overload that a call leaves open is an edge. A generated visitor has about a hundred.
MAX_AMBIGUOUS_OVERLOADS = 256
# How many levels of a type a shape describes: enough to tell `Task<List<A>>` from `Task<List<B>>`.
SHAPE_DEPTH = 3


def shortlist(
    project: Project,
    key: Hashable,
    candidates: Sequence[T],
    shape_of: Callable[[T], Shape],
    shape_of_use: Callable[[], Shape],
    *,
    most: int | None = None,
) -> Sequence[T]:
    """The candidates that may suit a use, in their order. The key must hold all that decides them and their shapes.

    With `most`, the search may stop as soon as it has found more than that many.
    """
    if len(candidates) <= MAX_LINEAR_SCAN:
        return candidates

    def build() -> _Index[T]:
        project.keep_cache()
        return _Index(candidates, shape_of)

    # While the candidates themselves are being found, a cycle may show only some of them.
    index = project.memo.memoize(("shortlist", key, len(candidates)), build, None)
    if index is None:
        return candidates  # The index is being built, and a shape depends on this very use.
    return list(islice(index.overlapping(shape_of_use()), None if most is None else most + 1))


def check_overload_limit(overloads: Sequence[T]) -> Sequence[T]:
    """Gives up on a call whose arguments leave too many overloads open. It is then only known by its name."""
    if len(overloads) > MAX_AMBIGUOUS_OVERLOADS:
        raise OverBudgetError
    return overloads


def shortlist_by_name(
    project: Project, key: Hashable, holders: Sequence[T], names_of: Callable[[T], Iterable[str]], *names: str
) -> Sequence[T]:
    """Those of the parts or impls of a class that may declare one of the names."""
    if len(holders) <= MAX_SCANNED_PARTS:
        return holders
    return shortlist(project, key, holders, lambda holder: names_shape(names_of(holder)), lambda: names_shape(names))


def memoize_if_many(project: Project, key: Hashable, count: int, compute: Callable[[], T]) -> T:
    """The result of a pass over `count` candidates. If they are many, all uses with this key share one pass."""
    if count <= MAX_LINEAR_SCAN:
        return compute()

    def remember() -> list[T]:
        project.keep_cache()
        return [compute()]

    in_cycle: list[T] = []
    remembered = project.memo.memoize(("once", key), remember, in_cycle)
    return remembered[0] if remembered else compute()


def sequence_shape(parts: Iterable[Shape]) -> Shape:
    """The shape of a list, such as a call's arguments."""
    return {"": tuple(parts)}


def names_shape(heads: Iterable[Hashable]) -> Shape:
    """The shape of something that has only names, such as a module's members."""
    return dict.fromkeys(heads, ())


def union_shape(shapes: Iterable[Shape]) -> Shape:
    """A shape that overlaps whatever any of these does."""
    return reduce(_joined, shapes, EMPTY_SHAPE)


def _joined(first: Shape, second: Shape) -> Shape:
    if first is None or second is None:
        return ANY_SHAPE
    shared = {head: tuple(map(_joined, first[head], second[head])) for head in first.keys() & second.keys()}
    return {**first, **second, **shared}


def _overlap(first: Shape, second: Shape) -> bool:
    if first is None or second is None:
        return True
    return any(all(map(_overlap, first[head], second[head])) for head in first.keys() & second.keys())


class _Index(Generic[T]):
    def __init__(self, candidates: Sequence[T], shape_of: Callable[[T], Shape]) -> None:
        self._candidates, self._shapes = candidates, list(map(shape_of, candidates))
        self._root = _Node(enumerate(self._shapes))

    def overlapping(self, shape: Shape) -> Iterator[T]:
        positions = sorted(set(chain.from_iterable(self._root.groups(shape))))
        return (self._candidates[position] for position in positions if _overlap(self._shapes[position], shape))


class _Node:
    """The candidates, by their heads at one place in their shapes."""

    def __init__(self, shapes: Iterable[tuple[int, Shape]]) -> None:
        self._all: list[int] = []
        self._open: list[int] = []  # Those that take anything here.
        self._by_head: dict[Hashable, dict[int, tuple[Shape, ...]]] = {}
        self._children: dict[tuple[Hashable, int], _Node] = {}
        for position, shape in shapes:
            self._all.append(position)
            if shape is None:
                self._open.append(position)
                continue
            for head, parts in shape.items():
                self._by_head.setdefault(head, {})[position] = parts

    def groups(self, shape: Shape) -> list[Sequence[int] | Mapping[int, object]]:
        """Positions, among them all that overlap. Of a head's parts, the one that leaves the fewest decides."""
        if shape is None:
            return [self._all]
        found: list[Sequence[int] | Mapping[int, object]] = [self._open]
        for head in shape.keys() & self._by_head.keys():
            by_part = [self._child(head, place).groups(part) for place, part in enumerate(shape[head])]
            found += min(by_part, key=lambda groups: sum(map(len, groups)), default=[self._by_head[head]])
        return found

    def _child(self, head: Hashable, place: int) -> _Node:
        if (head, place) not in self._children:
            self._children[head, place] = _Node(
                (position, parts[place] if place < len(parts) else ANY_SHAPE)
                for position, parts in self._by_head[head].items()
            )
        return self._children[head, place]
