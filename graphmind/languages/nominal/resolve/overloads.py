"""Performs overload resolution for Java and C#.

If an argument's type is not known, the result includes every overload that could still be chosen.

A fit says how well a value converts to a type. It is `MISMATCH`, `UNSURE`, `FITS` or `EXACT`, in ascending order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.shortlists import ShortlistRules
from graphmind.languages.nominal.resolve.values import (
    VOID,
    ExtensionMethod,
    Lambda,
    MethodGroup,
    array_of,
    has_flag,
    is_unknown_type,
)
from graphmind.languages.nominal.syntax.keys import method_key
from graphmind.resolve.calls import EXACT, FITS, MISMATCH, UNSURE, Arguments
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Signature,
    Type,
    Union,
    Value,
    substitute,
    union,
)
from graphmind.syntax.facts import Flag


class Candidate(NamedTuple):
    """A candidate is one way in which an overload could accept a call's arguments."""

    symbol: Symbol
    # For each argument, these hold the parameter's type and how well the argument fits that type.
    types: tuple[Value, ...]
    fits: tuple[int, ...]
    # The candidate is in expanded form if its variadic parameter takes the remaining arguments one by one.
    expanded: bool

    @property
    def is_certain(self) -> bool:
        return UNSURE not in self.fits


class OverloadRules(ShortlistRules):
    def provisional_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value] | None:
        """Returns the parameter types to test the arguments against, or None if the type arguments are invalid."""
        free = self.free_type_parameters(function, symbol)
        bindings = dict(function.bindings)
        if arguments.types and len(arguments.types) == len(free):
            bindings = bindings | dict(zip(free, arguments.types, strict=True))
            free = []
        declared = [self.parameter_type(symbol, parameter) for parameter in symbol.definition.parameters]
        return [substitute(self.erased(type_, free), bindings) for type_ in declared]

    def is_better(
        self, first: Candidate, second: Candidate, argument_types: list[Value], *, possibly: bool = False
    ) -> bool:
        """Returns whether the first candidate is certainly chosen over the second.

        With `possibly`, the result is also true if the first candidate only might be chosen.
        """
        raise NotImplementedError

    def candidates(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Candidate]:
        """Returns the forms, normal or expanded, in which an overload may accept the arguments."""
        parameters = symbol.definition.parameters
        if not self.accepts(function, symbol, arguments.count):
            return []
        matched = [parameter for parameter in self.matched_parameters(symbol, arguments) if parameter]
        missing = (
            parameter
            for parameter in parameters
            if not (parameter.optional or parameter.rest) and parameter not in matched
        )
        if len(matched) < arguments.count or (arguments.keywords and any(missing)):
            return []
        declared = self.provisional_types(function, symbol, arguments)
        if declared is None:
            return []
        by_parameter = {id(parameter): type_ for parameter, type_ in zip(parameters, declared, strict=True)}
        types = [by_parameter[id(parameter)] for parameter in matched]
        is_variadic = bool(parameters) and parameters[-1].rest
        forms = [(types, is_variadic)]
        if is_variadic and matched and matched[-1].rest and (len(matched) == 1 or not matched[-2].rest):
            forms.insert(0, ([*types[:-1], array_of(types[-1])], False))
        candidates = []
        for expected, expanded in forms:
            fits = tuple(
                [self.argument_fit(type_, arguments.value(position)) for position, type_ in enumerate(expected)]
            )
            if MISMATCH not in fits:
                candidates.append(Candidate(symbol, tuple(expected), fits, expanded))
        return candidates

    def _all_candidates(self, function: Function, arguments: Arguments, scope: Symbol | None) -> list[Candidate]:
        def candidates_among(symbols: Sequence[Symbol]) -> list[Candidate]:
            visible = [symbol for symbol in symbols if scope is None or self.is_accessible(symbol, scope)]
            return [candidate for symbol in visible for candidate in self.candidates(function, symbol, arguments)]

        if len(function.symbols) > MAX_LINEAR_SCAN and self._share_declaring_class(function):
            # An exact match beats every overload that is a candidate only because some type is external.
            exact_candidates = candidates_among(self.shortlist_overloads(function, arguments, exact=True))
            if any(not candidate.expanded and set(candidate.fits) == {EXACT} for candidate in exact_candidates):
                return exact_candidates
        return candidates_among(self.shortlist_overloads(function, arguments))

    def _share_declaring_class(self, function: Function) -> bool:
        """Returns whether the overloads are all in one class, or are all extension methods.

        This matters in C#, where a subclass's overloads hide those of its base classes.
        """
        # The overloads of one class are adjacent, so it is enough to compare the first and the last.
        first_and_last = function.symbols[0], function.symbols[-1]
        first, last = (self.class_parts(self.parent(method) or method)[0] for method in first_and_last)
        return first is last or isinstance(function, ExtensionMethod)

    def best_candidates(self, function: Function, arguments: Arguments, scope: Symbol | None = None) -> list[Candidate]:
        """Returns the accessible candidates that may win overload resolution.

        The code is assumed to compile, so a candidate that would make the call ambiguous is ruled out.
        """
        arguments = self.with_receiver_argument(function, arguments)
        candidates = self._all_candidates(function, arguments, scope)
        if len(candidates) <= 1:
            return candidates
        argument_types = [self.replace_this_type(arguments.value(position)) for position in range(arguments.count)]
        rivals = _Rivals(candidates)

        def is_beaten(candidate: Candidate) -> bool:
            return any(self.is_better(rival, candidate, argument_types) for rival in rivals.of(candidate))

        unbeaten = [candidate for candidate in candidates if not is_beaten(candidate)] or candidates
        certain = [candidate for candidate in unbeaten if candidate.is_certain]

        def may_win(candidate: Candidate) -> bool:
            if candidate.is_certain:
                return True
            return all(self.is_better(candidate, other, argument_types, possibly=True) for other in certain)

        return list(filter(may_win, unbeaten)) or unbeaten

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        if len(function.symbols) == 1:
            return [function.symbols[0]]
        return list(dict.fromkeys([candidate.symbol for candidate in self.best_candidates(function, arguments)]))

    def resolve_call(self, member: Value, arguments: Arguments, scope: Symbol) -> Value | None:
        """Returns the overloads that a call selects from a member, or None if none accepts the arguments."""
        if isinstance(member, Union):
            return union([self.resolve_call(option, arguments, scope) or UNKNOWN for option in member.options])
        if isinstance(member, Merged) and isinstance(member.parts[-1], ExternalMember):
            return self.resolve_call(member.parts[0], arguments, scope) or member.parts[-1]
        if isinstance(member, ExternalMember) and isinstance(member.value, Function):
            return member if self.best_candidates(member.value, arguments) else ExternalMember()
        if not isinstance(member, Function):
            return member
        any_accessible = any(self.is_accessible(symbol, scope) for symbol in member.symbols)
        candidates = self.best_candidates(member, arguments, scope if any_accessible else None)
        return self.restrict_to(member, [candidate.symbol for candidate in candidates]) if candidates else None

    def restrict_to(self, function: Function, symbols: list[Symbol]) -> Value:
        """Returns a function that is restricted to the given overloads."""
        chosen = replace(function, symbols=tuple(dict.fromkeys(symbols)))
        # A compiler-generated method, such as an enum's `values`, has no source in the workspace, so it is external.
        return chosen if any(symbol.definition.is_node for symbol in symbols) else ExternalMember(chosen)

    def resolve_inapplicable_call(self, member: Value, arguments: Arguments, key: str) -> Value:
        """Resolves a call that no overload seems to accept.

        An external base class may have the right overload. Without such a class, the resolver must have inferred a
        wrong argument type, so every overload that takes this many arguments is a possible target.
        """
        if not isinstance(member, Function):
            return UNKNOWN
        receiver = member.receiver.of if isinstance(member.receiver, Type) else member.receiver
        owner = self.boxed(receiver) if receiver else None
        if isinstance(owner, Instance) and (external_member := self.missing_member(owner, key, receiver or owner)):
            return external_member
        same_arity = [symbol for symbol in member.symbols if self.accepts(member, symbol, arguments.count)]
        return self.restrict_to(member, same_arity) if same_arity else UNKNOWN

    # Lambdas and method references.

    def fit_function(self, expected: Value, actual: Lambda | MethodGroup | Function) -> int:
        """Returns how well a lambda or method reference fits a functional interface or delegate type."""
        signature = self.signature_of(expected)
        if signature is None:
            ancestors = self.ancestors(expected.symbol) if isinstance(expected, Instance) else (expected,)
            if any(is_unknown_type(ancestor) or type(ancestor) is External for ancestor in ancestors):
                return UNSURE
            return MISMATCH
        if not isinstance(actual, Lambda):
            target = actual.target if isinstance(actual, MethodGroup) else actual
            if not isinstance(target, Function):
                if isinstance(target, Type) and self.resolve_method_reference(target, signature.inputs):
                    return FITS
                return UNSURE
            return self._fit_method_group(signature, target)
        if len(signature.inputs) != len(actual.inputs) or (actual.must_return_value and signature.result == VOID):
            return MISMATCH
        for declared, supplied in zip(actual.inputs, signature.inputs, strict=True):
            if self.argument_fit(declared, supplied) == MISMATCH and self.argument_fit(supplied, declared) == MISMATCH:
                return MISMATCH
        return self.fit_result(signature, actual)

    def _fit_method_group(self, expected: Signature, method: Function) -> int:
        as_lambda = self.method_group_as_lambda(method, expected.inputs)
        if as_lambda is None:
            is_uncertain = any(symbol.unit.external or symbol.definition.type_parameters for symbol in method.symbols)
            return UNSURE if is_uncertain else MISMATCH
        return self.fit_result(expected, as_lambda)

    def fit_result(self, expected: Signature, actual: Lambda) -> int:
        return MISMATCH if actual.result == VOID and expected.result != VOID else FITS

    def resolve_method_reference(self, target: Value, inputs: tuple[Value, ...]) -> tuple[Function, Arguments] | None:
        """Returns the overloads that a method reference selects for these input types, and the arguments they get."""
        arguments = Arguments([UNKNOWN if self.is_object(type_) else type_ for type_ in inputs])
        if isinstance(target, Type) and isinstance(target.of, Instance):
            target = self.constructors(target.of) or target
        if not isinstance(target, Function):
            return None
        interpretations = [(target, arguments)]
        if isinstance(target.receiver, Type) and target.symbols[0].definition.kind != "constructor":
            # An instance method that is referenced through its class takes its receiver as the first argument.
            static = self.filter_methods(target.symbols, static=True)
            interpretations = [(replace(target, symbols=static), arguments)]
            if inputs and (unbound := self._unbound_instance_methods(target, target.receiver.of, inputs[0])):
                interpretations.append(
                    (unbound, Arguments([arguments.value(position) for position in range(1, len(inputs))]))
                )
        for function, call_arguments in interpretations:
            if candidates := self.best_candidates(function, call_arguments):
                symbols = tuple(dict.fromkeys([candidate.symbol for candidate in candidates]))
                return replace(function, symbols=symbols), call_arguments
        return None

    def filter_methods(self, methods: tuple[Symbol, ...], *, static: bool) -> tuple[Symbol, ...]:
        """Returns the static methods, or with `static=False` the instance methods."""

        def collect() -> tuple[Symbol, ...]:
            return tuple([method for method in methods if has_flag(method, Flag.STATIC) == static])

        return memoize_if_many_candidates(self.project, ("methods", methods, static), len(methods), collect)

    def _unbound_instance_methods(self, method: Function, owner: Value, first_input: Value) -> Function | None:
        """Returns the instance methods of a reference like `String::length`, whose first input is the receiver."""
        if (
            isinstance(owner, Instance)
            and not owner.arguments
            and (as_owner := self.as_ancestor(first_input, owner.symbol))
        ):
            member = self.find_member(as_owner, method_key(method.symbols[0].definition.name))
            method = member if isinstance(member, Function) else method
        symbols = self.filter_methods(method.symbols, static=False)
        return replace(method, symbols=symbols, receiver=owner) if symbols else None

    def method_group_as_lambda(self, group: MethodGroup | Function, inputs: tuple[Value, ...]) -> Lambda | None:
        target = group.target if isinstance(group, MethodGroup) else group
        resolved = self.resolve_method_reference(target, inputs)
        if isinstance(target, Type) and (resolved is None or not isinstance(target.of, Instance)):
            return Lambda((), self.infer_from_target(target.of, UNKNOWN))
        if resolved is None:
            return None
        function, arguments = resolved
        parameter_types = self.parameter_types(function, function.symbols[0]) if len(function.symbols) == 1 else ()
        if self.free_type_parameters(function, function.symbols[0]):
            parameter_types = ()
        elif arguments.count < len(inputs) and function.receiver:
            parameter_types = (function.receiver, *parameter_types)
        return Lambda(parameter_types if len(parameter_types) == len(inputs) else (), self.call(function, arguments))


class _Rivals:
    """Finds the rivals of a candidate. A rival is another candidate that is sure to apply if the candidate does.

    Only a rival can rule out a candidate. A rival may have an `UNSURE` fit for an argument only where its parameter
    type is the same as the candidate's.
    """

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        # The candidates are grouped by their uncertain positions, and then by their types at those positions.
        self._groups: dict[tuple[int, ...], dict[tuple[Value, ...], list[Candidate]]] = {}
        for candidate in candidates:
            unsure = tuple([position for position, fit in enumerate(candidate.fits) if fit == UNSURE])
            expected = tuple([candidate.types[position] for position in unsure])
            self._groups.setdefault(unsure, {}).setdefault(expected, []).append(candidate)

    def of(self, candidate: Candidate) -> Iterator[Candidate]:
        for unsure, by_types in self._groups.items():
            expected = tuple([candidate.types[position] for position in unsure])
            yield from (rival for rival in by_types.get(expected, ()) if rival is not candidate)
