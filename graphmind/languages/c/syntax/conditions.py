"""The value of an `#if` in the build that stands for all others: GCC on 64-bit Linux, with nothing configured."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

Macros = Callable[[str], int | None]
"""Gives a macro's value, or None if it is not defined."""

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

_MAX_TOKENS = 300
_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_COMPILERS = re.compile(r"__(?!KERNEL)\w+__|_?_?WIN\d*|_MSC_VER|_AIX|__sun|__hpux|_WINDOWS")
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_, "^": operator.xor, "&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: b and a // b, "%": lambda a, b: b and a % b},
)
_BINARY = {sign: (level, apply) for level, signs in enumerate(_LEVELS) for sign, apply in signs.items()}


def evaluate(condition: str, macros: Macros) -> int:
    """Whatever makes no sense counts as 0, as an undefined name does."""
    return _Reader(condition, macros).expression(0)


def is_for_another_platform(condition: str) -> bool:
    """Whether a condition fails, and asks only about the compiler's own macros, so that no option could change that."""
    names = set(_NAME.findall(condition)) - {"defined"}
    return all(_COMPILERS.fullmatch(name) for name in names) and not evaluate(condition, PREDEFINED.get)


class _Reader:
    def __init__(self, text: str, macros: Macros) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[:_MAX_TOKENS][::-1]
        self._macros = macros

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _skip(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def expression(self, lowest: int) -> int:
        value = self._operand()
        while self._tokens and self._tokens[-1] in _BINARY and _BINARY[self._tokens[-1]][0] >= lowest:
            level, apply = _BINARY[self._take()]
            value = int(apply(value, self.expression(level + 1))) % 2**64
        return value

    def _operand(self) -> int:
        token = self._take()
        if token in ("!", "-"):
            return int(not self._operand()) if token == "!" else -self._operand()
        if token in ("(", "defined"):
            bracketed = token == "(" or self._skip("(")
            value = self.expression(0) if token == "(" else int(self._macros(self._take()) is not None)
            if bracketed:
                self._skip(")")
            return value
        if token[:1].isdigit():
            try:
                return int(token.rstrip("uUlL"), 16 if token[:2] in ("0x", "0X") else 10)
            except ValueError:
                return 0
        if self._skip("("):
            depth = 1
            while depth and self._tokens:
                depth += {"(": 1, ")": -1}.get(self._take(), 0)
            return 0
        return self._macros(token) or 0
