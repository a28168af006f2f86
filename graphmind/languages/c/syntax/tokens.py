"""Splits C or C++ code into tokens and matches their brackets.

The repairs, which rewrite code with macros so that it parses, use these tokens to find and hide text.
"""

from __future__ import annotations

import re
from itertools import accumulate, repeat

from graphmind.languages.c.syntax.directives import Event, SourceText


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
# A `<` that is not closed within this many tokens is taken as a comparison.
_MAX_TEMPLATE_TOKENS = 400
# This many empty tokens follow the real ones, so that a repair can look a little past either end.
_PADDING = 8
_GAP = " \t\n\r\f\v\\"
# A list of numbers is one token, because data tables are long and no repair looks inside them.
_TOKEN_AND_GAP = re.compile(
    r"""(?:[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+|\d[\w.']*+(?:,\s*+\d[\w.']*+)*+|"[^"]*+"|::|->|[^\s\\])[\s\\]*+""",
    re.ASCII,
)
_MACRO_LIKE = re.compile(r"(?:_?[A-Za-z]+_)?[A-Z_][A-Z0-9_]+|__\w+|_[A-Z]\w*_")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_BRACKET = re.compile(r"[][(){}]")

# `Tokens.kinds` has one character for each token, so that a regular expression can find the few tokens that may need
# repair. Punctuation stands for itself, `0` for a number, `"` for a string, `n` for a name and `M` for a name that
# looks like a macro. This table gives the characters for keywords, `::` and `->`. So `static int x;` is `spn;`.
_CPP_KINDS = {
    **dict.fromkeys(STATEMENT_WORDS, "k"),
    **dict.fromkeys(PRIMITIVES, "p"),
    **dict.fromkeys(TAGS, "t"),
    **dict.fromkeys(SPECIFIERS, "s"),
    **dict.fromkeys(ATTRIBUTES | TYPE_OPERATORS, "a"),
    **dict.fromkeys(("const", "volatile", "typename"), "c"),
    **dict.fromkeys(("operator", "auto", "final"), "o"),  # These can be names or keywords.
    "throw": "w",
    "::": "Q",
    "->": "A",
}
_C_KINDS = {token: kind for token, kind in _CPP_KINDS.items() if token not in CPP_ONLY}
# In `Tokens.kinds`, this matches a type without macros, such as `unsigned int`, `struct point` or `const Name *`.
PLAIN_TYPE = r"[sc]*+(?:p++|tn|n)[sc*]*+"


def is_word(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "$") or token > "\x7f"


def is_macro_like(word: str) -> bool:
    """Returns whether a name is spelled as macros usually are, such as `MAX_SIZE` or `__inline`."""
    return _MACRO_LIKE.fullmatch(word) is not None


class _KindCache(dict[str, str]):
    """Maps a token to its character in `Tokens.kinds`, and caches the result."""

    def __missing__(self, token: str) -> str:
        kind = token[0]
        if kind.isalpha() or kind in "_$" or kind > "\x7f":
            kind = "M" if _MACRO_LIKE.fullmatch(token) else "n"
        elif kind.isdigit():
            kind = "0"
        self[token] = kind
        return kind


class Tokens:
    def __init__(self, text: SourceText, *, cpp: bool) -> None:
        self.text, self.cpp = text, cpp
        self.keywords = KEYWORDS if cpp else _C_KEYWORDS
        code = text.code.decode("latin-1").lstrip(_GAP)
        pieces = _TOKEN_AND_GAP.findall(code)
        self.count = len(pieces)
        self.tokens: list[str] = list(map(str.rstrip, pieces, repeat(_GAP)))
        self.starts = list(accumulate(map(len, pieces), initial=len(text.code) - len(code)))
        self.kinds = "".join(map(_KindCache(_CPP_KINDS if cpp else _C_KINDS).__getitem__, self.tokens))
        self.tokens += [""] * _PADDING
        self.starts += [len(text.code)] * _PADDING
        self.kinds += " " * _PADDING
        self.closers = self._match_brackets()

    def _match_brackets(self) -> dict[int, int]:
        """Maps each opening bracket's index to the closing bracket's index. An unclosed brace ends with the file."""
        closers: dict[int, int] = {}
        opened: dict[str, list[int]] = {"(": [], "[": [], "{": []}
        for index in map(re.Match.start, _BRACKET.finditer(self.kinds)):
            token = self.kinds[index]
            if token in opened:
                opened[token].append(index)
            elif opened[_OPENER_OF[token]]:
                closers[opened[_OPENER_OF[token]].pop()] = index
        return closers | dict.fromkeys(opened["{"], self.count)

    def after_brackets(self, index: int) -> int:
        """Returns the index of the next token. After an opening bracket, it skips past the closing bracket."""
        return self.closers.get(index, index) + 1

    def after_template_arguments(self, index: int) -> int:
        """Returns the index after the template arguments that start at `index`, or `index` if none start there."""
        depth, end = 0, index
        for _ in range(_MAX_TEMPLATE_TOKENS if self.cpp and self.tokens[index] == "<" else 0):
            token = self.tokens[end]
            if token in (";", "}", ")", ""):
                break
            depth += (token == "<") - (token == ">")
            end = self.after_brackets(end)
            if not depth:
                return end
        return index

    def is_name(self, index: int) -> bool:
        return self.kinds[index] in "nMo"

    def end_offset(self, index: int) -> int:
        """Returns the offset in the file at which a token ends."""
        return self.starts[index] + len(self.tokens[index])

    def starts_line(self, index: int) -> bool:
        """Returns whether a token is the first on its line."""
        return self.text.masked.find("\n", self.end_offset(index - 1), self.starts[index]) >= 0

    def hide(self, start: int, stop: int, event: str = "") -> None:
        """Replaces a range of tokens with spaces in the parser's input. Comments between the tokens stay.

        If `event` is given, an `Event` of that kind is recorded, so that the walker still processes the hidden text.
        """
        for index in range(start, min(stop, self.count)):
            self.text.blank(self.starts[index], self.end_offset(index))
        if event and start < stop:
            self.text.events.append(Event(self.starts[start], self.end_offset(min(stop, self.count) - 1), event))

    def overwrite(self, index: int, text: str) -> None:
        """Overwrites the text at the start of a token."""
        if index < self.count:
            self.text.write(self.starts[index], text)

    def split_at_commas(self, opening: int) -> list[tuple[int, int]]:
        """Returns the token ranges between the commas inside a bracket."""
        parts, start, index, end = [], opening + 1, opening + 1, self.closers.get(opening, opening)
        while index < end:
            if self.tokens[index] == ",":
                parts.append((start, index))
                start = index + 1
            index = self.after_brackets(index)
        return [*parts, (start, end)] if start < end else parts
