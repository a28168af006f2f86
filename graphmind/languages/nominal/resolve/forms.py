"""Values for the types that no class declares, and for arguments that have no type of their own."""

from __future__ import annotations

from typing import Final

from graphmind.languages.nominal.syntax import keys
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Package,
    Signature,
    Value,
    inner_values,
)


class Form(External, frozen=True):
    """A primitive, an array, a wildcard or a tuple."""


class Lambda(Signature, frozen=True):
    valued: bool = False  # Its body is a value that cannot be dropped.


class Group(Value, frozen=True):
    """The overloads that a method reference names, or the class whose constructors it names."""

    named: Value


class Extension(Function, frozen=True):
    """A static method called as if on its first argument, which is its receiver."""


VOID: Final = Form("void")
INT: Final = Form("int")
WILDCARD: Final = Form(keys.WILDCARD)


def array_of(element: Value) -> Form:
    return Form(keys.ARRAY, (element,))


def inside(value: Value, form: str) -> Value | None:
    """What an array holds, or what a bound or a reference is of."""
    return value.arguments[0] if isinstance(value, Form) and value.name == form and value.arguments else None


def short_name(value: External) -> str:
    """What every spelling of a type has in common: not its namespace, nor the names of a tuple's items."""
    return "(" if value.name[:1] == "(" else value.name.rpartition(".")[2]


def is_vague(value: Value) -> bool:
    """Whether not even the name of the value's type is known."""
    if isinstance(value, External):
        return not value.name
    return value is UNKNOWN or value is NEVER or isinstance(value, Package | ExternalMember)


def has_gaps(value: Value) -> bool:
    return value is UNKNOWN or any(map(has_gaps, inner_values(value)))


def has_flag(symbol: Symbol, flag: int) -> bool:
    return bool(symbol.definition.flags & flag)


def is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"
