"""Decides which branches of an `#if` are compiled.

When a use of a name is resolved, the `#if` conditions around that use are assumed to be true. All other conditions are
evaluated for the default build, on Linux.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from graphmind.languages.c.resolve.includes import IncludeRules
from graphmind.languages.c.resolve.paths import prefer
from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.conditions import PREDEFINED, evaluate, is_for_another_platform
from graphmind.resolve.units import SourceUnit, Symbol

_DEFINED_TEST = re.compile(r"(!\(?)?defined ?\(? ?(\w+) ?\)*")
# These macros count as defined, because a makefile (`APP_USE_POSIX`) or a Linux system header would define them.
_THIS_PLATFORM = re.compile(
    r"(?:(?!NOT?_)[A-Z0-9]+_)*(?:LINUX|POSIX|UNIX)|(?:PTHREAD|CLOCK|_SC|_POSIX|__NR|SYS|IPV6|AF|TCP)_\w+"
    r"|PATH_MAX|va_copy"
)

_is_other_platform_condition = lru_cache(10_000)(is_for_another_platform)


class ConditionRules(IncludeRules):
    def stored_text(self, symbol: Symbol, key: str) -> str:
        """Returns text that the walker stored with a definition, such as its `#if` condition or a macro's body."""
        self.consult(symbol.unit, key)
        exprs = symbol.definition.members.get(key)
        return str(symbol.unit.expressions[exprs[0]][3]) if exprs else ""

    def conditions_of(self, symbol: Symbol) -> list[str]:
        """Returns the conditions of the `#if` branches that enclose a definition."""
        if symbol.definition.flags & constants.CONDITIONAL:
            return self.stored_text(symbol, constants.CONDITION).split("\n")
        return []

    def is_compiled(self, symbol: Symbol, from_unit: SourceUnit, use_conditions: str = "") -> bool:
        """Returns whether a definition is compiled along with a use in `from_unit`.

        `use_conditions` holds the conditions around the use, one per line.
        """
        conditions = self.conditions_of(symbol)
        closure = self.include_closure(from_unit)
        if symbol.unit.path in closure.other_platform_paths:
            assumed = filter(None, use_conditions.split("\n"))
            if not any(map(_is_other_platform_condition, assumed)):
                return False
        if not conditions:
            return True
        if symbol.unit.path not in closure.paths:
            from_unit = symbol.unit
        return all(self._is_condition_true(condition, from_unit, use_conditions) for condition in conditions)

    def filter_compiled(
        self, symbols: Sequence[Symbol], from_unit: SourceUnit, use_conditions: str
    ) -> Sequence[Symbol]:
        """Returns the definitions that are compiled. If none is, it prefers definitions that a build option could
        enable.
        """
        if len(symbols) < 2:
            return symbols
        compiled = [symbol for symbol in symbols if self.is_compiled(symbol, from_unit, use_conditions)]
        return compiled or prefer(symbols, lambda symbol: self.can_be_compiled(symbol, from_unit))

    def can_be_compiled(self, symbol: Symbol, from_unit: SourceUnit) -> bool:
        """Returns whether some build for this platform could compile a definition."""
        is_excluded = symbol.unit.path in self.include_closure(from_unit).other_platform_paths
        return not is_excluded and not any(map(_is_other_platform_condition, self.conditions_of(symbol)))

    def _is_condition_true(self, condition: str, from_unit: SourceUnit, use_conditions: str) -> bool:
        """Evaluates one `#if` condition, assuming that the conditions around the use are true."""
        assumed = use_conditions.split("\n")
        if condition in assumed:
            return True
        if f"!({condition})" in assumed or (condition[:2] == "!(" and condition[2:-1] in assumed):
            return False

        def compute() -> bool:
            is_defined = {
                match[2]: not match[1] for assumption in assumed if (match := _DEFINED_TEST.fullmatch(assumption))
            }

            def macro_value(name: str) -> int | None:
                if name in is_defined:
                    return 1 if is_defined[name] else None
                return self._macro_value(name, from_unit, condition)

            return bool(evaluate(condition, macro_value))

        return self.memoize(("true", condition, from_unit, use_conditions), compute, False)

    def _macro_value(self, name: str, from_unit: SourceUnit, tested_condition: str) -> int | None:
        """Returns a macro's integer value for use in `tested_condition`, or None if the macro is undefined."""
        if name in PREDEFINED:
            return None if name == "__cplusplus" and constants.is_plain_c(from_unit.path) else PREDEFINED[name]
        if name == "__KERNEL__" and self.project.is_file("Kbuild"):
            return 1
        for macro in self.visible_symbols(from_unit, name):
            if macro.definition.kind != "macro":
                continue
            # A macro that a branch defines cannot affect the condition of that same branch.
            is_in_branch = any(
                tested_condition in (condition, f"!({condition})") for condition in self.conditions_of(macro)
            )
            if not is_in_branch and self.is_compiled(macro, from_unit):
                return self._evaluate_macro(macro, from_unit)
        return 1 if _THIS_PLATFORM.fullmatch(name) else None

    def _evaluate_macro(self, macro: Symbol, from_unit: SourceUnit) -> int:
        body = self.stored_text(macro, constants.BODY)
        return self.memoize(
            ("number", macro, from_unit), lambda: evaluate(body, lambda name: self._macro_value(name, from_unit, "")), 0
        )
