"""Defines the flags and keys that the Go walker writes and the resolver reads.

A member key names an entry of one definition. The functions build the keys of published values. To publish a value is
to store it under a key by which any other file can look it up.
"""

from graphmind.syntax.facts import Flag

DEFINED_TYPE = Flag.LANGUAGE  # This definition of kind "type" is a defined type, and not an alias.
ANONYMOUS = Flag.LANGUAGE << 1  # This struct or interface is a type literal, and has no name.

# These members of a file hold its package name, its build constraint and its imports. No identifier can spell them.
PACKAGE = "//package"
BUILD = "//build"
IMPORTS = "//imports"
# This member of a method holds the name of its receiver's base type.
RECEIVER = "//receiver"

# This is the kind of use of `name` in `name[x](y)`: a call if it is a generic function, and otherwise a reference.
INDEXED_CALL = "calls indexed"

# Slices, maps and channels are represented as external types with these names.
SLICE, MAP, CHANNEL = "[]", "map", "chan"


def files_key(folder: str) -> str:
    """Returns the key under which each file in a folder, other than a test, publishes its package name."""
    return f"go files {folder}"


def name_key(folder: str, package: str, name: str) -> str:
    """Returns the key under which a package-level declaration is published."""
    return f"go name {folder} {package}.{name}"


def methods_key(folder: str, package: str, type_: str) -> str:
    """Returns the key for a type's aliases, and for its methods that are declared in other files."""
    return f"go methods {folder} {package}.{type_}"


def requires_key(method: str) -> str:
    """Returns the key under which an interface is published by one of its methods."""
    return f"go requires {method}"


def embeds_key(interface: str) -> str:
    """Returns the key for the interfaces that embed this one and declare no method of their own."""
    return f"go embeds {interface}"
