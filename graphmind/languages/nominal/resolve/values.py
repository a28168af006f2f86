"""Defines the values that the resolver needs only for Java and C#: built-in types, lambdas and method groups."""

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
    Variable,
    inner_values,
)


class BuiltinType(External, frozen=True):
    """This is a type that no class declares: a primitive, an array, a wildcard, a `ref` or a tuple."""


class Lambda(Signature, frozen=True):
    # This is true if the lambda cannot be used as a `void` function, as with `x -> x + 1`.
    """This is the signature of a lambda expression."""

    must_return_value: bool = False


class MethodGroup(Value, frozen=True):
    """This is a method reference. Its target is the named overloads or, for `Cart::new`, the named class."""

    target: Value


class ExtensionMethod(Function, frozen=True):
    """This is a C# extension method, whose receiver is passed as its first argument."""


VOID: Final = BuiltinType("void")
INT: Final = BuiltinType("int")
WILDCARD: Final = BuiltinType(keys.WILDCARD)


def array_of(element: Value) -> BuiltinType:
    return BuiltinType(keys.ARRAY, (element,))


def unwrap(value: Value, name: str) -> Value | None:
    """Returns the `T` in `T[]`, `? super T` or `ref T`. `name` says which of these kinds is expected.

    Returns None if the value is not of that kind.
    """
    return value.arguments[0] if isinstance(value, BuiltinType) and value.name == name and value.arguments else None


def short_name(value: External) -> str:
    """Returns a type's name without its namespace.

    Every tuple has the short name `(`, because `(int a, int b)` and `(int x, int y)` are the same type.
    """
    return "(" if value.name[:1] == "(" else value.name.rpartition(".")[2]


def is_unknown_type(value: Value) -> bool:
    """Returns whether a value's type is wholly unknown. An external type with a name counts as known."""
    if isinstance(value, External):
        return not value.name
    return value is UNKNOWN or value is NEVER or isinstance(value, Package | ExternalMember)


def contains_unknown(value: Value) -> bool:
    return value is UNKNOWN or any(map(contains_unknown, inner_values(value)))


def has_flag(symbol: Symbol, flag: int) -> bool:
    return bool(symbol.definition.flags & flag)


def member_symbols(member: Value | None) -> tuple[Symbol, ...]:
    """Returns the overloads of a method, or the one definition of a variable."""
    if isinstance(member, Function):
        return member.symbols
    return (member.symbol,) if isinstance(member, Variable) else ()


def is_interface(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.definition.kind == "interface"
