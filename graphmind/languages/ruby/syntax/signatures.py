"""Types written beside Ruby code: YARD tags, RBS comments (`#:`) and Sorbet's `sig`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.walker import Walker

MAX_TEXT = 1000

_TOKEN = re.compile(r"->|=>|T\.\w+|(?:::)?\w+(?:::\w+)*|\S")
_YARD = re.compile(r"^@(param|return)[ \t]+(?:[*&]*(\w+):?[ \t]+)?\[([^\]\n]*)\](?:[ \t]+(\w+))?", re.MULTILINE)
_CLOSERS = {"[": "]", "<": ">", "(": ")", "{": "}"}
_NOTHING = {"nil", "void", "false", "NilClass", "FalseClass", "bot", "T.noreturn"}
_ANYTHING = {"Object", "BasicObject", "Class", "Module"}


@dataclass
class Declared:
    """What is written of one method."""

    named: dict[str, Expr] = field(default_factory=dict)
    positional: list[Expr] = field(default_factory=list)
    block: Expr = UNKNOWN
    block_required: bool = False
    result: Expr = UNKNOWN


class TypeReader:
    """Whatever it does not understand is unknown."""

    def __init__(self, walker: Walker, parameters: dict[str, Expr], text: str) -> None:
        self.walker, self.parameters = walker, parameters
        self._tokens: Iterator[str] = iter(_TOKEN.findall(text[:MAX_TEXT]))
        self.token, self.following = next(self._tokens, ""), next(self._tokens, "")

    def take(self) -> str:
        taken, self.token, self.following = self.token, self.following, next(self._tokens, "")
        return taken

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def read(self) -> Expr:
        return self.walker.within_depth(self._union)

    def _union(self) -> Expr:
        values = [self._atom()]
        while self.accept("?") or self.token == "|":
            if self.accept("|"):
                values.append(self._atom())
        return self.walker.union(values)

    def listed(self, closer: str, named: dict[str, Expr] | None = None) -> list[Expr]:
        """Read up to a closing bracket. Items of the form `name: Type` go into `named`."""
        values = []
        while self.token and not self.accept(closer):
            while self.token in ("?", "*"):
                self.take()
            name = self.take() if self.following == ":" else ""
            if name and self.take():
                (named if named is not None else {})[name] = self.read()
            else:
                values.append(self.read())
            while self.token not in ("", ",", "=>", closer):
                self.take()
            self.accept(",") or self.accept("=>")
        return values

    def _atom(self) -> Expr:
        walker, name = self.walker, self.take()
        if name in _CLOSERS:
            values = self.listed(_CLOSERS[name])
            return walker.make(Op.TUPLE, tuple(values)) if name == "[" else walker.union(values or [UNKNOWN])
        if name in ("self", "T.self_type"):
            return walker.scope.receiver
        if name in _NOTHING or name in self.parameters:
            return self.parameters.get(name, NULL)
        constant = name.lstrip(":")[:1].isupper()
        takes = name.startswith("T.") or name == "singleton" or (constant and self.token != "{") or name == "Hash"
        opener = self.take() if takes and self.token in _CLOSERS else ""
        values = self.listed(_CLOSERS[opener]) if opener else []
        if name in ("T.nilable", "T.any"):
            return walker.union(values)
        if name in ("singleton", "T.class_of", "Class") and values:
            return walker.make(Op.TYPE, values[0])
        if not constant or name in _ANYTHING or name.startswith("T."):
            return UNKNOWN
        if name == "Array" and opener == "(":
            return walker.make(Op.TUPLE, tuple(values))
        if name == "Array" and values:
            values = [walker.union(values)]
        return walker.special("documented", constant_path(walker, name.removeprefix("T::")), *values)

    def type_parameter_names(self) -> list[str]:
        names = []
        if self.accept("["):
            while self.token and not self.accept("]"):
                names.append(self.take())
        return [name for name in names if name[:1].isupper()]

    def rbs(self) -> Declared:
        """`(A, key: B) { (C) -> D } -> E`, or a bare type, as an attribute has."""
        declared = Declared()
        if self.token not in ("(", "{", "?", "->"):
            declared.result = self.read()
            return declared
        if self.accept("("):
            declared.positional = self.listed(")", declared.named)
        optional = self.accept("?")
        if self.accept("{"):
            inputs = self.listed(")") if self.accept("(") else []
            declared.block = self.walker.make(
                Op.SIGNATURE, tuple(inputs), self.read() if self.accept("->") else UNKNOWN
            )
            declared.block_required = not optional
            self.accept("}")
        declared.result = self.read() if self.accept("->") else UNKNOWN
        return declared

    def sorbet(self) -> Declared:
        declared = Declared()
        while name := self.take():
            if name in ("params", "returns") and self.accept("("):
                declared.result = next(iter(self.listed(")", declared.named)), declared.result)
        return declared


def yard(walker: Walker, comment: str) -> Declared:
    declared = Declared()
    # With overloads, each tag tells only part of the truth.
    for tag, before, types, after in _YARD.findall(comment) if "@overload" not in comment else ():
        value = walker.union(TypeReader(walker, {}, types).listed("]") or [UNKNOWN])
        if tag == "param":
            declared.named[before or after] = value
        else:
            declared.result = walker.union((declared.result, value)) if declared.result else value
    return declared


def constant_path(walker: Walker, path: str) -> Expr:
    head, *rest = path.split("::")
    value = walker.make(Op.NAME, walker.scope.lookup_scope, head) if head else walker.make(Op.NAME, 0, rest.pop(0))
    for name in rest:
        value = walker.member(value, f"::{name}")
    return value
