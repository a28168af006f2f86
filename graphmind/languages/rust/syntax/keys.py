"""Defines the keys, kinds and flags that the Rust walker writes and the resolver reads."""

from typing import Final

from graphmind.syntax.facts import Flag

# One name can mean a type or module, a value, a macro and a field at once. A suffix gives its namespace.
TYPE: Final = ""
VALUE: Final = "()"
MACRO: Final = "!"
FIELD: Final = "."
PRIVATE: Final = "-"  # This prefix marks an item that only its module, and the modules inside that, can see.

# These are member keys that no identifier can spell.
GLOBS: Final = "*"
UNNAMED: Final = "_"  # It holds the traits that are in scope, but not under their own name.
CONDITION: Final = "#cfg"
WHERE: Final = "#where"  # It holds the `where` predicates, as pairs of a type and a bound.
EXPANSIONS: Final = "#macros"  # It holds the macro invocations in item position.
RULES: Final = "#rules"
EXTERN: Final = "#extern "  # The name of an `extern crate` follows it.

# These are prefixes of the keys that a file publishes, so that other files can look them up. A name or a path follows
# each prefix.
IMPLS: Final = "rust impl "  # It finds impls by the last name of their type.
ANY_TYPE: Final = "*"  # It replaces the type's name for a blanket impl.
ALIASES: Final = "rust alias "  # It finds the other names of a type.
EXTENSIONS: Final = "rust extension "  # It finds the traits that declare a method.
# It finds macro invocations by the macro's name, or by the name of a type in their arguments.
EXPANDED: Final = "rust expanded "
MACROS: Final = "rust macro "
MODULES: Final = "rust mod "  # It finds the `mod` declarations that load a file.
# It finds the `mod` declarations that load a file by `#[path]`, and those that would load it only from a crate root.
OTHER_MODULES: Final = "rust other mod "

# These are kinds of hidden definition.
IMPL: Final = "impl"
DECLARATION: Final = "mod"
BLOCK: Final = "block"

# These are flags of a definition.
VARIANT: Final = Flag.LANGUAGE
POSITIONAL: Final = Flag.LANGUAGE << 1  # It is a tuple struct or tuple variant, which a call constructs.
BORROWED: Final = Flag.LANGUAGE << 2  # It is an impl for a reference, or a method that takes `&self`.
UNWRAPS: Final = Flag.LANGUAGE << 3  # It is a macro that does what `?` does.


def strip_suffix(key: str) -> str:
    """Returns the name in a key, without the suffix for its namespace."""
    return key.rstrip("()!.")
