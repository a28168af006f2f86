"""Parses a pattern in ripgrep's syntax. The one tree gives both the trigram plan and the pattern that RE2 runs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NoReturn

from graphmind.base.errors import UsageError

MAX_NESTING = 100
MAX_REPEAT = 1000


@dataclass(frozen=True)
class Range:
    first: str
    last: str


@dataclass(frozen=True)
class Named:
    """`w`, `d` or `s`, or a class that RE2 spells as ripgrep does, such as `\\p{Greek}` or `[:alpha:]`."""

    name: str
    ascii_only: bool = False


@dataclass(frozen=True)
class Combined:
    operator: str  # &&, -- or ~~
    left: Class
    right: Class


@dataclass(frozen=True)
class Class:
    """Any one character of a set."""

    items: tuple[Range | Named | Combined | Class, ...]
    negated: bool = False
    fold: bool = False

    @property
    def literal(self) -> str | None:
        only = self.items[0] if len(self.items) == 1 and not self.negated else None
        return only.first if isinstance(only, Range) and only.first == only.last else None


@dataclass(frozen=True)
class Look:
    """An anchor or a word boundary, as RE2 spells it."""

    text: str
    unicode: bool = False


@dataclass(frozen=True)
class Chain:
    parts: tuple[Tree, ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[Tree, ...]


@dataclass(frozen=True)
class Repeat:
    inner: Tree
    least: int
    most: int | None
    greedy: bool


Tree = Class | Look | Chain | Choice | Repeat

_CONTROLS = {"a": "\a", "f": "\f", "t": "\t", "n": "\n", "r": "\r", "v": "\v"}
_COUNT = re.compile(r"\{\s*([0-9]{1,9})\s*(,?)\s*([0-9]{0,9})\s*\}")
_FLAGS = re.compile(r"\?([imsxuUR]*)(?:-([imsxuUR]+))?([:)])")
_GROUP_NAME = re.compile(r"\?P?<[^\W\d][\w.\[\]]*>")
_CODE = re.compile(r"[xuU]\{([0-9A-Fa-f]{1,8})\}|x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})")
_PROPERTY = re.compile(r"([pP])(?:([A-Za-z])|\{(?:\w+[=:])?([\w -]+)\})")
_POSIX = re.compile(r"\[:\^?(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]")
_IGNORED = re.compile(r"(?:\s|#.*)*")
_LONG_NAMES = {"letter": "L", "uppercaseletter": "Lu", "lowercaseletter": "Ll", "mark": "M", "number": "N"}
_LONG_NAMES |= {"alphabetic": "L", "alpha": "L", "uppercase": "Lu", "upper": "Lu", "lowercase": "Ll", "lower": "Ll"}
_LONG_NAMES |= {"decimalnumber": "Nd", "punctuation": "P", "symbol": "S", "separator": "Z", "control": "Cc"}


def literal(text: str, *, fold: bool = False) -> Chain:
    return Chain(tuple([Class((Range(each, each),), fold=fold) for each in text]))


def parse(pattern: str, *, fold: bool = False, multiline: bool = False) -> Tree:
    return _Parser(pattern, "mu" + "i" * fold, multiline).whole()


def leaves(tree: Tree) -> list[Class | Look]:
    if isinstance(tree, Class | Look):
        return [tree]
    inner = tree.parts if isinstance(tree, Chain) else tree.options if isinstance(tree, Choice) else (tree.inner,)
    return [leaf for each in inner for leaf in leaves(each)]


class _Parser:
    def __init__(self, pattern: str, flags: str, multiline: bool) -> None:
        self._pattern, self._flags, self._multiline = pattern, set(flags), multiline
        self._at = self._depth = 0

    def whole(self) -> Tree:
        tree = self._choice()
        if self._at < len(self._pattern):
            self._fail("this `)` closes no group")
        return tree

    def _fail(self, why: str, at: int | None = None) -> NoReturn:
        place = min(self._at if at is None else at, len(self._pattern) - 1) + 1
        raise UsageError(
            f"bad regex at character {place}: {why}. To search for the text as it is, use -F (mode literal)"
        )

    def _peek(self) -> str:
        if "x" in self._flags:
            self._match(_IGNORED)
        return self._pattern[self._at : self._at + 1]

    def _take(self, text: str) -> bool:
        found = self._pattern.startswith(text, self._at)
        self._at += len(text) * found
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._pattern, self._at)
        self._at = found.end() if found else self._at
        return found

    def _deeper(self, levels: int) -> None:
        self._depth += levels
        if self._depth > MAX_NESTING:
            self._fail(f"it nests more than {MAX_NESTING} deep")

    def _choice(self) -> Tree:
        options = [self._chain()]
        while self._take("|"):
            options.append(self._chain())
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def _chain(self) -> Tree:
        parts = []
        while self._peek() not in ("", "|", ")"):
            if (atom := self._atom()) is not None:
                parts.append(self._repeated(atom))
        return Chain(tuple(parts))

    def _repeated(self, tree: Tree) -> Tree:
        before = self._depth
        while (mark := self._peek()) and mark in "*+?{":
            self._deeper(1)
            if mark != "{":
                self._at += 1
                least, most = int(mark == "+"), 1 if mark == "?" else None
            elif count := self._match(_COUNT):
                least, most = int(count[1]), int(count[3]) if count[3] else None if count[2] else int(count[1])
            else:
                self._fail("`{` must start a count such as {2,5}, or be written \\{")
            if max(least, most or 0) > MAX_REPEAT or (most is not None and most < least):
                self._fail(f"a count must run upwards, to at most {MAX_REPEAT}", self._at - 1)
            tree = Repeat(tree, least, most, greedy=self._take("?") == ("U" in self._flags))
        self._depth = before
        return tree

    def _atom(self) -> Tree | None:
        mark, fold = self._peek(), "i" in self._flags
        if mark in "*+?{":
            self._fail(f"`{mark}` has nothing to repeat")
        self._at += 1
        if mark == "(":
            return self._group()
        if mark == "[":
            return self._class()
        if mark == ".":
            return Class(() if "s" in self._flags else (Range("\n", "\n"),), negated=True)
        if mark in "^$":
            return Look(mark if "m" in self._flags or not self._multiline else r"\A" if mark == "^" else r"\z")
        if mark == "\\" and (look := self._look()):
            return look
        item = self._escape() if mark == "\\" else Range(mark, mark)
        return item if isinstance(item, Class) else Class((item,), fold=fold)

    def _group(self) -> Tree | None:
        start, outer = self._at - 1, self._flags
        if self._pattern.startswith(("?=", "?!", "?<=", "?<!"), self._at):
            self._fail("look-ahead and look-behind are not supported", start)
        if flags := self._match(_FLAGS):
            self._flags = (outer | set(flags[1])) - set(flags[2] or "")
            if flags[3] == ")":
                return None
        elif not self._match(_GROUP_NAME) and self._take("?"):
            self._fail("`(?` must start flags, such as (?i), or a named group", start)
        self._deeper(1)
        tree = self._choice()
        self._deeper(-1)
        if not self._take(")"):
            self._fail("this `(` is never closed", start)
        self._flags = outer
        return tree

    def _look(self) -> Look | None:
        for name, by_line in (("A", "^"), ("z", "$")):
            if self._take(name):
                return Look("\\" + name if self._multiline else by_line)
        for name in "bB":
            if self._take(name):
                return Look("\\" + name, unicode="u" in self._flags)
        return None

    def _escape(self) -> Range | Class:
        """What follows a backslash."""
        start, mark = self._at - 1, self._pattern[self._at : self._at + 1]
        if code := self._match(_CODE):
            number = int(code[code.lastindex or 0], 16)
            if number > 0x10FFFF or 0xD800 <= number <= 0xDFFF:
                self._fail("no character has that number", start)
            return Range(chr(number), chr(number))
        if found := self._match(_PROPERTY):
            name = found[2] or found[3]
            name = _LONG_NAMES.get(re.sub("[ _-]", "", name).lower()) or name.title().replace(" ", "_")
            return Class((Named(rf"\p{{{name}}}"),), negated=found[1] == "P", fold="i" in self._flags)
        self._at += 1
        if mark and mark in "wdsWDS":
            return Class((Named(mark.lower(), ascii_only="u" not in self._flags),), negated=mark.isupper())
        if mark.isdigit():
            self._fail("back-references are not supported", start)
        if mark in ("<", ">"):
            self._fail(f"\\{mark} is not supported: write \\b for a word boundary, or {mark} for the character", start)
        if mark not in _CONTROLS and (not mark or mark.isalnum()):
            self._fail(f"\\{mark} is not an escape", start)
        return Range(_CONTROLS.get(mark, mark), _CONTROLS.get(mark, mark))

    def _class(self) -> Class:
        """What follows `[`."""
        start, before, fold = self._at - 1, self._depth, "i" in self._flags
        self._deeper(1)
        negated = self._take("^")
        items = self._items(start, first=True)
        while not self._take("]"):
            self._deeper(1)
            operator, self._at = self._pattern[self._at : self._at + 2], self._at + 2
            items = (Combined(operator, Class(items, fold=fold), Class(self._items(start), fold=fold)),)
        self._depth = before
        return Class(items, negated, fold)

    def _items(self, start: int, *, first: bool = False) -> tuple[Range | Named | Combined | Class, ...]:
        items: list[Range | Named | Combined | Class] = []
        while (mark := self._peek()) and (first or not self._pattern.startswith(("]", "&&", "--", "~~"), self._at)):
            first = first and mark == "-" and self._pattern.startswith("--", self._at)
            if posix := self._match(_POSIX):
                items.append(Named(posix[0]))
            elif self._take("["):
                items.append(self._class())
            else:
                items.append(self._range())
        if not mark:
            self._fail("this `[` is never closed", start)
        return tuple(items)

    def _range(self) -> Range | Class:
        low = self._member()
        if self._pattern[self._at : self._at + 2] in ("-", "-]", "--") or not self._take("-"):
            return low
        high = self._member()
        if not (isinstance(low, Range) and isinstance(high, Range) and low.first <= high.last):
            self._fail("a range must run from one character up to another", self._at - 1)
        return Range(low.first, high.last)

    def _member(self) -> Range | Class:
        mark, self._at = self._pattern[self._at], self._at + 1
        return self._escape() if mark == "\\" else Range(mark, mark)
