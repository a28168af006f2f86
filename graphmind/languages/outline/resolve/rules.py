"""Resolves names in the outlined languages, for which graphmind knows only definitions and no types.

Only imports are resolved. Every other use gets a `Guess`, which says which definitions of the same name are listed as
its possible targets.
"""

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

    def evaluate_guess(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Return the definitions whose name differs from the use's only in letter case, as possible targets.

        `text` is `<guess>`, the number of the `Guess`. In a language that ignores case, `text` is
        `<guess> <lookup key><NUL><name as written>`.
        """
        guess, _, key_and_name = text.partition(" ")
        if not key_and_name:
            return UNKNOWN
        key, _, name = key_and_name.partition("\0")
        kinds = CANDIDATE_KINDS[int(guess)]
        candidates = [symbol for symbol in self._definitions_with_key(key) if symbol.definition.name != name]
        return _possible_targets(symbol for symbol in candidates if symbol.definition.kind in kinds)

    def evaluate_bases(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Return the classes that a base class's name may refer to.

        `exprs[0]` refers to the subclass. `text` is `<guess> <lookup key>`, where the key is for the base's name.
        """
        subclass = self.symbol(unit, unit.expressions[exprs[0]][1])
        candidates = [symbol for symbol in self._definitions_with_key(text.partition(" ")[2]) if symbol is not subclass]
        return _possible_targets(symbol for symbol in candidates if symbol.definition.kind in CLASS_KINDS)

    def _definitions_with_key(self, key: str) -> tuple[Symbol, ...]:
        def collect() -> tuple[Symbol, ...]:
            units = filter(None, map(self.project.unit, self.project.publishers(key)))
            return tuple(
                [self.symbol(unit, unit.expressions[expr][1]) for unit in units for expr in unit.published(key)]
            )

        return self.memoize(("named", key), collect, ())

    def aliased_target(self, variable: Variable) -> Value | None:
        return None

    def evaluate_module(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Return the file that declares a module, or UNKNOWN unless exactly one file declares it."""
        paths = self.project.publishers(key)
        return (self.module_at(paths[0]) if len(paths) == 1 else None) or UNKNOWN

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        """Return the file that a path names, relative to the importing file's folder.

        A path without a leading dot is also tried relative to each folder above.
        """
        for folder in [unit.folder] if specifier.startswith(".") else folder_and_parents(unit.folder):
            if (path := join(folder, specifier)) != unit.path and (module := self.module_at(path)):
                return module
        return UNKNOWN


def _possible_targets(symbols: Iterable[Symbol]) -> Value:
    """Return a union of the symbols and UNKNOWN. UNKNOWN keeps a single symbol from counting as a certain target."""
    return union([UNKNOWN, *map(Variable, symbols)])
