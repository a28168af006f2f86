"""The whole memory as text: a heading, and then one record on each line, as JSON.

Lines are sorted by the random end of the id, so that what two branches add seldom meets in one place. A reader asks for
no order, and takes several versions of one record, so any merge that keeps the lines of both sides is right.
"""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import BinaryIO, TextIO, TypeVar

import msgspec
import webencodings
from msgspec import Struct
from msgspec.structs import astuple

from graphmind.errors import UsageError
from graphmind.memory.records import SHORT_ID, Record
from graphmind.memory.soundness import check

VERSION = 1
MAX_LINE = 64 * 2**20

_FORMAT = "graphmind memory"
_DEEPEST = 1000
_NOT_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[^\[\]{}"]++')
_CONFLICT = re.compile(r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)")
# JSON allows these in a string, but many programs take them for the end of a line.
_BREAKS = {it.encode(): b"\\u%04x" % ord(it) for it in "\x85\u2028\u2029"}

T = TypeVar("T")


class _Heading(Struct):
    format: str
    version: int


class _Line(Record, frozen=True, forbid_unknown_fields=True):
    key: str = ""


_LINE = msgspec.json.Decoder(_Line)


def lines_of(records: Iterable[Record]) -> Iterator[bytes]:
    yield msgspec.json.encode(_Heading(_FORMAT, VERSION)) + b"\n"
    for record in sorted(records, key=lambda it: (it.id[-SHORT_ID:], it.id)):
        line = b'{"key":%b,%b\n' % (msgspec.json.encode(record.id[-SHORT_ID:]), msgspec.json.encode(record)[1:])
        if not line.isascii():
            for written, escaped in _BREAKS.items():
                line = line.replace(written, escaped)
        yield line


def records_in(file: TextIO, name: str) -> Iterator[Record]:
    return filter(None, parsed_lines(file, name, _parse))


def _parse(line: str) -> Record | None:
    try:
        record = Record(*astuple(_LINE.decode(line))[:-1])
    except msgspec.ValidationError:
        heading = msgspec.json.decode(line)
        if not isinstance(heading, dict) or heading.get("format") != _FORMAT:
            raise
        if msgspec.convert(heading, _Heading, strict=False).version > VERSION:
            raise UsageError("it is from a newer graphmind than this one; upgrade graphmind") from None
        return None
    check(record)
    return record


def as_text(file: BinaryIO) -> TextIO:
    """Bytes that are not text come through, so that the line which holds them can be named."""
    encoding = webencodings.decode(file.read(4), "utf-8")[1]
    file.seek(0)
    return io.TextIOWrapper(
        file, encoding.codec_info.name, "surrogateescape" if encoding.name == "utf-8" else "replace"
    )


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
        return "it is not UTF-8; save the file as that"
    return "it nests too deeply" if isinstance(error, RecursionError) else str(error).replace("`$.", "`")[:300]
