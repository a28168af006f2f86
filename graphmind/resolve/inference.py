"""Infers the type arguments of a call, and the types that a call expects of its arguments."""

from __future__ import annotations

from graphmind.resolve.calls import Arguments, CallEvaluator, TypeArguments, without_exact_class
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    inner_values,
    substitute,
    type_parameters_in,
    union,
)

# An argument's expected type comes from at most this many overloads. A larger union of types would not be useful.
_MAX_EXPECTED_TYPES = 4


class InferenceEvaluator(CallEvaluator):
    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        parameters, bindings = self.parameters(function, symbol), dict(function.bindings)
        inferred: TypeArguments = {}
        # A method may declare a type for `self`, and that type may contain type parameters.
        if function.receiver is not None and (self_type := self.declared_member(symbol, "self")):
            self.unify(self_type, function.receiver, inferred)
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(parameters, position, arguments.keyword(position))
            expected = self.parameter_type(symbol, parameter) if parameter else UNKNOWN
            if type_parameters_in(expected):
                # Substituting the bindings is slow, and changes nothing if the argument is unknown.
                actual = arguments.value(position)
                self.unify(expected if actual is UNKNOWN else substitute(expected, bindings), actual, inferred)
        return inferred

    def unify(self, expected: Value, actual: Value, inferred: TypeArguments) -> None:
        """Add to `inferred` what the type parameters in `expected` must be for `actual` to fit it."""
        self.memo.count_step()
        if actual is NULL or actual is NEVER:
            return
        if isinstance(expected, TypeParameter):
            if actual is not UNKNOWN:
                inferred[expected.symbol] = union((inferred.get(expected.symbol, NEVER), without_exact_class(actual)))
        elif isinstance(actual, Union):
            for option in actual.options:
                self.unify(expected, option, inferred)
        elif isinstance(expected, Union | Merged):
            # In `T | list[T]`, the bare `T` is matched only if no other option matches.
            from_options: TypeArguments = {}
            for option in sorted(inner_values(expected), key=lambda part: isinstance(part, TypeParameter)):
                if not (from_options and isinstance(option, TypeParameter)):
                    self.unify(option, actual, from_options)
            for parameter, argument in from_options.items():
                inferred[parameter] = union((inferred.get(parameter, NEVER), argument))
        else:
            for inner, value in self.corresponding_parts(expected, actual):
                self.unify(inner, value, inferred)

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        """Pair up the parts of two types, such as their type arguments, for `unify`."""
        if isinstance(expected, Instance) and (upcast := self.as_ancestor(actual, expected.symbol)):
            return list(zip(expected.arguments, upcast.arguments, strict=False))
        if isinstance(expected, Type | Tuple | External) and type(actual) is type(expected):
            return list(zip(inner_values(expected), inner_values(actual), strict=False))
        if isinstance(actual, Function | Signature | Type) or isinstance(expected, Signature):
            signature = self.signature_of(expected)
            if signature and type_parameters_in(signature.result):
                return [(signature.result, self.call(actual, Arguments([UNKNOWN] * len(signature.inputs))))]
        return []

    def signature_of(self, value: Value) -> Signature | None:
        function = self.callable_of(value)
        if not isinstance(function, Function):
            return function
        symbol = function.symbols[0]
        return Signature(
            self.parameter_types(function, symbol), substitute(self.type_of(symbol), dict(function.bindings))
        )

    def expected_argument_type(self, callee: Value, earlier_arguments: Arguments, keyword: str, count: int) -> Value:
        """Return the type that a call expects of the argument after `earlier_arguments`.

        `keyword` is that argument's keyword, if any, and `count` is the call's total number of arguments. A closure
        that is passed as the argument takes its parameters' types from the result.
        """
        if isinstance(callee, Type) and isinstance(callee.of, Instance):
            return self._expected_by_constructor(callee.of, earlier_arguments, keyword, count)
        if isinstance(callee, Union):
            return union(
                [self.expected_argument_type(option, earlier_arguments, keyword, count) for option in callee.options]
            )
        function = self.callable_of(callee)
        if isinstance(function, Signature):
            return (
                function.inputs[earlier_arguments.count] if earlier_arguments.count < len(function.inputs) else UNKNOWN
            )
        if function is None:
            return UNKNOWN
        expected: list[Value] = []
        for symbol in self.applicable_overloads(function, earlier_arguments, count):
            parameter = self.parameter_for_argument(self.parameters(function, symbol), earlier_arguments.count, keyword)
            if parameter:
                expected.append(
                    self.instantiate(self.parameter_type(symbol, parameter), function, symbol, earlier_arguments)
                )
                if len(expected) == _MAX_EXPECTED_TYPES:
                    break
        return union(expected) if expected else UNKNOWN

    def _expected_by_constructor(
        self, type_: Instance, earlier_arguments: Arguments, keyword: str, count: int
    ) -> Value:
        constructor = self.constructor(type_)
        expected = (
            self.expected_argument_type(constructor, earlier_arguments, keyword, count) if constructor else UNKNOWN
        )
        instance = self.construct(type_, earlier_arguments)
        return substitute(expected, self.type_arguments_of(instance)) if isinstance(instance, Instance) else expected
