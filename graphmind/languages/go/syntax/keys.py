"""Defines the flags and keys that the Go walker writes and the resolver reads.

The functions build keys for publishing. To publish a value is to store it under a key by which any other file can look
it up.
"""

from graphmind.syntax.facts import Flag

DEFINED_TYPE = Flag.CUSTOM  # This flag marks a defined type (`type A B`), as opposed to an alias (`type A = B`).
ANONYMOUS = Flag.CUSTOM << 1  # This flag marks a struct or interface that is written inline, without a name.

# A file's package name, build constraint and imports are stored as members of the file, under these keys. The slashes
# keep the keys from clashing with a Go identifier.
PACKAGE = "//package"
BUILD = "//build"
IMPORTS = "//imports"
# The name of a method's receiver type, such as `Tile` for `(t *Tile)`, is stored on the method under this key.
RECEIVER = "//receiver"

# In `name[x](y)`, the use of `name` is recorded with this kind. The resolver makes the use a call if `name` is a
# generic function, and otherwise a reference.
INDEXED_CALL = "calls indexed"

# Slices, maps and channels are represented as external types with these names.
SLICE, MAP, CHANNEL = "[]", "map", "chan"


def package_files_key(folder: str) -> str:
    """Returns the key under which each non-test file in a folder publishes its package name."""
    return f"go files {folder}"


def name_key(folder: str, package: str, name: str) -> str:
    """Returns the key under which a package-level declaration is published."""
    return f"go name {folder} {package}.{name}"


def methods_key(folder: str, package: str, type_: str) -> str:
    """Returns the key for a type's aliases, and for its methods that are declared in other files."""
    return f"go methods {folder} {package}.{type_}"


def interfaces_by_method_key(method: str) -> str:
    """Returns the key under which interfaces that require this method are published."""
    return f"go requires {method}"


def embedding_interfaces_key(interface: str) -> str:
    """Returns the key for the interfaces that embed the named interface and declare no method of their own."""
    return f"go embeds {interface}"
