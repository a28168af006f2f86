"""Decides whether a value converts to a parameter's type in Java and C#, and finds the common type of values.

A fit says how well a value converts to a type. It is `MISMATCH`, `UNSURE`, `FITS` or `EXACT`, in ascending order. So
the `min` of several fits asks whether all of them hold, and the `max` asks whether any holds.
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
from graphmind.resolve.calls import EXACT, FITS, MISMATCH, UNSURE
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
    # This is the fit of a pair of type arguments whose compatibility is not known.
    unknown_type_argument_fit: ClassVar[int]

    def replace_this_type(self, value: Value) -> Value:
        """Replaces the type of `this` with an instance of its class, and leaves other values unchanged."""
        if isinstance(value, TypeParameter) and value.symbol.definition.kind in CLASS_KINDS:
            return self.self_instance(value.symbol)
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
        """Erases the type parameters in `free`. A bare `T` becomes its bound, and `List<T>` becomes `List<?>`."""
        if isinstance(value, TypeParameter) and value.symbol in free:
            return self.erased(self.type_of(value.symbol), free, depth - 1) if depth else UNKNOWN
        if element := unwrap(value, keys.ARRAY):
            return array_of(self.erased(element, free, depth))
        return substitute(value, dict.fromkeys(free, WILDCARD)) if free else value

    # Conversions.

    def argument_fit(self, expected: Value, actual: Value, depth: int = MAX_CONVERSION_DEPTH) -> int:
        """Returns how well a value of the actual type converts implicitly to the expected type."""
        expected, actual = self.replace_this_type(expected), self.replace_this_type(actual)
        if not depth:
            return UNSURE
        if isinstance(actual, Union) or isinstance(expected, Union):
            fits = {
                self.argument_fit(expected_option, actual_option, depth - 1)
                for expected_option in options(expected)
                for actual_option in options(actual)
            }
            return min(fits) if len(fits) == 1 or min(fits) > UNSURE else UNSURE
        if isinstance(actual, Lambda | MethodGroup | Function):
            return self.fit_function(expected, actual)
        if actual == VOID:
            return MISMATCH
        if is_unknown_type(expected):
            return UNSURE
        if expected == actual:
            return EXACT
        if expected == WILDCARD or self.is_object(expected):
            return FITS
        if is_unknown_type(actual):
            return MISMATCH if isinstance(actual, External) and self._is_workspace_class(expected) else UNSURE
        if isinstance(expected, Merged):
            return min(FITS, *[self.argument_fit(part, actual, depth - 1) for part in expected.parts])
        if isinstance(actual, Merged):
            return min(FITS, max([self.argument_fit(expected, part, depth - 1) for part in actual.parts]))
        if isinstance(actual, TypeParameter):
            # Type parameters are compared by name, because each part of a partial class, and each override, declares
            # its own `T`.
            if isinstance(expected, TypeParameter) and expected.symbol.definition.name == actual.symbol.definition.name:
                return EXACT
            return min(FITS, self.argument_fit(expected, self.type_of(actual.symbol), depth - 1))
        if actual is NULL:
            return self.fit_null(expected, depth)
        return self.fit_type(expected, actual, depth)

    def fit_null(self, expected: Value, depth: int) -> int:
        return MISMATCH if self.is_primitive(expected) else FITS

    def fit_function(self, expected: Value, actual: Lambda | MethodGroup | Function) -> int:
        raise NotImplementedError

    def fit_type(self, expected: Value, actual: Value, depth: int) -> int:
        """Returns how well an ordinary type converts to another, once `argument_fit` has ruled out special cases."""
        if isinstance(expected, BuiltinType):
            return self._fit_builtin_type(expected, actual, depth)
        if isinstance(actual, External) and not isinstance(actual, BuiltinType):
            if isinstance(expected, External):
                return self._fit_external_arguments(expected, actual, depth) if _same_name(expected, actual) else UNSURE
            is_final = not isinstance(expected, Instance) or has_flag(expected.symbol, keys.FINAL)
            return MISMATCH if is_final or self._is_workspace_class(expected) else UNSURE
        boxed = self.boxed(actual)
        if not isinstance(boxed, Instance) or not isinstance(expected, Instance | External):
            return MISMATCH
        if isinstance(expected, Instance) and (as_expected := self.as_ancestor(boxed, expected.symbol)):
            fit = self._fit_type_arguments(expected, as_expected, depth)
            return fit if boxed.symbol is expected.symbol and boxed is actual else min(fit, FITS)
        unindexed_ancestors = [base for base in self.instance_ancestors(boxed) if not isinstance(base, Instance)]
        if isinstance(expected, External):
            for ancestor in unindexed_ancestors:
                if isinstance(ancestor, External) and _same_name(expected, ancestor):
                    return min(FITS, self._fit_external_arguments(expected, ancestor, depth))
        elif has_flag(expected.symbol, keys.FINAL):
            return MISMATCH
        elif self._is_workspace_class(expected) and not any(map(is_unknown_type, unindexed_ancestors)):
            return MISMATCH  # An external ancestor cannot derive from a class of the workspace.
        return UNSURE if unindexed_ancestors else MISMATCH

    def _fit_builtin_type(self, expected: BuiltinType, actual: Value, depth: int) -> int:
        if self.is_primitive(expected):
            actual = self.unboxed(actual)
            widens = isinstance(actual, BuiltinType) and expected.name in (
                actual.name,
                *self.widenings.get(actual.name, ()),
            )
            return FITS if widens else MISMATCH
        expected_element, actual_element = unwrap(expected, keys.ARRAY), unwrap(actual, keys.ARRAY)
        if expected_element is None or actual_element is None:
            return MISMATCH
        if self.is_primitive(expected_element) or self.is_primitive(actual_element):
            return UNSURE if is_unknown_type(expected_element) or is_unknown_type(actual_element) else MISMATCH
        return self.argument_fit(expected_element, actual_element, depth - 1)

    def _fit_external_arguments(self, expected: External, actual: External, depth: int) -> int:
        pairs = zip(expected.arguments, actual.arguments, strict=False)
        fits = [
            self._fit_type_argument(expected_argument, actual_argument, depth)
            for expected_argument, actual_argument in pairs
        ]
        return min(fits, default=EXACT)

    def _fit_type_arguments(self, expected: Instance, actual: Instance, depth: int) -> int:
        fit = EXACT if len(expected.arguments) == len(actual.arguments) else FITS
        parameters = self.type_parameters(expected.symbol) if expected.arguments else ()
        for parameter, expected_argument, actual_argument in zip(
            parameters, expected.arguments, actual.arguments, strict=False
        ):
            if has_flag(parameter, keys.CONTRAVARIANT) and expected_argument != actual_argument:
                expected_argument = BuiltinType(keys.LOWER_BOUND, (expected_argument,))
            fit = min(fit, self._fit_type_argument(expected_argument, actual_argument, depth))
        return fit

    def _fit_type_argument(self, expected: Value, actual: Value, depth: int) -> int:
        """Returns how well one type argument fits another.

        Type arguments are treated as covariant, so `List<Dog>` fits `List<Animal>`. This is too lenient, but in code
        that compiles it rarely admits a wrong overload.
        """
        if lower_bound := unwrap(expected, keys.LOWER_BOUND):
            expected = unwrap(actual, keys.LOWER_BOUND) or actual
            actual = lower_bound
        actual = unwrap(actual, keys.LOWER_BOUND) or actual
        if WILDCARD in (expected, actual):
            return FITS
        if expected != actual and (self.is_primitive(expected) or self.is_primitive(actual)):
            fit = UNSURE if is_unknown_type(expected) or is_unknown_type(actual) else MISMATCH
        else:
            fit = self.argument_fit(expected, actual, depth - 1)
        return self.unknown_type_argument_fit if fit == UNSURE else fit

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
        types = list(dict.fromkeys([self.replace_this_type(value) for value in values if value is not NULL]))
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
        common_ancestors: list[Instance] = []
        for ancestor in sorted(self.instance_ancestors(first), key=self.is_object):
            if not isinstance(ancestor, Instance) or any(
                self.as_ancestor(base, ancestor.symbol) for base in common_ancestors
            ):
                continue
            as_ancestor = [self.as_ancestor(value, ancestor.symbol) for value in types]
            if all(as_ancestor):
                common_ancestors.append(ancestor if len(set(as_ancestor)) == 1 else Instance(ancestor.symbol))
        if not common_ancestors:
            return UNKNOWN
        if any(not isinstance(ancestor, Instance) for ancestor in self.instance_ancestors(first)):
            # An external or unknown ancestor may hide closer common types, so only a common superclass is trusted.
            return (
                UNKNOWN
                if self.is_object(common_ancestors[0]) or is_interface(common_ancestors[0])
                else common_ancestors[0]
            )
        return merged(common_ancestors)


def _same_name(first: External, second: External) -> bool:
    """Returns whether two external types have the same name, where one of the names may lack its namespace.

    The namespace is missing if the type came from a wildcard import.
    """
    shorter, longer = sorted((first.name, second.name), key=len)
    return shorter == longer or longer.endswith(f".{shorter}")
