"""What C# adds to the shapes that narrow a list of overloads: `ref`, nullable values and implicit conversions."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.csharp.resolve.namespaces import Namespaces
from graphmind.languages.nominal.resolve.forms import inside
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_LINEAR_SCAN,
    SHAPE_DEPTH,
    Shape,
    sequence_shape,
    shortlist,
    union_shape,
)
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import Function, Instance, Value, substitute

Conversion = tuple[Value, Value]
"""The type that an implicit operator takes, and the type that it gives."""


class Shortlists(Namespaces):
    def underlying(self, value: Value) -> Value | None:
        """The `T` of a `T?` that is a value type."""
        if isinstance(value, Instance) and value.arguments and self.is_builtin(value, "Nullable"):
            return value.arguments[0]
        return None

    def declared_shape(self, wanted: Value, depth: int) -> Shape:
        if depth and (inner := self.underlying(wanted) or inside(wanted, keys.BY_REFERENCE)):
            return self.wanted_shape(inner, depth - 1)
        return super().declared_shape(wanted, depth)

    def inherited_shape(self, given: Value, depth: int, *, exact: bool) -> Shape:
        if referred := inside(given, keys.BY_REFERENCE):
            return self.given_shape(referred, depth, exact=exact)
        shape = super().inherited_shape(given, depth, exact=exact)
        inner = self.underlying(given)
        return union_shape([shape, self.given_shape(inner, depth, exact=exact)]) if inner else shape

    def wanted_shape(self, wanted: Value, depth: int) -> Shape:
        shape, operators = self.declared_shape(wanted, depth), self._operators(wanted)
        if operators is None:
            return shape
        if len(operators.symbols) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        conversions = self._conversions(operators, operators.symbols)
        return union_shape([shape, *(self.declared_shape(source, depth) for source, _ in conversions)])

    def given_shape(self, given: Value, depth: int, *, exact: bool) -> Shape:
        shape, operators = self.inherited_shape(given, depth, exact=exact), self._operators(self.plain(given))
        if operators is None:
            return shape
        if len(operators.symbols) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        conversions = self._conversions(operators, operators.symbols)
        return union_shape([shape, *(self.inherited_shape(result, depth, exact=exact) for _, result in conversions)])

    def conversions_between(self, owner: Value, wanted: Value, given: Value) -> list[Conversion]:
        """Those of a type's implicit conversions that may lead from the given type to the wanted one."""
        operators = self._operators(owner)
        if operators is None:
            return []

        def of_operator(symbol: Symbol) -> Shape:
            return union_shape(
                sequence_shape(
                    [self.declared_shape(source, SHAPE_DEPTH), self.inherited_shape(result, SHAPE_DEPTH, exact=False)]
                )
                for source, result in self._conversions(Function((symbol,)), [symbol])
            )

        def of_use() -> Shape:
            source = self.inherited_shape(given, SHAPE_DEPTH, exact=False)
            return sequence_shape([source, self.declared_shape(wanted, SHAPE_DEPTH)])

        symbols = shortlist(self.project, ("conversions", operators.symbols), operators.symbols, of_operator, of_use)
        return self._conversions(operators, symbols)

    def _operators(self, owner: Value) -> Function | None:
        found = self.find_member(owner, keys.method_key(keys.CONVERSION)) if isinstance(owner, Instance) else None
        return found if isinstance(found, Function) else None

    def _conversions(self, operators: Function, symbols: Sequence[Symbol]) -> list[Conversion]:
        return [
            (source, substitute(self.type_of(symbol), dict(operators.bindings)))
            for symbol in symbols
            for source in self.parameter_types(operators, symbol)[:1]
        ]
