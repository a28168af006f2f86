"""Settles no use: each gets a guess, from which its namesakes are listed as possible. Imports do find their files."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from graphmind.resolve.evaluator import Evaluator, Expression
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, Value, Variable, union
from graphmind.store.schema import CANDIDATE_KINDS
from graphmind.syntax.facts import CLASS_KINDS, Expr


class OutlineRules(Evaluator):
    def guess_kind(self, expression: Expression, name: str) -> int:
        return int(expression[3].partition(" ")[0])

    def evaluate_guess(self, unit: SourceUnit, values: Sequence[Expr], text: str) -> Value:
        """The text is the guess and then, where letter case is ignored, the name's key and the name as written."""
        guess, _, written = text.partition(" ")
        if not written:
            return UNKNOWN
        key, _, name = written.partition("\0")
        kinds = CANDIDATE_KINDS[int(guess)]
        return _possibly(it for it in self._named(key) if it.definition.name != name and it.definition.kind in kinds)

    def evaluate_bases(self, unit: SourceUnit, values: Sequence[Expr], text: str) -> Value:
        """The value is the type that has the base, and the text the guess and the key of the base's name."""
        heir, namesakes = self.symbol(unit, unit.expressions[values[0]][1]), self._named(text.partition(" ")[2])
        return _possibly(it for it in namesakes if it is not heir and it.definition.kind in CLASS_KINDS)

    def _named(self, key: str) -> tuple[Symbol, ...]:
        def collect() -> tuple[Symbol, ...]:
            units = filter(None, map(self.project.unit, self.project.publishers(key)))
            return tuple([self.symbol(it, it.expressions[expr][1]) for it in units for expr in it.published(key)])

        return self.memoize(("named", key), collect, ())

    def aliased_target(self, variable: Variable) -> Value | None:
        return None

    def evaluate_module(self, unit: SourceUnit, values: Sequence[Expr], key: str) -> Value:
        """The one file that declares a module."""
        paths = self.project.publishers(key)
        return (self.module_at(paths[0]) if len(paths) == 1 else None) or UNKNOWN

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        """The file at a path from this file's folder or, unless it starts with a dot, from the nearest one above."""
        for folder in [unit.folder] if written.startswith(".") else folder_and_parents(unit.folder):
            if (path := join(folder, written)) != unit.path and (module := self.module_at(path)):
                return module
        return UNKNOWN


def _possibly(symbols: Iterable[Symbol]) -> Value:
    """The unknown among them keeps even a single one from counting as resolved."""
    return union([UNKNOWN, *map(Variable, symbols)])
