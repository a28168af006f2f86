"""What the Go adapter and its rules agree on: flags, reserved members and the keys under which files publish."""

from graphmind.syntax.facts import Flag

DEFINED = Flag.LANGUAGE  # A type of its own, where kind "type" would otherwise mean an alias.
ANONYMOUS = Flag.LANGUAGE << 1

# Members of a file that no name can reach.
PACKAGE = "//package"
BUILD = "//build"
IMPORTS = "//imports"
# And one of a method: the name of its type.
RECEIVER = "//receiver"

# The kind of use of `name` in `name[x](y)`: a call if it is a generic function, and otherwise a reference.
INDEXED_CALL = "calls indexed"

# Unnamed types are external ones with these names.
SLICE, MAP, CHANNEL = "[]", "map", "chan"


def files_key(folder: str) -> str:
    return f"go files {folder}"


def name_key(folder: str, package: str, name: str) -> str:
    return f"go name {folder} {package}.{name}"


def methods_key(folder: str, package: str, type_: str) -> str:
    """Methods that are declared away from their type, and aliases that may have some."""
    return f"go methods {folder} {package}.{type_}"


def requires_key(method: str) -> str:
    """Interfaces, by one of their methods."""
    return f"go requires {method}"


def embeds_key(interface: str) -> str:
    """Interfaces with no method of their own, by those that they embed."""
    return f"go embeds {interface}"
