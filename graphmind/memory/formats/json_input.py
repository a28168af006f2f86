"""Reads a user's JSON or JSON Lines file, and reports each error with its line number."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import BinaryIO, TextIO, TypeVar

import webencodings

from graphmind.base.errors import UsageError
from graphmind.base.text import MARK_UNDECODABLE, NOT_UTF8

# A line may have at most this many characters, which is enough for the largest record with every character escaped.
MAX_LINE = 64 * 2**20

# JSON may nest this deep, which is far more than real data does and far less than the stack allows.
_MAX_NESTING = 1000
_NOT_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^\[\]{}"]++')
_CONFLICT_MARKER = re.compile(r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)")

T = TypeVar("T")


def decode_stream(file: BinaryIO) -> TextIO:
    """Wrap a binary file as text. Undecodable bytes are marked rather than refused, so an error can name their line."""
    encoding = webencodings.decode(file.read(4), "utf-8")[1]
    file.seek(0)
    return io.TextIOWrapper(file, encoding.codec_info.name, MARK_UNDECODABLE)


def parse_lines(file: TextIO, name: str, parse: Callable[[str], T]) -> Iterator[T]:
    """Yield the result of `parse` for each line that is not blank. An error names the file and the line."""
    for number, raw_line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
        line = raw_line.lstrip("\ufeff").strip()
        try:
            if len(raw_line) == MAX_LINE:
                raise UsageError(f"a line may be at most {MAX_LINE >> 20} MB")
            if _CONFLICT_MARKER.match(line):
                raise UsageError("a merge conflict: delete the marker lines, and keep the lines of both sides")
            if line:
                yield parse(check_nesting(line))
        except (UsageError, ValueError, RecursionError) as error:
            raise UsageError(f"{name}:{number}: {describe_error(error)}") from None


def check_nesting(text: str) -> str:
    """Return the text, or raise `RecursionError` if its brackets nest too deeply.

    The indexer sets Python's recursion limit very high. Without this check, a JSON parser would overflow the stack
    before it reached that limit.
    """
    if text.count("[") + text.count("{") > _MAX_NESTING:
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
        if any(depth > _MAX_NESTING for depth in accumulate(steps)):
            raise RecursionError
    return text


def describe_error(error: Exception) -> str:
    """Return a short message for an error that decoding raised."""
    if isinstance(error, UnicodeError):
        return NOT_UTF8
    return "it nests too deeply" if isinstance(error, RecursionError) else str(error).replace("`$.", "`")[:300]
