"""Represents Rust types as values, and compares them.

An associated type binding (`Item = T`) and a projection (`T::Item`) have no value class of their own. Each is an
`External` with a prefixed name, so that substitution reaches the types inside it.

A fit says whether two types can be equal: `FITS`, `UNSURE` or `MISMATCH`, for yes, maybe and no.
"""

from __future__ import annotations

from msgspec.structs import replace

from graphmind.resolve.calls import FITS, MISMATCH, UNSURE, TypeArguments
from graphmind.resolve.candidates import ANY_SHAPE, SHAPE_DEPTH, Shape
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    External,
    Function,
    Instance,
    Merged,
    Sentinel,
    Signature,
    Tuple,
    TypeParameter,
    Union,
    Value,
    inner_values,
)

_BINDING_PREFIX, _PROJECTION_PREFIX = "=", "@"
_INTEGERS = {f"{sign}{width}" for sign in "iu" for width in (8, 16, 32, 64, 128, "size")}
# An unsuffixed literal has one of these placeholder types, and may become any of the listed types.
_LITERAL_TYPES = {"{integer}": _INTEGERS, "{float}": {"f32", "f64"}}
PRIMITIVES = {*_INTEGERS, *_LITERAL_TYPES, "f32", "f64", "bool", "char"}


class MacroNamedType(Instance, frozen=True):
    """Stands for the type that one invocation of a macro generates from `struct $name`.

    All such types share the definition in the macro's body, so `name` tells them apart. A plain `Instance` of that
    definition may be any of the types.
    """

    name: str = ""


def make_binding(name: str, value: Value) -> Value:
    return External(_BINDING_PREFIX + name, (value,))


def bindings_of(trait: Instance | External) -> dict[str, Value]:
    return {
        argument.name[1:]: argument.arguments[0]
        for argument in trait.arguments
        if isinstance(argument, External) and is_binding(argument)
    }


def is_binding(value: Value) -> bool:
    return isinstance(value, External) and value.name[:1] == _BINDING_PREFIX


def make_projection(base: Value, name: str) -> Value:
    return External(_PROJECTION_PREFIX + name, (base,))


def split_projection(value: Value) -> tuple[Value, str] | None:
    if isinstance(value, External) and value.name[:1] == _PROJECTION_PREFIX:
        return value.arguments[0], value.name[1:]
    return None


def trait_of(value: Value) -> Symbol | None:
    return value.symbol if isinstance(value, Instance) and value.symbol.definition.kind == "trait" else None


def is_abstract(value: Value) -> bool:
    """Returns whether a type is known only by its bounds, as a type parameter or a trait object is."""
    return isinstance(value, TypeParameter | Merged) or bool(trait_of(value) or split_projection(value))


def is_unknown_type(value: Value) -> bool:
    return isinstance(value, Sentinel | Union) or (isinstance(value, External) and not value.name)


def contains_unknown(value: Value) -> bool:
    if isinstance(value, Instance) and not value.arguments and not trait_of(value):
        return bool(value.symbol.definition.type_parameters)
    return is_unknown_type(value) or any(map(contains_unknown, inner_values(value)))


def head_name(value: Value) -> str:
    """Returns the name of a type's outermost constructor, such as `Vec`. Impls are looked up by this name."""
    if isinstance(value, Instance):
        return value.name if isinstance(value, MacroNamedType) else value.symbol.definition.name
    if isinstance(value, External):
        return value.name.rpartition(":")[2]
    if isinstance(value, Tuple):
        return "Tuple"
    return "Fn" if isinstance(value, Signature | Function) else ""


def with_inner(value: Value, inner: tuple[Value, ...]) -> Value:
    """Returns a copy of a type in which `inner` replaces the type arguments or other parts."""
    if isinstance(value, Instance | External):
        return replace(value, arguments=inner)
    if isinstance(value, Signature):
        return Signature(inner[:-1], inner[-1])
    if isinstance(value, Tuple):
        return Tuple(inner)
    return Merged(inner) if isinstance(value, Merged) else value


