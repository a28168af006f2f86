"""Parses a regular expression in ripgrep's syntax into a tree.

Other modules translate the tree into a query for the trigram index, and into the pattern that RE2 runs.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NoReturn

from graphmind.base.errors import UsageError

# A pattern may nest this deep. The limit protects Python's stack, because the parser recurses once for each level.
MAX_NESTING = 100
# This is RE2's own limit on a repetition count.
MAX_REPEAT = 1000


@dataclass(frozen=True)
class Range:
    first: str
    last: str


@dataclass(frozen=True)
class NamedClass:
    """Stands for `w`, `d`, `s`, or a class that RE2 and ripgrep spell alike, such as `[:alpha:]`."""

    name: str
    ascii_only: bool = False


@dataclass(frozen=True)
class ClassOperation:
    """Stands for a set operation on two character classes."""

    operator: str  # This is `&&` (intersection), `--` (difference) or `~~` (symmetric difference).
    left: CharacterClass
    right: CharacterClass


@dataclass(frozen=True)
class CharacterClass:
    """Stands for a set of characters. A literal character is a class with one member."""

    items: tuple[Range | NamedClass | ClassOperation | CharacterClass, ...]
    negated: bool = False
    fold: bool = False  # If true, letter case is ignored.

    @property
    def literal(self) -> str | None:
        only = self.items[0] if len(self.items) == 1 and not self.negated else None
        return only.first if isinstance(only, Range) and only.first == only.last else None


@dataclass(frozen=True)
class Assertion:
    """Stands for an anchor or a word boundary. `text` is its spelling in RE2."""

    text: str
    unicode: bool = False  # If true, this is a word boundary that treats all Unicode letters as word characters.


@dataclass(frozen=True)
class Concatenation:
    parts: tuple[Tree, ...]


@dataclass(frozen=True)
class Alternation:
    options: tuple[Tree, ...]


@dataclass(frozen=True)
class Repeat:
    inner: Tree
    min_count: int
    max_count: int | None
    greedy: bool


Tree = CharacterClass | Assertion | Concatenation | Alternation | Repeat

_QUANTIFIERS: dict[str, tuple[int, int | None]] = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_CONTROLS = {"a": "\a", "f": "\f", "t": "\t", "n": "\n", "r": "\r", "v": "\v"}
_COUNT = re.compile(r"\{\s*([0-9]{1,9})\s*(,?)\s*([0-9]{0,9})\s*\}")
_FLAGS = re.compile(r"\?([imsxuUR]*)(?:-([imsxuUR]+))?([:)])")
_GROUP_NAME = re.compile(r"\?P?<[^\W\d][\w.\[\]]*>")
_CODE_POINT = re.compile(r"[xuU]\{([0-9A-Fa-f]{1,8})\}|x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})")
_PROPERTY = re.compile(r"([pP])(?:([A-Za-z])|\{(?:\w+[=:])?([\w -]+)\})")
_POSIX = re.compile(r"\[:\^?(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]")
_SPACE_AND_COMMENTS = re.compile(r"(?:\s|#.*)*")
# RE2 knows Unicode categories only by their short names.
_SHORT_CATEGORY_NAMES = {"letter": "L", "uppercaseletter": "Lu", "lowercaseletter": "Ll", "mark": "M", "number": "N"}
_SHORT_CATEGORY_NAMES |= {
    "alphabetic": "L",
    "alpha": "L",
    "uppercase": "Lu",
    "upper": "Lu",
    "lowercase": "Ll",
    "lower": "Ll",
}
_SHORT_CATEGORY_NAMES |= {"decimalnumber": "Nd", "punctuation": "P", "symbol": "S", "separator": "Z", "control": "Cc"}


def literal(text: str, *, fold: bool = False) -> Concatenation:
    return Concatenation(tuple([CharacterClass((Range(character, character),), fold=fold) for character in text]))


def parse(pattern: str, *, fold: bool = False, multiline: bool = False) -> Tree:
    # The initial flags are `m` (`^` and `$` match at each line), `u` (Unicode) and perhaps `i` (ignore case).
    return _Parser(pattern, "mui" if fold else "mu", multiline).parse()


def leaves(tree: Tree) -> list[CharacterClass | Assertion]:
    """Return all the character classes and assertions in a tree."""
    if isinstance(tree, CharacterClass | Assertion):
        return [tree]
    if isinstance(tree, Repeat):
        return leaves(tree.inner)
    children = tree.parts if isinstance(tree, Concatenation) else tree.options
    return [leaf for child in children for leaf in leaves(child)]


class _Parser:
    def __init__(self, pattern: str, flags: str, multiline: bool) -> None:
        self._pattern, self._flags, self._multiline = pattern, set(flags), multiline
        self._position = self._depth = 0

    def parse(self) -> Tree:
        tree = self._alternation()
        if self._position < len(self._pattern):
            self._fail("this `)` closes no group")
        return tree

    def _fail(self, reason: str, position: int | None = None) -> NoReturn:
        place = min(self._position if position is None else position, len(self._pattern) - 1) + 1
        raise UsageError(
            f"bad regex at character {place}: {reason}. To search for the text as it is, use -F (mode literal)"
        )

    def _peek(self) -> str:
        if "x" in self._flags:
            self._match(_SPACE_AND_COMMENTS)
        return self._pattern[self._position : self._position + 1]

    def _consume(self, text: str) -> bool:
        match = self._pattern.startswith(text, self._position)
        if match:
            self._position += len(text)
        return match

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._pattern, self._position)
        if match:
            self._position = match.end()
        return match

    def _add_depth(self, levels: int) -> None:
        self._depth += levels
        if self._depth > MAX_NESTING:
            self._fail(f"it nests more than {MAX_NESTING} deep")

    def _alternation(self) -> Tree:
        options = [self._sequence()]
        while self._consume("|"):
            options.append(self._sequence())
        return options[0] if len(options) == 1 else Alternation(tuple(options))

    def _sequence(self) -> Tree:
        parts = []
        while self._peek() not in ("", "|", ")"):
            if (atom := self._atom()) is not None:
                parts.append(self._repeated(atom))
        return Concatenation(tuple(parts))

    def _repeated(self, tree: Tree) -> Tree:
        outer_depth = self._depth
        while (symbol := self._peek()) and symbol in "*+?{":
            self._add_depth(1)
            if symbol != "{":
                self._position += 1
                min_count, max_count = _QUANTIFIERS[symbol]
            elif count := self._match(_COUNT):
                lower, comma, upper = count.groups()
                min_count = max_count = int(lower)
                if comma or upper:
                    max_count = int(upper) if upper else None
            else:
                self._fail("`{` must start a count such as {2,5}, or be written \\{")
            if max(min_count, max_count or 0) > MAX_REPEAT or (max_count is not None and max_count < min_count):
                self._fail(f"a count must run upwards, to at most {MAX_REPEAT}", self._position - 1)
            tree = Repeat(tree, min_count, max_count, greedy=self._consume("?") == ("U" in self._flags))
        self._depth = outer_depth
        return tree

    def _atom(self) -> Tree | None:
        symbol, fold = self._peek(), "i" in self._flags
        if symbol in "*+?{":
            self._fail(f"`{symbol}` has nothing to repeat")
        self._position += 1
        if symbol == "(":
            return self._group()
        if symbol == "[":
            return self._class()
        if symbol == ".":
            return CharacterClass(() if "s" in self._flags else (Range("\n", "\n"),), negated=True)
        if symbol in "^$":
            if "m" in self._flags or not self._multiline:
                return Assertion(symbol)
            return Assertion(r"\A" if symbol == "^" else r"\z")
        if symbol == "\\" and (assertion := self._assertion()):
            return assertion
        item = self._escape() if symbol == "\\" else Range(symbol, symbol)
        return item if isinstance(item, CharacterClass) else CharacterClass((item,), fold=fold)

    def _group(self) -> Tree | None:
        start, outer = self._position - 1, self._flags
        if self._pattern.startswith(("?=", "?!", "?<=", "?<!"), self._position):
            self._fail("look-ahead and look-behind are not supported", start)
        if flags := self._match(_FLAGS):
            self._flags = (outer | set(flags[1])) - set(flags[2] or "")
            if flags[3] == ")":
                return None
        elif not self._match(_GROUP_NAME) and self._consume("?"):
            self._fail("`(?` must start flags, such as (?i), or a named group", start)
        self._add_depth(1)
        tree = self._alternation()
        self._add_depth(-1)
        if not self._consume(")"):
            self._fail("this `(` is never closed", start)
        self._flags = outer
        return tree

    def _assertion(self) -> Assertion | None:
        for name, by_line in (("A", "^"), ("z", "$")):
            if self._consume(name):
                return Assertion("\\" + name if self._multiline else by_line)
        for name in "bB":
            if self._consume(name):
                return Assertion("\\" + name, unicode="u" in self._flags)
        return None

    def _escape(self) -> Range | CharacterClass:
        """Parse what follows a backslash."""
        start, symbol = self._position - 1, self._pattern[self._position : self._position + 1]
        if code := self._match(_CODE_POINT):
            number = int(code[code.lastindex or 0], 16)
            if number > 0x10FFFF or 0xD800 <= number <= 0xDFFF:
                self._fail("no character has that number", start)
            return Range(chr(number), chr(number))
        if match := self._match(_PROPERTY):
            name = match[2] or match[3]
            name = _SHORT_CATEGORY_NAMES.get(re.sub("[ _-]", "", name).lower()) or name.title().replace(" ", "_")
            return CharacterClass((NamedClass(rf"\p{{{name}}}"),), negated=match[1] == "P", fold="i" in self._flags)
        self._position += 1
        if symbol and symbol in "wdsWDS":
            return CharacterClass(
                (NamedClass(symbol.lower(), ascii_only="u" not in self._flags),), negated=symbol.isupper()
            )
        if symbol.isdigit():
            self._fail("back-references are not supported", start)
        if symbol in ("<", ">"):
            self._fail(
                f"\\{symbol} is not supported: write \\b for a word boundary, or {symbol} for the character", start
            )
        if symbol not in _CONTROLS and (not symbol or symbol.isalnum()):
            self._fail(f"\\{symbol} is not an escape", start)
        return Range(_CONTROLS.get(symbol, symbol), _CONTROLS.get(symbol, symbol))

    def _class(self) -> CharacterClass:
        """Parse a character class, after its `[`."""
        start, outer_depth, fold = self._position - 1, self._depth, "i" in self._flags
        self._add_depth(1)
        negated = self._consume("^")
        items = self._class_items(start, first=True)
        while not self._consume("]"):
            self._add_depth(1)
            operator, self._position = self._pattern[self._position : self._position + 2], self._position + 2
            items = (
                ClassOperation(
                    operator, CharacterClass(items, fold=fold), CharacterClass(self._class_items(start), fold=fold)
                ),
            )
        self._depth = outer_depth
        return CharacterClass(items, negated, fold)

    def _class_items(
        self, start: int, *, first: bool = False
    ) -> tuple[Range | NamedClass | ClassOperation | CharacterClass, ...]:
        items: list[Range | NamedClass | ClassOperation | CharacterClass] = []
        while (symbol := self._peek()) and (
            first or not self._pattern.startswith(("]", "&&", "--", "~~"), self._position)
        ):
            first = first and symbol == "-" and self._pattern.startswith("--", self._position)
            if posix := self._match(_POSIX):
                items.append(NamedClass(posix[0]))
            elif self._consume("["):
                items.append(self._class())
            else:
                items.append(self._range())
        if not symbol:
            self._fail("this `[` is never closed", start)
        return tuple(items)

    def _range(self) -> Range | CharacterClass:
        low = self._class_member()
        if self._pattern[self._position : self._position + 2] in ("-", "-]", "--") or not self._consume("-"):
            return low
        high = self._class_member()
        if not (isinstance(low, Range) and isinstance(high, Range) and low.first <= high.last):
            self._fail("a range must run from one character up to another", self._position - 1)
        return Range(low.first, high.last)

    def _class_member(self) -> Range | CharacterClass:
        symbol, self._position = self._pattern[self._position], self._position + 1
        return self._escape() if symbol == "\\" else Range(symbol, symbol)
