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

# A closure takes its types from the first few overloads that fit. More would make a union too large to be useful.
_MAX_EXPECTED_TYPES = 4


class InferenceEvaluator(CallEvaluator):
    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        parameters, bindings = self.parameters(function, symbol), dict(function.bindings)
        inferred: TypeArguments = {}
        if function.receiver is not None and (self_type := self.declared_member(symbol, "self")):
            self.unify(self_type, function.receiver, inferred)
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(parameters, position, arguments.keyword(position))
            wanted = self.parameter_type(symbol, parameter) if parameter else UNKNOWN
            if type_parameters_in(wanted):
                # Substituting the bindings is slow, and changes nothing if the argument is unknown.
                actual = arguments.value(position)
                self.unify(wanted if actual is UNKNOWN else substitute(wanted, bindings), actual, inferred)
        return inferred

    def unify(self, wanted: Value, actual: Value, inferred: TypeArguments) -> None:
        """Add to `inferred` what the type parameters in `wanted` must be for `actual` to fit it."""
        self.memo.count_step()
        if actual is NULL or actual is NEVER:
            return
        if isinstance(wanted, TypeParameter):
            if actual is not UNKNOWN:
                inferred[wanted.symbol] = union((inferred.get(wanted.symbol, NEVER), without_exact_class(actual)))
        elif isinstance(actual, Union):
            for option in actual.options:
                self.unify(wanted, option, inferred)
        elif isinstance(wanted, Union | Merged):
            # In `T | list[T]`, the bare `T` is matched only if no other option matches.
            from_options: TypeArguments = {}
            for option in sorted(inner_values(wanted), key=lambda part: isinstance(part, TypeParameter)):
                if not (from_options and isinstance(option, TypeParameter)):
                    self.unify(option, actual, from_options)
            for parameter, argument in from_options.items():
                inferred[parameter] = union((inferred.get(parameter, NEVER), argument))
        else:
            for inner, value in self.corresponding_parts(wanted, actual):
                self.unify(inner, value, inferred)

    def corresponding_parts(self, wanted: Value, actual: Value) -> list[tuple[Value, Value]]:
        """Pair up the parts of two types, such as their type arguments, for `unify`."""
        if isinstance(wanted, Instance) and (upcast := self.as_ancestor(actual, wanted.symbol)):
            return list(zip(wanted.arguments, upcast.arguments, strict=False))
        if isinstance(wanted, Type | Tuple | External) and type(actual) is type(wanted):
            return list(zip(inner_values(wanted), inner_values(actual), strict=False))
        if isinstance(actual, Function | Signature | Type) or isinstance(wanted, Signature):
            signature = self.signature_of(wanted)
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
        """Return the type that a call expects of its next argument. A closure takes its parameters' types from it."""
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
        wanted: list[Value] = []
        for symbol in self.applicable_overloads(function, earlier_arguments, count):
            parameter = self.parameter_for_argument(self.parameters(function, symbol), earlier_arguments.count, keyword)
            if parameter:
                wanted.append(
                    self.instantiate(self.parameter_type(symbol, parameter), function, symbol, earlier_arguments)
                )
                if len(wanted) == _MAX_EXPECTED_TYPES:
                    break
        return union(wanted) if wanted else UNKNOWN

    def _expected_by_constructor(
        self, type_: Instance, earlier_arguments: Arguments, keyword: str, count: int
    ) -> Value:
        constructor = self.constructor(type_)
        wanted = self.expected_argument_type(constructor, earlier_arguments, keyword, count) if constructor else UNKNOWN
        instance = self.construct(type_, earlier_arguments)
        return substitute(wanted, self.type_arguments_of(instance)) if isinstance(instance, Instance) else wanted
