"""Defines the keys, kinds and flags that the Rust walker writes and the resolver reads.

A key is the string under which a definition stores a member, such as `len()` for a function.
"""

from typing import Final

from graphmind.syntax.facts import Flag

# One name can mean a type or module, a value, a macro and a field at once. A key's suffix tells these namespaces apart.
TYPE: Final = ""
VALUE: Final = "()"
MACRO: Final = "!"
FIELD: Final = "."
PRIVATE: Final = "-"  # This prefix marks an item that is visible only in its module and that module's submodules.

# These keys store facts about a definition. They are not valid identifiers, so they cannot clash with real members.
GLOBS: Final = "*"  # It holds the `use module::*` imports.
RENAMED_TRAITS: Final = "_"  # It holds the traits imported with `use Trait as _` or under another name.
CONDITION: Final = "#cfg"  # It holds the `cfg` predicates around the definition.
WHERE: Final = "#where"  # It holds the `where` predicates, as pairs of a type and a bound.
EXPANSIONS: Final = "#macros"  # It holds the macro invocations that may generate items.
RULES: Final = "#rules"  # It holds the rules of a `macro_rules!`.
EXTERN: Final = "#extern "  # The name of an `extern crate` follows it.

# These are prefixes of the keys that a file publishes, so that other files can look them up. A name or a path follows
# each prefix.
IMPLS: Final = "rust impl "  # It finds impls by the name of their type, without its path.
ANY_TYPE: Final = "*"  # It follows `IMPLS` in place of a type's name for `impl<T> Trait for T`.
ALIASES: Final = "rust alias "  # It finds the aliases of a type.
TRAITS_BY_METHOD: Final = "rust extension "  # It finds traits by the name of a method that they declare.
# It finds macro invocations by the macro's name, or by the name of a type in their arguments.
INVOCATIONS_BY_NAME: Final = "rust expanded "
MACROS: Final = "rust macro "  # It finds macro definitions by name.
MODULES: Final = "rust mod "  # It finds the `mod` declarations that load a file, by the file's path.
# It finds the remaining `mod` declarations for a file: declarations with `#[path]`, and declarations that load the
# file only if they are in a crate root.
OTHER_MODULES: Final = "rust other mod "

# These are kinds of definition that the resolver needs but that get no node in the graph.
IMPL: Final = "impl"
DECLARATION: Final = "mod"  # It is a `mod name;` line.
BLOCK: Final = "block"

# These are flags of a definition.
VARIANT: Final = Flag.CUSTOM  # It is a variant of an enum.
POSITIONAL: Final = Flag.CUSTOM << 1  # It is a tuple struct or tuple variant, which a call constructs.
BORROWED: Final = Flag.CUSTOM << 2  # It is an impl for a reference, or a method that takes `&self`.
UNWRAPS: Final = Flag.CUSTOM << 3  # It is a macro that does what `?` does.


def strip_suffix(key: str) -> str:
    """Returns the name in a key, without the suffix for its namespace."""
    return key.rstrip("()!.")
