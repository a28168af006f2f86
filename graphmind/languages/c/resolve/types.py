"""Represents C's pointer, `const` and arithmetic types as `External` values with reserved names.

For example, `char *` is an `External` named `*`, whose one argument is an `External` named `char`.
"""

from __future__ import annotations

from graphmind.resolve.values import NEVER, NULL, UNKNOWN, External, Value

_POINTER, _CONST = "*", "const"

# Integer promotion converts these types to `int`.
SMALL_INTEGERS = ("bool", "char", "signed char", "unsigned char", "short", "unsigned short", "wchar_t")
INTEGERS = ("zero", *SMALL_INTEGERS, "int", "unsigned", "long", "unsigned long", "long long", "unsigned long long")
# The arithmetic types are ordered from narrow to wide. `zero` is the type of the literal 0, which is also a null
# pointer.
ARITHMETIC_TYPES = (*INTEGERS, "float", "double", "long double")


def pointer_to(target: Value) -> Value:
    return External(_POINTER, (target,))


def pointee(value: Value) -> Value | None:
    value = remove_const(value)
    return value.arguments[0] if isinstance(value, External) and value.name == _POINTER and value.arguments else None


def add_const(value: Value) -> Value:
    return value if value in (UNKNOWN, NULL, NEVER) or is_const(value) else External(_CONST, (value,))


def is_const(value: Value | None) -> bool:
    return isinstance(value, External) and value.name == _CONST and bool(value.arguments)


def remove_const(value: Value) -> Value:
    while isinstance(value, External) and value.name == _CONST and value.arguments:
        value = value.arguments[0]
    return value


def arithmetic_name(value: Value) -> str:
    """Returns the name of an arithmetic type, or "" for any other type."""
    value = remove_const(value)
    return value.name if isinstance(value, External) and value.name in ARITHMETIC_TYPES else ""
