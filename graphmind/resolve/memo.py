"""Memoised questions that remember what they consulted.

An updated index must equal a rebuilt one, so an answer may not depend on which files were resolved before. Two things
could make it: a cycle, whose result depends on where it was entered, and the depth limit. So an answer that met a
cycle is kept only until the end of the file in hand, and a kept answer counts as deep as it was to compute.

The budget of work follows the same rule. It is counted in steps, never in time. A step is one call evaluated, one
parameter of an overload tried, two types matched, or one computed type worked out. A question's steps are its own,
without those of the questions that it asks, so their number is the same whatever was kept. Each file pays once for each
costly question that it needs, whether the answer is computed for it or was kept from another file.
"""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

MAX_DEPTH = 120

# Nearly every question takes fewer steps than this. Such a one is answered even after its file has spent its budget.
FREE_STEPS = 200
# For one question or use: about a second of work. The most seen in real projects is a few hundred, and an index of
# candidates takes a step or two for each.
MAX_QUESTION_STEPS = 100_000
# For all the costly questions of a file. The part for each use lets a long file take longer.
FILE_STEPS = 300_000
FILE_STEPS_PER_USE = 50

# An answer with more direct inputs than this, such as an index of a barrel, gathers them once for all files.
_WIDE = 200

# Stands for the value of a question that passed its limit, so that no other file has to find that out again.
_GAVE_UP = object()

T = TypeVar("T")


class TooDeepError(Exception):
    """The question needs a longer chain of questions than the limit allows."""


class OverBudgetError(Exception):
    """The question needs more steps than one question may take, or than its file has left."""


class Answer(Struct, eq=False, gc=False):
    value: Any
    consulted: tuple[int, ...]
    asked: tuple[Answer, ...]  # Their inputs count as well. Copying those would be quadratic.
    cyclic: bool
    height: int
    steps: int
    costly: bool  # It, or a question that it asked, took more than the free steps.
    costly_asked: tuple[Answer, ...] = ()
    gathered: tuple[bytes, list[Answer]] | None = None  # Of a wide answer: its inputs, and the wide answers below it.


class Question(Struct, gc=False):
    """One that is being answered."""

    consulted: set[int] = set()
    asked: set[Answer] = set()
    scratch: dict[int, Any] = {}  # The expressions evaluated on the way.
    cyclic: bool = False
    height: int = 0
    steps: int = 0
    costly: bool = False

    def inputs(self) -> Inputs:
        own, wide = _inputs_below(self.consulted, self.asked)
        seen, shared = set(wide), []
        for answer in wide:
            if answer.gathered is None:
                inputs, below = _inputs_below(answer.consulted, answer.asked)
                answer.gathered = array("I", inputs).tobytes(), below
            shared.append(answer.gathered[0])
            wide += [below for below in answer.gathered[1] if below not in seen]
            seen.update(answer.gathered[1])
        return Inputs(own, shared)


class Inputs(NamedTuple):
    own: set[int]
    shared: list[bytes]  # Arrays of 32-bit inputs. Every file that needs one gets the same object.


def _inputs_below(consulted: Iterable[int], asked: Iterable[Answer]) -> tuple[set[int], list[Answer]]:
    """The inputs as far as the nearest wide answers, and those answers."""
    inputs, level, seen = set(consulted), set(asked), set(asked)
    wide: list[Answer] = []
    while level:
        if found := [answer for answer in level if len(answer.consulted) + len(answer.asked) > _WIDE]:
            wide += found
            level.difference_update(found)
        inputs.update(*[answer.consulted for answer in level])
        level = set().union(*[answer.asked for answer in level]) - seen
        seen |= level
    return inputs, wide


