"""Ranks the implicit conversion of a C++ value to a parameter's type, for overload resolution.

Throughout, `wanted` is the parameter's type, `given` is the argument's type, and `free` holds the template parameters
that are being deduced.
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
# `MISFIT` means that no conversion exists, and `UNSURE` that too little is known about one of the types.
MISFIT, UNSURE, ELLIPSIS, USER_DEFINED, TO_BOOL, CONVERSION, PROMOTION, EXACT = -1, 0, 10, 20, 30, 50, 60, 70


class ConversionRules(ShortlistRules):
    def conversion_rank(
        self, wanted: Value, given: Value, free: Sequence[Symbol] = (), *, user_conversions: bool = True
    ) -> int:
        """Ranks the conversion of a value to a parameter's type."""
        wanted, given = remove_const(wanted), remove_const(given)
        if isinstance(wanted, TypeParameter) and wanted.symbol in free:
            return EXACT
        if wanted == given and wanted is not UNKNOWN and wanted != External():
            return EXACT
        if wanted == External("va_list") and _is_known(given):
            return MISFIT
        if not (_is_known(wanted) and _is_known(given)):
            return UNSURE
        if isinstance(given, Instance) and given.symbol.definition.kind != "enum":
            return self._class_conversion_rank(wanted, given, free, user_conversions)
        if isinstance(wanted, Instance):
            may_construct = user_conversions and wanted.symbol.definition.kind != "enum"
            return self._constructor_conversion_rank(wanted, given, free) if may_construct else MISFIT
        if isinstance(wanted, Signature) or isinstance(given, Function | Signature):
            if arithmetic_name(wanted) == "bool":
                return TO_BOOL
            return MISFIT if arithmetic_name(wanted) or arithmetic_name(given) else UNSURE
        if (target := pointee(wanted)) is not None:
            source = pointee(given)
            if source is None:
                return CONVERSION if given is NULL or arithmetic_name(given) == "zero" else MISFIT
            return self._pointer_conversion_rank(target, source, free)
        if isinstance(given, Instance):
            if given.symbol.definition.flags & constants.EXPLICIT:
                return MISFIT  # An `enum class` has no implicit conversions.
            return PROMOTION if arithmetic_name(wanted) == "int" else CONVERSION
        if not arithmetic_name(given):
            return TO_BOOL if arithmetic_name(wanted) == "bool" and given is not NULL else MISFIT
        pair = (arithmetic_name(given), arithmetic_name(wanted))
        if pair == ("zero", "int"):
            return EXACT
        if pair == ("float", "double") or (pair[0] in SMALL_INTEGERS and pair[1] == "int"):
            return PROMOTION
        return CONVERSION

    def _pointer_conversion_rank(self, target: Value, source: Value, free: Sequence[Symbol]) -> int:
        """Ranks the conversion of a pointer to `source` into a pointer to `target`."""
        if is_const(source) and not is_const(target) and not isinstance(target, TypeParameter):
            return MISFIT
        const_cost = 1 if is_const(target) and not is_const(source) else 0
        target, source = remove_const(target), remove_const(source)
        if (target == source and _is_known(target)) or (isinstance(target, TypeParameter) and target.symbol in free):
            return EXACT - const_cost
        if target == External("void"):
            if source is UNKNOWN:
                return UNSURE
            # A conversion to `void*` is better than one to `bool`, and worse than one to a base class.
            return (EXACT if source == target else TO_BOOL + 2) - const_cost
        if source == External("void"):
            return MISFIT if _is_known(target) else UNSURE
        rank = self.conversion_rank(target, source, free, user_conversions=False)
        if rank in (MISFIT, UNSURE):
            return rank
        return rank - const_cost if rank == EXACT or isinstance(target, Instance) else MISFIT

    def _class_conversion_rank(
        self, wanted: Value, given: Instance, free: Sequence[Symbol], user_conversions: bool
    ) -> int:
        """Ranks the conversion of a class to a base class, or through a constructor or conversion operator."""
        ancestors = self.instance_ancestors(given)
        for distance, ancestor in enumerate(ancestors):
            if isinstance(wanted, Instance) and isinstance(ancestor, Instance) and ancestor.symbol is wanted.symbol:
                is_same = self.same_template_arguments(wanted.arguments, ancestor.arguments, free)
                if is_same is None:
                    return UNSURE
                if is_same:
                    # A conversion to a nearer base class is better.
                    return CONVERSION - min(distance, 8) * 2 if distance else EXACT
        if not all(isinstance(base, Instance) for base in ancestors):
            return UNSURE
        if not user_conversions:
            return MISFIT
        rank = self._constructor_conversion_rank(wanted, given, free) if isinstance(wanted, Instance) else MISFIT
        conversions = self.find_member(given, constants.CONVERSION)
        if isinstance(conversions, Function):
            for symbol in conversions.symbols:
                if not symbol.definition.flags & constants.EXPLICIT:
                    result_rank = self.conversion_rank(wanted, self.type_of(symbol), free, user_conversions=False)
                    rank = max(rank, min(result_rank, USER_DEFINED + 1 if result_rank >= EXACT else USER_DEFINED))
        return rank

    def same_template_argument(self, wanted: Value, given: Value, free: Sequence[Symbol]) -> bool | None:
        """Returns whether two template arguments are the same, or None if that is not known."""
        if (wanted == given and wanted is not UNKNOWN) or (isinstance(wanted, TypeParameter) and wanted.symbol in free):
            return True
        if isinstance(wanted, External) and isinstance(given, External):
            if wanted.name != given.name:
                are_both_known = _is_known(wanted) and _is_known(given)
                return False if are_both_known or is_const(wanted) != is_const(given) else None
        elif isinstance(wanted, Instance) and isinstance(given, Instance):
            if wanted.symbol is not given.symbol:
                return False
        else:
            return False if _is_known(wanted) and _is_known(given) else None
        return self.same_template_arguments(wanted.arguments, given.arguments, free)

    def same_template_arguments(
        self, wanted: Sequence[Value], given: Sequence[Value], free: Sequence[Symbol]
    ) -> bool | None:
        verdicts = [self.same_template_argument(left, right, free) for left, right in zip(wanted, given, strict=False)]
        if False in verdicts:
            return False
        return None if None in verdicts else True

    def _constructor_conversion_rank(self, wanted: Instance, given: Value, free: Sequence[Symbol]) -> int:
        """Ranks the conversion of a value to a class through its converting constructors."""
        if any(parameter in free for parameter in type_parameters_in(wanted)):
            return MISFIT
        constructor = self.constructor(wanted)
        rank = MISFIT
        if constructor is None:
            return UNSURE if wanted.symbol.unit.external else MISFIT
        symbols = constructor.symbols
        given_shape = partial(self.standard_argument_shape, given)
        for symbol in shortlist(self.project, ("converting", symbols), symbols, self.constructor_shape, given_shape):
            definition = symbol.definition
            if (
                definition.parameters
                and not definition.flags & constants.EXPLICIT
                and self.accepts(constructor, symbol, 1)
            ):
                parameter_type = substitute(
                    self.parameter_type(symbol, definition.parameters[0]), self.type_arguments_of(wanted)
                )
                argument_rank = self.conversion_rank(
                    parameter_type, given, self.type_parameters(symbol), user_conversions=False
                )
                rank = max(
                    rank, min(argument_rank, UNSURE if definition.flags & constants.CONSTRAINED else USER_DEFINED)
                )
        return rank

    def constructor(self, instance: Instance) -> Function | None:
        member = self.declared_member(instance.symbol, constants.CONSTRUCTOR)
        return member if isinstance(member, Function) else None


def _is_known(value: Value) -> bool:
    """Returns whether a type is known well enough to rank conversions. An external name may alias any type."""
    if isinstance(value, External):
        return bool(arithmetic_name(value)) or value.name in ("*", "void", "const") or value.name.startswith("=")
    return not (value is UNKNOWN or value is NEVER or isinstance(value, TypeParameter | Union))
