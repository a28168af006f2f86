"""Ranks the implicit conversion of a C++ value to a parameter's type, for overload resolution.

Throughout, `expected` is the parameter's type, `actual` is the argument's type, and `deducible` holds the template
parameters that are being deduced. An `External` is a built-in type, or a type from outside the workspace.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from graphmind.languages.c.resolve.shortlists import ShortlistRules
from graphmind.languages.c.resolve.types import SMALL_INTEGERS, arithmetic_name, is_const, pointee, remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import shortlist
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    TypeParameter,
    Union,
    Value,
    substitute,
    type_parameters_in,
)

# These are the ranks of an implicit conversion, from worst to best. The gaps leave room for tie-breaking adjustments.
# `MISMATCH` means that no conversion exists, and `UNSURE` means that a type is not known well enough.
MISMATCH, UNSURE, ELLIPSIS, USER_DEFINED, TO_BOOL, CONVERSION, PROMOTION, EXACT = -1, 0, 10, 20, 30, 50, 60, 70


class ConversionRules(ShortlistRules):
    def conversion_rank(
        self, expected: Value, actual: Value, deducible: Sequence[Symbol] = (), *, user_conversions: bool = True
    ) -> int:
        """Ranks the conversion of a value to a parameter's type."""
        expected, actual = remove_const(expected), remove_const(actual)
        if isinstance(expected, TypeParameter) and expected.symbol in deducible:
            return EXACT
        if expected == actual and expected is not UNKNOWN and expected != External():
            return EXACT
        if expected == External("va_list") and _is_known(actual):
            return MISMATCH
        if not (_is_known(expected) and _is_known(actual)):
            return UNSURE
        if isinstance(actual, Instance) and actual.symbol.definition.kind != "enum":
            return self._class_conversion_rank(expected, actual, deducible, user_conversions)
        if isinstance(expected, Instance):
            may_construct = user_conversions and expected.symbol.definition.kind != "enum"
            return self._constructor_conversion_rank(expected, actual, deducible) if may_construct else MISMATCH
        if isinstance(expected, Signature) or isinstance(actual, Function | Signature):
            if arithmetic_name(expected) == "bool":
                return TO_BOOL
            return MISMATCH if arithmetic_name(expected) or arithmetic_name(actual) else UNSURE
        if (target := pointee(expected)) is not None:
            source = pointee(actual)
            if source is None:
                # `zero` is the type of the literal 0, which is also a null pointer.
                return CONVERSION if actual is NULL or arithmetic_name(actual) == "zero" else MISMATCH
            return self._pointer_conversion_rank(target, source, deducible)
        if isinstance(actual, Instance):
            if actual.symbol.definition.flags & constants.EXPLICIT:
                return MISMATCH  # An `enum class` has no implicit conversions.
            return PROMOTION if arithmetic_name(expected) == "int" else CONVERSION
        if not arithmetic_name(actual):
            return TO_BOOL if arithmetic_name(expected) == "bool" and actual is not NULL else MISMATCH
        pair = (arithmetic_name(actual), arithmetic_name(expected))
        if pair == ("zero", "int"):
            return EXACT
        if pair == ("float", "double") or (pair[0] in SMALL_INTEGERS and pair[1] == "int"):
            return PROMOTION
        return CONVERSION

    def _pointer_conversion_rank(self, target: Value, source: Value, deducible: Sequence[Symbol]) -> int:
        """Ranks the conversion of a pointer to `source` into a pointer to `target`."""
        if is_const(source) and not is_const(target) and not isinstance(target, TypeParameter):
            return MISMATCH
        const_cost = 1 if is_const(target) and not is_const(source) else 0
        target, source = remove_const(target), remove_const(source)
        if (target == source and _is_known(target)) or (
            isinstance(target, TypeParameter) and target.symbol in deducible
        ):
            return EXACT - const_cost
        if target == External("void"):
            if source is UNKNOWN:
                return UNSURE
            # A conversion to `void*` is better than one to `bool`, and worse than one to a base class.
            return (EXACT if source == target else TO_BOOL + 2) - const_cost
        if source == External("void"):
            return MISMATCH if _is_known(target) else UNSURE
        rank = self.conversion_rank(target, source, deducible, user_conversions=False)
        if rank in (MISMATCH, UNSURE):
            return rank
        return rank - const_cost if rank == EXACT or isinstance(target, Instance) else MISMATCH

    def _class_conversion_rank(
        self, expected: Value, actual: Instance, deducible: Sequence[Symbol], user_conversions: bool
    ) -> int:
        """Ranks the conversion of an object to a base class, or through a constructor or conversion operator."""
        ancestors = self.instance_ancestors(actual)
        for distance, ancestor in enumerate(ancestors):
            if isinstance(expected, Instance) and isinstance(ancestor, Instance) and ancestor.symbol is expected.symbol:
                is_same = self.same_template_arguments(expected.arguments, ancestor.arguments, deducible)
                if is_same is None:
                    return UNSURE
                if is_same:
                    # A conversion to a nearer base class is better.
                    return CONVERSION - min(distance, 8) * 2 if distance else EXACT
        if not all(isinstance(base, Instance) for base in ancestors):
            return UNSURE
        if not user_conversions:
            return MISMATCH
        rank = (
            self._constructor_conversion_rank(expected, actual, deducible)
            if isinstance(expected, Instance)
            else MISMATCH
        )
        conversions = self.find_member(actual, constants.CONVERSION)
        if isinstance(conversions, Function):
            for symbol in conversions.symbols:
                if not symbol.definition.flags & constants.EXPLICIT:
                    result_rank = self.conversion_rank(
                        expected, self.type_of(symbol), deducible, user_conversions=False
                    )
                    rank = max(rank, min(result_rank, USER_DEFINED + 1 if result_rank >= EXACT else USER_DEFINED))
        return rank

    def same_template_argument(self, expected: Value, actual: Value, deducible: Sequence[Symbol]) -> bool | None:
        """Returns whether two template arguments are the same, or None if that is not known."""
        if (expected == actual and expected is not UNKNOWN) or (
            isinstance(expected, TypeParameter) and expected.symbol in deducible
        ):
            return True
        if isinstance(expected, External) and isinstance(actual, External):
            if expected.name != actual.name:
                are_both_known = _is_known(expected) and _is_known(actual)
                return False if are_both_known or is_const(expected) != is_const(actual) else None
        elif isinstance(expected, Instance) and isinstance(actual, Instance):
            if expected.symbol is not actual.symbol:
                return False
        else:
            return False if _is_known(expected) and _is_known(actual) else None
        return self.same_template_arguments(expected.arguments, actual.arguments, deducible)

    def same_template_arguments(
        self, expected: Sequence[Value], actual: Sequence[Value], deducible: Sequence[Symbol]
    ) -> bool | None:
        """Returns whether two lists of template arguments are the same, or None if that is not known."""
        verdicts = [
            self.same_template_argument(left, right, deducible) for left, right in zip(expected, actual, strict=False)
        ]
        if False in verdicts:
            return False
        return None if None in verdicts else True

    def _constructor_conversion_rank(self, expected: Instance, actual: Value, deducible: Sequence[Symbol]) -> int:
        """Ranks the conversion of a value to a class through its converting constructors."""
        if any(parameter in deducible for parameter in type_parameters_in(expected)):
            return MISMATCH
        constructor = self.constructor(expected)
        rank = MISMATCH
        if constructor is None:
            return UNSURE if expected.symbol.unit.external else MISMATCH
        symbols = constructor.symbols
        argument_shape = partial(self.standard_argument_shape, actual)
        for symbol in shortlist(self.project, ("converting", symbols), symbols, self.constructor_shape, argument_shape):
            definition = symbol.definition
            if (
                definition.parameters
                and not definition.flags & constants.EXPLICIT
                and self.accepts(constructor, symbol, 1)
            ):
                parameter_type = substitute(
                    self.parameter_type(symbol, definition.parameters[0]), self.type_arguments_of(expected)
                )
                argument_rank = self.conversion_rank(
                    parameter_type, actual, self.type_parameters(symbol), user_conversions=False
                )
                rank = max(
                    rank, min(argument_rank, UNSURE if definition.flags & constants.CONSTRAINED else USER_DEFINED)
                )
        return rank

    def constructor(self, instance: Instance) -> Function | None:
        member = self.declared_member(instance.symbol, constants.CONSTRUCTOR)
        return member if isinstance(member, Function) else None


def _is_known(value: Value) -> bool:
    """Returns whether a type is known well enough to rank conversions.

    A type from outside the workspace is not, because its name may be an alias of any type.
    """
    if isinstance(value, External):
        # `*` is a pointer, and a name such as `=3` is a constant template argument.
        return bool(arithmetic_name(value)) or value.name in ("*", "void", "const") or value.name.startswith("=")
    return not (value is UNKNOWN or value is NEVER or isinstance(value, TypeParameter | Union))
