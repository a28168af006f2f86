"""What one file says, in terms that no language owns.

Every receiver, type and import is a small expression. Expressions sit in one table per file and name each other by
position, so equal ones are stored and evaluated once. Local variables do not appear: the walker has already replaced
each read of one by the values that can reach it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from msgspec import Struct

from graphmind.store.node_facts import ImportTiming

Expr = int
"""A position in `Facts.expressions`."""

# Every table starts with these three.
UNKNOWN: Final = 0
NULL: Final = 1
EXTERNAL: Final = 2


class Op:
    """The first item of an expression. `OPERANDS` gives the layout of the rest."""

    UNKNOWN: Final = 0
    NULL: Final = 1  # None, null, nil: adds nothing to a union.
    EXTERNAL: Final = 2  # Some value of a type outside the workspace, such as a number.
    DEFINITION: Final = 3  # (definition)
    HELD: Final = 4  # (definition, value): a variable, at a point where its value is known.
    NAME: Final = 5  # (definition, name): a name that is not local, looked up outwards from that definition.
    BUILTIN: Final = 6  # (name): a name of the standard library, whatever shadows it.
    IMPORT: Final = 7  # (module as written)
    MEMBER: Final = 8  # (owner, name)
    CALL: Final = 9  # (callee, arguments)
    ARGUMENTS: Final = 10  # (values, keywords, type arguments); keywords is empty or one per value, "*" for a spread.
    INSTANCE: Final = 11  # (type, type arguments): a value of that type.
    TYPE: Final = 12  # (value): the type of that value.
    SELF: Final = 13  # (class definition): the receiver inside that class.
    SUPER: Final = 14  # (class definition)
    UNION: Final = 15  # (values): one of them.
    MERGED: Final = 16  # (values): all of them at once, as an intersection type is.
    TUPLE: Final = 17  # (values)
    RECORD: Final = 18  # (names, values): an object literal or its type.
    SIGNATURE: Final = 19  # (parameter values, result): a closure or a function type.
    INDEX: Final = 20  # (container, arguments)
    ITEM: Final = 21  # (container, position): one part of a value that is taken apart.
    ELEMENT: Final = 22  # (iterable)
    AWAIT: Final = 23  # (value)
    EXPECTED: Final = 24  # (callee, earlier arguments, keyword, count): what the callee wants for its next argument.
    INPUT: Final = 25  # (callable, position): the type of one of its parameters.
    OUTPUT: Final = 26  # (callable): the type of its result.
    NARROW: Final = 27  # (value, tested value): after a type test that held.
    EXCLUDE: Final = 28  # (value, tested value): after a type test that failed.
    ASSIGNED: Final = 29  # (declared value, assigned value)
    LATER: Final = 30  # (value): filled in after it was first used, so it may lead back to itself.
    SPECIAL: Final = 31  # (name, values, text): evaluated by the language's `evaluate_<name>`.


# e: an expression, E: a list of them, d: a definition, -: plain data.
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

# Kinds of definition, by how they behave.
SCOPE_KINDS: Final = frozenset({"module", "namespace"})
CLASS_KINDS: Final = frozenset({"class", "interface", "struct", "enum", "trait"})
FUNCTION_KINDS: Final = frozenset({"function", "method", "constructor", "macro"})
VARIABLE_KINDS: Final = frozenset({"variable", "constant", "field", "property"})
ALIAS: Final = "type"
TYPE_PARAMETER: Final = "type parameter"


class Flag:
    """Bits of `Definition.flags`. A language may define its own, from `LANGUAGE` upwards."""

    HIDDEN: Final = 1  # Needed to resolve, but not a node of the graph.
    STATIC: Final = 2  # Takes no receiver, and is not dispatched on one.
    RECEIVER: Final = 4  # Its first parameter is the receiver, passed by hand when called through the type.
    OVERLOAD: Final = 8  # A signature without a body; `Definition.id` is that of the node that stands for it.
    PRIVATE: Final = 16
    LANGUAGE: Final = 256


class Parameter(Struct, array_like=True, gc=False):
    name: str
    type: Expr = UNKNOWN
    optional: bool = False
    rest: bool = False  # Takes all further arguments; `type` is that of each.


class Definition(Struct, array_like=True, omit_defaults=True, gc=False):
    """What resolution needs to know of a definition. It holds no position, so moving code changes nothing here."""

    id: int
    name: str
    kind: str
    parent: int
    flags: int = 0
    type: Expr = UNKNOWN  # As declared: a variable's type, a function's result, an alias's target, a bound.
    value: Expr = UNKNOWN  # As inferred: all that a variable is given or a function returns.
    parameters: list[Parameter] = []
    bases: list[Expr] = []
    members: dict[str, list[Expr]] = {}
    type_parameters: list[int] = []
    wildcards: list[Expr] = []  # Scopes whose names are all visible in this one.

    @property
    def is_node(self) -> bool:
        return self.flags & (Flag.HIDDEN | Flag.OVERLOAD) != Flag.HIDDEN


def node_id(definitions: Sequence[Definition], position: int) -> int:
    """The id of the nearest definition, from this one outwards, that the graph shows."""
    while not definitions[position].is_node:
        position = definitions[position].parent
    return definitions[position].id


class Facts(Struct, array_like=True, gc=False):
    """All that other files can learn from a file. Definition 0 is the file itself."""

    definitions: list[Definition]
    expressions: list[tuple[Any, ...]]
    published: dict[str, list[Expr]]  # Found from anywhere by key, without knowing the file.


class Head(Struct, array_like=True, gc=False):
    """The expressions of a file's own wildcards: enough to follow includes without loading the rest."""

    wildcards: list[Sequence[Any]]


def head_of(facts: Facts) -> Head | None:
    module = facts.definitions[0]
    return Head([facts.expressions[it] for it in module.wildcards]) if module.wildcards else None


class Use(Struct, array_like=True, gc=False):
    """One mention of a name."""

    kind: str  # calls, references, imports, extends or implements.
    expr: Expr
    name: str
    line: int
    col: int
    owner: int
    arguments: Expr = UNKNOWN  # Given where they choose between overloads.


class Import(Struct, array_like=True, gc=False):
    line: int
    module: str
    name: str | None
    alias: str | None
    source: Expr  # The module.
    bound: Expr  # What the import brings in.
    timing: str = ImportTiming.LOAD


class Uses(Struct, array_like=True, gc=False):
    """What only the file's own resolution reads."""

    uses: list[Use]
    imports: list[Import]


class Outline(Struct, array_like=True, gc=False):
    """How a definition is shown to a reader."""

    id: int
    parent: int  # 0 for the file itself.
    name: str
    label: str  # Qualified within the file: `Model.save`.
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
