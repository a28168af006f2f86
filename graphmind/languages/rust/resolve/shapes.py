"""Rust types as values, and how two of them compare.

Two things have no value of their own, and are written as an `External` with a marked name, which substitution
enters like any other: the binding in `Iterator<Item = T>`, and a projection such as `T::Item`.
"""

from __future__ import annotations

from msgspec.structs import replace

from graphmind.resolve.calls import FITS, MISFIT, UNSURE, TypeArguments
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    SHAPE_DEPTH,
    Shape,
)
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

_BINDING, _PROJECTION = "=", "@"
_INTEGERS = {f"{sign}{width}" for sign in "iu" for width in (8, 16, 32, 64, 128, "size")}
_LITERALS = {"{integer}": _INTEGERS, "{float}": {"f32", "f64"}}
PRIMITIVES = {*_INTEGERS, *_LITERALS, "f32", "f64", "bool", "char"}


class Named(Instance, frozen=True):
    """One of the types that a macro declares as `$name`. A plain `Instance` of that definition may be any of them."""

    name: str = ""


def binding(name: str, value: Value) -> Value:
    return External(_BINDING + name, (value,))


def bindings_of(trait: Instance | External) -> dict[str, Value]:
    return {it.name[1:]: it.arguments[0] for it in trait.arguments if isinstance(it, External) and is_binding(it)}


def is_binding(value: Value) -> bool:
    return isinstance(value, External) and value.name[:1] == _BINDING


def projection(base: Value, name: str) -> Value:
    return External(_PROJECTION + name, (base,))


def projected(value: Value) -> tuple[Value, str] | None:
    if isinstance(value, External) and value.name[:1] == _PROJECTION:
        return value.arguments[0], value.name[1:]
    return None


def trait_of(value: Value) -> Symbol | None:
    return value.symbol if isinstance(value, Instance) and value.symbol.definition.kind == "trait" else None


def is_abstract(value: Value) -> bool:
    """Whether only the bounds of a type are known."""
    return isinstance(value, TypeParameter | Merged) or bool(trait_of(value) or projected(value))


def is_vague(value: Value) -> bool:
    return isinstance(value, Sentinel | Union) or (isinstance(value, External) and not value.name)


def has_holes(value: Value) -> bool:
    if isinstance(value, Instance) and not value.arguments and not trait_of(value):
        return bool(value.symbol.definition.type_parameters)
    return is_vague(value) or any(map(has_holes, inner_values(value)))


def head(value: Value) -> str:
    """The name under which the impls for a type are published."""
    if isinstance(value, Instance):
        return value.name if isinstance(value, Named) else value.symbol.definition.name
    if isinstance(value, External):
        return value.name.rpartition(":")[2]
    return "Tuple" if isinstance(value, Tuple) else "Fn" if isinstance(value, Signature | Function) else ""


def with_inner(value: Value, inner: tuple[Value, ...]) -> Value:
    if isinstance(value, Instance | External):
        return replace(value, arguments=inner)
    if isinstance(value, Signature):
        return Signature(inner[:-1], inner[-1])
    return Tuple(inner) if isinstance(value, Tuple) else Merged(inner) if isinstance(value, Merged) else value


def filled(value: Value, other: Value) -> Value:
    """A type, with what it leaves open taken from another view of it."""
    if is_vague(value) or (isinstance(value, External) and value.name in _LITERALS and head(other) in PRIMITIVES):
        return value if isinstance(other, Sentinel) else other
    ours, theirs = inner_values(value), inner_values(other)
    if not theirs or type(value) is not type(other) or head(value) != head(other):
        return value
    if isinstance(value, Instance) and isinstance(other, Instance) and value.symbol is not other.symbol:
        return value
    return with_inner(value, (*map(filled, ours, theirs), *ours[len(theirs) :], *theirs[len(ours) :]))


def compare(pattern: Value, value: Value, free: TypeArguments) -> int:
    """Whether two types can be the same. The parameters in `free` take whatever stands in their place."""
    if isinstance(pattern, TypeParameter) and pattern.symbol in free:
        before = free[pattern.symbol]
        free[pattern.symbol] = filled(before, value)
        return FITS if is_vague(before) else compare(before, value, {})
    if is_vague(pattern) or is_vague(value):
        return UNSURE
    if isinstance(value, Merged) or isinstance(pattern, Merged):
        first, second = (it.parts[0] if isinstance(it, Merged) else it for it in (pattern, value))
        return compare(first, second, free)
    same = _same_head(pattern, value)
    if same == MISFIT:
        return MISFIT
    inner = [compare(a, b, free) for a, b in zip(inner_values(pattern), inner_values(value), strict=False)]
    return min([same, *inner, UNSURE if inner_values(pattern) and not inner else FITS])


def shape_of(type_: Value | None, depth: int = SHAPE_DEPTH) -> Shape:
    """Two types whose shapes do not overlap are a misfit for `compare`."""
    if not depth or not isinstance(type_, Instance | External | Tuple) or is_vague(type_) or projected(type_):
        return ANY_SHAPE
    parts = tuple([shape_of(inner, depth - 1) for inner in inner_values(type_)])
    if isinstance(type_, Instance):
        # What a macro declares as `$name` may stand for another definition.
        return ANY_SHAPE if type_.symbol.definition.name.startswith("$") else {type_.symbol: parts}
    return dict.fromkeys([head(type_), *_LITERALS.get(head(type_), ())], parts)


def _same_head(pattern: Value, value: Value) -> int:
    if isinstance(pattern, Instance) and isinstance(value, Instance) and pattern.symbol is value.symbol:
        return (
            MISFIT if isinstance(pattern, Named) and isinstance(value, Named) and pattern.name != value.name else FITS
        )
    if isinstance(pattern, External) and isinstance(value, External):
        if pattern.name == value.name:
            return FITS
        # One type may be imported by two paths.
        alike = pattern.name in _LITERALS.get(value.name, ()) or head(pattern) == head(value)
        distinct = pattern.name.startswith("std::") and value.name.startswith("std::")
        return UNSURE if (alike and not distinct) or projected(pattern) else MISFIT
    if isinstance(pattern, Tuple) and isinstance(value, Tuple):
        return FITS if len(pattern.items) == len(value.items) else MISFIT
    if isinstance(pattern, Signature) and isinstance(value, Signature | Function):
        return UNSURE
    return FITS if pattern == value else UNSURE if projected(pattern) else MISFIT
