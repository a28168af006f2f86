"""Defines the keys and flags that the TypeScript walker writes and the resolver reads.

A member key is the name under which a definition stores one of its members, such as `static create`. A published key is
the name under which a file offers a value to all other files, such as `global fetch`.
"""

from typing import Final

from graphmind.syntax.facts import Flag

# These prefixes mark the keys of static members and of exports.
STATIC: Final = "static "  # The member is on the class, function or object itself, and not on its instances.
EXPORT: Final = "export "
EXPORT_ASSIGNMENT: Final = "export ="  # This member holds the value of `module.exports = ...` or `export = ...`.

# These are the keys of members that have no name.
AUGMENTED: Final = "module of"  # In `declare module "name"`, this holds the module that the block adds to.
CALL: Final = "()"
NEW: Final = "new()"
INDEX: Final = "[]"
ITERATOR: Final = "[Symbol.iterator]"
ASYNC_ITERATOR: Final = "[Symbol.asyncIterator]"

# These are the prefixes of published keys.
GLOBAL: Final = "global "  # The name is declared to be visible everywhere.
SCRIPT: Final = "script "  # The name is declared at the top level of a file that is not a module.
AMBIENT: Final = "module "  # The name is a module that `declare module "name"` introduces.
AUGMENTATION: Final = "augmentation "  # The interface is merged into a type that another module declares.
EXTENSION: Final = "extension "  # The member is assigned to an object that another file defines.

# These are bits of a definition's flags.
HAS_ASSIGNED_MEMBERS: Final = Flag.CUSTOM  # Members are assigned to this variable or module.
IS_MODULE: Final = Flag.CUSTOM << 1  # This file has an import or an export.
SIGNATURE_TYPE_PARAMETER: Final = Flag.CUSTOM << 2  # This type parameter belongs to a function type or a closure.
