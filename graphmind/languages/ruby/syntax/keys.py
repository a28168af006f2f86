"""What the Ruby adapter and the Ruby rules agree on.

A class's members are keyed `name` and `@name` for its instances, and with `SINGLETON` in front for the class itself.
Published keys are `A::B` for a constant, `A::B#` for an opening of a class that adds to it, `A::` for whatever is named
through `A`, `<B` for a class that mixes in a module called `B`, `#name` for a top-level method, and the member's
key for an instance variable.
"""

from graphmind.syntax.facts import Flag

SINGLETON = "self."
# The kind of a Ruby module in the facts. It has instances, unlike the `module` that is a file.
MODULE = "trait"

# Members that no name can reach.
PATH = "<path>"  # The name as written, where it is not just the definition's own.
SUPERCLASS = "<superclass>"
INCLUDE = "<include>"
PREPEND = "<prepend>"
EXTEND = "<extend>"
EXTEND_INCLUDERS = "<extend includers>"
MODULE_FUNCTIONS = "<module functions>"
BLOCK_SELF = "<block self>"  # Of a method: what `self` is where it runs the block that it captures.
REQUIRES = "<requires>"  # Of a file.
UNREACHABLE = frozenset({PATH, SUPERCLASS, INCLUDE, PREPEND, EXTEND, EXTEND_INCLUDERS, MODULE_FUNCTIONS})

# The keyword under which a block is passed as an argument.
BLOCK = "&"

ALIASED = Flag.LANGUAGE  # A method that is another name for its value.
REOPENED = Flag.LANGUAGE << 1  # Adds to a class that its path refers to, as `Foo.class_eval` does.
ANONYMOUS = Flag.LANGUAGE << 2