def fill_unknown(value: Value, other: Value) -> Value:
    """Returns a type with its unknown parts filled in from another description of the same type."""
    is_literal = isinstance(value, External) and value.name in _LITERAL_TYPES
    if is_unknown_type(value) or (is_literal and head_name(other) in PRIMITIVES):
        return value if isinstance(other, Sentinel) else other
    parts, other_parts = inner_values(value), inner_values(other)
    if not other_parts or type(value) is not type(other) or head_name(value) != head_name(other):
        return value
    if isinstance(value, Instance) and isinstance(other, Instance) and value.symbol is not other.symbol:
        return value
    return with_inner(
        value, (*map(fill_unknown, parts, other_parts), *parts[len(other_parts) :], *other_parts[len(parts) :])
    )


def match_type(pattern: Value, value: Value, free: TypeArguments) -> int:
    """Returns the fit of two types, and stores in `free` the values that the pattern's type parameters must take."""
    if isinstance(pattern, TypeParameter) and pattern.symbol in free:
        previous = free[pattern.symbol]
        free[pattern.symbol] = fill_unknown(previous, value)
        return FITS if is_unknown_type(previous) else match_type(previous, value, {})
    if is_unknown_type(pattern) or is_unknown_type(value):
        return UNSURE
    if isinstance(value, Merged) or isinstance(pattern, Merged):
        first, second = (type_.parts[0] if isinstance(type_, Merged) else type_ for type_ in (pattern, value))
        return match_type(first, second, free)
    head_fit = _match_head(pattern, value)
    if head_fit == MISMATCH:
        return MISMATCH
    parts = zip(inner_values(pattern), inner_values(value), strict=False)
    fits = [match_type(pattern_part, value_part, free) for pattern_part, value_part in parts]
    if inner_values(pattern) and not fits:
        fits = [UNSURE]  # The value's type arguments are not known.
    return min([head_fit, *fits, FITS])


def shape_of(type_: Value | None, depth: int = SHAPE_DEPTH) -> Shape:
    """Returns a type's shape, which is a simplified form that is used to rule out candidates quickly.

    If two shapes do not overlap, `match_type` must return `MISMATCH` for their types.
    """
    if (
        not depth
        or not isinstance(type_, Instance | External | Tuple)
        or is_unknown_type(type_)
        or split_projection(type_)
    ):
        return ANY_SHAPE
    parts = tuple([shape_of(inner, depth - 1) for inner in inner_values(type_)])
    if isinstance(type_, Instance):
        # A type that a macro declares as `$name` may match another definition.
        return ANY_SHAPE if type_.symbol.definition.name.startswith("$") else {type_.symbol: parts}
    return dict.fromkeys([head_name(type_), *_LITERAL_TYPES.get(head_name(type_), ())], parts)


def _match_head(pattern: Value, value: Value) -> int:
    """Compares the outermost constructors of two types, ignoring their arguments."""
    if isinstance(pattern, Instance) and isinstance(value, Instance) and pattern.symbol is value.symbol:
        are_both_named = isinstance(pattern, MacroNamedType) and isinstance(value, MacroNamedType)
        return MISMATCH if are_both_named and head_name(pattern) != head_name(value) else FITS
    if isinstance(pattern, External) and isinstance(value, External):
        if pattern.name == value.name:
            return FITS
        # One type may be imported through two different paths.
        may_be_same = pattern.name in _LITERAL_TYPES.get(value.name, ()) or head_name(pattern) == head_name(value)
        are_both_standard = pattern.name.startswith("std::") and value.name.startswith("std::")
        return UNSURE if (may_be_same and not are_both_standard) or split_projection(pattern) else MISMATCH
    if isinstance(pattern, Tuple) and isinstance(value, Tuple):
        return FITS if len(pattern.items) == len(value.items) else MISMATCH
    if isinstance(pattern, Signature) and isinstance(value, Signature | Function):
        return UNSURE
    if pattern == value:
        return FITS
    return UNSURE if split_projection(pattern) else MISMATCH
