"""Narrows a long list of C# overloads, allowing for `ref`, nullable values and implicit conversions.

Overloads are compared by shapes, which are rough summaries of types (see `resolve/candidates.py`). The `standard_`
shapes cover only the conversions that are built into the language. The other shapes add user-defined conversions.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.csharp.resolve.members import MemberRules
from graphmind.languages.nominal.resolve.values import unwrap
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
"""A conversion is a pair: the source type and the result type of an implicit operator."""


class CSharpShortlistRules(MemberRules):
    def nullable_underlying(self, value: Value) -> Value | None:
        """Returns the underlying type `T` of a nullable value type `T?`, or None for any other type."""
        if isinstance(value, Instance) and value.arguments and self.is_builtin(value, "Nullable"):
            return value.arguments[0]
        return None

    def standard_parameter_shape(self, expected: Value, depth: int) -> Shape:
        if depth and (inner := self.nullable_underlying(expected) or unwrap(expected, keys.BY_REFERENCE)):
            return self.parameter_shape(inner, depth - 1)
        return super().standard_parameter_shape(expected, depth)

    def standard_argument_shape(self, actual: Value, depth: int, *, exact: bool) -> Shape:
        if referent := unwrap(actual, keys.BY_REFERENCE):
            return self.argument_shape(referent, depth, exact=exact)
        shape = super().standard_argument_shape(actual, depth, exact=exact)
        inner = self.nullable_underlying(actual)
        return union_shape([shape, self.argument_shape(inner, depth, exact=exact)]) if inner else shape

    def parameter_shape(self, expected: Value, depth: int) -> Shape:
        shape = self.standard_parameter_shape(expected, depth)
        operators = self._implicit_operators(expected)
        if operators is None:
            return shape
        if len(operators.symbols) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        conversions = self._conversions(operators, operators.symbols)
        return union_shape([shape, *(self.standard_parameter_shape(source, depth) for source, _ in conversions)])

    def argument_shape(self, actual: Value, depth: int, *, exact: bool) -> Shape:
        shape = self.standard_argument_shape(actual, depth, exact=exact)
        operators = self._implicit_operators(self.replace_this_type(actual))
        if operators is None:
            return shape
        if len(operators.symbols) > MAX_LINEAR_SCAN:
            return ANY_SHAPE
        conversions = self._conversions(operators, operators.symbols)
        return union_shape(
            [shape, *(self.standard_argument_shape(result, depth, exact=exact) for _, result in conversions)]
        )

    def conversions_between(self, owner: Value, expected: Value, actual: Value) -> list[Conversion]:
        """Returns the implicit operators of the type `owner` that may convert `actual` to `expected`."""
        operators = self._implicit_operators(owner)
        if operators is None:
            return []

        def operator_shape(symbol: Symbol) -> Shape:
            shapes = []
            for source, result in self._conversions(Function((symbol,)), [symbol]):
                source_shape = self.standard_parameter_shape(source, SHAPE_DEPTH)
                result_shape = self.standard_argument_shape(result, SHAPE_DEPTH, exact=False)
                shapes.append(sequence_shape([source_shape, result_shape]))
            return union_shape(shapes)

        def conversion_shape() -> Shape:
            source = self.standard_argument_shape(actual, SHAPE_DEPTH, exact=False)
            return sequence_shape([source, self.standard_parameter_shape(expected, SHAPE_DEPTH)])

        symbols = shortlist(
            self.project, ("conversions", operators.symbols), operators.symbols, operator_shape, conversion_shape
        )
        return self._conversions(operators, symbols)

    def _implicit_operators(self, owner: Value) -> Function | None:
        member = self.find_member(owner, keys.method_key(keys.CONVERSION)) if isinstance(owner, Instance) else None
        return member if isinstance(member, Function) else None

    def _conversions(self, operators: Function, symbols: Sequence[Symbol]) -> list[Conversion]:
        conversions = []
        for symbol in symbols:
            if sources := self.parameter_types(operators, symbol):
                conversions.append((sources[0], substitute(self.type_of(symbol), dict(operators.bindings))))
        return conversions
