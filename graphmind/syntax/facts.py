"""Declares the facts that a walker extracts from one file's syntax tree, in terms that are the same for every language.

Every receiver, type and import is a small expression. Each file has one table of expressions, which refer to each other
by their position in the table. So equal expressions are stored and evaluated once. Local variables do not appear,
because the walker replaces each read of a variable by the values that the variable can hold there.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from msgspec import Struct

from graphmind.store.node_facts import ImportTiming

Expr = int
"""An `Expr` is a position in `Facts.expressions`."""

# Every file's table starts with these three expressions. `Op` describes them.
UNKNOWN: Final = 0
NULL: Final = 1
EXTERNAL: Final = 2


class Op:
    """Names the operations. An expression is a tuple of an operation and the operands that its comment lists."""

    UNKNOWN: Final = 0
    NULL: Final = 1  # This is None, null or nil, and adds nothing to a union.
    EXTERNAL: Final = 2  # This is a value of some type outside the workspace, such as a number.
    DEFINITION: Final = 3  # (definition)
    HELD: Final = 4  # (definition, value): a variable together with the value that it holds at this point.
    NAME: Final = 5  # (definition, name): a name that is not local, looked up outwards from that definition.
    BUILTIN: Final = 6  # (name): a name of the standard library, even if the code shadows that name.
    IMPORT: Final = 7  # (module as written)
    MEMBER: Final = 8  # (owner, name)
    CALL: Final = 9  # (callee, arguments)
    ARGUMENTS: Final = 10  # (values, keywords, type arguments); keywords is empty or one per value, "*" for a spread.
    INSTANCE: Final = 11  # (type, type arguments): a value of that type.
    TYPE: Final = 12  # (value): the type of that value.
    SELF: Final = 13  # (class definition): the receiver inside that class.
    SUPER: Final = 14  # (class definition)
    UNION: Final = 15  # (values): any one of the values.
    MERGED: Final = 16  # (values): all the values at once, as in an intersection type.
    TUPLE: Final = 17  # (values)
    RECORD: Final = 18  # (names, values): an object literal or its type.
    SIGNATURE: Final = 19  # (parameter values, result): a closure or a function type.
    INDEX: Final = 20  # (container, arguments)
    ITEM: Final = 21  # (container, position): one part of a value that is destructured.
    ELEMENT: Final = 22  # (iterable): what a loop over it yields.
    AWAIT: Final = 23  # (value)
    EXPECTED: Final = 24  # (callee, earlier arguments, keyword, count): the type that the next argument should have.
    INPUT: Final = 25  # (callable, position): the type of one of its parameters.
    OUTPUT: Final = 26  # (callable): the type of its result.
    NARROW: Final = 27  # (value, value of the tested type): the value after a type test that succeeded.
    EXCLUDE: Final = 28  # (value, value of the tested type): the value after a type test that failed.
    ASSIGNED: Final = 29  # (declared value, assigned value): a typed variable after an assignment.
    LATER: Final = 30  # (value): a placeholder that was filled in after its first use, so it may be cyclic.
    SPECIAL: Final = 31  # (name, values, text): evaluated by the language's `evaluate_<name>`.


# Each letter is one operand: `e` is an expression, `E` a list of them, `d` a definition, and `-` plain data.
OPERANDS: Final = {
    Op.UNKNOWN: "",
    Op.NULL: "",
    Op.EXTERNAL: "",
    Op.DEFINITION: "d",
    Op.HELD: "de",
    Op.NAME: "d-",
    Op.BUILTIN: "-",
    Op.IMPORT: "-",
    Op.MEMBER: "e-",
    Op.CALL: "ee",
    Op.ARGUMENTS: "E-E",
    Op.INSTANCE: "eE",
    Op.TYPE: "e",
    Op.SELF: "d",
    Op.SUPER: "d",
    Op.UNION: "E",
    Op.MERGED: "E",
    Op.TUPLE: "E",
    Op.RECORD: "-E",
    Op.SIGNATURE: "Ee",
    Op.INDEX: "ee",
    Op.ITEM: "e-",
    Op.ELEMENT: "e",
    Op.AWAIT: "e",
    Op.EXPECTED: "ee--",
    Op.INPUT: "e-",
    Op.OUTPUT: "e",
    Op.NARROW: "ee",
    Op.EXCLUDE: "ee",
    Op.ASSIGNED: "ee",
    Op.LATER: "e",
    Op.SPECIAL: "-E-",
}

# These group the kinds of definition by how they behave.
SCOPE_KINDS: Final = frozenset({"module", "namespace"})
CLASS_KINDS: Final = frozenset({"class", "interface", "struct", "enum", "trait"})
FUNCTION_KINDS: Final = frozenset({"function", "method", "constructor", "macro"})
VARIABLE_KINDS: Final = frozenset({"variable", "constant", "field", "property"})
ALIAS: Final = "type"
TYPE_PARAMETER: Final = "type parameter"


class Flag:
    """Names the bits of `Definition.flags`, which the resolver reads. A language's own bits start at `CUSTOM`.

    The flags that readers of the graph see are `NodeFlag`s, and are kept on the `Outline`.
    """

    HIDDEN: Final = 1  # The resolver needs the definition, but it is not a node of the graph.
    STATIC: Final = 2  # It takes no `this` or `self`, so calls to it are not dispatched dynamically.
    RECEIVER: Final = 4  # Its first parameter is `self`, which a call such as `Cart.total(cart)` passes explicitly.
    OVERLOAD: Final = 8  # It is a signature without a body. It shares the id of its function's node.
    PRIVATE: Final = 16  # No subclass can override it.
    CUSTOM: Final = 256


class Parameter(Struct, array_like=True, gc=False):
    name: str
    type: Expr = UNKNOWN
    optional: bool = False
    rest: bool = False  # It takes all further arguments, and `type` is the type of each.


class Definition(Struct, array_like=True, omit_defaults=True, gc=False):
    """Holds what the resolver needs of a definition. There is no line number, so moving code changes nothing here."""

    id: int
    name: str
    kind: str
    parent: int
    flags: int = 0
    type: Expr = UNKNOWN  # This is the declared type of a variable or result, an alias's target, or a bound.
    value: Expr = UNKNOWN  # This is the union of the values that a variable is assigned or a function returns.
    parameters: list[Parameter] = []
    bases: list[Expr] = []
    members: dict[str, list[Expr]] = {}
    type_parameters: list[int] = []
    wildcards: list[Expr] = []  # All the names in these scopes are visible here, as after `from x import *`.

    @property
    def is_node(self) -> bool:
        return self.flags & (Flag.HIDDEN | Flag.OVERLOAD) != Flag.HIDDEN


def node_id(definitions: Sequence[Definition], position: int) -> int:
    """Returns a definition's id. For a hidden definition, returns the id of the nearest enclosing node of the graph."""
    while not definitions[position].is_node:
        position = definitions[position].parent
    return definitions[position].id


