"""The types that PHPDoc comments give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphmind.languages.php.syntax.names import ARRAY, Names
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op

MAX_TAG = 2000

_TAG = re.compile(r"(?:^|/\*)[ \t*]*@(phpstan-|psalm-)?([\w-]+)", re.MULTILINE)
_MARGIN = re.compile(r"\n[ \t]*\*(?!/)|\*/\s*$")
_TOKEN = re.compile(r"""\s*(\$?[\w\\][\w\\-]*(?:::[\w*]+)?|'[^']*'|"[^"]*"|\[\]|\.\.\.|&(?=\$|\.)\.*|\S)""")
_LISTS = {"list", "non-empty-list", "non-empty-array"}
_CLOSERS = {"<": ">", "(": ")", "{": "}"}


class Tag(NamedTuple):
    name: str
    text: str
    start: int  # Of its text, within the comment.


def tags(comment: str) -> list[Tag]:
    """The tags in order, except that a static analyser's come last, since they say more and so should win."""
    if "@" not in comment:
        return []
    found = list(_TAG.finditer(comment))
    ends = [each.start() for each in found[1:]] + [len(comment)]
    ordered = sorted(zip(found, ends, strict=False), key=lambda pair: bool(pair[0][1]))
    return [Tag(it[2], _MARGIN.sub(" ", comment[it.end() : end][:MAX_TAG]), it.end()) for it, end in ordered]


class TypeReader:
    """Reads a type from the start of a tag's text. Whatever it does not understand is unknown."""

    def __init__(self, walker: Names, templates: dict[str, Expr], text: str) -> None:
        self.walker, self.templates, self.text = walker, templates, text
        self._tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text)
        self.token, self.spaced, self.offset = "", False, 0
        self.take()

    def take(self) -> str:
        taken, found = self.token, next(self._tokens, None)
        self.token, self.spaced = (found[1], found.start(1) > found.start()) if found else ("", True)
        self.offset = found.start(1) if found else len(self.text)
        return taken

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def typed_variable(self) -> tuple[Expr, str]:
        """`Type $name`, in either order. The name may be missing."""
        if self.token.startswith("$") and self.token != "$this":
            name = self.take()
            return self.read(), name
        value = self.read()
        while self.token.startswith(("&", "...")):
            self.take()
        return value, self.token if self.token.startswith("$") else ""

    def read(self) -> Expr:
        return self.walker.within_depth(self._union)

    def _union(self) -> Expr:
        values = [self._postfix()]
        while self.token == "|" or (self.token == "&" and not self.text.startswith(("$", "."), self.offset + 1)):
            both, value = self.take() == "&", self._postfix()
            values.append(self.walker.make(Op.MERGED, (values.pop(), value)) if both else value)
        # `array|Foo[]` and `Collection|Foo[]` are older ways to say what a container holds.
        bare = self.walker.builtin(ARRAY)
        return self.walker.union([it for it in values if it != bare or not any(map(self._is_typed_array, values))])

    def _is_typed_array(self, value: Expr) -> bool:
        op, *operands = self.walker.table[value]
        return op == Op.INSTANCE and operands[0] == self.walker.make(Op.BUILTIN, ARRAY) and bool(operands[1])

    def _postfix(self) -> Expr:
        self.accept("?")
        value = self._atom()
        while not self.spaced and self.accept("[]"):
            value = self.walker.builtin(ARRAY, value)
        return value

    def _atom(self) -> Expr:
        walker, name = self.walker, self.take()
        if name == "(":
            return self._bracketed()
        if name == "$this":
            name = "static"
        if name[:1] in ("'", '"', "-") or name[:1].isdigit() or "::" in name:
            return walker.scalar
        if not (name[:1].isalpha() or name[:1] in ("\\", "_")):
            return UNKNOWN
        opener = self.take() if self.token in _CLOSERS and not self.spaced else ""
        keys, values = self._listed(_CLOSERS[opener]) if opener else ([], [])
        if opener == "(":
            return walker.make(Op.SIGNATURE, tuple(values), self.read() if self.accept(":") else UNKNOWN)
        if opener == "{":
            if not any(keys) or keys == [str(at) for at in range(len(keys))]:
                return walker.make(Op.TUPLE, tuple(values))
            return walker.make(Op.RECORD, tuple(keys), tuple(values))
        return self._named(name, values)

    def _named(self, name: str, values: list[Expr]) -> Expr:
        walker = self.walker
        if name in self.templates:
            return self.templates[name]
        if name in _LISTS or name in ("array", "iterable"):
            return walker.builtin("traversable" if name == "iterable" else ARRAY, *values[-1:])
        if name == "class-string" and values:
            return walker.make(Op.TYPE, values[0])
        if "-" in name:
            return walker.scalar if name.endswith(("-string", "-int", "-key")) else UNKNOWN
        # A class may well be called `Resource` or `Number`.
        primitive = walker.primitive(name) if name.islower() or name.lower() not in ("resource", "number") else None
        return walker.instance(walker.class_named(name), values) if primitive is None else primitive

    def _bracketed(self) -> Expr:
        """A group, or a conditional type, which is one of its two outcomes."""
        value = self.read()
        if self.accept("is"):
            self.accept("not")
            self.read()
            value = self.read() if self.accept("?") else UNKNOWN
            value = self.walker.union((value, self.read() if self.accept(":") else NULL))
        return value if self.accept(")") else UNKNOWN

    def _listed(self, closer: str) -> tuple[list[str], list[Expr]]:
        keys, values = [], []
        while self.token and not self.accept(closer):
            key = ""
            if closer == "}" and re.match(r"\s*\??:", self.text[self.offset + len(self.token) :][:8]):
                key = self.take().strip("'\"")
                self.accept("?")
                self.take()
            self.accept("covariant")
            keys.append(key)
            values.append(self.read())
            while self.token not in ("", ",", closer):
                self.take()
            self.accept(",")
        return keys, values
