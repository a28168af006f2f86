"""Chooses among the Rust functions that a call may refer to, and infers the call's type arguments.

A shape is a simplified form of a type, used to rule out candidates quickly. A fit says how well two types match, and is
`FITS`, `UNSURE` or `MISMATCH`. The `cfg` variants of a function are its definitions under different `cfg` conditions.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.methods import MethodRules
from graphmind.languages.rust.resolve.types import (
    bindings_of,
    contains_unknown,
    fill_unknown,
    head_name,
    is_abstract,
    is_binding,
    is_unknown_type,
    match_type,
    shape_of,
    trait_of,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import FITS, MISMATCH, UNSURE, Arguments, CallSiteArguments, TypeArguments
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_AMBIGUOUS_OVERLOADS,
    Shape,
    check_overload_limit,
    memoize_if_many_candidates,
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

# The expected type of an argument is taken from at most this many candidate functions, to bound the work.
_MAX_FUNCTIONS_FOR_EXPECTED_TYPE = 8


class InferenceRules(MethodRules):
    # Choosing a function.

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """Chooses among same-named functions from several impls or `cfg` variants, by the call's arguments."""
        if len(function.symbols) <= 1:
            return list(function.symbols)
        conditions = self._conditions_if_excluded(arguments.unit) if isinstance(arguments, CallSiteArguments) else None
        is_path_call = function.receiver is None or isinstance(function.receiver, Type)
        key = "callable", function.symbols, is_path_call, arguments.count, conditions

        def callable_functions() -> list[Symbol]:
            accepting = [symbol for symbol in function.symbols if self.accepts(function, symbol, arguments.count)]
            return self._filter_by_cfg(accepting or list(function.symbols), conditions)

        def function_shape(symbol: Symbol) -> Shape:
            types = [self.parameter_type(symbol, parameter) for parameter in self.parameters(function, symbol)]
            return sequence_shape(ANY_SHAPE if trait_of(expected) else shape_of(expected) for expected in types)

        def call_shape() -> Shape:
            return sequence_shape(shape_of(arguments.value(position)) for position in range(arguments.count))

        symbols = memoize_if_many_candidates(self.project, key, len(function.symbols), callable_functions)
        if len(symbols) == 1:
            return [symbols[0]]
        candidates = check_overload_limit(
            shortlist(self.project, key, symbols, function_shape, call_shape, limit=MAX_AMBIGUOUS_OVERLOADS)
        )
        fits = {symbol: self._call_fit(function, symbol, arguments) for symbol in candidates}
        in_workspace = [symbol for symbol in candidates if not symbol.unit.external]
        # Impls never overlap, so a function that certainly fits rules out the other candidates.
        certain = [symbol for symbol in in_workspace if fits[symbol] == FITS and arguments.count]
        specific = [symbol for symbol in certain if not any(map(self.is_blanket, self._enclosing_impls(symbol)))]
        certain = specific or certain
        possible = [symbol for symbol in candidates if fits[symbol] != MISMATCH]
        return certain or possible or list(check_overload_limit(symbols))

    def _conditions_if_excluded(self, caller: SourceUnit) -> frozenset[str] | None:
        """Returns the `cfg` conditions that a file needs, or None if the default build compiles the file."""
        module = self.symbol(caller, 0)
        return None if self.is_built(module) else frozenset(self._all_conditions(module))

    def _filter_by_cfg(self, symbols: list[Symbol], conditions: frozenset[str] | None) -> list[Symbol]:
        """Returns the `cfg` variants of a function that are compiled together with the calling file."""
        if len(symbols) == 1:
            return symbols
        if conditions is None:
            built = [function for function in symbols if self.is_built(function)]
        else:
            built = [function for function in symbols if self._all_conditions(function) <= conditions]
        return built if any(not function.unit.external for function in built) else symbols

    def _all_conditions(self, symbol: Symbol) -> set[str]:
        return {
            line
            for enclosing in self.enclosing_definitions(symbol)
            for line in self.cfg_conditions(enclosing).splitlines()
        }

    def _enclosing_impls(self, symbol: Symbol) -> list[Symbol]:
        return [scope for scope in self.lexical_scopes(symbol) if scope.definition.kind == keys.IMPL]

    def _call_fit(self, function: Function, symbol: Symbol, arguments: Arguments) -> int:
        """Returns how well a call's arguments fit a function's parameters."""
        known = dict(function.bindings)
        fits = [FITS]
        parameters = [parameter for scope in self.lexical_scopes(symbol) for parameter in self.type_parameters(scope)]
        free: TypeArguments = {parameter: UNKNOWN for parameter in parameters if parameter not in known}
        for position, parameter in enumerate(self.parameters(function, symbol)[: arguments.count]):
            expected = self.normalize(substitute(self.parameter_type(symbol, parameter), known))
            actual = arguments.value(position)
            if is_unknown_type(actual) or (trait_of(expected) or isinstance(expected, Merged | Signature)):
                fits.append(UNSURE)
            else:
                fits.append(match_type(expected, actual, free))
        # A `where` clause on a type such as `Vec<T>` is not checked, so such a clause makes the fit unsure.
        if any(self.entries(impl, keys.WHERE) for impl in self._enclosing_impls(symbol)):
            fits.append(UNSURE)
        if any(value is not UNKNOWN and self.declared_bounds(parameter) for parameter, value in free.items()):
            fits.append(self.check_bounds(free))
        return min(fits)

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.definition.kind not in ("function", "method") or not self.cfg_conditions(symbol):
            return ()
        return self.memoize(("build variants", symbol), lambda: self._find_build_variants(symbol), ())

    def _find_build_variants(self, symbol: Symbol) -> tuple[Symbol, ...]:
        owner = self.parent(symbol)
        key = symbol.definition.name + keys.VALUE
        assert owner is not None
        members = [self.declared_in_scope(owner, key)]
        if owner.definition.kind == keys.IMPL:
            candidates = self.member_candidates(self.type_of(owner), key)
            members = [candidate.member for candidate in candidates if candidate.trait == self.implemented_trait(owner)]
        functions = [member for member in members if isinstance(member, Function)]
        variants = [variant for function in functions for variant in function.symbols]
        return tuple([variant for variant in variants if not variant.unit.external and not self.is_built(variant)])

    def evaluate_cfg_callee(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a call made under the `cfg` conditions in `text`. Variants compiled with the call are preferred."""
        callee = self.resolve_reference(unit, exprs[0])
        if not isinstance(callee, Function) or len(callee.symbols) == 1 or self.is_cfg_true(unit, text):
            return callee
        return memoize_if_many_candidates(
            self.project,
            ("cfg callee", callee, text),
            len(callee.symbols),
            lambda: self._restrict_to_conditions(callee, text),
        )

    def _restrict_to_conditions(self, callee: Function, text: str) -> Value:
        """Keeps the variants whose conditions are all in `text`. If there are none, any variant may be called."""
        conditions = {symbol: set(filter(None, self.cfg_conditions(symbol).split("\n"))) for symbol in callee.symbols}
        if not any(conditions.values()):
            return callee
        implied = tuple([symbol for symbol in callee.symbols if conditions[symbol] <= set(text.split("\n"))])
        if implied:
            return replace(callee, symbols=implied)
        return union([replace(callee, symbols=(symbol,)) for symbol in callee.symbols])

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
        return self.normalize(result)

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        if is_abstract(callee):
            function = self.callable_of(callee)
            return self.call(function, arguments) if function else UNKNOWN
        # With explicit type arguments, as in `parse::<Config>()`, an external function may return a workspace type.
        return UNKNOWN if arguments.types else super().call_external(callee, arguments)

    def callable_of(self, value: Value) -> Function | Signature | None:
        for step in self.autoderef(value):
            for candidate in (step, *(self.bounds(step) if is_abstract(step) else ())):
                if isinstance(candidate, Function | Signature):
                    return candidate
        return None

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        bindings = dict(function.bindings)
        explicit = zip(self.type_parameters(symbol), arguments.types, strict=False)
        bindings.update({parameter: actual for parameter, actual in explicit if actual is not UNKNOWN})
        needed = type_parameters_in(value)
        if any(parameter not in bindings or contains_unknown(bindings[parameter]) for parameter in needed):
            inferred = self.infer_type_arguments(function, symbol, arguments)
            for parameter in needed:
                bindings[parameter] = fill_unknown(bindings.get(parameter, UNKNOWN), inferred.get(parameter, UNKNOWN))
        return self.normalize(substitute(value, bindings))

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        known = {type_parameter: value for type_parameter, value in function.bindings if not contains_unknown(value)}
        inferred: TypeArguments = {}
        for position, parameter in enumerate(self.parameters(function, symbol)[: arguments.count]):
            expected = self.parameter_type(symbol, parameter)
            if any(type_parameter not in known for type_parameter in type_parameters_in(expected)):
                self.unify(expected, arguments.value(position), inferred)
        parameters = [
            type_parameter for scope in self.lexical_scopes(symbol) for type_parameter in self.type_parameters(scope)
        ]
        free = {**dict.fromkeys(parameters, UNKNOWN), **inferred, **known}
        self.infer_from_bounds(free)
        return free

    def unify(self, expected: Value, actual: Value, inferred: TypeArguments) -> None:
        if isinstance(expected, TypeParameter):
            inferred[expected.symbol] = fill_unknown(inferred.get(expected.symbol, UNKNOWN), actual)
        elif not is_unknown_type(actual) and type_parameters_in(expected):
            for inner, value in self.corresponding_parts(expected, actual):
                self.unify(inner, value, inferred)

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        if isinstance(expected, Merged):
            return [(part, actual) for part in expected.parts]
        if isinstance(expected, Signature):
            function = self.callable_of(actual)
            if isinstance(function, Function):
                return [(expected.result, self.call(function, Arguments([UNKNOWN] * len(expected.inputs))))]
            return list(zip(inner_values(expected), inner_values(function), strict=False)) if function else []
        if isinstance(expected, Instance) and trait_of(expected):
            pairs = [
                (value, self.associated_type(actual, name) or UNKNOWN) for name, value in bindings_of(expected).items()
            ]
            positional = [argument for argument in expected.arguments if not is_binding(argument)]
            implemented = self.as_trait(actual, expected.symbol) if positional else None
            return pairs + list(zip(positional, inner_values(implemented or UNKNOWN), strict=False))
        if head_name(expected) == "Pointer" and head_name(actual) != "Pointer":
            return [(pointee, actual) for pointee in inner_values(expected)]
        if isinstance(expected, Instance | Tuple | External):
            # Deref coercion converts a reference to the wanted type.
            for step in self.autoderef(actual):
                if match_type(expected, step, dict.fromkeys(type_parameters_in(expected), UNKNOWN)) != MISMATCH:
                    return list(zip(inner_values(expected), inner_values(step), strict=False))
        return []

    def expected_argument_type(self, callee: Value, earlier: Arguments, keyword: str, count: int) -> Value:
        function = self.callable_of(callee)
        if not isinstance(function, Function):
            return function.inputs[earlier.count] if function and earlier.count < len(function.inputs) else UNKNOWN
        expected = []
        for symbol in function.symbols[:_MAX_FUNCTIONS_FOR_EXPECTED_TYPE]:
            parameters = self.parameters(function, symbol)
            if earlier.count < len(parameters):
                declared = self.parameter_type(symbol, parameters[earlier.count])
                # A closure's parameter types come from the `Fn` bound on the parameter that receives the closure.
                bounds = self.bounds(declared, symbol) if isinstance(declared, TypeParameter | Merged) else ()
                declared = next((bound for bound in bounds if isinstance(bound, Signature)), declared)
                expected.append(self.instantiate(declared, function, symbol, earlier))
        return common_type(expected) if expected else UNKNOWN


def common_type(values: Sequence[Value]) -> Value:
    """Returns the type that all the values have, or `UNKNOWN` if they disagree."""
    common = values[0]
    for value in values[1:]:
        if match_type(common, value, {}) == MISMATCH or is_unknown_type(common) != is_unknown_type(value):
            return UNKNOWN
        common = fill_unknown(common, value)
    return common