class Facts(Struct, array_like=True, gc=False):
    """Holds all that other files can learn from a file. Definition 0 is the file itself."""

    definitions: list[Definition]
    expressions: list[tuple[Any, ...]]
    published: dict[str, list[Expr]]  # Any file can look these values up by a global key, such as a qualified name.


class WildcardImports(Struct, array_like=True, gc=False):
    """Holds only a file's wildcard imports, so that a chain of includes is followed without loading all its facts."""

    wildcards: list[Sequence[Any]]


def wildcard_imports_of(facts: Facts) -> WildcardImports | None:
    module = facts.definitions[0]
    return WildcardImports([facts.expressions[wildcard] for wildcard in module.wildcards]) if module.wildcards else None


class Use(Struct, array_like=True, gc=False):
    """Records one use of a name."""

    kind: str  # It is `calls`, `references`, `imports`, `extends` or `implements`.
    expr: Expr
    name: str
    line: int
    col: int
    owner: int  # This is the position of the definition whose code holds the use.
    arguments: Expr = UNKNOWN  # A call's arguments are recorded only if they may decide between overloads.


class Import(Struct, array_like=True, gc=False):
    line: int
    module: str
    name: str | None
    alias: str | None
    source: Expr  # This is the imported module.
    bound: Expr  # This is what the import binds: the module, or a name in it.
    timing: str = ImportTiming.LOAD


class Uses(Struct, array_like=True, gc=False):
    """Holds a file's uses and imports, which only the resolution of that file reads."""

    uses: list[Use]
    imports: list[Import]


class Outline(Struct, array_like=True, gc=False):
    """Holds what the index stores of a definition. Its fields are those of `Node`, without the file and the rank."""

    id: int
    parent: int  # It is 0 for the file itself.
    name: str
    label: str  # This is the name as qualified within the file, such as `Model.save`.
    qualified_name: str
    kind: str
    line: int
    col: int
    line_start: int
    line_end: int
    signature: str
    doc: str
    flags: int = 0
    parameters: str = ""
    decorators: str = ""
    preamble_line: int = 0
