"""Which of several Rust functions a call picks, and what its type parameters stand for."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.methods import Methods
from graphmind.languages.rust.resolve.shapes import (
    bindings_of,
    compare,
    filled,
    has_holes,
    head,
    is_abstract,
    is_binding,
    is_vague,
    shape_of,
    trait_of,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISFIT, UNSURE, Arguments, CallSiteArguments, TypeArguments
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_AMBIGUOUS_OVERLOADS,
    Shape,
    check_overload_limit,
    memoize_if_many,
    sequence_shape,
    shortlist,
)
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Value,
    inner_values,
    options,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import Expr, Flag, Parameter


class Inference(Methods):
    # Choosing.

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        if len(function.symbols) <= 1:
            return list(function.symbols)
        conditions = self._unmet_conditions(arguments.unit) if isinstance(arguments, CallSiteArguments) else None
        by_path = function.receiver is None or isinstance(function.receiver, Type)
        key = "callable", function.symbols, by_path, arguments.count, conditions

        def callable_here() -> list[Symbol]:
            accepting = [each for each in function.symbols if self.accepts(function, each, arguments.count)]
            return self._built_with(accepting or list(function.symbols), conditions)

        def of_function(symbol: Symbol) -> Shape:
            types = [self.parameter_type(symbol, parameter) for parameter in self.parameters(function, symbol)]
            return sequence_shape(ANY_SHAPE if trait_of(wanted) else shape_of(wanted) for wanted in types)

        def of_call() -> Shape:
            return sequence_shape(shape_of(arguments.value(position)) for position in range(arguments.count))

        symbols = memoize_if_many(self.project, key, len(function.symbols), callable_here)
        if len(symbols) == 1:
            return [symbols[0]]
        likely = check_overload_limit(
            shortlist(self.project, key, symbols, of_function, of_call, most=MAX_AMBIGUOUS_OVERLOADS)
        )
        fits = {each: self._suits(function, each, arguments) for each in likely}
        ours = [each for each in likely if not each.unit.external]
        # Impls never overlap, so one that surely fits rules out the rest.
        sure = [each for each in ours if fits[each] == FITS and arguments.count]
        sure = [each for each in sure if not any(map(self.is_blanket, self._impls_around(each)))] or sure
        return sure or [each for each in likely if fits[each] != MISFIT] or list(check_overload_limit(symbols))

    def _unmet_conditions(self, caller: SourceUnit) -> frozenset[str] | None:
        """The conditions of a file that the default build leaves out."""
        module = self.symbol(caller, 0)
        return None if self.is_built(module) else frozenset(self._all_conditions(module))

    def _built_with(self, symbols: list[Symbol], conditions: frozenset[str] | None) -> list[Symbol]:
        """The twins that are built together with the calling file."""
        if len(symbols) == 1:
            return symbols
        if conditions is None:
            built = [each for each in symbols if self.is_built(each)]
        else:
            built = [each for each in symbols if self._all_conditions(each) <= conditions]
        return built if any(not each.unit.external for each in built) else symbols

    def _all_conditions(self, symbol: Symbol) -> set[str]:
        return {line for each in self.surroundings(symbol) for line in self.conditions(each).splitlines()}

    def _impls_around(self, symbol: Symbol) -> list[Symbol]:
        return [each for each in self.scopes(symbol) if each.definition.kind == keys.IMPL]

    def _suits(self, function: Function, symbol: Symbol, arguments: Arguments) -> int:
        known, fits = dict(function.bindings), [FITS]
        parameters = [it for each in self.scopes(symbol) for it in self.type_parameters(each)]
        free: TypeArguments = {each: UNKNOWN for each in parameters if each not in known}
        for position, parameter in enumerate(self.parameters(function, symbol)[: arguments.count]):
            wanted = self.normal(substitute(self.parameter_type(symbol, parameter), known))
            given = arguments.value(position)
            if is_vague(given) or (trait_of(wanted) or isinstance(wanted, Merged | Signature)):
                fits.append(UNSURE)
            else:
                fits.append(compare(wanted, given, free))
        # A where clause on anything but a parameter is not checked.
        fits += [UNSURE for each in self._impls_around(symbol) if self.entries(each, keys.WHERE)]
        generic = [each for each, value in free.items() if value is not UNKNOWN and self.written_bounds(each)]
        return min([*fits, self.satisfied(free) if generic else FITS])

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.definition.kind not in ("function", "method") or not self.conditions(symbol):
            return ()
        return self.memoize(("twins", symbol), lambda: self._twins(symbol), ())

    def _twins(self, symbol: Symbol) -> tuple[Symbol, ...]:
        holder, key = self.parent(symbol), symbol.definition.name + keys.VALUE
        assert holder is not None
        found = [self.declared(holder, key)]
        if holder.definition.kind == keys.IMPL:
            offers = self.offers(self.type_of(holder), key)
            found = [each.member for each in offers if each.trait == self.implemented(holder)]
        others = [each for it in found if isinstance(it, Function) for each in it.symbols]
        return tuple([each for each in others if not each.unit.external and not self.is_built(each)])

    def evaluate_under(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A callee, named in code that stands under conditions."""
        callee = self.resolve_reference(unit, exprs[0])
        if not isinstance(callee, Function) or len(callee.symbols) == 1 or self.is_true(unit, text):
            return callee
        return memoize_if_many(
            self.project, ("under", callee, text), len(callee.symbols), lambda: self._under(callee, text)
        )

    def _under(self, callee: Function, text: str) -> Value:
        conditions = {each: set(filter(None, self.conditions(each).split("\n"))) for each in callee.symbols}
        if not any(conditions.values()):
            return callee
        implied = tuple([each for each in callee.symbols if conditions[each] <= set(text.split("\n"))])
        if implied:
            return replace(callee, symbols=implied)
        return union([replace(callee, symbols=(each,)) for each in callee.symbols])

    # Parameters and results.

    def parameters(self, function: Function, symbol: Symbol) -> list[Parameter]:
        definition = symbol.definition
        if definition.flags & Flag.RECEIVER and (function.receiver is None or isinstance(function.receiver, Type)):
            return [Parameter("self", self.entries(symbol, "self")[0]), *definition.parameters]
        return definition.parameters

    def call(self, callee: Value, arguments: Arguments) -> Value:
        result = super().call(callee, arguments)
        if isinstance(callee, Function):
            return options(result)[0] if len(options(result)) == 1 else common_type(options(result))
        return self.normal(result)

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        if is_abstract(callee):
            function = self.callable_of(callee)
            return self.call(function, arguments) if function else UNKNOWN
        # What another crate makes from plain values may still be generic in one of our types.
        return UNKNOWN if arguments.types else super().call_external(callee, arguments)

    def callable_of(self, value: Value) -> Function | Signature | None:
        for step in self.derefs(value):
            for each in (step, *(self.bounds(step) if is_abstract(step) else ())):
                if isinstance(each, Function | Signature):
                    return each
        return None

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        bound = dict(function.bindings)
        own = zip(self.type_parameters(symbol), arguments.types, strict=False)
        bound.update({each: given for each, given in own if given is not UNKNOWN})
        needed = type_parameters_in(value)
        if any(each not in bound or has_holes(bound[each]) for each in needed):
            inferred = self.infer_type_arguments(function, symbol, arguments)
            for each in needed:
                bound[each] = filled(bound.get(each, UNKNOWN), inferred.get(each, UNKNOWN))
        return self.normal(substitute(value, bound))

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        known = {each: value for each, value in function.bindings if not has_holes(value)}
        inferred: TypeArguments = {}
        for position, parameter in enumerate(self.parameters(function, symbol)[: arguments.count]):
            wanted = self.parameter_type(symbol, parameter)
            if any(each not in known for each in type_parameters_in(wanted)):
                self.unify(wanted, arguments.value(position), inferred)
        parameters = [it for each in self.scopes(symbol) for it in self.type_parameters(each)]
        free = {**dict.fromkeys(parameters, UNKNOWN), **inferred, **known}
        self.learn_from_bounds(free)
        return free

    def unify(self, wanted: Value, given: Value, inferred: TypeArguments) -> None:
        if isinstance(wanted, TypeParameter):
            inferred[wanted.symbol] = filled(inferred.get(wanted.symbol, UNKNOWN), given)
        elif not is_vague(given) and type_parameters_in(wanted):
            for inner, value in self.corresponding_parts(wanted, given):
                self.unify(inner, value, inferred)

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        if isinstance(wanted, Merged):
            return [(part, given) for part in wanted.parts]
        if isinstance(wanted, Signature):
            function = self.callable_of(given)
            if isinstance(function, Function):
                return [(wanted.result, self.call(function, Arguments([UNKNOWN] * len(wanted.inputs))))]
            return list(zip(inner_values(wanted), inner_values(function), strict=False)) if function else []
        if isinstance(wanted, Instance) and trait_of(wanted):
            pairs = [(it, self.associated_type(given, name) or UNKNOWN) for name, it in bindings_of(wanted).items()]
            listed = [each for each in wanted.arguments if not is_binding(each)]
            seen = self.as_trait(given, wanted.symbol) if listed else None
            return pairs + list(zip(listed, inner_values(seen or UNKNOWN), strict=False))
        if head(wanted) == "Pointer" != head(given):
            return [(each, given) for each in inner_values(wanted)]
        if isinstance(wanted, Instance | Tuple | External):
            # A reference is coerced through `Deref` to the type that is wanted.
            for step in self.derefs(given):
                if compare(wanted, step, dict.fromkeys(type_parameters_in(wanted), UNKNOWN)) != MISFIT:
                    return list(zip(inner_values(wanted), inner_values(step), strict=False))
        return []

    def expected_argument_type(self, callee: Value, earlier: Arguments, keyword: str, count: int) -> Value:
        function = self.callable_of(callee)
        if not isinstance(function, Function):
            return function.inputs[earlier.count] if function and earlier.count < len(function.inputs) else UNKNOWN
        wanted = []
        for symbol in function.symbols[:8]:
            parameters = self.parameters(function, symbol)
            if earlier.count < len(parameters):
                declared = self.parameter_type(symbol, parameters[earlier.count])
                # A closure learns its parameters from the bound of the type that it is passed as.
                bounds = self.bounds(declared, symbol) if isinstance(declared, TypeParameter | Merged) else ()
                declared = next((each for each in bounds if isinstance(each, Signature)), declared)
                wanted.append(self.instantiate(declared, function, symbol, earlier))
        return common_type(wanted) if wanted else UNKNOWN


def common_type(values: Sequence[Value]) -> Value:
    """The type that they all have."""
    common = values[0]
    for value in values[1:]:
        if compare(common, value, {}) == MISFIT or is_vague(common) != is_vague(value):
            return UNKNOWN
        common = filled(common, value)
    return common
