"""Infers the type arguments of a generic call in Java and C#.

The type arguments then determine the call's result, and the types of the lambdas that are passed to it. The type
parameters that a call has to infer are called `free`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.conversions import ConversionRules
from graphmind.languages.nominal.resolve.values import (
    VOID,
    WILDCARD,
    ExtensionMethod,
    Lambda,
    MethodGroup,
    array_of,
    contains_unknown,
    is_unknown_type,
    short_name,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.calls import MISMATCH, Arguments, CallSiteArguments, TypeArguments
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Type,
    TypeParameter,
    Union,
    Value,
    inner_values,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import Op, Parameter

# A call's target type is the type that the surrounding code expects. It is passed as a function, so that it is
# evaluated only when inference needs it.
TargetType = Callable[[], Value] | None


class ExtensionArguments(Arguments):
    """These are the arguments of a C# extension method: its receiver, and then the arguments in the parentheses."""

    def __init__(self, receiver: Value, listed_arguments: Arguments) -> None:
        super().__init__(
            (), ["", *listed_arguments.keywords] if listed_arguments.keywords else (), listed_arguments.types
        )
        self.count = listed_arguments.count + 1
        self._receiver = receiver
        self._listed_arguments = listed_arguments

    def value(self, position: int) -> Value:
        return self._listed_arguments.value(position - 1) if position else self._receiver


class _Bounds:
    """Holds the bounds that have been collected for `free`, the type parameters that one call must infer."""

    def __init__(self, free: Sequence[Symbol]) -> None:
        self.free = free
        # A type argument must be a supertype of all its lower bounds.
        self.lower: dict[Symbol, list[Value]] = {}
        # The upper bound is used if there is no lower bound.
        self.upper: dict[Symbol, Value] = {}

    def is_unconstrained(self, parameter: Symbol) -> bool:
        """Returns whether a type parameter has no fully known bound yet."""
        return parameter not in self.upper and all(map(contains_unknown, self.lower.get(parameter, ())))


