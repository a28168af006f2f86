"""Parses the tags of PHPDoc comments, such as `@param`, and the types that are written in the tags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphmind.languages.php.syntax.names import ARRAY, NameWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op

# A tag is read up to this many characters, so that a long description stays cheap.
MAX_TAG = 2000

_TAG = re.compile(r"(?:^|/\*)[ \t*]*@(?P<tool_prefix>phpstan-|psalm-)?([\w-]+)", re.MULTILINE)
_COMMENT_MARGIN = re.compile(r"\n[ \t]*\*(?!/)|\*/\s*$")
_TOKEN = re.compile(r"""\s*(\$?[\w\\][\w\\-]*(?:::[\w*]+)?|'[^']*'|"[^"]*"|\[\]|\.\.\.|&(?=\$|\.)\.*|\S)""")
_LIST_TYPES = {"list", "non-empty-list", "non-empty-array"}
_CLOSING_BRACKETS = {"<": ">", "(": ")", "{": "}"}


class Tag(NamedTuple):
    name: str
    text: str
    start: int  # This is the offset of `text` within the comment.


def parse_tags(comment: str) -> list[Tag]:
    """Returns a comment's tags in order.

    Tags with the prefix `@phpstan-` or `@psalm-` are moved to the end, so that they override the plain tags.
    """
    if "@" not in comment:
        return []
    matches = list(_TAG.finditer(comment))
    ends = [match.start() for match in matches[1:]] + [len(comment)]
    ordered = sorted(zip(matches, ends, strict=False), key=lambda pair: bool(pair[0]["tool_prefix"]))
    return [
        Tag(match[2], _COMMENT_MARGIN.sub(" ", comment[match.end() : end][:MAX_TAG]), match.end())
        for match, end in ordered
    ]


class TypeReader:
    """Parses a type from the start of a tag's text, by recursive descent.

    A type that the parser does not understand becomes unknown.
    """

    def __init__(self, walker: NameWalker, templates: dict[str, Expr], text: str) -> None:
        self.walker, self.templates, self.text = walker, templates, text
        self._tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text)
        # These are the current token, whether a space precedes it, and its offset in the text.
        self.token, self.after_space, self.offset = "", False, 0
        self.take()

    def take(self) -> str:
        """Consumes the current token and returns it."""
        taken, match = self.token, next(self._tokens, None)
        self.token, self.after_space = (match[1], match.start(1) > match.start()) if match else ("", True)
        self.offset = match.start(1) if match else len(self.text)
        return taken

    def accept(self, token: str) -> bool:
        """Consumes the current token if it equals `token`, and returns whether it did."""
        return self.token == token and bool(self.take())

    def typed_variable(self) -> tuple[Expr, str]:
        """Parses `Type $name` or `$name Type`, and returns the type and the name, which may be empty."""
        if self.token.startswith("$") and self.token != "$this":
            name = self.take()
            return self.read(), name
        value = self.read()
        while self.token.startswith(("&", "...")):
            self.take()
        return value, self.token if self.token.startswith("$") else ""

    def read(self) -> Expr:
        """Parses one type, and returns a value of that type."""
        return self.walker.within_depth(self._parse_union)

    def _parse_union(self) -> Expr:
        values = [self._parse_array_suffixes()]
        while self.token == "|" or (self.token == "&" and not self.text.startswith(("$", "."), self.offset + 1)):
            is_intersection, value = self.take() == "&", self._parse_array_suffixes()
            values.append(self.walker.make(Op.MERGED, (values.pop(), value)) if is_intersection else value)
        # `array|Foo[]` and `Collection|Foo[]` are older ways to give the element type, so a plain `array`
        # beside a typed array is dropped.
        plain_array = self.walker.builtin(ARRAY)
        if plain_array in values and any(map(self._is_typed_array, values)):
            values = [value for value in values if value != plain_array]
        return self.walker.union(values)

    def _is_typed_array(self, value: Expr) -> bool:
        op, *operands = self.walker.table[value]
        return op == Op.INSTANCE and operands[0] == self.walker.make(Op.BUILTIN, ARRAY) and bool(operands[1])

    def _parse_array_suffixes(self) -> Expr:
        self.accept("?")
        value = self._parse_atom()
        while not self.after_space and self.accept("[]"):
            value = self.walker.builtin(ARRAY, value)
        return value

    def _parse_atom(self) -> Expr:
        walker, name = self.walker, self.take()
        if name == "(":
            return self._parse_bracketed()
        if name == "$this":
            name = "static"
        if name[:1] in ("'", '"', "-") or name[:1].isdigit() or "::" in name:
            return walker.scalar
        if not (name[:1].isalpha() or name[:1] in ("\\", "_")):
            return UNKNOWN
        opener = self.take() if self.token in _CLOSING_BRACKETS and not self.after_space else ""
        keys, values = self._parse_list(_CLOSING_BRACKETS[opener]) if opener else ([], [])
        if opener == "(":
            return walker.make(Op.SIGNATURE, tuple(values), self.read() if self.accept(":") else UNKNOWN)
        if opener == "{":
            if not any(keys) or keys == [str(position) for position in range(len(keys))]:
                return walker.make(Op.TUPLE, tuple(values))
            return walker.make(Op.RECORD, tuple(keys), tuple(values))
        return self._named_type(name, values)

    def _named_type(self, name: str, values: list[Expr]) -> Expr:
        walker = self.walker
        if name in self.templates:
            return self.templates[name]
        if name in _LIST_TYPES or name in ("array", "iterable"):
            return walker.builtin("traversable" if name == "iterable" else ARRAY, *values[-1:])
        if name == "class-string" and values:
            return walker.make(Op.TYPE, values[0])
        if "-" in name:
            return walker.scalar if name.endswith(("-string", "-int", "-key")) else UNKNOWN
        # `Resource` and `Number` with a capital letter are likely to be classes, and not the built-in types.
        primitive = walker.primitive(name) if name.islower() or name.lower() not in ("resource", "number") else None
        return walker.instance(walker.class_by_name(name), values) if primitive is None else primitive

    def _parse_bracketed(self) -> Expr:
        """Parses a type in brackets, or a conditional type, which becomes the union of its two outcomes."""
        value = self.read()
        if self.accept("is"):
            self.accept("not")
            self.read()
            value = self.read() if self.accept("?") else UNKNOWN
            value = self.walker.union((value, self.read() if self.accept(":") else NULL))
        return value if self.accept(")") else UNKNOWN

    def _parse_list(self, closer: str) -> tuple[list[str], list[Expr]]:
        """Parses a list of types up to a closing bracket, and returns the keys and the types.

        Only an array shape such as `array{id: int}` has keys. In any other list, each key is empty.
        """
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
