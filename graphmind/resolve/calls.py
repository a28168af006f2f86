"""The resolver's third layer: which overload a call picks, what it returns, and what it expects of its arguments."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import ClassVar

from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_LINEAR_SCAN,
    Shape,
    memoize_if_many,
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
    Tuple,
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

# How well an argument suits a parameter.
MISFIT, UNSURE, FITS, EXACT = -1, 0, 1, 2

# A closure takes its types from the first few overloads that fit. More would make a union too wide to keep.
_MAX_EXPECTED = 4

TypeArguments = dict[Symbol, Value]


class Arguments:
    """A call's arguments, evaluated only if something asks for them."""

    def __init__(self, values: Sequence[Value] = (), keywords: Sequence[str] = (), types: Sequence[Value] = ()) -> None:
        self._values, self.keywords, self.types = values, keywords, types
        self.count = len(values)

    def value(self, position: int) -> Value:
        return self._values[position]

    def keyword(self, position: int) -> str:
        return self.keywords[position] if position < len(self.keywords) else ""


class CallSiteArguments(Arguments):
    def __init__(self, resolver: NameEvaluator, unit: SourceUnit, expr: Expr) -> None:
        _, self.exprs, keywords, types = unit.expressions[expr]
        self.types = [resolver.evaluate(unit, each) for each in types] if types else []
        self.keywords, self.count = keywords, len(self.exprs)
        self.unit, self._resolver = unit, resolver

    def value(self, position: int) -> Value:
        return self._resolver.evaluate(self.unit, self.exprs[position])


NO_ARGUMENTS = Arguments()


