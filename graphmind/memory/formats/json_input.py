"""Reads a user's file of JSON, or of JSON lines, so that a fault is named by its line."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import BinaryIO, TextIO, TypeVar

import webencodings

from graphmind.base.errors import UsageError
from graphmind.base.text import MARK_UNDECODABLE, NOT_UTF8

MAX_LINE = 64 * 2**20

_DEEPEST = 1000
_NOT_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^\[\]{}"]++')
_CONFLICT = re.compile(r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)")

T = TypeVar("T")


def as_text(file: BinaryIO) -> TextIO:
    """Bytes that are not text come through, so that the line which holds them can be named."""
    encoding = webencodings.decode(file.read(4), "utf-8")[1]
    file.seek(0)
    return io.TextIOWrapper(file, encoding.codec_info.name, MARK_UNDECODABLE)


def parsed_lines(file: TextIO, name: str, parse: Callable[[str], T]) -> Iterator[T]:
    """For any file of JSON lines. Blank lines do not count, and a fault is named by its line."""
    for number, whole in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
        line = whole.lstrip("\ufeff").strip()
        try:
            if len(whole) == MAX_LINE:
                raise UsageError(f"a line may have {MAX_LINE >> 20} MB")
            if _CONFLICT.match(line):
                raise UsageError("a merge conflict: delete the marker lines, and keep the lines of both sides")
            if line:
                yield parse(shallow(line))
        except (UsageError, ValueError, RecursionError) as error:
            raise UsageError(f"{name}:{number}: {fault(error)}") from None


def shallow(text: str) -> str:
    """Indexing raises the recursion limit so far that a JSON parser would run out of stack before it met it."""
    if text.count("[") + text.count("{") > _DEEPEST:
        steps = (1 if it in "[{" else -1 for it in _NOT_BRACKETS.sub("", text))
        if any(depth > _DEEPEST for depth in accumulate(steps)):
            raise RecursionError
    return text


def fault(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return NOT_UTF8
    return "it nests too deeply" if isinstance(error, RecursionError) else str(error).replace("`$.", "`")[:300]
