"""Picks an overload. Where an argument's type is not known, every overload that could still win is kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.forms import VOID, Extension, Group, Lambda, array_of, has_flag, is_vague
from graphmind.languages.nominal.resolve.shortlists import Shortlists
from graphmind.languages.nominal.syntax.keys import method_key
from graphmind.resolve.calls import EXACT, FITS, MISFIT, UNSURE, Arguments
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
)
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
    """One way in which an overload could take a call's arguments."""

    symbol: Symbol
    types: tuple[Value, ...]  # What each argument is passed as.
    fits: tuple[int, ...]
    expanded: bool  # Its last parameter takes the remaining arguments one by one.

    @property
    def sure(self) -> bool:
        return UNSURE not in self.fits


class Overloads(Shortlists):
    def provisional_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value] | None:
        """The type of each parameter, to test the arguments against. None if the type arguments rule it out."""
        free, bound = self.free_parameters(function, symbol), dict(function.bindings)
        if arguments.types and len(arguments.types) == len(free):
            bound, free = bound | dict(zip(free, arguments.types, strict=True)), []
        declared = [self.parameter_type(symbol, each) for each in symbol.definition.parameters]
        return [substitute(self.erased(each, free), bound) for each in declared]

    def beats(self, first: Candidate, second: Candidate, given: list[Value], *, perhaps: bool = False) -> bool:
        """Whether the first is picked if both apply: for certain or, with `perhaps`, for all that is known."""
        raise NotImplementedError

    def candidates(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Candidate]:
        parameters = symbol.definition.parameters
        if not self.accepts(function, symbol, arguments.count):
            return []
        places = [each for each in self.places(symbol, arguments) if each]
        missing = (each for each in parameters if not (each.optional or each.rest) and each not in places)
        if len(places) < arguments.count or (arguments.keywords and any(missing)):
            return []
        declared = self.provisional_types(function, symbol, arguments)
        if declared is None:
            return []
        by_parameter = {id(parameter): type_ for parameter, type_ in zip(parameters, declared, strict=True)}
        types, variadic = [by_parameter[id(place)] for place in places], bool(parameters) and parameters[-1].rest
        forms = [(types, variadic)]
        if variadic and places and places[-1].rest and (len(places) == 1 or not places[-2].rest):
            forms.insert(0, ([*types[:-1], array_of(types[-1])], False))
        found = []
        for wanted, expanded in forms:
            fits = tuple([self.argument_fit(type_, arguments.value(at)) for at, type_ in enumerate(wanted)])
            if MISFIT not in fits:
                found.append(Candidate(symbol, tuple(wanted), fits, expanded))
        return found

    def _fitting(self, function: Function, arguments: Arguments, scope: Symbol | None) -> list[Candidate]:
        def among(symbols: Sequence[Symbol]) -> list[Candidate]:
            visible = [symbol for symbol in symbols if scope is None or self.is_visible(symbol, scope)]
            return [candidate for symbol in visible for candidate in self.candidates(function, symbol, arguments)]

        if len(function.symbols) > MAX_LINEAR_SCAN and self._none_hides(function):
            # An exact fit beats every overload that is only a candidate because some type is out of sight.
            found = among(self.shortlisted(function, arguments, exact=True))
            if any(not candidate.expanded and set(candidate.fits) == {EXACT} for candidate in found):
                return found
        return among(self.shortlisted(function, arguments))

    def _none_hides(self, function: Function) -> bool:
        """Whether none of the overloads is of a subclass of another's class, which in C# would come first."""
        # The overloads of one class stand together.
        first, last = (self.class_parts(self.parent(it) or it)[0] for it in (function.symbols[0], function.symbols[-1]))
        return first is last or isinstance(function, Extension)

    def applicable(self, function: Function, arguments: Arguments, scope: Symbol | None = None) -> list[Candidate]:
        """The candidates that may win, of those that the scope sees.

        Code that compiles is never ambiguous, which rules many out.
        """
        arguments = self.effective(function, arguments)
        found = self._fitting(function, arguments, scope)
        if len(found) <= 1:
            return found
        given = [self.plain(arguments.value(at)) for at in range(arguments.count)]
        rivals = _Rivals(found)

        def beaten(loser: Candidate) -> bool:
            return any(self.beats(rival, loser, given) for rival in rivals.of(loser))

        left = [each for each in found if not beaten(each)] or found
        sure = [each for each in left if each.sure]
        kept = [it for it in left if it.sure or all(self.beats(it, other, given, perhaps=True) for other in sure)]
        return kept or left

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        if len(function.symbols) == 1:
            return [function.symbols[0]]
        return list(dict.fromkeys([each.symbol for each in self.applicable(function, arguments)]))

    def pick(self, found: Value, arguments: Arguments, scope: Symbol) -> Value | None:
        """What a call of a name is a call of. None if nothing of that name takes the arguments."""
        if isinstance(found, Union):
            return union([self.pick(option, arguments, scope) or UNKNOWN for option in found.options])
        if isinstance(found, Merged) and isinstance(found.parts[-1], ExternalMember):
            return self.pick(found.parts[0], arguments, scope) or found.parts[-1]
        if isinstance(found, ExternalMember) and isinstance(found.value, Function):
            return found if self.applicable(found.value, arguments) else ExternalMember()
        if not isinstance(found, Function):
            return found
        sees_any = any(self.is_visible(symbol, scope) for symbol in found.symbols)
        candidates = self.applicable(found, arguments, scope if sees_any else None)
        return self.only(found, [each.symbol for each in candidates]) if candidates else None

    def only(self, function: Function, symbols: list[Symbol]) -> Value:
        chosen = replace(function, symbols=tuple(dict.fromkeys(symbols)))
        # What the compiler writes, such as an enum's `values`, is no code of the workspace.
        return chosen if any(each.definition.is_node for each in symbols) else ExternalMember(chosen)

    def last_resort(self, found: Value, arguments: Arguments, key: str) -> Value:
        """A call that no overload seems to take is of one out of sight or, if there can be none, is misjudged."""
        if not isinstance(found, Function):
            return UNKNOWN
        receiver = found.receiver.of if isinstance(found.receiver, Type) else found.receiver
        owner = self.boxed(receiver) if receiver else None
        if isinstance(owner, Instance) and (unseen := self.missing_member(owner, key, receiver or owner)):
            return unseen
        counted = [each for each in found.symbols if self.accepts(found, each, arguments.count)]
        return self.only(found, counted) if counted else UNKNOWN

    # Lambdas and method references.

    def fit_function(self, wanted: Value, given: Lambda | Group | Function) -> int:
        signature = self.signature_of(wanted)
        if signature is None:
            ancestors = self.ancestors(wanted.symbol) if isinstance(wanted, Instance) else (wanted,)
            return UNSURE if any(is_vague(each) or type(each) is External for each in ancestors) else MISFIT
        if not isinstance(given, Lambda):
            named = given.named if isinstance(given, Group) else given
            if not isinstance(named, Function):
                return FITS if isinstance(named, Type) and self.referenced(named, signature.inputs) else UNSURE
            return self._fit_group(signature, named)
        if len(signature.inputs) != len(given.inputs) or (given.valued and signature.result == VOID):
            return MISFIT
        pairs = zip(given.inputs, signature.inputs, strict=True)
        if any(self.argument_fit(ours, theirs) == MISFIT == self.argument_fit(theirs, ours) for ours, theirs in pairs):
            return MISFIT
        return self.fit_result(signature, given)

    def _fit_group(self, wanted: Signature, named: Function) -> int:
        applied = self.apply_group(named, wanted.inputs)
        if applied is None:
            return UNSURE if any(it.unit.external or it.definition.type_parameters for it in named.symbols) else MISFIT
        return self.fit_result(wanted, applied)

    def fit_result(self, wanted: Signature, given: Lambda) -> int:
        return MISFIT if given.result == VOID and wanted.result != VOID else FITS

    def referenced(self, named: Value, inputs: tuple[Value, ...]) -> tuple[Function, Arguments] | None:
        """The overloads that a method reference means when it is called with these, and the arguments they get."""
        arguments = Arguments([UNKNOWN if self.is_root(each) else each for each in inputs])
        if isinstance(named, Type) and isinstance(named.of, Instance):
            named = self.constructors(named.of) or named
        if not isinstance(named, Function):
            return None
        ways = [(named, arguments)]
        if isinstance(named.receiver, Type) and named.symbols[0].definition.kind != "constructor":
            # Named through its class, an instance method takes its receiver as the first argument.
            static = self.methods_among(named.symbols, static=True)
            ways = [(replace(named, symbols=static), arguments)]
            if inputs and (unbound := self._on_first(named, named.receiver.of, inputs[0])):
                ways.append((unbound, Arguments([arguments.value(at) for at in range(1, len(inputs))])))
        for function, given in ways:
            if candidates := self.applicable(function, given):
                return replace(function, symbols=tuple(dict.fromkeys([each.symbol for each in candidates]))), given
        return None

    def methods_among(self, methods: tuple[Symbol, ...], *, static: bool) -> tuple[Symbol, ...]:
        """The static ones, or the others."""

        def collect() -> tuple[Symbol, ...]:
            return tuple([method for method in methods if has_flag(method, Flag.STATIC) == static])

        return memoize_if_many(self.project, ("methods", methods, static), len(methods), collect)

    def _on_first(self, named: Function, owner: Value, first: Value) -> Function | None:
        if isinstance(owner, Instance) and not owner.arguments and (seen := self.as_ancestor(first, owner.symbol)):
            found = self.find_member(seen, method_key(named.symbols[0].definition.name))
            named = found if isinstance(found, Function) else named
        symbols = self.methods_among(named.symbols, static=False)
        return replace(named, symbols=symbols, receiver=owner) if symbols else None

    def apply_group(self, group: Group | Function, inputs: tuple[Value, ...]) -> Lambda | None:
        named = group.named if isinstance(group, Group) else group
        found = self.referenced(named, inputs)
        if isinstance(named, Type) and (found is None or not isinstance(named.of, Instance)):
            return Lambda((), self.completed_by(named.of, UNKNOWN))
        if found is None:
            return None
        function, arguments = found
        written = self.parameter_types(function, function.symbols[0]) if len(function.symbols) == 1 else ()
        if self.free_parameters(function, function.symbols[0]):
            written = ()
        elif arguments.count < len(inputs) and function.receiver:
            written = (function.receiver, *written)
        return Lambda(written if len(written) == len(inputs) else (), self.call(function, arguments))


class _Rivals:
    """The candidates that apply whenever a given one does, since they are unsure only where they want the same."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        # By the positions at which they are unsure, and then by the types that they want there.
        self._groups: dict[tuple[int, ...], dict[tuple[Value, ...], list[Candidate]]] = {}
        for candidate in candidates:
            unsure = tuple([position for position, fit in enumerate(candidate.fits) if fit == UNSURE])
            wanted = tuple([candidate.types[position] for position in unsure])
            self._groups.setdefault(unsure, {}).setdefault(wanted, []).append(candidate)

    def of(self, loser: Candidate) -> Iterator[Candidate]:
        for unsure, by_types in self._groups.items():
            wanted = tuple([loser.types[position] for position in unsure])
            yield from (rival for rival in by_types.get(wanted, ()) if rival is not loser)
