"""Pointers, `const` and arithmetic types, as external types with reserved names."""

from __future__ import annotations

from graphmind.resolve.values import NEVER, NULL, UNKNOWN, External, Value

_POINTER, _CONST = "*", "const"

SMALL = ("bool", "char", "signed char", "unsigned char", "short", "unsigned short", "wchar_t")
INTEGERS = ("zero", *SMALL, "int", "unsigned", "long", "unsigned long", "long long", "unsigned long long")
NUMBERS = (*INTEGERS, "float", "double", "long double")  # From narrow to wide. `zero` is the literal 0.


def pointer(to: Value) -> Value:
    return External(_POINTER, (to,))


def pointee(value: Value) -> Value | None:
    value = plain(value)
    return value.arguments[0] if isinstance(value, External) and value.name == _POINTER and value.arguments else None


def constant(value: Value) -> Value:
    return value if value in (UNKNOWN, NULL, NEVER) or is_const(value) else External(_CONST, (value,))


def is_const(value: Value | None) -> bool:
    return isinstance(value, External) and value.name == _CONST and bool(value.arguments)


def plain(value: Value) -> Value:
    while isinstance(value, External) and value.name == _CONST and value.arguments:
        value = value.arguments[0]
    return value


def number(value: Value) -> str:
    """The name of an arithmetic type, or nothing."""
    value = plain(value)
    return value.name if isinstance(value, External) and value.name in NUMBERS else ""
