"""Finds the class and the namespace that a C++ definition belongs to, even if it is out of line, like `A::f`."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.c.resolve.conditions import ConditionRules
from graphmind.languages.c.resolve.types import remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, Function, Instance, Module, Package, Type, Value, Variable
from graphmind.syntax.facts import CLASS_KINDS, Flag


class ScopeRules(ConditionRules):
    def symbol_value(self, symbol: Symbol) -> Value:
        definition = symbol.definition
        if definition.kind == constants.PROTOTYPE:
            return Variable(symbol) if definition.flags & constants.EXTERN_VARIABLE else Function((symbol,))
        if definition.kind == constants.USING:
            return self.memoize(
                ("using", symbol), lambda: self.resolve_reference(symbol.unit, definition.type), UNKNOWN
            )
        return super().symbol_value(symbol)

    def qualifier(self, symbol: Symbol) -> Instance | Package | None:
        """Returns the class or namespace in the qualified name of an out-of-line definition, like `A` in `A::f`."""

        def compute() -> Instance | Package | None:
            owner = self.dereference(self.declared_member(symbol, constants.QUALIFIER) or UNKNOWN)
            if isinstance(owner, Type) and isinstance(class_ := remove_const(owner.of), Instance):
                return class_ if class_.arguments else self.self_instance(class_.symbol)
            return owner if isinstance(owner, Package) else None

        return (
            self.memoize(("qualifier", symbol), compute, None)
            if symbol.definition.flags & constants.QUALIFIED
            else None
        )

    def class_of(self, symbol: Symbol) -> Instance | None:
        if is_global(symbol):
            return None
        owner = self.qualifier(symbol)
        parent = self.parent(symbol)
        if parent is not None and parent.definition.kind in CLASS_KINDS:
            return self.self_instance(parent)
        return owner if isinstance(owner, Instance) else None

    def namespace_of(self, symbol: Symbol) -> str:
        """Returns the namespace that contains a definition, as `outer::inner`."""
        if is_global(symbol):
            return ""
        owner = self.qualifier(symbol)
        parent = self.parent(symbol)
        if isinstance(owner, Package):
            return owner.name
        if parent is None or (parent.definition.parent < 0 and owner is None):
            return ""
        return self.namespace_inside(owner.symbol if owner else parent)

    def namespace_inside(self, scope: Symbol) -> str:
        """Returns the full name of the namespace that a scope's body is in. A macro may have opened the namespace."""

        def compute() -> str:
            definition = scope.definition
            outer = self.namespace_of(scope)
            if definition.kind != "namespace" or definition.flags & constants.TRANSPARENT:
                return outer
            # A name in capitals may be a macro that opens a namespace.
            if definition.name.isupper():
                same_named = self._visible_or_fallback(scope.unit, definition.name)
                macros = [symbol for symbol in same_named if symbol.definition.kind == "macro"]
                for macro in self.filter_compiled(macros, scope.unit, ""):
                    if isinstance(
                        opened_namespace := self.resolve_reference(macro.unit, macro.definition.type), Module
                    ):
                        return _qualified_name(outer, self.namespace_inside(opened_namespace.symbol))
                if definition.flags & Flag.HIDDEN and definition.name not in scope.unit.symbols[0].definition.members:
                    return outer
            return _qualified_name(outer, definition.name)

        return self.memoize(("inside", scope), compute, "")

    def _visible_or_fallback(self, from_unit: SourceUnit, key: str) -> Sequence[Symbol]:
        return self.visible_symbols(from_unit, key) or self.fallback_symbols(from_unit, key)


def path_of(symbol: Symbol) -> str:
    return symbol.unit.path


def is_global(symbol: Symbol) -> bool:
    """Returns whether a definition is outside every class and namespace."""
    return symbol.definition.parent == 0 and not symbol.definition.flags & constants.QUALIFIED


def _qualified_name(outer: str, inner: str) -> str:
    return f"{outer}::{inner}" if outer and inner else outer or inner
