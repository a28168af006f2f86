"""Decides whether a value converts to a parameter's type in Java and C#, and finds the common type of values.

A verdict is `MISFIT`, `UNSURE`, `FITS` or `EXACT`, in ascending order, so `min` means "all" and `max` means "any".
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from graphmind.languages.nominal.resolve.imports import ImportRules
from graphmind.languages.nominal.resolve.values import (
    VOID,
    WILDCARD,
    BuiltinType,
    Lambda,
    MethodGroup,
    array_of,
    has_flag,
    is_interface,
    is_unknown_type,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.calls import EXACT, FITS, MISFIT, UNSURE
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Merged,
    Signature,
    TypeParameter,
    Union,
    Value,
    merged,
    options,
    substitute,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS

# Bounds and base types may refer to each other, so a comparison stops at this depth.
MAX_CONVERSION_DEPTH = 5


class ConversionRules(ImportRules):
    # This maps each primitive type to the types that it widens to.
    widenings: ClassVar[dict[str, tuple[str, ...]]]
    # Numeric promotion chooses the first of these types that all the operands widen to.
    promotion_types: ClassVar[tuple[str, ...]]
    # This is the verdict for a pair of type arguments whose compatibility is not known.
    unknown_type_argument_fit: ClassVar[int]

    def without_this_type(self, value: Value) -> Value:
        """Replaces the type of `this` with an instance of its class, and leaves other values unchanged."""
        if isinstance(value, TypeParameter) and value.symbol.definition.kind in CLASS_KINDS:
            return self.own_instance(value.symbol)
        return value

    def is_primitive(self, value: Value) -> bool:
        return isinstance(value, BuiltinType) and value.name in self.boxes

    def unboxed(self, value: Value) -> Value:
        instance = self.upper_bound(value)
        if isinstance(instance, Instance):
            name = instance.symbol.definition.name
            for primitive, box in self.boxes.items():
                if box == name and self.is_builtin(instance, box):
                    return BuiltinType(primitive)
        return value

    def erased(self, value: Value, free: Sequence[Symbol], depth: int = MAX_CONVERSION_DEPTH) -> Value:
        """Erases the `free` type parameters: one on its own becomes its bound, and a type argument becomes `?`."""
        if isinstance(value, TypeParameter) and value.symbol in free:
            return self.erased(self.type_of(value.symbol), free, depth - 1) if depth else UNKNOWN
        if element := unwrap(value, keys.ARRAY):
            return array_of(self.erased(element, free, depth))
        return substitute(value, dict.fromkeys(free, WILDCARD)) if free else value

    # Conversions.

    def argument_fit(self, wanted: Value, given: Value, depth: int = MAX_CONVERSION_DEPTH) -> int:
        """Returns a verdict on whether a value of the given type converts implicitly to the wanted type."""
        wanted, given = self.without_this_type(wanted), self.without_this_type(given)
        if not depth:
            return UNSURE
        if isinstance(given, Union) or isinstance(wanted, Union):
            verdicts = {
                self.argument_fit(wanted_option, given_option, depth - 1)
                for wanted_option in options(wanted)
                for given_option in options(given)
            }
            return min(verdicts) if len(verdicts) == 1 or min(verdicts) > UNSURE else UNSURE
        if isinstance(given, Lambda | MethodGroup | Function):
            return self.fit_function(wanted, given)
        if given == VOID:
            return MISFIT
        if is_unknown_type(wanted):
            return UNSURE
        if wanted == given:
            return EXACT
        if wanted == WILDCARD or self.is_object(wanted):
            return FITS
        if is_unknown_type(given):
            return MISFIT if isinstance(given, External) and self._is_workspace_class(wanted) else UNSURE
        if isinstance(wanted, Merged):
            return min(FITS, *[self.argument_fit(part, given, depth - 1) for part in wanted.parts])
        if isinstance(given, Merged):
            return min(FITS, max([self.argument_fit(wanted, part, depth - 1) for part in given.parts]))
        if isinstance(given, TypeParameter):
            # Each part of a partial class, and each override, has its own copy of a type parameter, so names are
            # compared.
            if isinstance(wanted, TypeParameter) and wanted.symbol.definition.name == given.symbol.definition.name:
                return EXACT
            return min(FITS, self.argument_fit(wanted, self.type_of(given.symbol), depth - 1))
        if given is NULL:
            return self.fit_null(wanted, depth)
        return self.fit_type(wanted, given, depth)

    def fit_null(self, wanted: Value, depth: int) -> int:
        return MISFIT if self.is_primitive(wanted) else FITS

    def fit_function(self, wanted: Value, given: Lambda | MethodGroup | Function) -> int:
        raise NotImplementedError

    def fit_type(self, wanted: Value, given: Value, depth: int) -> int:
        """Returns how well an ordinary type converts to another, once `argument_fit` has ruled out special cases."""
        if isinstance(wanted, BuiltinType):
            return self._fit_builtin_type(wanted, given, depth)
        if isinstance(given, External) and not isinstance(given, BuiltinType):
            if isinstance(wanted, External):
                return self._fit_external_arguments(wanted, given, depth) if _same_name(wanted, given) else UNSURE
            is_final = not isinstance(wanted, Instance) or has_flag(wanted.symbol, keys.FINAL)
            return MISFIT if is_final or self._is_workspace_class(wanted) else UNSURE
        boxed = self.boxed(given)
        if not isinstance(boxed, Instance) or not isinstance(wanted, Instance | External):
            return MISFIT
        if isinstance(wanted, Instance) and (as_wanted := self.as_ancestor(boxed, wanted.symbol)):
            verdict = self._fit_type_arguments(wanted, as_wanted, depth)
            return verdict if boxed.symbol is wanted.symbol and boxed is given else min(verdict, FITS)
        opaque_ancestors = [base for base in self.instance_ancestors(boxed) if not isinstance(base, Instance)]
        if isinstance(wanted, External):
            for ancestor in opaque_ancestors:
                if isinstance(ancestor, External) and _same_name(wanted, ancestor):
                    return min(FITS, self._fit_external_arguments(wanted, ancestor, depth))
        elif has_flag(wanted.symbol, keys.FINAL):
            return MISFIT
        elif self._is_workspace_class(wanted) and not any(map(is_unknown_type, opaque_ancestors)):
            return MISFIT  # An external ancestor cannot derive from a class of the workspace.
        return UNSURE if opaque_ancestors else MISFIT

    def _fit_builtin_type(self, wanted: BuiltinType, given: Value, depth: int) -> int:
        if self.is_primitive(wanted):
            given = self.unboxed(given)
            widens = isinstance(given, BuiltinType) and wanted.name in (given.name, *self.widenings.get(given.name, ()))
            return FITS if widens else MISFIT
        wanted_element, given_element = unwrap(wanted, keys.ARRAY), unwrap(given, keys.ARRAY)
        if wanted_element is None or given_element is None:
            return MISFIT
        if self.is_primitive(wanted_element) or self.is_primitive(given_element):
            return UNSURE if is_unknown_type(wanted_element) or is_unknown_type(given_element) else MISFIT
        return self.argument_fit(wanted_element, given_element, depth - 1)

    def _fit_external_arguments(self, wanted: External, given: External, depth: int) -> int:
        pairs = zip(wanted.arguments, given.arguments, strict=False)
        fits = [
            self._fit_type_argument(wanted_argument, given_argument, depth) for wanted_argument, given_argument in pairs
        ]
        return min(fits, default=EXACT)

    def _fit_type_arguments(self, wanted: Instance, given: Instance, depth: int) -> int:
        verdict = EXACT if len(wanted.arguments) == len(given.arguments) else FITS
        parameters = self.type_parameters(wanted.symbol) if wanted.arguments else ()
        for parameter, wanted_argument, given_argument in zip(
            parameters, wanted.arguments, given.arguments, strict=False
        ):
            if has_flag(parameter, keys.CONTRAVARIANT) and wanted_argument != given_argument:
                wanted_argument = BuiltinType(keys.LOWER_BOUND, (wanted_argument,))
            verdict = min(verdict, self._fit_type_argument(wanted_argument, given_argument, depth))
        return verdict

    def _fit_type_argument(self, wanted: Value, given: Value, depth: int) -> int:
        """Compares two type arguments.

        They are treated as covariant. That is too lenient, but in code that compiles it rarely admits a wrong overload.
        """
        if lower_bound := unwrap(wanted, keys.LOWER_BOUND):
            wanted = unwrap(given, keys.LOWER_BOUND) or given
            given = lower_bound
        given = unwrap(given, keys.LOWER_BOUND) or given
        if WILDCARD in (wanted, given):
            return FITS
        if wanted != given and (self.is_primitive(wanted) or self.is_primitive(given)):
            verdict = UNSURE if is_unknown_type(wanted) or is_unknown_type(given) else MISFIT
        else:
            verdict = self.argument_fit(wanted, given, depth - 1)
        return self.unknown_type_argument_fit if verdict == UNSURE else verdict

    def _is_workspace_class(self, value: Value) -> bool:
        return isinstance(value, Instance) and not value.symbol.unit.external

    # Functions as values.

    def functional_method(self, class_: Symbol) -> str:
        """Returns the key of the method that a lambda of this type implements, or "" if the type has none."""
        raise NotImplementedError

    def signature_of(self, value: Value) -> Signature | None:
        """Returns the signature that a lambda must have to be a value of this type."""
        if isinstance(value, Signature):
            return value
        if isinstance(value, Union | Merged):
            parts = value.options if isinstance(value, Union) else value.parts
            signatures = [signature for part in parts if (signature := self.signature_of(part))]
            if not signatures:
                return None
            inputs = [union(column) for column in zip(*[signature.inputs for signature in signatures], strict=False)]
            return Signature(tuple(inputs), union([signature.result for signature in signatures]))
        if not isinstance(value, Instance):
            return None
        class_ = value.symbol
        key = self.memoize(("functional", class_), lambda: self.functional_method(class_), "")
        function = self.find_member(value, key) if key else None
        if not isinstance(function, Function):
            return None
        symbol = next((method for method in function.symbols if has_flag(method, keys.ABSTRACT)), function.symbols[0])
        return Signature(
            self.parameter_types(function, symbol), substitute(self.type_of(symbol), dict(function.bindings))
        )

    def parameter_types(self, function: Function, symbol: Symbol) -> tuple[Value, ...]:
        types = zip(super().parameter_types(function, symbol), symbol.definition.parameters, strict=True)
        return tuple([array_of(type_) if parameter.rest else type_ for type_, parameter in types])

    # Common types.

    def promoted_type(self, operands: Sequence[Value]) -> Value | None:
        """Returns the type that numeric promotion gives these operands, or None unless they are all numbers."""
        names = [operand.name if isinstance(operand, BuiltinType) else "" for operand in map(self.unboxed, operands)]
        wider_types = [(name, *self.widenings.get(name, ())) for name in names]
        for name in self.promotion_types:
            if all(name in wider for wider in wider_types):
                return BuiltinType(name)
        return None

    def common_type(self, values: Sequence[Value]) -> Value:
        """Returns the narrowest type that all the values convert to, which Java calls the least upper bound."""
        types = list(dict.fromkeys([self.without_this_type(value) for value in values if value is not NULL]))
        if len(types) <= 1:
            return types[0] if types else NULL
        if any(map(is_unknown_type, types)):
            return UNKNOWN
        for candidate in types:
            if all(self.argument_fit(candidate, value) > UNSURE for value in types):
                return candidate
        first = self.boxed(types[0])
        if not isinstance(first, Instance) or not all(isinstance(self.boxed(type_), Instance) for type_ in types):
            return UNKNOWN
        shared: list[Instance] = []
        for ancestor in sorted(self.instance_ancestors(first), key=self.is_object):
            if not isinstance(ancestor, Instance) or any(self.as_ancestor(base, ancestor.symbol) for base in shared):
                continue
            as_ancestor = [self.as_ancestor(value, ancestor.symbol) for value in types]
            if all(as_ancestor):
                shared.append(ancestor if len(set(as_ancestor)) == 1 else Instance(ancestor.symbol))
        if not shared:
            return UNKNOWN
        if any(not isinstance(ancestor, Instance) for ancestor in self.instance_ancestors(first)):
            # An external or unknown ancestor may hide closer common types, so only a common superclass is trusted.
            return UNKNOWN if self.is_object(shared[0]) or is_interface(shared[0]) else shared[0]
        return merged(shared)


def _same_name(first: External, second: External) -> bool:
    """Returns whether two external types have the same name. One from a wildcard import lacks its namespace."""
    shorter, longer = sorted((first.name, second.name), key=len)
    return shorter == longer or longer.endswith(f".{shorter}")
