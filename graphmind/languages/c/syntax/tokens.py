"""A file's code as tokens, with their brackets matched."""

from __future__ import annotations

import re
from itertools import accumulate, repeat

from graphmind.languages.c.syntax.directives import Event, Text


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRIMITIVES = _words("void char short int long float double signed unsigned bool _Bool wchar_t __int128 __int64")
TAGS = _words("struct union enum class")
SPECIFIERS = _words(
    "static extern inline const volatile register typedef restrict constexpr consteval constinit virtual explicit "
    "friend mutable typename thread_local _Thread_local __thread _Noreturn _Atomic __inline __inline__ __forceinline "
    "__restrict __restrict__ __extension__"
)
STATEMENT_WORDS = _words(
    "if else for while do switch case default return goto break continue sizeof new delete throw try catch co_return "
    "co_await co_yield using namespace template static_assert _Static_assert asm __asm __asm__ alignof _Alignof "
    "__alignof__ offsetof _Generic noexcept requires not and or defined __try __except __finally"
)
TYPE_OPERATORS = _words("decltype typeof __typeof__ __typeof")
ATTRIBUTES = _words("__attribute__ __attribute __declspec alignas _Alignas _Pragma __pragma")
KEYWORDS = PRIMITIVES | TAGS | SPECIFIERS | STATEMENT_WORDS | TYPE_OPERATORS | ATTRIBUTES
CPP_ONLY = _words(
    "class new delete template namespace using try catch throw explicit virtual friend mutable typename operator "
    "public private protected requires not and or"
)

_C_KEYWORDS = KEYWORDS - CPP_ONLY
_MAX_TEMPLATE_TOKENS = 400
_PADDING = 8
_GAP = " \t\n\r\f\v\\"
# A list of numbers is one token, since no repair looks inside it and tables are long.
_TOKEN_AND_GAP = re.compile(
    r"""(?:[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+|\d[\w.']*+(?:,\s*+\d[\w.']*+)*+|"[^"]*+"|::|->|[^\s\\])[\s\\]*+""",
    re.ASCII,
)
_MACRO_LIKE = re.compile(r"(?:_?[A-Za-z]+_)?[A-Z_][A-Z0-9_]+|__\w+|_[A-Z]\w*_")
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_BRACKET = re.compile(r"[][(){}]")

# `Tokens.kinds` has one character for each token, so that a regular expression can find the few that need a look.
# Punctuation stands for itself, `0` for a number, `"` for a string, `n` for a name and `M` for one like a macro's.
# The rest are here.
_CPP_KINDS = {
    **dict.fromkeys(STATEMENT_WORDS, "k"),
    **dict.fromkeys(PRIMITIVES, "p"),
    **dict.fromkeys(TAGS, "t"),
    **dict.fromkeys(SPECIFIERS, "s"),
    **dict.fromkeys(ATTRIBUTES | TYPE_OPERATORS, "a"),
    **dict.fromkeys(("const", "volatile", "typename"), "c"),
    **dict.fromkeys(("operator", "auto", "final"), "o"),  # Names that may be more than that.
    "throw": "w",
    "::": "Q",
    "->": "A",
}
_C_KINDS = {token: kind for token, kind in _CPP_KINDS.items() if token not in CPP_ONLY}
# A type of one word or of keywords, which no macro can be hiding in.
PLAIN_TYPE = r"[sc]*+(?:p++|tn|n)[sc*]*+"


def is_word(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "$") or token > "\x7f"


def is_macro_like(word: str) -> bool:
    return _MACRO_LIKE.fullmatch(word) is not None


class _Kinds(dict[str, str]):
    def __missing__(self, token: str) -> str:
        kind = token[0]
        if kind.isalpha() or kind in "_$" or kind > "\x7f":
            kind = "M" if _MACRO_LIKE.fullmatch(token) else "n"
        elif kind.isdigit():
            kind = "0"
        self[token] = kind
        return kind


class Tokens:
    def __init__(self, text: Text, *, cpp: bool) -> None:
        self.text, self.cpp = text, cpp
        self.keywords = KEYWORDS if cpp else _C_KEYWORDS
        code = text.code.decode("latin-1").lstrip(_GAP)
        pieces = _TOKEN_AND_GAP.findall(code)
        self.count = len(pieces)
        self.tokens: list[str] = list(map(str.rstrip, pieces, repeat(_GAP)))
        self.starts = list(accumulate(map(len, pieces), initial=len(text.code) - len(code)))
        self.kinds = "".join(map(_Kinds(_CPP_KINDS if cpp else _C_KINDS).__getitem__, self.tokens))
        # The padding lets any rule look a little past either end.
        self.tokens += [""] * _PADDING
        self.starts += [len(text.code)] * _PADDING
        self.kinds += " " * _PADDING
        self.closers = self._match_brackets()

    def _match_brackets(self) -> dict[int, int]:
        closers: dict[int, int] = {}
        opened: dict[str, list[int]] = {"(": [], "[": [], "{": []}
        for at in map(re.Match.start, _BRACKET.finditer(self.kinds)):
            token = self.kinds[at]
            if token in opened:
                opened[token].append(at)
            elif opened[_CLOSERS[token]]:
                closers[opened[_CLOSERS[token]].pop()] = at
        return closers | dict.fromkeys(opened["{"], self.count)

    def after(self, at: int) -> int:
        """The position past a token, or past the brackets that it opens."""
        return self.closers.get(at, at) + 1

    def after_angles(self, at: int) -> int:
        """The position past the template arguments that start here, or the same one if none do."""
        depth, end = 0, at
        for _ in range(_MAX_TEMPLATE_TOKENS if self.cpp and self.tokens[at] == "<" else 0):
            token = self.tokens[end]
            if token in (";", "}", ")", ""):
                break
            depth += (token == "<") - (token == ">")
            end = self.after(end)
            if not depth:
                return end
        return at

    def is_name(self, at: int) -> bool:
        return self.kinds[at] in "nMo"

    def end(self, at: int) -> int:
        return self.starts[at] + len(self.tokens[at])

    def starts_line(self, at: int) -> bool:
        return self.text.bare.find("\n", self.end(at - 1), self.starts[at]) >= 0

    def drop(self, start: int, stop: int, event: str = "") -> None:
        """Hide tokens from the parser, leaving the comments between them."""
        for at in range(start, min(stop, self.count)):
            self.text.blank(self.starts[at], self.end(at))
        if event and start < stop:
            self.text.events.append(Event(self.starts[start], self.end(min(stop, self.count) - 1), event))

    def put(self, at: int, text: str) -> None:
        """Write over the start of a token."""
        if at < self.count:
            self.text.write(self.starts[at], text)

    def split(self, opening: int) -> list[tuple[int, int]]:
        """What lies between the commas of a bracket."""
        parts, start, at, end = [], opening + 1, opening + 1, self.closers.get(opening, opening)
        while at < end:
            if self.tokens[at] == ",":
                parts.append((start, at))
                start = at + 1
            at = self.after(at)
        return [*parts, (start, end)] if start < end else parts
