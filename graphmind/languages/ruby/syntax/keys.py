"""Defines the keys and flags that the Ruby walker shares with the resolution rules.

A key is the string under which a class stores a member: `name` for a method and `@name` for an instance variable.
The members of the class itself have `SINGLETON` in front, as in `self.name`.

A file also publishes definitions under the following keys, so that other files can look them up:

- `A::B` for a constant, and `A::B#` for each `class` or `module` body that adds members to it;
- `A::` for each constant that is defined with a path into `A`, as in `class A::B`;
- `<B` for a class that mixes in a module named `B`;
- `#name` for a top-level method;
- `@name` or `self.@name` for an instance variable.
"""

from graphmind.syntax.facts import Flag

SINGLETON = "self."
# A Ruby module is recorded with this kind, because the resolver takes the kind `module` to mean a file, and a file
# cannot be the type of a value.
MODULE = "trait"

# These keys store facts about a definition. They are not valid Ruby names, so they cannot clash with real members.
PATH = "<path>"  # This is the path in a definition such as `class A::B`.
SUPERCLASS = "<superclass>"
INCLUDE = "<include>"
PREPEND = "<prepend>"
EXTEND = "<extend>"
EXTEND_ON_INCLUDE = "<extend includers>"  # These modules extend each class that includes this module.
MODULE_FUNCTIONS = "<module functions>"  # This key marks a module that calls `module_function`.
BLOCK_SELF = "<block self>"  # On a method, this is `self` inside the block that the method runs.
REQUIRES = "<requires>"  # On a file, this lists the files that it loads.
INTERNAL_KEYS = frozenset({PATH, SUPERCLASS, INCLUDE, PREPEND, EXTEND, EXTEND_ON_INCLUDE, MODULE_FUNCTIONS})

# A block is passed as an argument under this keyword.
BLOCK = "&"

ALIASED = Flag.CUSTOM  # The method is an alias, and its value is the original method.
REOPENED = Flag.CUSTOM << 1  # The definition adds to the class that its path names, as `Foo.class_eval` does.
ANONYMOUS = Flag.CUSTOM << 2  # The definition has no name, like the class that a `describe` block creates.
