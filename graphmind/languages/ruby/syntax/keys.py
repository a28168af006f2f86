"""Defines the keys and flags that the Ruby walker shares with the resolution rules.

An instance's members have the keys `name` and `@name`. The members of the class itself have `SINGLETON` in front.
A file publishes these keys, so that other files can find its definitions:

- `A::B` for a constant, and `A::B#` for each `class` or `module` body that adds members to it;
- `A::` for a constant whose definition is written with the path `A::`;
- `<B` for a class that mixes in a module named `B`;
- `#name` for a top-level method;
- the member's key for an instance variable.
"""

from graphmind.syntax.facts import Flag

SINGLETON = "self."
# A Ruby module is recorded with this kind, because the resolver takes the kind `module` to mean a file, which has no
# instances.
MODULE = "trait"

# These members hold facts about a definition. No name in Ruby code can reach them.
PATH = "<path>"  # This is the path in a definition such as `class A::B`.
SUPERCLASS = "<superclass>"
INCLUDE = "<include>"
PREPEND = "<prepend>"
EXTEND = "<extend>"
EXTEND_INCLUDERS = "<extend includers>"
MODULE_FUNCTIONS = "<module functions>"
BLOCK_SELF = "<block self>"  # On a method, this is `self` inside the block that the method runs.
REQUIRES = "<requires>"  # On a file, this lists the files that it loads.
INTERNAL_KEYS = frozenset({PATH, SUPERCLASS, INCLUDE, PREPEND, EXTEND, EXTEND_INCLUDERS, MODULE_FUNCTIONS})

# A block is passed as an argument under this keyword.
BLOCK = "&"

ALIASED = Flag.LANGUAGE  # The method is an alias, and its value is the original method.
REOPENED = Flag.LANGUAGE << 1  # The definition adds to the class that its path names, as `Foo.class_eval` does.
ANONYMOUS = Flag.LANGUAGE << 2