class InferenceRules(ConversionRules):
    def with_receiver_argument(self, function: Function, arguments: Arguments) -> Arguments:
        """Returns a call's arguments, preceded by the receiver if it calls an extension method."""
        if (
            isinstance(function, ExtensionMethod)
            and function.receiver
            and not isinstance(arguments, ExtensionArguments)
        ):
            return ExtensionArguments(function.receiver, arguments)
        return arguments

    def free_type_parameters(self, function: Function, symbol: Symbol) -> list[Symbol]:
        """Returns the type parameters that a call must infer. A constructor call also infers those of its class."""
        free = list(self.type_parameters(symbol))
        if symbol.definition.kind == "constructor" and (class_ := self.parent(symbol)):
            bindings = dict(function.bindings)
            free += [parameter for parameter in self.type_parameters(class_) if parameter not in bindings]
        return free

    def matched_parameters(self, symbol: Symbol, arguments: Arguments) -> list[Parameter | None]:
        """Returns the parameter that each argument is passed to."""
        parameters = symbol.definition.parameters
        return [
            self.parameter_for_argument(parameters, position, arguments.keyword(position))
            for position in range(arguments.count)
        ]

    def declared_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value]:
        """Returns the declared type that each argument is passed as, before type arguments are substituted."""
        parameters = self.matched_parameters(symbol, arguments)
        types = [self.parameter_type(symbol, parameter) if parameter else UNKNOWN for parameter in parameters]
        last = parameters[-1] if parameters else None
        if last and last.rest and (len(parameters) == 1 or parameters[-2] is not last):
            # A single argument for a variadic parameter may be the whole array.
            array = array_of(types[-1])
            actual = arguments.value(len(parameters) - 1)
            if unwrap(actual, keys.ARRAY):
                expected = substitute(
                    self.erased(array, self.free_type_parameters(function, symbol)), dict(function.bindings)
                )
                if self.argument_fit(expected, actual) != MISMATCH:
                    types[-1] = array
        return types

    def infer_call(
        self,
        function: Function,
        symbol: Symbol,
        arguments: Arguments,
        target: TargetType = None,
        *,
        retype_arguments: bool = False,
    ) -> TypeArguments:
        """Infers as many of a call's type arguments as possible.

        Lambdas and method references are handled last, because their types depend on the other arguments. With
        `retype_arguments`, arguments that are themselves generic calls are handled last too. Each such call is inferred
        again, with the parameter's type as its target type.
        """
        free = self.free_type_parameters(function, symbol)
        bindings = dict(function.bindings)
        if arguments.types and len(arguments.types) == len(free):
            return dict(zip(free, arguments.types, strict=True))
        bounds = _Bounds(free)
        deferred = []
        for position, expected in enumerate(self.declared_types(function, symbol, arguments) if free else ()):
            if any(mentioned in free for mentioned in type_parameters_in(expected)):
                actual = arguments.value(position)
                if isinstance(actual, Lambda | MethodGroup | Function) or (
                    retype_arguments and contains_unknown(actual)
                ):
                    deferred.append((position, expected, actual))
                else:
                    self._add_bounds(expected, actual, bounds)
        if target and any(map(bounds.is_unconstrained, free)):
            self._add_bounds_from_target(self.type_of(symbol), target(), bounds)
        for position, expected, actual in deferred:
            partly_inferred = substitute(expected, {**bindings, **dict.fromkeys(free, UNKNOWN), **self._solve(bounds)})
            if isinstance(actual, Lambda | MethodGroup | Function):
                self._add_bounds_from_function(expected, partly_inferred, actual, bounds)
            else:
                self._add_bounds(expected, self._retype_argument(arguments, position, partly_inferred), bounds)
        # A declared bound may determine another type parameter, as in `<T, L extends List<T>>`.
        for parameter, value in self._solve(bounds).items():
            if any(map(bounds.is_unconstrained, free)):
                self._add_bounds(self.type_of(parameter), value, bounds, upper=True)
        return self._solve(bounds)

    def _solve(self, bounds: _Bounds) -> TypeArguments:
        solution = dict(bounds.upper)
        for parameter, values in bounds.lower.items():
            fully_known = [value for value in values if not contains_unknown(value)]
            if fully_known or parameter not in solution:
                solution[parameter] = self.common_type(fully_known or values[:1])
        return solution

    def as_type_argument(self, value: Value) -> Value:
        """Returns the type argument that is inferred from a value. For example, Java boxes `int` to `Integer`."""
        return value

    def _add_bounds(self, expected: Value, actual: Value, bounds: _Bounds, *, upper: bool = False) -> None:
        """Collects bounds for the type parameters in `expected` by matching it against `actual`."""
        if actual in (NULL, NEVER, UNKNOWN, VOID, WILDCARD):
            return
        actual = unwrap(actual, keys.LOWER_BOUND) or self.replace_this_type(actual)
        if lower_bound := unwrap(expected, keys.LOWER_BOUND):
            self._add_bounds(lower_bound, actual, bounds, upper=True)
        elif isinstance(expected, TypeParameter):
            if expected.symbol in bounds.free and not upper:
                bounds.lower.setdefault(expected.symbol, []).append(self.as_type_argument(actual))
            elif expected.symbol in bounds.free and not is_unknown_type(actual):
                bounds.upper.setdefault(expected.symbol, self.as_type_argument(actual))
        elif isinstance(actual, Union):
            for option in actual.options:
                self._add_bounds(expected, option, bounds, upper=upper)
        elif isinstance(expected, Instance) and expected.arguments:
            as_expected = self.as_ancestor(actual, expected.symbol)
            actual_arguments = (
                self.type_arguments_of(as_expected).items() if as_expected and as_expected.arguments else ()
            )
            for expected_argument, (parameter, actual_argument) in zip(
                expected.arguments, actual_arguments, strict=False
            ):
                is_contravariant = bool(parameter.definition.flags & keys.CONTRAVARIANT)
                self._add_bounds(expected_argument, actual_argument, bounds, upper=upper or is_contravariant)
        elif (
            isinstance(expected, External)
            and isinstance(actual, External)
            and short_name(expected) == short_name(actual)
        ):
            for expected_argument, actual_argument in zip(expected.arguments, actual.arguments, strict=False):
                self._add_bounds(expected_argument, actual_argument, bounds, upper=upper)

    def _add_bounds_from_target(self, result: Value, target: Value, bounds: _Bounds) -> None:
        if isinstance(result, Instance) and isinstance(target, Instance):
            result = self.as_ancestor(result, target.symbol) or UNKNOWN
        if not isinstance(target, Union):
            self._add_bounds(result, target, bounds, upper=True)

    def _add_bounds_from_function(
        self, expected: Value, partly_inferred: Value, actual: Lambda | MethodGroup | Function, bounds: _Bounds
    ) -> None:
        """Collects bounds from the parameter types and the result of a lambda or method reference."""
        declared, known = self.signature_of(expected), self.signature_of(partly_inferred)
        if declared is None or known is None:
            return
        signature = actual if isinstance(actual, Lambda) else self.method_group_as_lambda(actual, known.inputs)
        if signature is not None:
            # A lambda's parameters have exactly the expected types. A referenced method may have wider parameter types.
            has_lower_bound = any(unwrap(argument, keys.LOWER_BOUND) for argument in inner_values(expected))
            is_method_reference = actual is not signature
            is_upper = is_method_reference or has_lower_bound
            for declared_input, actual_input in zip(declared.inputs, signature.inputs, strict=False):
                self._add_bounds(
                    declared_input, actual_input, bounds, upper=is_upper or isinstance(actual_input, Union)
                )
            self._add_bounds(declared.result, signature.result, bounds)

    def method_group_as_lambda(self, group: MethodGroup | Function, inputs: tuple[Value, ...]) -> Lambda | None:
        """Returns the lambda that is equivalent to a method reference, given the types of the lambda's parameters."""
        raise NotImplementedError

    def _retype_argument(self, arguments: Arguments, position: int, expected: Value) -> Value:
        """Returns an argument's type. A generic call is inferred again, with `expected` as its target type."""
        if (
            isinstance(arguments, CallSiteArguments)
            and not isinstance(expected, TypeParameter)
            and expected is not UNKNOWN
        ):
            unit = arguments.unit
            expression = unit.expressions[arguments.exprs[position]]
            callee = self.evaluate(unit, expression[1]) if expression[0] == Op.CALL else None
            if isinstance(callee, Function) and len(callee.symbols) == 1:
                return self.return_type(
                    callee, callee.symbols[0], self.arguments(unit, expression[2]), lambda: expected
                )
        return arguments.value(position)

    def _complete_bindings(self, function: Function, symbol: Symbol, inferred: TypeArguments) -> TypeArguments:
        """Binds every type parameter of a call. A type parameter that was not inferred gets its erased upper bound."""
        bindings = dict(function.bindings)
        free = self.free_type_parameters(function, symbol)
        for parameter in free:
            if parameter not in inferred:
                upper_bound = substitute(self.erased(TypeParameter(parameter), free), dict(function.bindings))
                bindings[parameter] = UNKNOWN if self.is_object(upper_bound) else upper_bound
        return bindings | inferred

    def return_type(self, function: Function, symbol: Symbol, arguments: Arguments, target: TargetType = None) -> Value:
        """Returns a method's return type, with the type arguments of this call substituted."""
        result = self.type_of(symbol)
        mentioned = type_parameters_in(result)
        if not mentioned:
            return result
        free = self.free_type_parameters(function, symbol)
        inferred = {}
        if any(parameter in free for parameter in mentioned):
            arguments = self.with_receiver_argument(function, arguments)
            inferred = self.infer_call(function, symbol, arguments, target, retype_arguments=len(function.symbols) == 1)
        return substitute(result, self._complete_bindings(function, symbol, inferred))

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if isinstance(callee, Function):
            symbols = self.choose_overloads(callee, arguments) if len(callee.symbols) > 1 else callee.symbols
            return union([self.return_type(callee, symbol, arguments) for symbol in symbols]) if symbols else UNKNOWN
        return super().call(callee, arguments)

    def argument_target_type(self, callee: Value, arguments: Arguments, position: int, target: TargetType) -> Value:
        """Returns the type that a call expects for one of its arguments."""
        if isinstance(callee, Union):
            return union([self.argument_target_type(option, arguments, position, target) for option in callee.options])
        if not isinstance(callee, Function):
            return UNKNOWN
        all_arguments = self.with_receiver_argument(callee, arguments)
        receiver_count = all_arguments.count - arguments.count
        types = []
        for symbol in callee.symbols:
            declared = self.declared_types(callee, symbol, all_arguments)[position + receiver_count]
            inferred = self.infer_call(callee, symbol, all_arguments, target) if type_parameters_in(declared) else {}
            types.append(substitute(declared, self._complete_bindings(callee, symbol, inferred)))
        return union(types)

    def constructors(self, instance: Instance) -> Function | None:
        """Returns a class's constructors. If the call has no type arguments, the class's type parameters stay free."""
        member = self.own_member(instance.symbol, self.self_instance(instance.symbol), self.constructor_name)
        if not isinstance(member, Function):
            return None
        parts = self.parts_declaring(instance.symbol, self.constructor_name)
        bindings = [
            pair for part in (instance.symbol, *parts) for pair in self.type_arguments_of(instance, part).items()
        ]
        return replace(member, bindings=tuple(bindings) if instance.arguments else (), receiver=Type(instance))

    def infer_from_target(self, instance: Value, target: Value) -> Value:
        """Fills in a generic class's missing type arguments from the target type, as for `new ArrayList<>()`."""
        if not isinstance(instance, Instance) or (instance.arguments and not contains_unknown(instance)):
            return instance
        bounds = _Bounds(self.type_parameters(instance.symbol))
        self._add_bounds_from_target(self.self_instance(instance.symbol), target, bounds)
        return Instance(instance.symbol, tuple([bounds.upper.get(parameter, UNKNOWN) for parameter in bounds.free]))
