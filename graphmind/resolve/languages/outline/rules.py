"""Settles no use: each gets a guess, from which its namesakes are listed as possible. Imports do find their files."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.resolve.evaluator import Evaluator, Expression
from graphmind.resolve.project import Symbol, Unit, join, upwards
from graphmind.resolve.values import UNKNOWN, Value, Variable, union
from graphmind.store.schema import CANDIDATE_KINDS
from graphmind.syntax.facts import Expr
from graphmind.syntax.languages.outline.keys import spelling_key


class OutlineRules(Evaluator):
    def guess(self, expression: Expression, name: str) -> int:
        return int(expression[3].partition(" ")[0])

    def special_guess(self, unit: Unit, values: Sequence[Expr], text: str) -> Value:
        """The text is the guess and then, where letter case is ignored, the family and the name as written."""
        guess, *written = text.split(" ", 2)
        if not written:
            return UNKNOWN
        # A guess finds only the same spelling. The unknown beside the others keeps them from counting as resolved.
        family, name = written
        kinds = CANDIDATE_KINDS[int(guess)]
        namesakes = self._spellings(spelling_key(family, name))
        others = [it for it in namesakes if it.definition.name != name and it.definition.kind in kinds]
        return union([UNKNOWN, *map(Variable, others)])

    def _spellings(self, key: str) -> tuple[Symbol, ...]:
        def collect() -> tuple[Symbol, ...]:
            units = filter(None, map(self.project.unit, self.project.publishers(key)))
            return tuple([self.symbol(it, it.expressions[expr][1]) for it in units for expr in it.facts.published[key]])

        return self.ask(("spellings", key), collect, ())

    def targets_through(self, variable: Variable) -> Value | None:
        return None

    def special_module(self, unit: Unit, values: Sequence[Expr], key: str) -> Value:
        """The one file that declares a module."""
        paths = self.project.publishers(key)
        return (self.module_at(paths[0]) if len(paths) == 1 else None) or UNKNOWN

    def import_module(self, unit: Unit, written: str) -> Value:
        """The file at a path from this file's folder or, unless it starts with a dot, from the nearest one above."""
        for folder in [unit.folder] if written.startswith(".") else upwards(unit.folder):
            if (path := join(folder, written)) != unit.path and (module := self.module_at(path)):
                return module
        return UNKNOWN
