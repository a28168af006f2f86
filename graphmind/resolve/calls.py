"""Evaluates calls: it matches arguments to parameters, chooses the overload, and works out the type of the result.

A `Function` is a group of overloads, and a `symbol` passed with it is one of them. Long lists of overloads are first
filtered by shape. A shape is a rough summary of a type (see candidates.py).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import ClassVar

from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_LINEAR_SCAN,
    Shape,
    memoize_if_many_candidates,
    names_shape,
    sequence_shape,
    shortlist,
    union_shape,
)
from graphmind.resolve.members import MemberEvaluator, ancestor_key, is_fully_external
from graphmind.resolve.names import NameEvaluator
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Record,
    Signature,
    Type,
    TypeParameter,
    Union,
    Value,
    hides_type_parameters,
    inner_values,
    options,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Expr, Flag, Parameter

# These say how well an argument suits a parameter, from worst to best.
MISMATCH, UNSURE, FITS, EXACT = -1, 0, 1, 2


TypeArguments = dict[Symbol, Value]


class Arguments:
    """Holds the arguments of a call, as values."""

    def __init__(self, values: Sequence[Value] = (), keywords: Sequence[str] = (), types: Sequence[Value] = ()) -> None:
        self._values, self.keywords, self.types = values, keywords, types
        self.count = len(values)

    def value(self, position: int) -> Value:
        return self._values[position]

    def keyword(self, position: int) -> str:
        return self.keywords[position] if position < len(self.keywords) else ""


class CallSiteArguments(Arguments):
    """Holds the arguments of a call in the source. An argument is evaluated only when its value is needed."""

    def __init__(self, resolver: NameEvaluator, unit: SourceUnit, expr: Expr) -> None:
        _, self.exprs, keywords, types = unit.expressions[expr]
        self.types = [resolver.evaluate(unit, type_expr) for type_expr in types] if types else []
        self.keywords, self.count = keywords, len(self.exprs)
        self.unit, self._resolver = unit, resolver

    def value(self, position: int) -> Value:
        return self._resolver.evaluate(self.unit, self.exprs[position])


NO_ARGUMENTS = Arguments()


class CallEvaluator(MemberEvaluator):
    # These are the names of the member that builds an instance, and of the member that makes an instance callable.
    constructor_name: ClassVar[str] = "<init>"
    call_name: ClassVar[str] = "()"
    # If true, a call picks the first overload that fits. Otherwise it picks the overload that fits best.
    ordered_overloads: ClassVar[bool] = False

    def call(self, callee: Value, arguments: Arguments) -> Value:
        self.memo.count_step()
        match callee:
            case Function():
                return union(
                    [self.call_result(callee, symbol, arguments) for symbol in self.choose_overloads(callee, arguments)]
                )
            case Type():
                return self.construct(callee.of, arguments)
            case Signature():
                return callee.result
            case External():
                return self.call_external(callee, arguments)
            case Union():
                return union([self.call(option, arguments) for option in callee.options])
            case Merged():
                results = (self.call(part, arguments) for part in callee.parts)
                return next((result for result in results if result is not UNKNOWN), UNKNOWN)
            case Instance() | TypeParameter() | Record():
                function = self.callable_of(callee)
                return self.call(function, arguments) if function else UNKNOWN
        return NEVER if callee is NEVER else UNKNOWN

    def callable_of(self, value: Value) -> Function | Signature | None:
        """Return the function that runs when a value is called, or None if there is none."""
        if isinstance(value, Union | Merged):
            return next(filter(None, [self.callable_of(part) for part in inner_values(value)]), None)
        if isinstance(value, Instance | TypeParameter | Record):
            value = self.upper_bound(value)
            value = value if isinstance(value, Signature) else self.dereference(self.member(value, self.call_name))
        return value if isinstance(value, Function | Signature) else None

    def invoke(self, owner: Value, name: str, *values: Value) -> Value:
        """Return the result of a method call that the language makes implicitly, such as `__enter__` in Python."""
        return self.call(self.dereference(self.member(owner, name)), Arguments(values))

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        passed = [*arguments.types, *(arguments.value(position) for position in range(arguments.count))]
        return EXTERNAL if self.statically_typed and all(map(is_fully_external, (callee, *passed))) else UNKNOWN

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        result = self.type_of(symbol)
        if not inner_values(result) and not isinstance(result, (TypeParameter, Record, Function)):
            return result
        return self.instantiate(result, function, symbol, arguments)

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        """Return a type from a function's signature, with the type arguments of this call filled in."""
        bindings = dict(function.bindings)
        own_parameters = self.type_parameters(symbol)
        bindings.update(zip(own_parameters, arguments.types, strict=False))
        needed = type_parameters_in(value)
        if hides_type_parameters(value):
            needed += tuple(own_parameters)
        if unbound := [parameter for parameter in needed if parameter not in bindings]:
            inferred = self.infer_type_arguments(function, symbol, arguments)
            for parameter in unbound:
                bindings[parameter] = inferred.get(parameter) or self.uninferred_type_argument(parameter, symbol)
        return substitute(value, bindings)

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        """Return the type to use for a type parameter that a call does not determine.

        The result is the parameter's default type. A type parameter of an enclosing definition is left unsubstituted.
        """
        owner = self.parent(parameter)
        is_enclosing = owner is not None and owner is not function and owner.definition.parent >= 0
        if is_enclosing or parameter.definition.kind in CLASS_KINDS:
            return TypeParameter(parameter)
        return self.default_type_argument(parameter)

    def constructor(self, instance: Instance) -> Function | None:
        member = self.find_member(self.self_instance(instance.symbol), self.constructor_name)
        return member if isinstance(member, Function) else None

    def construct(self, type_: Value, arguments: Arguments) -> Value:
        if isinstance(type_, Union):
            return union([self.construct(option, arguments) for option in type_.options])
        if not isinstance(type_, Instance):
            return type_
        type_arguments = type_.arguments or tuple(arguments.types)
        parameters = self.type_parameters(type_.symbol)
        if parameters and not type_arguments and arguments.count and (constructor := self.constructor(type_)):
            inferred = self.infer_type_arguments(
                constructor, self.choose_overloads(constructor, arguments)[0], arguments
            )
            type_arguments = tuple(
                [inferred.get(parameter) or self.default_type_argument(parameter) for parameter in parameters]
            )
        return Instance(type_.symbol, type_arguments, exact=True)

    # Arguments and parameters.

    def parameters(self, function: Function, symbol: Symbol) -> list[Parameter]:
        """Return the parameters that a call's arguments fill. `self` is among them if the call passes it explicitly."""
        definition = symbol.definition
        if definition.flags & Flag.RECEIVER and (function.receiver is None or isinstance(function.receiver, Type)):
            return [Parameter("self"), *definition.parameters]
        return definition.parameters

    def parameter_type(self, symbol: Symbol, parameter: Parameter) -> Value:
        self.memo.count_step()
        if not parameter.type:
            return UNKNOWN
        return self.memoize((symbol.unit, parameter.type), lambda: self.evaluate(symbol.unit, parameter.type), UNKNOWN)

    def parameter_for_argument(self, parameters: Sequence[Parameter], position: int, keyword: str) -> Parameter | None:
        if keyword:
            return next((parameter for parameter in parameters if parameter.name == keyword), None)
        for index, parameter in enumerate(parameters):
            if index == position or parameter.rest:
                return parameter
        return None

    def accepts(self, function: Function, symbol: Symbol, count: int) -> bool:
        parameters = self.parameters(function, symbol)
        required = sum(not (parameter.optional or parameter.rest) for parameter in parameters)
        return required <= count and (count <= len(parameters) or any(parameter.rest for parameter in parameters))

    def overloads_with_arity(self, function: Function, count: int) -> list[Symbol]:
        """Return the overloads that take `count` arguments, or all overloads if none takes that many.

        If the function has signatures without a body, only those signatures are considered.
        """

        def compute() -> list[Symbol]:
            symbols = [symbol for symbol in function.symbols if symbol.definition.flags & Flag.OVERLOAD]
            symbols = symbols or [*function.symbols]
            return [symbol for symbol in symbols if self.accepts(function, symbol, count)] or symbols

        if not self.ordered_overloads:
            return compute()  # This is not cached, because the result may depend on more than the cache key holds.
        return memoize_if_many_candidates(
            self.project, ("signatures", _overload_key(function), count), len(function.symbols), compute
        )

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """Return the overloads that a call may pick. There are several if the arguments do not decide."""
        if len(function.symbols) == 1:
            return [function.symbols[0]]
        if self.ordered_overloads:
            return self._first_fitting_overloads(function, arguments)
        candidates = self.overloads_with_arity(function, arguments.count)
        if len(candidates) == 1:
            return candidates
        fits = {symbol: self.argument_fits(function, symbol, arguments) for symbol in candidates}
        candidates = [symbol for symbol in candidates if MISMATCH not in fits[symbol]] or candidates
        pairs = product(candidates, repeat=2)
        outranked = {worse for better, worse in pairs if _fits_better(fits[better], fits[worse])}
        return self.most_specific(function, [symbol for symbol in candidates if symbol not in outranked], arguments)

    def _first_fitting_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """Return the first declared signature that fits the arguments.

        A name may instead be defined several times, each time with a body. Then return every definition that fits,
        because any of them may be the one that runs.
        """
        candidates = self.overloads_with_arity(function, arguments.count)
        if len(candidates) == 1:
            return candidates
        fitting = self.applicable_overloads(function, arguments, arguments.count)
        if candidates[0].definition.flags & Flag.OVERLOAD:
            return [next(fitting, candidates[0])]
        return list(fitting) or candidates

    def applicable_overloads(self, function: Function, arguments: Arguments, count: int) -> Iterator[Symbol]:
        """Yield, in order, the overloads that take `count` arguments and that no given argument rules out."""
        for symbol in self._likely_overloads(function, arguments, count):
            if MISMATCH not in self._iter_argument_fits(function, symbol, arguments):
                yield symbol

    def _likely_overloads(self, function: Function, arguments: Arguments, count: int) -> Iterator[Symbol]:
        """Yield the overloads that may fit. The first few are all yielded, because most calls match one of them."""
        candidates = self.overloads_with_arity(function, count)
        if len(candidates) <= MAX_LINEAR_SCAN or not self.ordered_overloads:
            yield from candidates
            return
        yield from candidates[:MAX_LINEAR_SCAN]
        keywords = tuple(map(arguments.keyword, range(arguments.count)))

        def shape_of(symbol: Symbol) -> Shape:
            parameters = self.parameters(function, symbol)
            matched = [
                self.parameter_for_argument(parameters, position, keyword) for position, keyword in enumerate(keywords)
            ]
            types = [self.parameter_type(symbol, parameter) if parameter else UNKNOWN for parameter in matched]
            return sequence_shape(
                [union_shape(map(self.overload_parameter_shape, options(expected))) for expected in types]
            )

        def shape_of_call() -> Shape:
            values = map(arguments.value, range(arguments.count))
            boxed = ([self.boxed(option) for option in options(value)] for value in values)
            return sequence_shape([union_shape(map(self.overload_argument_shape, choices)) for choices in boxed])

        key = ("ordered overloads", _overload_key(function), count, keywords)
        yield from shortlist(self.project, key, candidates[MAX_LINEAR_SCAN:], shape_of, shape_of_call)

    def overload_parameter_shape(self, expected: Value) -> Shape:
        """Return a parameter's shape, which must overlap the shape of every argument that the parameter may accept."""
        is_nominal = isinstance(expected, Instance) and not self.is_structural(expected.symbol)
        return names_shape([ancestor_key(expected)]) if is_nominal else ANY_SHAPE

    def overload_argument_shape(self, actual: Value) -> Shape:
        if not isinstance(actual, Instance):
            return ANY_SHAPE
        ancestors = self.ancestors(actual.symbol)
        all_known = all(isinstance(ancestor, Instance) for ancestor in ancestors)
        return names_shape(map(ancestor_key, ancestors)) if all_known else ANY_SHAPE

    def most_specific(self, function: Function, candidates: list[Symbol], arguments: Arguments) -> list[Symbol]:
        """Return the overloads with the narrowest parameter types, to break a tie.

        If several overloads have the same types, the first is chosen, because an override is listed before its base
        method.
        """
        by_types: dict[tuple[Value, ...], Symbol] = {}
        for symbol in candidates:
            by_types.setdefault(self.parameter_types(function, symbol), symbol)
        known = [position for position in range(arguments.count) if arguments.value(position) is not UNKNOWN]

        def is_narrower(types: tuple[Value, ...], other_types: tuple[Value, ...]) -> bool:
            if len(types) != len(other_types) or types == other_types:
                return False
            return all(
                type_ == other or (position in known and self.is_subtype(type_, other))
                for position, (type_, other) in enumerate(zip(types, other_types, strict=True))
            )

        narrowest = [types for types in by_types if not any(is_narrower(other, types) for other in by_types)]
        return [by_types[types] for types in narrowest] or candidates

    def parameter_types(self, function: Function, symbol: Symbol) -> tuple[Value, ...]:
        bindings = dict(function.bindings)
        return tuple(
            [
                substitute(self.parameter_type(symbol, parameter), bindings)
                for parameter in self.parameters(function, symbol)
            ]
        )

    def argument_fits(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[int]:
        return list(self._iter_argument_fits(function, symbol, arguments))

    def _iter_argument_fits(self, function: Function, symbol: Symbol, arguments: Arguments) -> Iterator[int]:
        parameters, bindings = self.parameters(function, symbol), dict(function.bindings)
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(parameters, position, arguments.keyword(position))
            expected = self.parameter_type(symbol, parameter) if parameter else UNKNOWN
            actual = arguments.value(position)
            yield self.argument_fit(expected if actual is UNKNOWN else substitute(expected, bindings), actual)

    def argument_fit(self, expected: Value, actual: Value) -> int:
        """Say how well a value suits a parameter's type, from `MISMATCH` to `EXACT`."""
        if isinstance(actual, Union):
            return max([self.argument_fit(expected, option) for option in actual.options])
        if isinstance(expected, Union):
            return max([self.argument_fit(option, actual) for option in expected.options])
        if expected is NULL:
            if actual is NULL:
                return EXACT
            return UNSURE if actual is UNKNOWN else MISMATCH
        expected, actual = self.boxed(expected), self.boxed(actual)
        if isinstance(expected, Instance) and isinstance(actual, Instance):
            if self.as_ancestor(actual, expected.symbol):
                return EXACT if actual.symbol is expected.symbol else FITS
            has_unknown_base = any(not isinstance(ancestor, Instance) for ancestor in self.ancestors(actual.symbol))
            return UNSURE if has_unknown_base or self.is_structural(expected.symbol) else MISMATCH
        if isinstance(expected, Signature) and isinstance(actual, Instance | Function | Signature):
            return FITS if self.callable_of(actual) else MISMATCH
        if isinstance(expected, Instance) and isinstance(actual, Function | Signature):
            if self.callable_of(expected):
                return FITS
            return UNSURE if self.is_structural(expected.symbol) else MISMATCH
        return FITS if self.is_subtype(actual, expected) else UNSURE

    def is_structural(self, class_: Symbol) -> bool:
        """Say whether a value can be of this type without declaring it, as with a protocol."""
        return False

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        """Return the type arguments that can be inferred from a call's arguments. inference.py implements this."""
        raise NotImplementedError


def without_exact_class(value: Value) -> Value:
    """Return a value with `exact` cleared, because a variable that holds it may later hold a subclass's instance."""
    if isinstance(value, ExternalMember):
        return value.value
    return union(
        [
            Instance(option.symbol, option.arguments) if isinstance(option, Instance) else option
            for option in options(value)
        ]
    )


def _overload_key(function: Function) -> Hashable:
    """Return a cache key for a function's parameter lists: its overloads, and whether `self` is passed explicitly."""
    return function.symbols, function.receiver is None or isinstance(function.receiver, Type)


def _fits_better(fits: list[int], other_fits: list[int]) -> bool:
    """Say whether one overload beats another: it suits at least one argument better, and no argument worse.

    `FITS` does not count as better than `UNSURE`. Only `EXACT` does.
    """
    return fits != other_fits and all(
        fit in (other, EXACT) or (fit > other and other != UNSURE) for fit, other in zip(fits, other_fits, strict=True)
    )
