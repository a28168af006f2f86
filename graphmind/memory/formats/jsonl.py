"""The whole memory as text: a heading, and then one record on each line, as JSON.

Lines are sorted by the random end of the id, so that what two branches add seldom meets in one place. A reader asks for
no order, and takes several versions of one record, so any merge that keeps the lines of both sides is right.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from graphmind.base.errors import UsageError
from graphmind.memory.formats.json_input import parsed_lines
from graphmind.memory.formats.validate import check
from graphmind.memory.records import SHORT_ID, Record

VERSION = 1

_FORMAT = "graphmind memory"
# JSON allows these in a string, but many programs take them for the end of a line.
_BREAKS = {it.encode(): b"\\u%04x" % ord(it) for it in "\x85\u2028\u2029"}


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
