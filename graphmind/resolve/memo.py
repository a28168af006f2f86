"""Memoises the evaluator's queries, records the inputs that each query consulted, and limits their work.

A query is one memoised computation, such as finding a class's ancestors. An input is something that a result depends
on, such as a declaration or a path (see inputs.py).

An updated index must equal a rebuilt index, so a result must not depend on which files were resolved before. Three
things could break that rule:

The result of a cycle depends on where the cycle was entered. So a result that ran into a cycle is cached only until the
end of the current file.

A cached result could avoid the depth limit. So using a cached result counts the same depth as computing it.

A cached result could avoid the work budget. So each file is charged once for each costly query that it needs, even if
the result was cached for another file. The budget is counted in steps, never in time. A step is one call evaluated, one
parameter of an overload tried, two types matched, or one computed type worked out. A query's steps exclude the steps of
its subqueries, so the count is the same whatever was cached.
"""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

# Queries may nest this deep. The limit keeps a long chain of inferences from overflowing Python's stack.
MAX_DEPTH = 120

# The first steps of each query are free, and nearly every query needs no more. They are allowed even after the file has
# spent its budget. A query that takes more steps than this is called costly.
FREE_STEPS = 200
# One query, or one use of a name, may take this many steps, which is about a second of work. Queries in real projects
# take a few hundred steps at most. Building an index of candidates takes a step or two for each candidate.
MAX_QUERY_STEPS = 100_000
# All the costly queries of a file share this budget. Each use of a name adds to it, so a long file gets more steps.
FILE_STEPS = 300_000
FILE_STEPS_PER_USE = 50

# A result with more direct inputs than this is called wide. An example is the index of a file of re-exports. The inputs
# of a wide result are collected once, and shared by all files that need the result.
_MAX_NARROW_INPUTS = 200

# This is cached as the value of a query that exceeded its limit, so that no other file has to find that out again.
_GAVE_UP = object()

T = TypeVar("T")


class TooDeepError(Exception):
    """The query needs a longer chain of subqueries than the limit allows."""


class OverBudgetError(Exception):
    """The query needs more steps than one query may take, or than its file has left."""


class QueryResult(Struct, eq=False, gc=False):
    """Holds the value of a finished query, and what it took to compute it."""

    value: Any
    consulted: tuple[int, ...]  # These are the query's direct inputs.
    subqueries: tuple[QueryResult, ...]  # Their inputs count too, but copying them here would be quadratic.
    cyclic: bool  # The query, or one of its subqueries, ran into a cycle.
    height: int  # This is the length of the longest chain of subqueries below the query.
    steps: int
    costly: bool  # The query, or one of its subqueries, took more than `FREE_STEPS`.
    costly_subqueries: tuple[QueryResult, ...] = ()
    # A wide result caches its inputs here as a byte array, together with the nearest wide results among its subqueries.
    packed_inputs: tuple[bytes, list[QueryResult]] | None = None


class ActiveQuery(Struct, gc=False):
    """Tracks the inputs and the work of a query that is being computed."""

    consulted: set[int] = set()
    subqueries: set[QueryResult] = set()
    scratch: dict[int, Any] = {}  # This caches the expressions that the query has evaluated.
    cyclic: bool = False
    height: int = 0
    steps: int = 0
    costly: bool = False

    def inputs(self) -> Inputs:
        own, wide = _collect_inputs(self.consulted, self.subqueries)
        visited, shared = set(wide), []
        for result in wide:
            if result.packed_inputs is None:
                inputs, wide_subqueries = _collect_inputs(result.consulted, result.subqueries)
                result.packed_inputs = array("I", inputs).tobytes(), wide_subqueries
            shared.append(result.packed_inputs[0])
            wide += [subquery for subquery in result.packed_inputs[1] if subquery not in visited]
            visited.update(result.packed_inputs[1])
        return Inputs(own, shared)


class Inputs(NamedTuple):
    own: set[int]
    shared: list[bytes]  # Each item is the 32-bit inputs of one wide result. Files share these objects.


def _collect_inputs(consulted: Iterable[int], subqueries: Iterable[QueryResult]) -> tuple[set[int], list[QueryResult]]:
    """Return the inputs of a query and its subqueries, and the wide results at which the traversal stopped."""
    inputs, level, visited = set(consulted), set(subqueries), set(subqueries)
    wide: list[QueryResult] = []
    while level:
        if wide_here := [
            result for result in level if len(result.consulted) + len(result.subqueries) > _MAX_NARROW_INPUTS
        ]:
            wide += wide_here
            level.difference_update(wide_here)
        inputs.update(*[result.consulted for result in level])
        level = set().union(*[result.subqueries for result in level]) - visited
        visited |= level
    return inputs, wide


