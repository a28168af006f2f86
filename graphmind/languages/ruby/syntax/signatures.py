"""Parses the types that are written beside Ruby code: YARD tags, RBS comments (`#:`) and Sorbet's `sig`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.walker import Walker

# A type is read from at most this many characters, so that a long comment stays cheap.
_MAX_TYPE_CHARS = 1000

_TOKEN = re.compile(r"->|=>|T\.\w+|(?:::)?\w+(?:::\w+)*|\S")
_YARD = re.compile(r"^@(param|return)[ \t]+(?:[*&]*(\w+):?[ \t]+)?\[([^\]\n]*)\](?:[ \t]+(\w+))?", re.MULTILINE)
_CLOSERS = {"[": "]", "<": ">", "(": ")", "{": "}"}
# These types are read as nil, so a union such as `Foo | false` is just `Foo`.
_NIL_TYPES = {"nil", "void", "false", "NilClass", "FalseClass", "bot", "T.noreturn"}
# These types are too general to say which methods a value has.
_GENERAL_TYPES = {"Object", "BasicObject", "Class", "Module"}


@dataclass
class DeclaredTypes:
    """Holds the types that a signature or a doc comment gives one method."""

    named: dict[str, Expr] = field(default_factory=dict)
    positional: list[Expr] = field(default_factory=list)
    block: Expr = UNKNOWN
    block_required: bool = False
    result: Expr = UNKNOWN


class TypeReader:
    """Parses types by recursive descent. Any type that cannot be parsed becomes `UNKNOWN`.

    `parameters` maps the name of each type parameter in scope to its value.
    """

    def __init__(self, walker: Walker, parameters: dict[str, Expr], text: str) -> None:
        self.walker, self.parameters = walker, parameters
        self._tokens: Iterator[str] = iter(_TOKEN.findall(text[:_MAX_TYPE_CHARS]))
        self.token, self.next_token = next(self._tokens, ""), next(self._tokens, "")

    def take(self) -> str:
        """Consumes the current token and returns it."""
        taken, self.token, self.next_token = self.token, self.next_token, next(self._tokens, "")
        return taken

    def accept(self, token: str) -> bool:
        """Consumes the current token if it equals `token`, and returns whether it did."""
        return self.token == token and bool(self.take())

    def read(self) -> Expr:
        """Parses one type, which may be a union, and returns a value of that type."""
        return self.walker.within_depth(self._parse_union)

    def _parse_union(self) -> Expr:
        values = [self._parse_atom()]
        while self.accept("?") or self.token == "|":
            if self.accept("|"):
                values.append(self._parse_atom())
        return self.walker.union(values)

    def parse_list(self, closer: str, named: dict[str, Expr] | None = None) -> list[Expr]:
        """Parses types up to a closing bracket and returns them. Items of the form `name: Type` go into `named`."""
        values = []
        while self.token and not self.accept(closer):
            while self.token in ("?", "*"):
                self.take()
            name = self.take() if self.next_token == ":" else ""
            if name and self.take():
                value = self.read()
                if named is not None:
                    named[name] = value
            else:
                values.append(self.read())
            while self.token not in ("", ",", "=>", closer):
                self.take()
            if not self.accept(","):
                self.accept("=>")
        return values

    def _parse_atom(self) -> Expr:
        walker, name = self.walker, self.take()
        if name in _CLOSERS:
            values = self.parse_list(_CLOSERS[name])
            return walker.make(Op.TUPLE, tuple(values)) if name == "[" else walker.union(values or [UNKNOWN])
        if name in ("self", "T.self_type"):
            return walker.scope.receiver
        if name in _NIL_TYPES or name in self.parameters:
            return self.parameters.get(name, NULL)
        is_constant = name.lstrip(":")[:1].isupper()
        takes_arguments = (
            name.startswith("T.") or name == "singleton" or (is_constant and self.token != "{") or name == "Hash"
        )
        opener = self.take() if takes_arguments and self.token in _CLOSERS else ""
        values = self.parse_list(_CLOSERS[opener]) if opener else []
        if name in ("T.nilable", "T.any"):
            return walker.union(values)
        if name in ("singleton", "T.class_of", "Class") and values:
            return walker.make(Op.TYPE, values[0])
        if not is_constant or name in _GENERAL_TYPES or name.startswith("T."):
            return UNKNOWN
        if name == "Array" and opener == "(":
            return walker.make(Op.TUPLE, tuple(values))
        if name == "Array" and values:
            values = [walker.union(values)]
        return walker.special("documented_type", constant_path(walker, name.removeprefix("T::")), *values)

    def type_parameter_names(self) -> list[str]:
        """Parses a leading list of type parameters such as `[T, U]`, and returns their names."""
        names = []
        if self.accept("["):
            while self.token and not self.accept("]"):
                names.append(self.take())
        return [name for name in names if name[:1].isupper()]

    def parse_rbs(self) -> DeclaredTypes:
        """Parses an RBS method type such as `(A, key: B) { (C) -> D } -> E`, or the plain type of an attribute."""
        declared = DeclaredTypes()
        if self.token not in ("(", "{", "?", "->"):
            declared.result = self.read()
            return declared
        if self.accept("("):
            declared.positional = self.parse_list(")", declared.named)
        optional = self.accept("?")
        if self.accept("{"):
            inputs = self.parse_list(")") if self.accept("(") else []
            declared.block = self.walker.make(
                Op.SIGNATURE, tuple(inputs), self.read() if self.accept("->") else UNKNOWN
            )
            declared.block_required = not optional
            self.accept("}")
        declared.result = self.read() if self.accept("->") else UNKNOWN
        return declared

    def parse_sorbet(self) -> DeclaredTypes:
        """Parses the `params` and `returns` of a Sorbet `sig` block."""
        declared = DeclaredTypes()
        while name := self.take():
            if name in ("params", "returns") and self.accept("("):
                declared.result = next(iter(self.parse_list(")", declared.named)), declared.result)
        return declared


def parse_yard(walker: Walker, comment: str) -> DeclaredTypes:
    """Returns the types in a YARD comment's `@param` and `@return` tags."""
    declared = DeclaredTypes()
    if "@overload" in comment:
        return declared  # Each tag then describes only one of the overloads.
    for tag, name_before, types, name_after in _YARD.findall(comment):
        value = walker.union(TypeReader(walker, {}, types).parse_list("]") or [UNKNOWN])
        if tag == "param":
            declared.named[name_before or name_after] = value
        else:
            declared.result = walker.union((declared.result, value)) if declared.result else value
    return declared


def constant_path(walker: Walker, path: str) -> Expr:
    """Returns the constant that a path such as `A::B` names, without recording a use of it."""
    head, *rest = path.split("::")
    value = walker.make(Op.NAME, walker.scope.lookup_scope, head) if head else walker.make(Op.NAME, 0, rest.pop(0))
    for name in rest:
        value = walker.member(value, f"::{name}")
    return value
