"""The names under which the Rust adapter stores what the Rust rules look up."""

from typing import Final

from graphmind.syntax.facts import Flag

# One name can mean a type or module, a value, a macro and a field at once. A suffix tells them apart.
TYPE: Final = ""
VALUE: Final = "()"
MACRO: Final = "!"
FIELD: Final = "."
PRIVATE: Final = "-"  # Before the key of an item that only its module, and those inside it, can see.

# Members that are no names.
GLOBS: Final = "*"
UNNAMED: Final = "_"  # Traits that are in scope, but not under their own name.
CONDITION: Final = "#cfg"
WHERE: Final = "#where"  # Pairs of a type and a bound.
EXPANSIONS: Final = "#macros"  # Those used where items stand.
RULES: Final = "#rules"
EXTERN: Final = "#extern "  # Before the name of an `extern crate`.

# Published keys, each followed by a name or a path.
IMPLS: Final = "rust impl "  # By the last name of the type.
ANY_TYPE: Final = "*"  # In its place, for a blanket impl.
ALIASES: Final = "rust alias "  # The other names of a type.
EXTENSIONS: Final = "rust extension "  # The traits that declare a method.
EXPANDED: Final = "rust expanded "  # The uses of macros, by their own name and those of the types in them.
MACROS: Final = "rust macro "
MODULES: Final = "rust mod "  # The declarations that lead to a file.
OTHER_MODULES: Final = "rust other mod "  # Those that do by `#[path]`, or only if they stand in a crate root.

# Kinds of hidden definition.
IMPL: Final = "impl"
DECLARATION: Final = "mod"
BLOCK: Final = "block"

VARIANT: Final = Flag.LANGUAGE
POSITIONAL: Final = Flag.LANGUAGE << 1  # A struct or variant that is built by a call.
BORROWED: Final = Flag.LANGUAGE << 2  # An impl for a reference, or a method that takes `self` by one.
UNWRAPS: Final = Flag.LANGUAGE << 3  # A macro that does what `?` does.


def bare(key: str) -> str:
    return key.rstrip("()!.")
