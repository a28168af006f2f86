"""Memoised questions that remember what they consulted.

An updated index must equal a rebuilt one, so an answer may not depend on which files were resolved before. Two things
could make it: a cycle, whose result depends on where it was entered, and the depth limit. So an answer that met a
cycle is kept only until the end of the file in hand, and a kept answer counts as deep as it was to compute.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from msgspec import Struct

MAX_DEPTH = 120

T = TypeVar("T")


class TooDeepError(Exception):
    """The question needs a longer chain of questions than the limit allows."""


class Answer(Struct, eq=False, gc=False):
    value: Any
    consulted: tuple[int, ...]
    asked: tuple[Answer, ...]  # Their inputs count as well. Copying those would be quadratic.
    cyclic: bool
    height: int


class Question(Struct, gc=False):
    """One that is being answered."""

    consulted: set[int] = set()
    asked: set[Answer] = set()
    scratch: dict[int, Any] = {}  # The expressions evaluated on the way.
    cyclic: bool = False
    height: int = 0

    def inputs(self) -> set[int]:
        inputs, seen, level = set(self.consulted), set(self.asked), self.asked
        while level:
            inputs.update(*[answer.consulted for answer in level])
            level = set().union(*[answer.asked for answer in level]) - seen
            seen |= level
        return inputs


class Memo:
    def __init__(self) -> None:
        self.current = Question()
        self._lasting: dict[Hashable, Answer] = {}
        self._passing: dict[Hashable, Answer] = {}
        self._open: set[Hashable] = set()

    def start_file(self) -> None:
        self.current = Question()
        self._passing.clear()

    def __len__(self) -> int:
        return len(self._lasting)

    def forget_after(self, count: int) -> None:
        while len(self._lasting) > count:
            self._lasting.popitem()

    def ask(self, key: Hashable, compute: Callable[[], T], in_cycle: T) -> T:
        """Compute once per key. The key must hold everything that `compute` closes over."""
        asker = self.current
        answer = self._lasting.get(key) or self._passing.get(key)
        if answer is None:
            if key in self._open:
                asker.cyclic = True
                return in_cycle
            answer = self._compute(key, compute)
        if answer.consulted or answer.asked:
            asker.asked.add(answer)
        if answer.cyclic:
            asker.cyclic = True
        if answer.height >= asker.height:
            asker.height = answer.height + 1
        if len(self._open) + answer.height >= MAX_DEPTH:
            raise TooDeepError
        value: T = answer.value
        return value

    def traced(self, compute: Callable[[], T]) -> tuple[T, tuple[int, ...]]:
        """A value that asks nothing, and its inputs. Whoever keeps it must pass those to `depend` at each use."""
        asker = self.current
        question = self.current = Question()
        try:
            return compute(), tuple(question.consulted)
        finally:
            self.current = asker

    def depend(self, inputs: Iterable[int]) -> None:
        self.current.consulted.update(inputs)

    def _compute(self, key: Hashable, compute: Callable[[], object]) -> Answer:
        if len(self._open) >= MAX_DEPTH:
            raise TooDeepError
        asker = self.current
        question = self.current = Question()
        self._open.add(key)
        try:
            value = compute()
        except TooDeepError:
            asker.consulted |= question.consulted
            asker.asked |= question.asked
            raise
        finally:
            self.current = asker
            self._open.discard(key)
        answer = Answer(value, tuple(question.consulted), tuple(question.asked), question.cyclic, question.height)
        (self._passing if answer.cyclic else self._lasting)[key] = answer
        return answer
