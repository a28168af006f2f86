"""Combines the C and C++ declarations of a name into one value, and finds the definitions that they refer to.

A key is the text under which a definition is stored, such as `open` or `=File::open` (`constants` lists the prefixes).
A file publishes a key so that other files can find the definition. A unit is one source file.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from graphmind.languages.c.resolve.paths import prefer, prefer_nearest, prefer_same_platform
from graphmind.languages.c.resolve.scopes import ScopeRules, path_of
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, External, Function, Instance, Package, Type, Value, merged, union
from graphmind.syntax.facts import CLASS_KINDS

# A name's only declaration usually gives its value directly, but a namespace or a `using` needs further work.
_INDIRECT_KINDS = ("namespace", constants.USING)
T = TypeVar("T")


class DeclarationRules(ScopeRules):
    def memoize_for_symbols(self, key: Hashable, symbols: Sequence[Symbol], compute: Callable[[], T]) -> T:
        """Returns `compute()`. For many symbols, the answer is cached for all scopes that see the same symbols."""
        if len(symbols) <= MAX_LINEAR_SCAN:
            return compute()
        return memoize_if_many_candidates(self.project, (key, *symbols), len(symbols), compute)

    def filter_by_kind(self, symbols: Sequence[Symbol], kinds: frozenset[str]) -> list[Symbol]:
        return self.memoize_for_symbols(
            kinds, symbols, lambda: [symbol for symbol in symbols if symbol.definition.kind in kinds]
        )

    def linkable_definitions(
        self, from_unit: SourceUnit, key: str, narrow: Callable[[Sequence[Symbol]], Sequence[Symbol]] | None = None
    ) -> list[Symbol]:
        """Returns the definitions under a key that a file could link to. `narrow`, if given, filters the candidates."""

        def find_published() -> Sequence[Symbol]:
            units = map(self.project.unit, self.project.publishers(key))
            return [symbol for unit in units for symbol in self.file_symbols(unit, key)]

        closure = self.include_closure(from_unit)
        symbols = self.file_symbols(from_unit, key)
        for path in closure.sources:
            symbols += self.file_symbols(self.project.unit(path), key)
        published_symbols: Sequence[Symbol] = self.memoize(("defined", key), find_published, ())
        if narrow:
            symbols = list(narrow(symbols))
            published_symbols = narrow(published_symbols)
        for symbol in published_symbols:
            path = symbol.unit.path
            linkable = not symbol.definition.flags & constants.INTERNAL or path in closure.paths
            if linkable and path != from_unit.path and path not in closure.sources:
                symbols.append(symbol)
        return symbols

    def combine_declarations(self, from_unit: SourceUnit, symbols: Sequence[Symbol]) -> Value | None:
        """Combines one scope's declarations of a name into a single value."""
        if not symbols:
            return None
        if len(symbols) == 1 and symbols[0].definition.kind not in _INDIRECT_KINDS:
            definition = symbols[0].definition
            if definition.kind not in CLASS_KINDS or not definition.flags & constants.DECLARATION_ONLY:
                return self.symbol_value(symbols[0])
        if len(symbols) > MAX_LINEAR_SCAN:
            overloads = self.memoize_for_symbols("overloads", symbols, lambda: self._as_overloads(symbols))
            if overloads is not None:
                return overloads
        for symbol in symbols:
            if symbol.definition.kind == "namespace":
                return Package(self.namespace_inside(symbol), from_unit.path)
        if len({symbol.definition.kind for symbol in symbols} - {constants.PROTOTYPE}) > 1:
            symbols = self.filter_compiled(symbols, from_unit, "")
        # A function, variable or typedef hides a struct of the same name.
        non_classes = [symbol for symbol in symbols if symbol.definition.kind not in CLASS_KINDS]
        if not non_classes:
            return self.resolve_class(from_unit, symbols)
        values = {symbol: self.symbol_value(symbol) for symbol in non_classes}
        if functions := [value for value in values.values() if isinstance(value, Function)]:
            return merged(functions)
        chosen = prefer(
            self.filter_compiled(non_classes, from_unit, ""),
            lambda symbol: not symbol.definition.flags & constants.DECLARATION_ONLY,
        )
        value = values[chosen[0]]
        if isinstance(value, Package):
            return Package(value.name, from_unit.path)
        is_unambiguous = len(chosen) in (1, len(non_classes)) or chosen[0].unit is from_unit
        return value if is_unambiguous else UNKNOWN

    def _as_overloads(self, symbols: Sequence[Symbol]) -> Value | None:
        """Returns the overload set that the symbols form, or None if any of them is not a function."""
        if not {symbol.definition.kind for symbol in symbols} <= {"function", constants.PROTOTYPE}:
            return None
        functions = [value for value in map(self.symbol_value, symbols) if isinstance(value, Function)]
        return merged(functions) if functions else None

    def resolve_class(self, from_unit: SourceUnit, symbols: Sequence[Symbol]) -> Value | None:
        """Returns the class that the symbols declare. If they are all forward declarations, it finds the definition."""
        classes: Sequence[Symbol] = [
            symbol for symbol in symbols if not symbol.definition.flags & constants.DECLARATION_ONLY
        ]
        if symbols and not classes:
            name = symbols[0].definition.name
            namespace = self.namespace_of(symbols[0])
            keys = [constants.DEFINED + name, f"{constants.DEFINED}{namespace.rpartition('::')[2]}::{name}"]
            classes = [symbol for key in keys for symbol in self.linkable_definitions(from_unit, key)]
            classes = [symbol for symbol in classes if symbol.definition.kind in CLASS_KINDS]
            classes = [
                symbol for symbol in classes if self.namespace_of(symbol) == namespace and not self.class_of(symbol)
            ]
            classes = prefer(classes, lambda symbol: symbols[0].unit.path in self.include_closure(symbol.unit).paths)
            if not classes:
                return Type(External(name))
        classes = prefer(self.filter_compiled(classes, from_unit, ""), lambda symbol: symbol.unit is from_unit)
        classes = prefer_nearest(from_unit.path, prefer_same_platform(from_unit.path, classes, path_of), path_of)
        # Only the first definition in each file is used.
        classes = list({symbol.unit: symbol for symbol in reversed(classes)}.values())
        return union([self.symbol_value(symbol) for symbol in classes]) if classes else None

    def declared_member(self, container: Symbol, name: str) -> Value | None:
        member = super().declared_member(container, name)
        if isinstance(member, Type) and isinstance(member.of, Instance) and name != constants.QUALIFIER:
            return self._resolve_nested_class(container, member.of.symbol)
        return member

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        """Combines the values of a member that is declared more than once, such as an overloaded method."""
        functions = [value for value in values if isinstance(value, Function)]
        types = [value for value in values if isinstance(value, Type) and isinstance(value.of, Instance)]
        if functions:
            return merged(functions)
        return types[-1] if len(types) == len(values) else values[0]

    def _resolve_nested_class(self, outer_class: Symbol, class_: Symbol) -> Value:
        """Returns a nested class, finding its out-of-line definition if it is only forward-declared."""
        if not class_.definition.flags & constants.DECLARATION_ONLY:
            return Type(Instance(class_))
        key = f"{constants.DEFINED}{outer_class.definition.name}::{class_.definition.name}"
        owners = {symbol: self.class_of(symbol) for symbol in self.linkable_definitions(outer_class.unit, key)}
        definitions = [symbol for symbol, owner in owners.items() if owner and owner.symbol is outer_class]
        if definitions:
            return union([self.symbol_value(symbol) for symbol in prefer_same_platform("", definitions, path_of)])
        return UNKNOWN