class Memo:
    def __init__(self) -> None:
        self.current = ActiveQuery()
        self._results: dict[Hashable, QueryResult] = {}
        self._cyclic_results: dict[Hashable, QueryResult] = {}
        self._active_keys: set[Hashable] = set()
        self._depth = 0  # This many of the active queries count towards the depth limit.
        self._steps_left: float = FILE_STEPS
        self._charged: set[QueryResult] = set()  # The current file has been charged for these costly results.

    def start_file(self) -> None:
        self.current = ActiveQuery()
        self._cyclic_results.clear()
        self._charged.clear()

    def start_budget(self, uses: int) -> None:
        """Give the current file the budget for this many uses."""
        self._steps_left = FILE_STEPS + FILE_STEPS_PER_USE * uses

    def start_use(self) -> None:
        """Count steps from zero for the next use of a name. Each use is counted on the file's outermost query."""
        self.current.steps = 0

    def end_budget(self) -> None:
        """Lift the budget for the rest of the file. `MAX_QUERY_STEPS` still limits each subquery."""
        self._steps_left = math.inf
        self.current.steps = -sys.maxsize

    def count_step(self) -> None:
        """Count one step. A caller must not skip a step because of a cache of its own, or counts would vary by run."""
        query = self.current
        query.steps += 1
        if query.steps > FREE_STEPS:
            query.costly = True
            self._steps_left -= 1
            if self._steps_left < 0 or query.steps > MAX_QUERY_STEPS:
                raise OverBudgetError

    def __len__(self) -> int:
        return len(self._results)

    def forget_after(self, count: int) -> None:
        """Drop all but the oldest `count` cached results."""
        while len(self._results) > count:
            self._results.popitem()

    def memoize(self, key: Hashable, compute: Callable[[], T], in_cycle: T, levels: int = 1) -> T:
        """Return the result of `compute`, which runs once for each key.

        If the same key is already being computed, return `in_cycle` instead. The key must hold everything that
        `compute` closes over. `levels` is how much the query counts towards the depth limit. Pass 0 for a query that
        only caches part of an expression.
        """
        caller = self.current
        result = self._results.get(key) or self._cyclic_results.get(key)
        if result is None:
            if key in self._active_keys:
                caller.cyclic = True
                return in_cycle
            result = self._compute(key, compute, levels)
        elif result.costly and self._depth + result.height >= MAX_DEPTH:
            # The query is too deep here. Compute it again, so that it fails at the same step as with an empty cache.
            result = self._compute(key, compute, levels)
        if result.consulted or result.subqueries or result.costly:
            caller.subqueries.add(result)
        if result.cyclic:
            caller.cyclic = True
        if result.height >= caller.height:
            caller.height = result.height + 1
        if self._depth + result.height >= MAX_DEPTH:
            raise TooDeepError
        if result.costly:
            caller.costly = True
            self._charge(result)
            if self._steps_left < 0 or result.value is _GAVE_UP:
                raise OverBudgetError
        value: T = result.value
        return value

    def _charge(self, result: QueryResult) -> None:
        """Charge the current file for the steps of a cached result and its subqueries, unless it has been charged."""
        if result not in self._charged:
            self._charged.add(result)
            self._steps_left -= max(0, result.steps - FREE_STEPS)
            for subquery in result.costly_subqueries:
                self._charge(subquery)

    def trace_inputs(self, compute: Callable[[], T]) -> tuple[T, tuple[int, ...]]:
        """Run a function that makes no query, and return its value and its inputs.

        A caller that caches the value must pass the inputs to `add_inputs` each time it uses the value.
        """
        caller = self.current
        query = self.current = ActiveQuery()
        try:
            return compute(), tuple(query.consulted)
        finally:
            self.current = caller

    def add_inputs(self, inputs: Iterable[int]) -> None:
        self.current.consulted.update(inputs)

    def _compute(self, key: Hashable, compute: Callable[[], object], levels: int) -> QueryResult:
        if self._depth + levels > MAX_DEPTH:
            raise TooDeepError
        caller = self.current
        query = self.current = ActiveQuery()
        self._active_keys.add(key)
        self._depth += levels
        try:
            value = compute()
        except (TooDeepError, OverBudgetError):
            if query.steps <= MAX_QUERY_STEPS:
                caller.consulted |= query.consulted
                caller.subqueries |= query.subqueries
                raise
            value = _GAVE_UP
        finally:
            self.current = caller
            self._active_keys.discard(key)
            self._depth -= levels
        consulted, subqueries, height = tuple(query.consulted), tuple(query.subqueries), query.height + levels - 1
        result = QueryResult(value, consulted, subqueries, query.cyclic, height, query.steps, query.costly)
        if result.costly:
            result.costly_subqueries = tuple([subquery for subquery in subqueries if subquery.costly])
            self._charged.add(result)
        (self._cyclic_results if result.cyclic else self._results)[key] = result
        return result
