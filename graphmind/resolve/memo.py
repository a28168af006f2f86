"""Memoised questions that remember what they consulted.

An updated index must equal a rebuilt one, so an answer may not depend on which files were resolved before. Two things
could make it: a cycle, whose result depends on where it was entered, and the depth limit. So an answer that met a
cycle is kept only until the end of the file in hand, and a kept answer counts as deep as it was to compute.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

MAX_DEPTH = 120
_MAX_COPIED = 64

T = TypeVar("T")


class TooDeepError(Exception):
    """The question needs a longer chain of questions than the limit allows."""


class Answer:
    __slots__ = ("consulted", "cyclic", "height", "scratch", "shared", "value")

    def __init__(self) -> None:
        self.value: Any = None
        self.consulted: set[int] = set()
        self.shared: set[Answer] | None = None  # Answers whose inputs are too many to copy, and count as well.
        self.cyclic = False
        self.height = 0
        self.scratch: dict[int, Any] = {}  # The expressions evaluated on the way.

    def absorb(self, other: Answer) -> None:
        """Depend on all that another answer does."""
        if len(other.consulted) + len(other.shared or ()) > _MAX_COPIED:
            self.shared = self.shared or set()
            self.shared.add(other)
            return
        self.consulted |= other.consulted
        if other.shared:
            self.shared = self.shared or set()
            self.shared |= other.shared

    def inputs(self) -> set[int]:
        inputs, seen, pending = set(), {self}, [self]
        while pending:
            answer = pending.pop()
            inputs |= answer.consulted
            pending += (new := (answer.shared or set()) - seen)
            seen |= new
        return inputs


class Memo:
    def __init__(self) -> None:
        self.current = Answer()
        self._lasting: dict[Hashable, Answer] = {}
        self._passing: dict[Hashable, Answer] = {}
        self._open: set[Hashable] = set()

    def start_file(self) -> None:
        self.current = Answer()
        self._passing.clear()

    def ask(self, key: Hashable, compute: Callable[[], T], in_cycle: T) -> T:
        """Compute once per key. The key must hold everything that `compute` closes over."""
        asker = self.current
        answer = self._lasting.get(key) or self._passing.get(key)
        if answer is None:
            if key in self._open:
                asker.cyclic = True
                return in_cycle
            answer = self._compute(key, compute)
        asker.absorb(answer)
        if answer.cyclic:
            asker.cyclic = True
        if answer.height >= asker.height:
            asker.height = answer.height + 1
        if len(self._open) + answer.height >= MAX_DEPTH:
            raise TooDeepError
        value: T = answer.value
        return value

    def _compute(self, key: Hashable, compute: Callable[[], object]) -> Answer:
        if len(self._open) >= MAX_DEPTH:
            raise TooDeepError
        asker, answer = self.current, Answer()
        self.current = answer
        self._open.add(key)
        try:
            answer.value = compute()
        except TooDeepError:
            asker.absorb(answer)
            raise
        finally:
            self.current = asker
            self._open.discard(key)
        answer.scratch = _NO_SCRATCH
        (self._passing if answer.cyclic else self._lasting)[key] = answer
        return answer


_NO_SCRATCH: dict[int, Any] = {}
