"""Defines the flags and member keys that the Java and C# walkers share with their resolution rules.

A method, a variable and a type may share a name, so each kind has its own form of key. A method's key is `spin()` and a
variable's is `spin`. A type's key is ``Wheel`0``, where the number counts its type parameters.

To publish a definition is to store it under a key by which other files can find it.
"""

from __future__ import annotations

from typing import Final

from graphmind.syntax.facts import Flag

# These are flags of a definition.
ABSTRACT: Final = Flag.CUSTOM
FINAL: Final = Flag.CUSTOM << 1
PROTECTED: Final = Flag.CUSTOM << 2
PACKAGE_PRIVATE: Final = Flag.CUSTOM << 3
PARTIAL: Final = Flag.CUSTOM << 4
EXTENSION: Final = Flag.CUSTOM << 5
OVERRIDE: Final = Flag.CUSTOM << 6
DELEGATE: Final = Flag.CUSTOM << 7
CONTRAVARIANT: Final = Flag.CUSTOM << 8
CONDITIONAL: Final = Flag.CUSTOM << 9  # The declaration is inside `#if`, so only some builds have it.

# These are the keys of definitions that have no name of their own.
CONSTRUCTOR: Final = "<init>"
INDEXER: Final = "this[]"
CONVERSION: Final = "implicit operator"
GLOBAL_USINGS: Final = "global using"

# These are the names of built-in types that no class declares. A primitive type uses its own keyword as its name. A
# tuple or an anonymous object is named after its fields, as in `(a,b)`.
ARRAY: Final = "[]"
WILDCARD: Final = "?"
LOWER_BOUND: Final = "? super"
BY_REFERENCE: Final = "ref"
INTEGER_LITERAL: Final = "literal"
COLLECTION_LITERAL: Final = "[..]"


def method_key(name: str) -> str:
    return f"{name}()"


def type_key(name: str, arity: int = 0) -> str:
    return f"{name}`{arity}"


def is_type_key(key: str) -> bool:
    return "`" in key


def is_method_key(key: str) -> bool:
    return key[-2:] == "()"


def name_in_key(key: str) -> str:
    """Returns the name in a type's or a method's key."""
    return key.partition("`")[0].removesuffix("()")


def qualified(namespace: str, key: str) -> str:
    return f"{namespace}.{key}" if namespace else key


def static_import_key(name: str) -> str:
    """Returns the key for a file's static imports of a name. Its value lists the classes that supply the name."""
    return f"import {name}"


def explicit_implementation_key(key: str) -> str:
    """Returns the key of an explicit interface implementation, which cannot be found by its plain name."""
    return f"explicit {key}"


def nested_part_key(key: str) -> str:
    """Returns the key under which each part of a nested partial class is published."""
    return f"partial {key}"


def declaring_namespaces_key(key: str) -> str:
    """Returns the key that lists the namespaces which declare a type or an extension method."""
    return f"namespaces of {key}"


def namespace_key(name: str) -> str:
    """Returns the key that a file publishes if it declares this namespace or a namespace nested in it."""
    return f"namespace {name}"
