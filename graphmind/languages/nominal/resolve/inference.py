"""The type arguments of a generic call, and what follows from them: its result and its lambdas' parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.conversions import Conversions
from graphmind.languages.nominal.resolve.forms import (
    VOID,
    WILDCARD,
    Extension,
    Group,
    Lambda,
    array_of,
    has_gaps,
    inside,
    is_vague,
    short_name,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.calls import MISFIT, Arguments, CallSiteArguments, TypeArguments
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

Target = Callable[[], Value] | None


class Extended(Arguments):
    """The arguments of an extension method: its receiver, then those written."""

    def __init__(self, receiver: Value, rest: Arguments) -> None:
        super().__init__((), ["", *rest.keywords] if rest.keywords else (), rest.types)
        self.count, self._receiver, self._rest = rest.count + 1, receiver, rest

    def value(self, position: int) -> Value:
        return self._rest.value(position - 1) if position else self._receiver


class _Evidence:
    """What has been seen of a call's type parameters."""

    def __init__(self, free: Sequence[Symbol]) -> None:
        self.free = free
        self.lower: dict[Symbol, list[Value]] = {}  # Types that it must take in.
        self.upper: dict[Symbol, Value] = {}  # What it is taken for if there are none.

    def lacks(self, parameter: Symbol) -> bool:
        return parameter not in self.upper and all(map(has_gaps, self.lower.get(parameter, ())))


