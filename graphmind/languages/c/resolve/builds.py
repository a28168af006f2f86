"""Which branch of an `#if` holds: the one that a use is in, or else the one of the default build."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from graphmind.languages.c.resolve.includes import Includes
from graphmind.languages.c.resolve.places import preferred
from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.conditions import PREDEFINED, evaluate, is_for_another_platform
from graphmind.resolve.units import SourceUnit, Symbol

_DEFINED = re.compile(r"(!\(?)?defined ?\(? ?(\w+) ?\)*")
# What a makefile would define, such as `APP_USE_POSIX`, and what the system's headers do.
_THIS_PLATFORM = re.compile(
    r"(?:(?!NOT?_)[A-Z0-9]+_)*(?:LINUX|POSIX|UNIX)|(?:PTHREAD|CLOCK|_SC|_POSIX|__NR|SYS|IPV6|AF|TCP)_\w+|PATH_MAX|va_copy"
)

_is_foreign = lru_cache(10_000)(is_for_another_platform)


class Builds(Includes):
    def note(self, symbol: Symbol, key: str) -> str:
        """Text that the adapter keeps beside a definition."""
        self.consult(symbol.unit, key)
        exprs = symbol.definition.members.get(key)
        return str(symbol.unit.expressions[exprs[0]][3]) if exprs else ""

    def terms(self, symbol: Symbol) -> list[str]:
        return self.note(symbol, marks.CONDITION).split("\n") if symbol.definition.flags & marks.CONDITIONAL else []

    def holds(self, symbol: Symbol, viewer: SourceUnit, site: str = "") -> bool:
        """Whether a definition is compiled along with a use that is under the conditions `site`."""
        terms, sight = self.terms(symbol), self.sight(viewer)
        if symbol.unit.path in sight.elsewhere and not any(map(_is_foreign, filter(None, site.split("\n")))):
            return False
        if not terms:
            return True
        if symbol.unit.path not in sight.paths:
            viewer = symbol.unit
        return all(self._is_true(term, viewer, site) for term in terms)

    def compiled(self, symbols: Sequence[Symbol], viewer: SourceUnit, site: str) -> Sequence[Symbol]:
        """Those that hold or, if none does, those that some option could make hold."""
        if len(symbols) < 2:
            return symbols
        held = [it for it in symbols if self.holds(it, viewer, site)]
        return held or preferred(symbols, lambda it: self.is_optional(it, viewer))

    def is_optional(self, symbol: Symbol, viewer: SourceUnit) -> bool:
        """Whether a build for this platform could have a definition."""
        elsewhere = symbol.unit.path in self.sight(viewer).elsewhere
        return not elsewhere and not any(map(_is_foreign, self.terms(symbol)))

    def _is_true(self, term: str, viewer: SourceUnit, site: str) -> bool:
        assumed = site.split("\n")
        if term in assumed or f"!({term})" in assumed or (term[:2] == "!(" and term[2:-1] in assumed):
            return term in assumed

        def compute() -> bool:
            given = {match[2]: not match[1] for each in assumed if (match := _DEFINED.fullmatch(each))}

            def macro(name: str) -> int | None:
                return (1 if given[name] else None) if name in given else self._macro_value(name, viewer, term)

            return bool(evaluate(term, macro))

        return self.memoize(("true", term, viewer, site), compute, False)

    def _macro_value(self, name: str, viewer: SourceUnit, asking: str) -> int | None:
        if name in PREDEFINED:
            return None if name == "__cplusplus" and marks.is_plain_c(viewer.path) else PREDEFINED[name]
        if name == "__KERNEL__" and self.project.is_file("Kbuild"):
            return 1
        for macro in self.visible(viewer, name):
            if macro.definition.kind != "macro":
                continue
            # What a branch defines comes too late for its own test.
            if not any(asking in (it, f"!({it})") for it in self.terms(macro)) and self.holds(macro, viewer):
                return self._number(macro, viewer)
        return 1 if _THIS_PLATFORM.fullmatch(name) else None

    def _number(self, macro: Symbol, viewer: SourceUnit) -> int:
        body = self.note(macro, marks.BODY)
        return self.memoize(
            ("number", macro, viewer), lambda: evaluate(body, lambda it: self._macro_value(it, viewer, "")), 0
        )
