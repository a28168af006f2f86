"""Implements C#'s implicit conversions, and its rules for choosing the better of two overloads.

A fit says how well a value converts to a type. From worst to best, it is `MISMATCH`, `UNSURE`, `FITS` or `EXACT`.
"""

from __future__ import annotations

from graphmind.languages.csharp.resolve.shortlists import CSharpShortlistRules
from graphmind.languages.nominal.resolve.conversions import MAX_CONVERSION_DEPTH
from graphmind.languages.nominal.resolve.overloads import Candidate
from graphmind.languages.nominal.resolve.values import (
    INT,
    VOID,
    WILDCARD,
    BuiltinType,
    Lambda,
    MethodGroup,
    contains_unknown,
    has_flag,
    is_unknown_type,
    short_name,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import method_key
from graphmind.resolve.calls import EXACT, FITS, MISMATCH, UNSURE, Arguments
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    TypeParameter,
    Value,
    inner_values,
    substitute,
    type_parameters_in,
)

# An integer literal has its own type, because it converts implicitly to types that an `int` does not.
_INTEGER_LITERAL = BuiltinType(keys.INTEGER_LITERAL)

_REALS = ("float", "double", "decimal")
_UNSIGNED = ("byte", "ushort", "uint", "ulong", "nuint")
_BOXES = {"bool": "Boolean", "char": "Char", "byte": "Byte", "sbyte": "SByte", "short": "Int16", "ushort": "UInt16"}
_BOXES |= {"int": "Int32", "uint": "UInt32", "long": "Int64", "ulong": "UInt64", "nint": "IntPtr", "nuint": "UIntPtr"}
_BOXES |= {"float": "Single", "double": "Double", "decimal": "Decimal", _INTEGER_LITERAL.name: "Int32"}
_WIDENINGS = {
    "sbyte": ("short", "int", "nint", "long", *_REALS),
    "byte": ("short", "ushort", "int", "uint", "nint", "long", "ulong", *_REALS),
    "short": ("int", "nint", "long", *_REALS),
    "ushort": ("int", "uint", "nint", "long", "ulong", *_REALS),
    "char": ("ushort", "int", "uint", "long", "ulong", *_REALS),
    "int": ("nint", "long", *_REALS),
    "nint": ("long", *_REALS),
    "nuint": ("ulong", *_REALS),
    "uint": ("long", "nuint", "ulong", *_REALS),
    "long": _REALS,
    "ulong": _REALS,
    "float": ("double",),
    "double": (),
    "decimal": (),
    _INTEGER_LITERAL.name: (
        "int",
        "uint",
        "long",
        "ulong",
        *_REALS,
        "byte",
        "sbyte",
        "short",
        "ushort",
        "nint",
        "nuint",
    ),
}
# These are the results of comparing two conversions of one argument. `_UNDECIDED` means that a type is not known.
_BETTER, _SAME, _NEITHER, _WORSE, _UNDECIDED = range(5)
# C# allows a standard conversion before and after a user-defined one. Standard conversions are checked
# with this `depth`, which is too low for another user-defined conversion to be tried.
_STANDARD_CONVERSION_DEPTH = 2


