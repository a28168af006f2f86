"""The terms in which the Java and C# adapters speak to their rules.

A method, a type and a variable may share a name, so each has its own key: `spin()`, ``Wheel`0`` and `spin`.
"""

from __future__ import annotations

from typing import Final

from graphmind.syntax.facts import Flag

ABSTRACT: Final = Flag.LANGUAGE
FINAL: Final = Flag.LANGUAGE << 1
PROTECTED: Final = Flag.LANGUAGE << 2
PACKAGE_PRIVATE: Final = Flag.LANGUAGE << 3
PARTIAL: Final = Flag.LANGUAGE << 4
EXTENSION: Final = Flag.LANGUAGE << 5
OVERRIDE: Final = Flag.LANGUAGE << 6
DELEGATE: Final = Flag.LANGUAGE << 7
CONTRAVARIANT: Final = Flag.LANGUAGE << 8
CONDITIONAL: Final = Flag.LANGUAGE << 9  # Only some builds have it.

CONSTRUCTOR: Final = "<init>"
INDEXER: Final = "this[]"
CONVERSION: Final = "implicit operator"
GLOBAL_USINGS: Final = "global using"

# Types that no class declares, beside the primitives. A tuple or an anonymous object is named by its fields: `(a,b)`.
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


def bare(key: str) -> str:
    return key.partition("`")[0].removesuffix("()")


def qualified(namespace: str, key: str) -> str:
    return f"{namespace}.{key}" if namespace else key


def imported_key(name: str) -> str:
    """Holds the classes from which a static import takes this name."""
    return f"import {name}"


def explicit_key(key: str) -> str:
    """Holds the members that implement an interface's without being members of the class."""
    return f"explicit {key}"


def nested_part_key(key: str) -> str:
    """Finds the parts of the partial classes of this name that lie in other classes."""
    return f"partial {key}"


def homes_key(key: str) -> str:
    """Finds the namespaces that have a type or an extension method of this name."""
    return f"homes {key}"


def namespace_key(name: str) -> str:
    """Published by every file that opens a namespace."""
    return f"namespace {name}"
