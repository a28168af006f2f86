"""The keys and flags by which the adapter tells the rules what a name alone cannot."""

from typing import Final

from graphmind.syntax.facts import Flag

# Prefixes of member keys.
STATIC: Final = "static "  # On the class, function or object itself, rather than on its instances.
EXPORT: Final = "export "
WHOLE_EXPORT: Final = "export ="  # `module.exports = ...` or `export = ...`.

# Members that have no name.
AUGMENTED: Final = "module of"  # Of `declare module "name"`: the module that it adds to.
CALL: Final = "()"
NEW: Final = "new()"
INDEX: Final = "[]"
ITERATOR: Final = "[Symbol.iterator]"
ASYNC_ITERATOR: Final = "[Symbol.asyncIterator]"

# Prefixes of published keys.
GLOBAL: Final = "global "  # Declared to be visible everywhere.
SCRIPT: Final = "script "  # At the top of a file that is not a module.
AMBIENT: Final = "module "  # `declare module "name"`.
AUGMENTATION: Final = "augmentation "  # Interfaces that are added to another module's.
EXTENSION: Final = "extension "  # Members that are assigned to something from another file.

EXPANDED: Final = Flag.LANGUAGE  # A variable or module that has members assigned to it.
IS_MODULE: Final = Flag.LANGUAGE << 1  # A file that imports or exports.
OF_SIGNATURE: Final = Flag.LANGUAGE << 2  # A type parameter of a function type or a closure.
