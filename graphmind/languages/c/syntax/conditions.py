"""Evaluates an `#if` condition for the default build, which is GCC on 64-bit Linux with no options set."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

MacroLookup = Callable[[str], int | None]
"""A `MacroLookup` returns a macro's value, or None if it is not defined."""

PREDEFINED = {
    **dict.fromkeys(("__linux__", "__linux", "linux", "__gnu_linux__", "__unix__", "__unix", "unix", "__ELF__"), 1),
    **dict.fromkeys(("__x86_64__", "__amd64__", "__LP64__", "_LP64", "__STDC__", "__STDC_HOSTED__", "true"), 1),
    **dict.fromkeys(("__EXCEPTIONS", "__cpp_exceptions", "__GXX_RTTI", "__SSE2__", "__GNUC_MINOR__"), 1),
    "__GNUC__": 12,
    "__GLIBC__": 2,
    "__GLIBC_MINOR__": 36,
    "_POSIX_VERSION": 200809,
    "CHAR_BIT": 8,
    "INT_MAX": 2**31 - 1,
    "UINT_MAX": 2**32 - 1,
    **dict.fromkeys(("LONG_MAX", "LLONG_MAX", "INT64_MAX", "INTPTR_MAX"), 2**63 - 1),
    **dict.fromkeys(("ULONG_MAX", "ULLONG_MAX", "UINT64_MAX", "UINTPTR_MAX", "SIZE_MAX"), 2**64 - 1),
    **dict.fromkeys(("__ORDER_LITTLE_ENDIAN__", "__BYTE_ORDER__", "__LITTLE_ENDIAN", "__BYTE_ORDER"), 1234),
    "__STDC_VERSION__": 201710,
    "__cplusplus": 201703,
}

# The evaluator recurses, so it reads only this many tokens of a condition.
_MAX_TOKENS = 300
_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_COMPILER_MACRO = re.compile(r"__(?!KERNEL)\w+__|_?_?WIN\d*|_MSC_VER|_AIX|__sun|__hpux|_WINDOWS")
# These are the binary operators, from the lowest precedence to the highest.
_PRECEDENCE_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_, "^": operator.xor, "&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda left, right: left << (right & 63), ">>": lambda left, right: left >> (right & 63)},
    {"+": operator.add, "-": operator.sub},
    {
        "*": operator.mul,
        "/": lambda left, right: left // right if right else 0,
        "%": lambda left, right: left % right if right else 0,
    },
)
_BINARY_OPERATORS = {
    sign: (level, apply) for level, signs in enumerate(_PRECEDENCE_LEVELS) for sign, apply in signs.items()
}


def evaluate(condition: str, macros: MacroLookup) -> int:
    """Returns the value of a condition. A malformed part counts as 0, and so does an undefined name."""
    return _ConditionEvaluator(condition, macros).expression(0)


def is_for_another_platform(condition: str) -> bool:
    """Returns whether a condition is false and tests only compiler macros, so no build option could make it true."""
    names = set(_NAME.findall(condition)) - {"defined"}
    return all(_COMPILER_MACRO.fullmatch(name) for name in names) and not evaluate(condition, PREDEFINED.get)


class _ConditionEvaluator:
    """Evaluates a condition by precedence climbing."""

    def __init__(self, text: str, macros: MacroLookup) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[:_MAX_TOKENS][::-1]
        self._macros = macros

    def _next_token(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, token: str) -> bool:
        """Consumes the next token if it equals `token`, and returns whether it did."""
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def expression(self, min_precedence: int) -> int:
        value = self._operand()
        while (
            self._tokens
            and self._tokens[-1] in _BINARY_OPERATORS
            and _BINARY_OPERATORS[self._tokens[-1]][0] >= min_precedence
        ):
            precedence, apply = _BINARY_OPERATORS[self._next_token()]
            value = int(apply(value, self.expression(precedence + 1))) % 2**64
        return value

    def _operand(self) -> int:
        token = self._next_token()
        if token == "!":
            return int(not self._operand())
        if token == "-":
            return -self._operand()
        if token in ("(", "defined"):
            bracketed = token == "(" or self._accept("(")
            value = self.expression(0) if token == "(" else int(self._macros(self._next_token()) is not None)
            if bracketed:
                self._accept(")")
            return value
        if token[:1].isdigit():
            try:
                return int(token.rstrip("uUlL"), 16 if token[:2] in ("0x", "0X") else 10)
            except ValueError:
                return 0
        if self._accept("("):
            # A call such as `__has_include(...)` counts as 0.
            depth = 1
            while depth and self._tokens:
                depth += {"(": 1, ")": -1}.get(self._next_token(), 0)
            return 0
        return self._macros(token) or 0