class CallEvaluator(MemberEvaluator):
    # The member that builds an instance, and the one that makes an instance callable.
    constructor_name: ClassVar[str] = "<init>"
    call_name: ClassVar[str] = "()"
    # Whether the first overload that fits wins, rather than the one that fits best.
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
        """The function that runs when a value is called."""
        if isinstance(value, Union | Merged):
            return next(filter(None, [self.callable_of(each) for each in inner_values(value)]), None)
        if isinstance(value, Instance | TypeParameter | Record):
            value = self.upper_bound(value)
            value = value if isinstance(value, Signature) else self.dereference(self.member(value, self.call_name))
        return value if isinstance(value, Function | Signature) else None

    def invoke(self, owner: Value, name: str, *values: Value) -> Value:
        """Call a method that the language calls implicitly."""
        return self.call(self.dereference(self.member(owner, name)), Arguments(values))

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        given = [*arguments.types, *(arguments.value(at) for at in range(arguments.count))]
        return EXTERNAL if self.statically_typed and all(map(is_fully_external, (callee, *given))) else UNKNOWN

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        result = self.type_of(symbol)
        if not inner_values(result) and not isinstance(result, (TypeParameter, Record, Function)):
            return result
        return self.instantiate(result, function, symbol, arguments)

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        """A type from a function's signature, with the type parameters as this call gives them."""
        bound = dict(function.bindings)
        own = self.type_parameters(symbol)
        bound.update(zip(own, arguments.types, strict=False))
        needed = type_parameters_in(value)
        if hides_type_parameters(value):
            needed += tuple(own)
        if free := [parameter for parameter in needed if parameter not in bound]:
            inferred = self.infer_type_arguments(function, symbol, arguments)
            bound.update({each: inferred.get(each) or self.uninferred_type_argument(each, symbol) for each in free})
        return substitute(value, bound)

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        """A type parameter that a call does not settle. One of an enclosing definition stays as it is."""
        owner = self.parent(parameter)
        if parameter.definition.kind in CLASS_KINDS or (
            owner is not function and owner and owner.definition.parent >= 0
        ):
            return TypeParameter(parameter)
        return self.default_type_argument(parameter)

    def constructor(self, instance: Instance) -> Function | None:
        found = self.find_member(self.own_instance(instance.symbol), self.constructor_name)
        return found if isinstance(found, Function) else None

    def construct(self, made: Value, arguments: Arguments) -> Value:
        if isinstance(made, Union):
            return union([self.construct(option, arguments) for option in made.options])
        if not isinstance(made, Instance):
            return made
        given = made.arguments or tuple(arguments.types)
        parameters = self.type_parameters(made.symbol)
        if parameters and not given and arguments.count and (constructor := self.constructor(made)):
            inferred = self.infer_type_arguments(
                constructor, self.choose_overloads(constructor, arguments)[0], arguments
            )
            given = tuple([inferred.get(each) or self.default_type_argument(each) for each in parameters])
        return Instance(made.symbol, given, exact=True)

    # Arguments and parameters.

    def parameters(self, function: Function, symbol: Symbol) -> list[Parameter]:
        """The parameters that a call's arguments fill."""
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
            return next((each for each in parameters if each.name == keyword), None)
        for at, parameter in enumerate(parameters):
            if at == position or parameter.rest:
                return parameter
        return None

    def accepts(self, function: Function, symbol: Symbol, count: int) -> bool:
        parameters = self.parameters(function, symbol)
        needed = sum(not (each.optional or each.rest) for each in parameters)
        return needed <= count and (count <= len(parameters) or any(each.rest for each in parameters))

    def overloads_with_arity(self, function: Function, count: int) -> list[Symbol]:
        """The overloads that take this many arguments. Where there are declared signatures, only those count."""

        def compute() -> list[Symbol]:
            symbols = [symbol for symbol in function.symbols if symbol.definition.flags & Flag.OVERLOAD]
            symbols = symbols or [*function.symbols]
            return [symbol for symbol in symbols if self.accepts(function, symbol, count)] or symbols

        if not self.ordered_overloads:
            return compute()  # Which parameters a call fills may depend on more than the key holds.
        return memoize_if_many(
            self.project, ("signatures", _overload_key(function), count), len(function.symbols), compute
        )

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """The overloads that a call may pick: several if the arguments do not decide."""
        if len(function.symbols) == 1:
            return [function.symbols[0]]
        if self.ordered_overloads:
            return self._first_fitting(function, arguments)
        candidates = self.overloads_with_arity(function, arguments.count)
        if len(candidates) == 1:
            return candidates
        fits = {symbol: self.argument_fits(function, symbol, arguments) for symbol in candidates}
        candidates = [symbol for symbol in candidates if MISFIT not in fits[symbol]] or candidates
        beaten = {b for a in candidates for b in candidates if fits[a] != fits[b] and _no_worse(fits[a], fits[b])}
        return self.most_specific(function, [each for each in candidates if each not in beaten], arguments)

    def _first_fitting(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """The first declared signature that fits. Definitions that merely share a name may each be the one in force."""
        candidates = self.overloads_with_arity(function, arguments.count)
        if len(candidates) == 1:
            return candidates
        fitting = self.applicable_overloads(function, arguments, arguments.count)
        if candidates[0].definition.flags & Flag.OVERLOAD:
            return [next(fitting, candidates[0])]
        return list(fitting) or candidates

    def applicable_overloads(self, function: Function, arguments: Arguments, count: int) -> Iterator[Symbol]:
        """The overloads, in order, that take `count` arguments and that none of the given ones rules out."""
        for symbol in self._likely_overloads(function, arguments, count):
            if MISFIT not in self._iter_argument_fits(function, symbol, arguments):
                yield symbol

    def _likely_overloads(self, function: Function, arguments: Arguments, count: int) -> Iterator[Symbol]:
        """Most calls are settled by the first few, so only the rest are indexed."""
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
                [union_shape(map(self.overload_parameter_shape, options(wanted))) for wanted in types]
            )

        def shape_of_call() -> Shape:
            values = map(arguments.value, range(arguments.count))
            return sequence_shape(
                [
                    union_shape([self.overload_argument_shape(self.boxed(one)) for one in options(value)])
                    for value in values
                ]
            )

        key = ("ordered overloads", _overload_key(function), count, keywords)
        yield from shortlist(self.project, key, candidates[MAX_LINEAR_SCAN:], shape_of, shape_of_call)

    def overload_parameter_shape(self, wanted: Value) -> Shape:
        """For ordered overloads. It must overlap the shape of every argument that `fit` does not call a misfit."""
        is_nominal = isinstance(wanted, Instance) and not self.is_structural(wanted.symbol)
        return names_shape([ancestor_key(wanted)]) if is_nominal else ANY_SHAPE

    def overload_argument_shape(self, given: Value) -> Shape:
        if not isinstance(given, Instance):
            return ANY_SHAPE
        ancestors = self.ancestors(given.symbol)
        all_seen = all(isinstance(ancestor, Instance) for ancestor in ancestors)
        return names_shape(map(ancestor_key, ancestors)) if all_seen else ANY_SHAPE

    def most_specific(self, function: Function, candidates: list[Symbol], arguments: Arguments) -> list[Symbol]:
        """Break a tie between overloads that fit equally. An override comes before, and hides, what it overrides."""
        shapes: dict[tuple[Value, ...], Symbol] = {}
        for symbol in candidates:
            shapes.setdefault(self.parameter_types(function, symbol), symbol)
        known = [at for at in range(arguments.count) if arguments.value(at) is not UNKNOWN]

        def narrower(a: tuple[Value, ...], b: tuple[Value, ...]) -> bool:
            pairs = enumerate(zip(a, b, strict=True)) if len(a) == len(b) and a != b else None
            return pairs is not None and all(x == y or (at in known and self.is_subtype(x, y)) for at, (x, y) in pairs)

        kept = [symbol for shape, symbol in shapes.items() if not any(narrower(other, shape) for other in shapes)]
        return kept or candidates

    def parameter_types(self, function: Function, symbol: Symbol) -> tuple[Value, ...]:
        bound = dict(function.bindings)
        return tuple([substitute(self.parameter_type(symbol, it), bound) for it in self.parameters(function, symbol)])

    def argument_fits(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[int]:
        return list(self._iter_argument_fits(function, symbol, arguments))

    def _iter_argument_fits(self, function: Function, symbol: Symbol, arguments: Arguments) -> Iterator[int]:
        parameters, bound = self.parameters(function, symbol), dict(function.bindings)
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(parameters, position, arguments.keyword(position))
            wanted = self.parameter_type(symbol, parameter) if parameter else UNKNOWN
            given = arguments.value(position)
            yield self.argument_fit(wanted if given is UNKNOWN else substitute(wanted, bound), given)

    def argument_fit(self, wanted: Value, given: Value) -> int:
        if isinstance(given, Union):
            return max([self.argument_fit(wanted, option) for option in given.options])
        if isinstance(wanted, Union):
            return max([self.argument_fit(option, given) for option in wanted.options])
        if wanted is NULL:
            return EXACT if given is NULL else UNSURE if given is UNKNOWN else MISFIT
        wanted, given = self.boxed(wanted), self.boxed(given)
        if isinstance(wanted, Instance) and isinstance(given, Instance):
            if self.as_ancestor(given, wanted.symbol):
                return EXACT if given.symbol is wanted.symbol else FITS
            unseen = any(not isinstance(each, Instance) for each in self.ancestors(given.symbol))
            return UNSURE if unseen or self.is_structural(wanted.symbol) else MISFIT
        if isinstance(wanted, Signature) and isinstance(given, Instance | Function | Signature):
            return FITS if self.callable_of(given) else MISFIT
        if isinstance(wanted, Instance) and isinstance(given, Function | Signature):
            return FITS if self.callable_of(wanted) else UNSURE if self.is_structural(wanted.symbol) else MISFIT
        return FITS if self.is_subtype(given, wanted) else UNSURE

    def is_structural(self, class_: Symbol) -> bool:
        """Whether a value can be of this type without saying so."""
        return False

    # Type arguments.

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        parameters, bound = self.parameters(function, symbol), dict(function.bindings)
        inferred: TypeArguments = {}
        if function.receiver is not None and (itself := self.declared_member(symbol, "self")):
            self.unify(itself, function.receiver, inferred)
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(parameters, position, arguments.keyword(position))
            wanted = self.parameter_type(symbol, parameter) if parameter else UNKNOWN
            if type_parameters_in(wanted):
                # Against an unknown argument the bindings decide nothing, and substituting them is slow.
                given = arguments.value(position)
                self.unify(wanted if given is UNKNOWN else substitute(wanted, bound), given, inferred)
        return inferred

    def unify(self, wanted: Value, given: Value, inferred: TypeArguments) -> None:
        """Find what the type parameters in `wanted` must be for `given` to fit it."""
        self.memo.count_step()
        if given is NULL or given is NEVER:
            return
        if isinstance(wanted, TypeParameter):
            if given is not UNKNOWN:
                inferred[wanted.symbol] = union((inferred.get(wanted.symbol, NEVER), without_exact_class(given)))
        elif isinstance(given, Union):
            for option in given.options:
                self.unify(wanted, option, inferred)
        elif isinstance(wanted, Union | Merged):
            # A bare parameter takes the value only if no other option can, as in `T | list[T]`.
            found: TypeArguments = {}
            for option in sorted(inner_values(wanted), key=lambda each: isinstance(each, TypeParameter)):
                if not (found and isinstance(option, TypeParameter)):
                    self.unify(option, given, found)
            inferred.update({each: union((inferred.get(each, NEVER), it)) for each, it in found.items()})
        else:
            for inner, value in self.corresponding_parts(wanted, given):
                self.unify(inner, value, inferred)

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        """The parts of two types that correspond."""
        if isinstance(wanted, Instance) and (seen := self.as_ancestor(given, wanted.symbol)):
            return list(zip(wanted.arguments, seen.arguments, strict=False))
        if isinstance(wanted, Type | Tuple | External) and type(given) is type(wanted):
            return list(zip(inner_values(wanted), inner_values(given), strict=False))
        if isinstance(given, Function | Signature | Type) or isinstance(wanted, Signature):
            signature = self.signature_of(wanted)
            if signature and type_parameters_in(signature.result):
                return [(signature.result, self.call(given, Arguments([UNKNOWN] * len(signature.inputs))))]
        return []

    def signature_of(self, value: Value) -> Signature | None:
        function = self.callable_of(value)
        if not isinstance(function, Function):
            return function
        symbol = function.symbols[0]
        return Signature(
            self.parameter_types(function, symbol), substitute(self.type_of(symbol), dict(function.bindings))
        )

    def expected_argument_type(self, callee: Value, earlier: Arguments, keyword: str, count: int) -> Value:
        """The type that a call wants for its next argument. It gives a closure's parameters their types."""
        if isinstance(callee, Type) and isinstance(callee.of, Instance):
            return self._expected_by_constructor(callee.of, earlier, keyword, count)
        if isinstance(callee, Union):
            return union([self.expected_argument_type(option, earlier, keyword, count) for option in callee.options])
        function = self.callable_of(callee)
        if isinstance(function, Signature):
            return function.inputs[earlier.count] if earlier.count < len(function.inputs) else UNKNOWN
        wanted: list[Value] = []
        for symbol in self.applicable_overloads(function, earlier, count) if function else ():
            assert function is not None
            parameter = self.parameter_for_argument(self.parameters(function, symbol), earlier.count, keyword)
            if parameter:
                wanted.append(self.instantiate(self.parameter_type(symbol, parameter), function, symbol, earlier))
                if len(wanted) == _MAX_EXPECTED:
                    break
        return union(wanted) if wanted else UNKNOWN

    def _expected_by_constructor(self, made: Instance, earlier: Arguments, keyword: str, count: int) -> Value:
        constructor = self.constructor(made)
        wanted = self.expected_argument_type(constructor, earlier, keyword, count) if constructor else UNKNOWN
        instance = self.construct(made, earlier)
        return substitute(wanted, self.type_arguments_of(instance)) if isinstance(instance, Instance) else wanted


def without_exact_class(value: Value) -> Value:
    """A value as it is known once stored, where a subclass may take its place."""
    if isinstance(value, ExternalMember):
        return value.value
    return union([Instance(it.symbol, it.arguments) if isinstance(it, Instance) else it for it in options(value)])


def _overload_key(function: Function) -> Hashable:
    """All that decides which parameters of which overloads a call fills."""
    return function.symbols, function.receiver is None or isinstance(function.receiver, Type)


def _no_worse(first: list[int], second: list[int]) -> bool:
    """An argument whose fit is unsure decides nothing."""
    return all(a in (b, EXACT) or a > b != UNSURE for a, b in zip(first, second, strict=True))