class CSharpOverloadRules(CSharpShortlistRules):
    boxes = _BOXES
    widenings = _WIDENINGS
    promotion_types = ("int", "uint", "nint", "nuint", "long", "ulong", *_REALS)
    unknown_type_argument_fit = UNSURE

    def as_type_argument(self, value: Value) -> Value:
        return INT if value == _INTEGER_LITERAL else value

    def is_value_type(self, value: Value) -> bool:
        if isinstance(value, TypeParameter):
            return self.is_builtin(self.type_of(value.symbol), "ValueType")
        if isinstance(value, BuiltinType):
            return self.is_primitive(value) or value.name[0] == "("
        return isinstance(value, Instance) and value.symbol.definition.kind in ("struct", "enum")

    def functional_method(self, class_: Symbol) -> str:
        return method_key("Invoke") if has_flag(class_, keys.DELEGATE) else ""

    def signature_of(self, value: Value) -> Signature | None:
        if isinstance(value, Instance | External) and len(value.arguments) == 1:
            name = value.symbol.definition.name if isinstance(value, Instance) else short_name(value)
            value = value.arguments[0] if name == "Expression" else value
        signature = super().signature_of(value)
        if signature is None:
            return None
        return Signature(
            tuple([unwrap(type_, keys.BY_REFERENCE) or type_ for type_ in signature.inputs]), signature.result
        )

    def override_signature(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        by_position = {
            parameter: BuiltinType(str(position)) for position, parameter in enumerate(self.type_parameters(symbol))
        }
        types = self.parameter_types(function, symbol)
        return len(by_position), *(_identity_key(substitute(type_, by_position)) for type_ in types)

    # Conversions.

    def argument_fit(self, expected: Value, actual: Value, depth: int = MAX_CONVERSION_DEPTH) -> int:
        expected_ref, actual_ref = unwrap(expected, keys.BY_REFERENCE), unwrap(actual, keys.BY_REFERENCE)
        if expected_ref is None and actual_ref is None:
            return (
                EXACT
                if expected == INT and actual == _INTEGER_LITERAL
                else super().argument_fit(expected, actual, depth)
            )
        if expected_ref is None or actual_ref is None:
            return MISMATCH
        if actual_ref == WILDCARD:
            return EXACT
        return min(
            super().argument_fit(expected_ref, actual_ref, depth), super().argument_fit(actual_ref, expected_ref, depth)
        )

    def fit_null(self, expected: Value, depth: int) -> int:
        if self.is_value_type(expected) and not self.nullable_underlying(expected):
            return (
                FITS if depth > _STANDARD_CONVERSION_DEPTH and self._has_implicit_operator(expected, NULL) else MISMATCH
            )
        return UNSURE if type(expected) is External else FITS

    def fit_type(self, expected: Value, actual: Value, depth: int) -> int:
        """Returns the fit of `actual` to `expected`.

        This adds C#'s conversions for collection expressions, nullable types, tuples and implicit operators.
        """
        if isinstance(actual, BuiltinType) and actual.name == keys.COLLECTION_LITERAL:
            element = self.element_type(expected)
            if element is UNKNOWN or self.is_builtin(expected, "String"):
                return UNSURE if type(expected) is External else MISMATCH
            return min([FITS, *[self.argument_fit(element, item, depth - 1) for item in actual.arguments]])
        if underlying := self.nullable_underlying(expected):
            return min(FITS, self.argument_fit(underlying, self.nullable_underlying(actual) or actual, depth - 1))
        if (
            isinstance(expected, BuiltinType)
            and isinstance(actual, BuiltinType)
            and _same_composite_kind(expected, actual)
        ):
            if len(expected.arguments) != len(actual.arguments):
                return MISMATCH
            pairs = zip(expected.arguments, actual.arguments, strict=True)
            return min([self.argument_fit(target, source, depth - 1) for target, source in pairs], default=EXACT)
        fit = super().fit_type(expected, actual, depth)
        if fit == UNSURE and isinstance(actual, Instance) and not self._may_inherit(actual, expected):
            fit = MISMATCH
        if fit != MISMATCH:
            return fit
        if actual == _INTEGER_LITERAL and isinstance(expected, Instance) and expected.symbol.definition.kind == "enum":
            return UNSURE  # The literal 0 converts to any enum, but the values of literals are not recorded.
        if depth > _STANDARD_CONVERSION_DEPTH and self._has_implicit_operator(expected, actual):
            return FITS
        # An external type may declare a conversion, but not from a type of the workspace.
        is_workspace_type = isinstance(actual, Instance) and not actual.symbol.unit.external
        if type(expected) is External and not is_workspace_type and self.may_have_unlisted_member(expected, ""):
            return UNSURE
        return MISMATCH

    def _may_inherit(self, actual: Instance, expected: Value) -> bool:
        """Returns whether a class may derive from the expected type through an ancestor that is not known.

        An external interface cannot extend a class, so such an ancestor is ignored if `expected` is an external class.
        """
        if type(expected) is not External or not self.may_have_unlisted_member(expected, ""):
            return True
        return any(
            not isinstance(ancestor, Instance)
            and (is_unknown_type(ancestor) or self.may_have_unlisted_member(ancestor, ""))
            for ancestor in self.ancestors(actual.symbol)
        )

    def _has_implicit_operator(self, expected: Value, actual: Value) -> bool:
        """Returns whether either type declares an implicit conversion from `actual` to `expected`."""
        for owner in (expected, actual):
            for source, result in self.conversions_between(owner, expected, actual):
                before = self.argument_fit(source, actual, _STANDARD_CONVERSION_DEPTH)
                after = self.argument_fit(expected, result, _STANDARD_CONVERSION_DEPTH)
                if min(before, after) > UNSURE:
                    return True
        return False

    def fit_function(self, expected: Value, actual: Lambda | MethodGroup | Function) -> int:
        if self.is_builtin(expected, "Object", "Delegate"):
            return UNSURE
        if self.signature_of(expected) is None and isinstance(expected, Instance):
            return MISMATCH
        return super().fit_function(expected, actual)

    def fit_result(self, expected: Signature, actual: Lambda) -> int:
        if expected.result == VOID:
            return FITS
        return min(FITS, self.argument_fit(expected.result, actual.result))

    # Overloads.

    def provisional_types(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[Value] | None:
        """Returns the parameter types after inference, or None if inference fails or breaks a constraint."""
        type_parameters = self.type_parameters(symbol)
        if arguments.types and len(arguments.types) != len(type_parameters):
            return None
        declared = [self.parameter_type(symbol, parameter) for parameter in symbol.definition.parameters]
        mentioned = {parameter for type_ in declared for parameter in type_parameters_in(type_)}
        if not arguments.types and not mentioned.issuperset(type_parameters):
            return None
        inferred = self.infer_call(function, symbol, arguments) if type_parameters else {}
        bindings = dict(function.bindings)
        values = map(arguments.value, range(arguments.count))
        if len(inferred) < len(type_parameters) and all(map(self._is_fully_known, values)):
            return None
        for parameter, value in inferred.items():
            constraint = substitute(self.erased(self.type_of(parameter), type_parameters), bindings)
            if value == VOID or self.argument_fit(constraint, value) == MISMATCH:
                return None
        free = [parameter for parameter in self.free_type_parameters(function, symbol) if parameter not in inferred]
        return [substitute(type_, bindings | dict.fromkeys(free, UNKNOWN) | inferred) for type_ in declared]

    def _is_fully_known(self, argument: Value) -> bool:
        """Returns whether an argument's type and all the ancestors of that type are known."""
        argument = self.upper_bound(argument)
        if isinstance(argument, Instance):
            if contains_unknown(argument):
                return False
            return all(isinstance(ancestor, Instance) for ancestor in self.ancestors(argument.symbol))
        if isinstance(argument, BuiltinType):
            return argument.name != keys.COLLECTION_LITERAL and not contains_unknown(argument)
        return argument is NULL

    def is_better(
        self, first: Candidate, second: Candidate, argument_types: list[Value], *, possibly: bool = False
    ) -> bool:
        if self._hides(first.symbol, second.symbol):
            return True
        if self._hides(second.symbol, first.symbol):
            return False
        comparisons = {
            self._compare_conversions(*types) for types in zip(first.types, second.types, argument_types, strict=True)
        }
        if _WORSE in comparisons or _UNDECIDED in comparisons:
            return possibly and _WORSE not in comparisons
        if _BETTER in comparisons:
            return True
        if _NEITHER in comparisons:
            return self._has_better_form(first, second)
        return self._tie_break_key(first) < self._tie_break_key(second)

    def _hides(self, method: Symbol, other: Symbol) -> bool:
        """Returns whether `method` hides `other`, given that both accept the call's arguments.

        A method hides the overloads in its base classes, even if they fit better. An override counts as a method of the
        base class.
        """
        owner, other_owner = self.parent(method), self.parent(other)
        if owner is None or other_owner is None or has_flag(method, keys.OVERRIDE) or method.unit.external:
            return False
        owner, other_owner = self.class_parts(owner)[0], self.class_parts(other_owner)[0]
        if owner is other_owner:
            return has_flag(other, keys.OVERRIDE)
        return self.as_ancestor(Instance(owner), other_owner) is not None

    def _has_better_form(self, first: Candidate, second: Candidate) -> bool:
        """Returns whether the first candidate relies less on `params` expansion and default arguments."""
        # Items 1 and 2 of the key say whether a candidate expands `params`, and whether it uses defaults.
        return self._tie_break_key(first)[1:3] < self._tie_break_key(second)[1:3]

    def _tie_break_key(self, candidate: Candidate) -> tuple[int, ...]:
        """Returns the tie-breaking key, lowest first, for overloads whose parameter types are the same in this call."""
        definition = candidate.symbol.definition
        declared = [self.parameter_type(candidate.symbol, parameter) for parameter in definition.parameters]
        uses_defaults = not candidate.expanded and len(declared) > len(candidate.types)
        genericity = sum(map(_genericity, declared))
        is_partial = has_flag(candidate.symbol, keys.PARTIAL)
        negated_parameter_count = -len(declared) if candidate.expanded else 0
        return (
            bool(definition.type_parameters),
            candidate.expanded,
            uses_defaults,
            negated_parameter_count,
            genericity,
            is_partial,
        )

    def _compare_conversions(self, first: Value, second: Value, argument: Value) -> int:
        """Returns which of two parameter types is the better conversion target for an argument."""
        if _identity_key(first) == _identity_key(second):
            return _SAME
        argument = self.as_type_argument(argument)
        if isinstance(argument, Lambda | Function):
            return self._compare_delegates(first, second, argument)
        is_known = not (is_unknown_type(argument) or contains_unknown(argument))
        if is_known and _identity_key(argument) in (_identity_key(first), _identity_key(second)):
            return _BETTER if _identity_key(argument) == _identity_key(first) else _WORSE
        first_to_second, second_to_first = self.argument_fit(second, first), self.argument_fit(first, second)
        if (first_to_second > UNSURE) != (second_to_first > UNSURE):
            # The narrower parameter type wins. This holds for an argument of unknown type too: if that argument had the
            # wider type, the narrower overload would not be applicable at all.
            return _BETTER if first_to_second > UNSURE else _WORSE
        if self.is_primitive(first) and self.is_primitive(second):
            first_unsigned, second_unsigned = (
                isinstance(type_, BuiltinType) and type_.name in _UNSIGNED for type_ in (first, second)
            )
            if first_unsigned == second_unsigned:
                return _NEITHER
            return _WORSE if first_unsigned else _BETTER
        if isinstance(argument, BuiltinType) and argument.name in (keys.COLLECTION_LITERAL, keys.ARRAY):
            first_is_span, second_is_span = (
                self.is_builtin(type_, "ReadOnlySpan", "Span") for type_ in (first, second)
            )
            if first_is_span != second_is_span:
                return _BETTER if first_is_span else _WORSE
        return _UNDECIDED if UNSURE in (first_to_second, second_to_first) else _NEITHER

    def _compare_delegates(self, first_type: Value, second_type: Value, argument: Lambda | Function) -> int:
        first, second = self.signature_of(first_type), self.signature_of(second_type)
        if first is None:
            return _UNDECIDED if second is None else _WORSE
        if second is None:
            return _BETTER
        as_lambda = argument if isinstance(argument, Lambda) else self.method_group_as_lambda(argument, first.inputs)
        if as_lambda is None or as_lambda.result is UNKNOWN:
            return _SAME if first == second else _UNDECIDED
        if VOID in (first.result, second.result) and first.result != second.result:
            return _WORSE if first.result == VOID else _BETTER
        return self._compare_conversions(first.result, second.result, as_lambda.result)


def _same_composite_kind(first: BuiltinType, second: BuiltinType) -> bool:
    """Returns whether both types are tuples, or both are pointers."""
    return first.name[0] in "(*" and first.name[0] == second.name[0]


def _identity_key(value: Value) -> object:
    """Returns a key that is equal for all the ways of writing one type."""
    inner = tuple([_identity_key(part) for part in inner_values(value)])
    if isinstance(value, External):
        return short_name(value), inner
    if isinstance(value, TypeParameter):
        return value.symbol.definition.name
    return (value.symbol, inner) if isinstance(value, Instance) else value


def _genericity(value: Value) -> int:
    """Scores how generic a type is. `T` scores highest, `List<T>` lower, and a type without parameters 0."""
    if isinstance(value, TypeParameter):
        return 64
    return sum(map(_genericity, inner_values(value))) // 4
