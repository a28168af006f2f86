"""Finds the few candidates that may suit a use of a name, among very many overloads, impls, interfaces or modules.

A language describes each candidate, and each use, by a shape, which is a rough summary of a type. An index returns the
candidates whose shapes overlap the shape of the use, and the language then tests those candidates by its full rules. A
vague shape only costs time. A shape must never rule out a candidate that the full rules would accept.

Each index is memoised (see memo.py). A file that uses an index therefore depends on all the code that the index was
built from.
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
"""A shape maps each head (outermost name) that a type may have to the shapes of its parts.

For example, `List<Item>` is `{List: ({Item: ()},)}`.

Two shapes overlap if they share a head whose parts all overlap. If one shape lists more parts, the extra parts are
ignored.
"""

ANY_SHAPE: Final[Shape] = None
EMPTY_SHAPE: Final[Shape] = {}

# Up to this many candidates are tried in turn. That is as fast as an index, and the result depends on less code.
MAX_LINEAR_SCAN = 8
# A class may be written in several parts, and up to this many parts are tried in turn. This limit is higher, because
# once the parts are indexed, a new member in any part makes every file that used the index stale.
MAX_SCANNED_PARTS = 32
# An ambiguous call gets an edge to at most this many overloads. A generated visitor class has about a hundred.
MAX_AMBIGUOUS_OVERLOADS = 256
# A shape describes this many levels of a type, which is enough to tell `Task<List<A>>` from `Task<List<B>>`.
SHAPE_DEPTH = 3


def shortlist(
    project: Project,
    key: Hashable,
    candidates: Sequence[T],
    shape_of: Callable[[T], Shape],
    shape_of_use: Callable[[], Shape],
    *,
    limit: int | None = None,
) -> Sequence[T]:
    """Return the candidates that may suit a use, in their order.

    `key` is the index's cache key, so it must determine the candidates and their shapes. With `limit`, the search may
    stop as soon as it has found more than `limit` candidates.
    """
    if len(candidates) <= MAX_LINEAR_SCAN:
        return candidates

    def build() -> _ShapeIndex[T]:
        project.keep_cache()
        return _ShapeIndex(candidates, shape_of)

    # The key includes the number of candidates, because a call from inside a cycle may see only some of them.
    index = project.memo.memoize(("shortlist", key, len(candidates)), build, None)
    if index is None:
        return candidates  # This use came up while the index was being built, so there is no index yet.
    return list(islice(index.overlapping(shape_of_use()), None if limit is None else limit + 1))


def check_overload_limit(overloads: Sequence[T]) -> Sequence[T]:
    """Return the overloads, or raise `OverBudgetError` if there are too many. The call is then matched by name only."""
    if len(overloads) > MAX_AMBIGUOUS_OVERLOADS:
        raise OverBudgetError
    return overloads


def shortlist_by_name(
    project: Project, key: Hashable, class_parts: Sequence[T], names_of: Callable[[T], Iterable[str]], *names: str
) -> Sequence[T]:
    """Return the parts or impls of a class that may declare one of the names."""
    if len(class_parts) <= MAX_SCANNED_PARTS:
        return class_parts
    return shortlist(project, key, class_parts, lambda part: names_shape(names_of(part)), lambda: names_shape(names))


def memoize_if_many_candidates(project: Project, key: Hashable, count: int, compute: Callable[[], T]) -> T:
    """Return `compute()`, which looks at `count` candidates. If `count` is large, cache the result under `key`."""
    if count <= MAX_LINEAR_SCAN:
        return compute()

    def compute_and_keep() -> list[T]:
        project.keep_cache()
        return [compute()]

    in_cycle: list[T] = []
    cached = project.memo.memoize(("once", key), compute_and_keep, in_cycle)
    return cached[0] if cached else compute()


def sequence_shape(parts: Iterable[Shape]) -> Shape:
    """Return the shape of a sequence, such as a call's arguments."""
    return {"": tuple(parts)}


def names_shape(heads: Iterable[Hashable]) -> Shape:
    """Return the shape of a set of names, such as a module's members."""
    return dict.fromkeys(heads, ())


def union_shape(shapes: Iterable[Shape]) -> Shape:
    """Return a shape that overlaps whatever any of the given shapes overlaps."""
    return reduce(_union_of_two, shapes, EMPTY_SHAPE)


def _union_of_two(first: Shape, second: Shape) -> Shape:
    if first is None or second is None:
        return ANY_SHAPE
    shared = {head: tuple(map(_union_of_two, first[head], second[head])) for head in first.keys() & second.keys()}
    return {**first, **second, **shared}


def _overlap(first: Shape, second: Shape) -> bool:
    if first is None or second is None:
        return True
    return any(all(map(_overlap, first[head], second[head])) for head in first.keys() & second.keys())


class _ShapeIndex(Generic[T]):
    def __init__(self, candidates: Sequence[T], shape_of: Callable[[T], Shape]) -> None:
        self._candidates, self._shapes = candidates, list(map(shape_of, candidates))
        self._root = _ShapeNode(enumerate(self._shapes))

    def overlapping(self, shape: Shape) -> Iterator[T]:
        positions = sorted(set(chain.from_iterable(self._root.groups(shape))))
        return (self._candidates[position] for position in positions if _overlap(self._shapes[position], shape))


class _ShapeNode:
    """Groups the candidates by the head that they have at one place in their shapes."""

    def __init__(self, shapes: Iterable[tuple[int, Shape]]) -> None:
        self._all: list[int] = []
        self._matching_any: list[int] = []  # These candidates have `ANY_SHAPE` at this place.
        self._by_head: dict[Hashable, dict[int, tuple[Shape, ...]]] = {}
        self._children: dict[tuple[Hashable, int], _ShapeNode] = {}
        for position, shape in shapes:
            self._all.append(position)
            if shape is None:
                self._matching_any.append(position)
                continue
            for head, parts in shape.items():
                self._by_head.setdefault(head, {})[position] = parts

    def groups(self, shape: Shape) -> list[Sequence[int] | Mapping[int, object]]:
        """Return groups of candidates' positions. Every candidate that overlaps the shape is in one of the groups.

        For each head, only the part that leaves the fewest candidates is used as a filter.
        """
        if shape is None:
            return [self._all]
        matches: list[Sequence[int] | Mapping[int, object]] = [self._matching_any]
        for head in shape.keys() & self._by_head.keys():
            by_part = [self._child(head, part_number).groups(part) for part_number, part in enumerate(shape[head])]
            matches += min(by_part, key=lambda groups: sum(map(len, groups)), default=[self._by_head[head]])
        return matches

    def _child(self, head: Hashable, part_number: int) -> _ShapeNode:
        if (head, part_number) not in self._children:
            self._children[head, part_number] = _ShapeNode(
                (position, parts[part_number] if part_number < len(parts) else ANY_SHAPE)
                for position, parts in self._by_head[head].items()
            )
        return self._children[head, part_number]