class Memo:
    def __init__(self) -> None:
        self.current = Question()
        self._lasting: dict[Hashable, Answer] = {}
        self._passing: dict[Hashable, Answer] = {}
        self._open: set[Hashable] = set()
        self._depth = 0  # How many of the open questions count towards the limit.
        self._steps_left: float = FILE_STEPS
        self._paid: set[Answer] = set()  # The costly answers that the file in hand has paid for.

    def start_file(self) -> None:
        self.current = Question()
        self._passing.clear()
        self._paid.clear()

    def start_budget(self, uses: int) -> None:
        """Give the file in hand the budget for this many uses."""
        self._steps_left = FILE_STEPS + FILE_STEPS_PER_USE * uses

    def start_use(self) -> None:
        """The file is the outermost question. Its steps are counted afresh for each use."""
        self.current.steps = 0

    def end_budget(self) -> None:
        """Let the rest of the file take any number of steps. Each question that it asks keeps its own limit."""
        self._steps_left = math.inf
        self.current.steps = -sys.maxsize

    def count_step(self) -> None:
        """Count one step. No cache but this memo may decide whether a step is taken."""
        question = self.current
        question.steps += 1
        if question.steps > FREE_STEPS:
            question.costly = True
            self._steps_left -= 1
            if self._steps_left < 0 or question.steps > MAX_QUESTION_STEPS:
                raise OverBudgetError

    def __len__(self) -> int:
        return len(self._lasting)

    def forget_after(self, count: int) -> None:
        while len(self._lasting) > count:
            self._lasting.popitem()

    def memoize(self, key: Hashable, compute: Callable[[], T], in_cycle: T, levels: int = 1) -> T:
        """Compute once per key. The key must hold everything that `compute` closes over.

        A question that only saves evaluating part of an expression again takes 0 `levels` of the depth limit.
        """
        asker = self.current
        answer = self._lasting.get(key) or self._passing.get(key)
        if answer is None:
            if key in self._open:
                asker.cyclic = True
                return in_cycle
            answer = self._compute(key, compute, levels)
        elif answer.costly and self._depth + answer.height >= MAX_DEPTH:
            # This fails as it would have with nothing kept, and so after the same number of steps.
            answer = self._compute(key, compute, levels)
        if answer.consulted or answer.asked or answer.costly:
            asker.asked.add(answer)
        if answer.cyclic:
            asker.cyclic = True
        if answer.height >= asker.height:
            asker.height = answer.height + 1
        if self._depth + answer.height >= MAX_DEPTH:
            raise TooDeepError
        if answer.costly:
            asker.costly = True
            self._pay(answer)
            if self._steps_left < 0 or answer.value is _GAVE_UP:
                raise OverBudgetError
        value: T = answer.value
        return value

    def _pay(self, answer: Answer) -> None:
        """Charge the file for the steps that a kept answer has saved it."""
        if answer not in self._paid:
            self._paid.add(answer)
            self._steps_left -= max(0, answer.steps - FREE_STEPS)
            for asked in answer.costly_asked:
                self._pay(asked)

    def trace_inputs(self, compute: Callable[[], T]) -> tuple[T, tuple[int, ...]]:
        """A value that asks nothing, and its inputs. Whoever keeps it must pass those to `depend` at each use."""
        asker = self.current
        question = self.current = Question()
        try:
            return compute(), tuple(question.consulted)
        finally:
            self.current = asker

    def add_inputs(self, inputs: Iterable[int]) -> None:
        self.current.consulted.update(inputs)

    def _compute(self, key: Hashable, compute: Callable[[], object], levels: int) -> Answer:
        if self._depth + levels > MAX_DEPTH:
            raise TooDeepError
        asker = self.current
        question = self.current = Question()
        self._open.add(key)
        self._depth += levels
        try:
            value = compute()
        except (TooDeepError, OverBudgetError):
            if question.steps <= MAX_QUESTION_STEPS:
                asker.consulted |= question.consulted
                asker.asked |= question.asked
                raise
            value = _GAVE_UP
        finally:
            self.current = asker
            self._open.discard(key)
            self._depth -= levels
        consulted, asked, height = tuple(question.consulted), tuple(question.asked), question.height + levels - 1
        answer = Answer(value, consulted, asked, question.cyclic, height, question.steps, question.costly)
        if answer.costly:
            answer.costly_asked = tuple([below for below in asked if below.costly])
            self._paid.add(answer)
        (self._passing if answer.cyclic else self._lasting)[key] = answer
        return answer
