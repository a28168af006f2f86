"""Evaluates PHP's arrays, iterators and callables, on top of the rules for classes and types.

The walker records `special("name", ...)` for an expression that needs a rule of its own, and the method `evaluate_name`
evaluates it.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.php.resolve.classes import is_builtin_class
from graphmind.languages.php.resolve.types import TypeRules
from graphmind.languages.php.syntax import ARRAY, SCALAR
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Record,
    Tuple,
    Type,
    TypeParameter,
    Value,
    options,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Op


class Rules(TypeRules):
    constructor_name = "__construct()"
    call_name = "__invoke()"
    tuple_class = ARRAY

    def guess_kind(self, expression: Expression, name: str) -> int:
        """Returns the `Guess` that says which same-named definitions are possible targets of an unresolved use."""
        if expression[0] != Op.MEMBER:
            return Guess.NONE
        return Guess.METHOD if expression[2].endswith("()") else Guess.MEMBER

    def element_type(self, iterable: Value) -> Value:
        """Returns the type of the values that `foreach` takes from an array, `Iterator` or `IteratorAggregate`."""
        if isinstance(iterable, Record):
            _, field_names, _ = iterable.unit.expressions[iterable.expr]
            return union([self.dereference(self.member(iterable, name)) for name in field_names])
        if isinstance(iterable, External):
            return iterable.arguments[-1] if iterable.arguments else UNKNOWN
        if iterable is NULL or is_builtin_class(iterable, SCALAR):
            return NULL
        element = self.type_argument_as(iterable, "traversable") or UNKNOWN
        if element is UNKNOWN and isinstance(self.find_member(iterable, "getiterator()"), Function):
            iterators = options(self.invoke(iterable, "getiterator()"))
            return union([self.type_argument_as(iterator, "traversable") or UNKNOWN for iterator in iterators])
        if element is UNKNOWN and self.type_argument_as(iterable, "iterator"):
            return self.invoke(iterable, "current()")
        return element

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        if is_builtin_class(expected, ARRAY, "Traversable") and isinstance(expected, Instance) and expected.arguments:
            return [(expected.arguments[0], self.element_type(actual))]
        return super().corresponding_parts(expected, actual)

    def unify(self, expected: Value, actual: Value, inferred: dict[Symbol, Value]) -> None:
        """Infers type arguments by matching two types.

        An unknown argument adds UNKNOWN to the inferred type. So `array_merge($known, $other)` is not assumed to hold
        only the elements of `$known`.
        """
        if actual is UNKNOWN and isinstance(expected, TypeParameter):
            inferred[expected.symbol] = union((inferred.get(expected.symbol, NEVER), UNKNOWN))
        else:
            super().unify(expected, actual, inferred)

    def evaluate_subscript(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Evaluates `$container[...]`. `key` is the subscript's text if the subscript is a literal, and else empty."""

        def lookup(container: Value) -> Value:
            if isinstance(container, Tuple) and key.isdecimal() and int(key) < len(container.items):
                return container.items[int(key)]
            if isinstance(container, Record) and key:
                return self.dereference(self.member(container, key))
            if isinstance(self.find_member(container, "offsetget()"), Function):
                return self.invoke(container, "offsetget()")
            return self.element_type(container)

        return self.map_options(unit, exprs[0], lookup)

    def evaluate_array_cast(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates an `(array)` cast."""
        any_array = self.builtin_instance(ARRAY)
        return self.map_options(
            unit, exprs[0], lambda value: value if is_builtin_class(self.boxed(value), ARRAY) else any_array
        )

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a value that is used as a class, as in `new $x` or `$x::create()`."""

        def class_of(value: Value) -> Value:
            if isinstance(value, Instance | TypeParameter) and not is_builtin_class(value, ARRAY, SCALAR):
                return Type(TypeParameter(value.symbol))
            return value if isinstance(value, Type | External) else UNKNOWN

        return self.map_options(unit, exprs[0], class_of)

    def evaluate_callable(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a value that is called, as in `$x()`. An object is called through `__invoke`."""

        def callee_of(value: Value) -> Value:
            if isinstance(value, Instance | TypeParameter):
                return self.member(value, self.call_name)
            return UNKNOWN if isinstance(value, Type | External) else value

        return self.map_options(unit, exprs[0], callee_of)

    def evaluate_expected_closure_type(self, unit: SourceUnit, exprs: Sequence[Expr], position_text: str) -> Value:
        """Returns the parameter type that a call expects for a closure, given the call's other arguments."""
        function = self.evaluate(unit, exprs[0])
        arguments = self.arguments(unit, exprs[1])
        position = int(position_text)
        if not isinstance(function, Function):
            return UNKNOWN
        symbol = function.symbols[0]
        parameter = self.parameter_for_argument(symbol.definition.parameters, position, arguments.keyword(position))
        if parameter is None:
            return UNKNOWN
        return self.instantiate(self.parameter_type(symbol, parameter), function, symbol, arguments)

    def evaluate_callback(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns the method that `[$object, 'name']` refers to.

        If the object has no such method, the pair is an ordinary array and refers to nothing.
        """
        return union(
            [member for member in options(self.resolve_reference(unit, exprs[0])) if isinstance(member, Function)]
        )