class Inference(Conversions):
    def effective(self, function: Function, arguments: Arguments) -> Arguments:
        if isinstance(function, Extension) and function.receiver and not isinstance(arguments, Extended):
            return Extended(function.receiver, arguments)
        return arguments

    def free_parameters(self, function: Function, symbol: Symbol) -> list[Symbol]:
        """The type parameters that a call must settle. A constructor's include those of its class, unless given."""
        free = list(self.type_parameters(symbol))
        if symbol.definition.kind == "constructor" and (class_ := self.parent(symbol)):
            given = dict(function.bindings)
            free += [each for each in self.type_parameters(class_) if each not in given]
        return free

    def places(self, symbol: Symbol, arguments: Arguments) -> list[Parameter | None]:
        parameters = symbol.definition.parameters
        return [self.parameter_for_argument(parameters, at, arguments.keyword(at)) for at in range(arguments.count)]

    def declared_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value]:
        """The type that each argument is passed as, in the method's own terms."""
        places = self.places(symbol, arguments)
        types = [self.parameter_type(symbol, place) if place else UNKNOWN for place in places]
        if places and places[-1] and places[-1].rest and (len(places) == 1 or places[-2] is not places[-1]):
            whole = array_of(types[-1])
            if inside(given := arguments.value(len(places) - 1), keys.ARRAY):
                wanted = substitute(self.erased(whole, self.free_parameters(function, symbol)), dict(function.bindings))
                types[-1] = whole if self.argument_fit(wanted, given) != MISFIT else types[-1]
        return types

    def settle(
        self, function: Function, symbol: Symbol, arguments: Arguments, target: Target = None, *, deep: bool = False
    ) -> TypeArguments:
        """The type parameters that a call decides. `deep` lets a generic call among its arguments learn from it."""
        free, bound = self.free_parameters(function, symbol), dict(function.bindings)
        if arguments.types and len(arguments.types) == len(free):
            return dict(zip(free, arguments.types, strict=True))
        evidence, later = _Evidence(free), []
        for at, wanted in enumerate(self.declared_types(function, symbol, arguments) if free else ()):
            if any(each in free for each in type_parameters_in(wanted)):
                given = arguments.value(at)
                if isinstance(given, Lambda | Group | Function) or (deep and has_gaps(given)):
                    later.append((at, wanted, given))
                else:
                    self._gather(wanted, given, evidence)
        if target and any(map(evidence.lacks, free)):
            self._gather_from_target(self.type_of(symbol), target(), evidence)
        for at, wanted, given in later:
            so_far = substitute(wanted, {**bound, **dict.fromkeys(free, UNKNOWN), **self._decided(evidence)})
            if isinstance(given, Lambda | Group | Function):
                self._gather_from_function(wanted, so_far, given, evidence)
            else:
                self._gather(wanted, self._retyped(arguments, at, so_far), evidence)
        for parameter, value in self._decided(evidence).items():
            if any(map(evidence.lacks, free)):
                self._gather(self.type_of(parameter), value, evidence, upper=True)
        return self._decided(evidence)

    def _decided(self, evidence: _Evidence) -> TypeArguments:
        decided = dict(evidence.upper)
        for parameter, values in evidence.lower.items():
            whole = [each for each in values if not has_gaps(each)]
            if whole or parameter not in decided:
                decided[parameter] = self.common_type(whole or values[:1])
        return decided

    def as_type_argument(self, value: Value) -> Value:
        return value

    def _gather(self, wanted: Value, given: Value, evidence: _Evidence, *, upper: bool = False) -> None:
        if given in (NULL, NEVER, UNKNOWN, VOID, WILDCARD):
            return
        given = inside(given, keys.LOWER_BOUND) or self.plain(given)
        if lower := inside(wanted, keys.LOWER_BOUND):
            self._gather(lower, given, evidence, upper=True)
        elif isinstance(wanted, TypeParameter):
            if wanted.symbol in evidence.free and not upper:
                evidence.lower.setdefault(wanted.symbol, []).append(self.as_type_argument(given))
            elif wanted.symbol in evidence.free and not is_vague(given):
                evidence.upper.setdefault(wanted.symbol, self.as_type_argument(given))
        elif isinstance(given, Union):
            for option in given.options:
                self._gather(wanted, option, evidence, upper=upper)
        elif isinstance(wanted, Instance) and wanted.arguments:
            seen = self.as_ancestor(given, wanted.symbol)
            given_arguments = self.type_arguments_of(seen).items() if seen and seen.arguments else ()
            for ours, (parameter, theirs) in zip(wanted.arguments, given_arguments, strict=False):
                reversed_ = bool(parameter.definition.flags & keys.CONTRAVARIANT)
                self._gather(ours, theirs, evidence, upper=upper or reversed_)
        elif isinstance(wanted, External) and isinstance(given, External) and short_name(wanted) == short_name(given):
            for ours, theirs in zip(wanted.arguments, given.arguments, strict=False):
                self._gather(ours, theirs, evidence, upper=upper)

    def _gather_from_target(self, result: Value, target: Value, evidence: _Evidence) -> None:
        if isinstance(result, Instance) and isinstance(target, Instance):
            result = self.as_ancestor(result, target.symbol) or UNKNOWN
        if not isinstance(target, Union):
            self._gather(result, target, evidence, upper=True)

    def _gather_from_function(
        self, wanted: Value, so_far: Value, given: Lambda | Group | Function, evidence: _Evidence
    ) -> None:
        declared, known = self.signature_of(wanted), self.signature_of(so_far)
        if declared is None or known is None:
            return
        signature = given if isinstance(given, Lambda) else self.apply_group(given, known.inputs)
        if signature is not None:
            # A lambda's parameters are of exactly the types wanted, while a method's may be of wider ones.
            loose = given is not signature or any(inside(each, keys.LOWER_BOUND) for each in inner_values(wanted))
            for ours, theirs in zip(declared.inputs, signature.inputs, strict=False):
                self._gather(ours, theirs, evidence, upper=loose or isinstance(theirs, Union))
            self._gather(declared.result, signature.result, evidence)

    def apply_group(self, group: Group | Function, inputs: tuple[Value, ...]) -> Lambda | None:
        """The lambda that a method reference stands for, when called with these."""
        raise NotImplementedError

    def _retyped(self, arguments: Arguments, position: int, wanted: Value) -> Value:
        """An argument's type, where it is a generic call that takes its type arguments from its place."""
        if isinstance(arguments, CallSiteArguments) and not isinstance(wanted, TypeParameter) and wanted is not UNKNOWN:
            unit = arguments.unit
            expression = unit.expressions[arguments.exprs[position]]
            callee = self.evaluate(unit, expression[1]) if expression[0] == Op.CALL else None
            if isinstance(callee, Function) and len(callee.symbols) == 1:
                return self.outcome(callee, callee.symbols[0], self.arguments(unit, expression[2]), lambda: wanted)
        return arguments.value(position)

    def _completed(self, function: Function, symbol: Symbol, settled: TypeArguments) -> TypeArguments:
        """Every type parameter of a call. One that nothing settles may be any type within its bound."""
        bound, free = dict(function.bindings), self.free_parameters(function, symbol)
        for parameter in free:
            if parameter not in settled:
                limit = substitute(self.erased(TypeParameter(parameter), free), dict(function.bindings))
                bound[parameter] = UNKNOWN if self.is_root(limit) else limit
        return bound | settled

    def outcome(self, function: Function, symbol: Symbol, arguments: Arguments, target: Target = None) -> Value:
        result = self.type_of(symbol)
        mentioned = type_parameters_in(result)
        if not mentioned:
            return result
        free, settled = self.free_parameters(function, symbol), {}
        if any(each in free for each in mentioned):
            arguments = self.effective(function, arguments)
            settled = self.settle(function, symbol, arguments, target, deep=len(function.symbols) == 1)
        return substitute(result, self._completed(function, symbol, settled))

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if isinstance(callee, Function):
            symbols = self.choose_overloads(callee, arguments) if len(callee.symbols) > 1 else callee.symbols
            return union([self.outcome(callee, symbol, arguments) for symbol in symbols]) if symbols else UNKNOWN
        return super().call(callee, arguments)

    def wanted(self, callee: Value, arguments: Arguments, position: int, target: Target) -> Value:
        """The type that a call wants for one of its arguments."""
        if isinstance(callee, Union):
            return union([self.wanted(option, arguments, position, target) for option in callee.options])
        if not isinstance(callee, Function):
            return UNKNOWN
        given, types = self.effective(callee, arguments), []
        for symbol in callee.symbols:
            declared = self.declared_types(callee, symbol, given)[position + given.count - arguments.count]
            settled = self.settle(callee, symbol, given, target) if type_parameters_in(declared) else {}
            types.append(substitute(declared, self._completed(callee, symbol, settled)))
        return union(types)

    def constructors(self, made: Instance) -> Function | None:
        """The constructors of a class, with its type parameters left free where no arguments are written."""
        found = self.own_member(made.symbol, self.own_instance(made.symbol), self.constructor_name)
        if not isinstance(found, Function):
            return None
        parts = self.parts_declaring(made.symbol, self.constructor_name)
        bound = [pair for part in (made.symbol, *parts) for pair in self.type_arguments_of(made, part).items()]
        return replace(found, bindings=tuple(bound) if made.arguments else (), receiver=Type(made))

    def completed_by(self, made: Value, target: Value) -> Value:
        """A generic class with the type arguments that it lacks taken from the type that is called for."""
        if not isinstance(made, Instance) or (made.arguments and not has_gaps(made)):
            return made
        evidence = _Evidence(self.type_parameters(made.symbol))
        self._gather_from_target(self.own_instance(made.symbol), target, evidence)
        return Instance(made.symbol, tuple([evidence.upper.get(each, UNKNOWN) for each in evidence.free]))
