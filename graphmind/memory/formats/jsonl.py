"""Reads and writes graphmind's own export: a header line, and then one record on each line, as JSON.

Lines are sorted by the last characters of the id, which are random, so that two git branches seldom add lines at the
same place. The reader accepts any order and several versions of one record, so a merge conflict can always be resolved
by keeping the lines of both sides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from graphmind.base.errors import UsageError
from graphmind.memory.formats.json_input import parse_lines
from graphmind.memory.formats.validate import validate_record
from graphmind.memory.records import SHORT_ID, Record

VERSION = 1

_FORMAT = "graphmind memory"
# JSON allows these characters in a string, but many programs treat them as line breaks.
_LINE_BREAK_ESCAPES = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


class _Header(Struct):
    format: str
    version: int


class _Line(Record, frozen=True, forbid_unknown_fields=True):
    key: str = ""  # This is the end of the id, by which the lines are sorted. The reader ignores it.


_LINE_DECODER = msgspec.json.Decoder(_Line)


def encode_records(records: Iterable[Record]) -> Iterator[bytes]:
    yield msgspec.json.encode(_Header(_FORMAT, VERSION)) + b"\n"
    for record in sorted(records, key=lambda record: (record.id[-SHORT_ID:], record.id)):
        line = b'{"key":%b,%b\n' % (msgspec.json.encode(record.id[-SHORT_ID:]), msgspec.json.encode(record)[1:])
        if not line.isascii():
            for raw, escaped in _LINE_BREAK_ESCAPES.items():
                line = line.replace(raw, escaped)
        yield line


def read_records(file: TextIO, name: str) -> Iterator[Record]:
    return filter(None, parse_lines(file, name, _parse))


def _parse(line: str) -> Record | None:
    """Return the record on a line, or None if the line is the header."""
    try:
        record = Record(*astuple(_LINE_DECODER.decode(line))[:-1])
    except msgspec.ValidationError:
        header = msgspec.json.decode(line)
        if not isinstance(header, dict) or header.get("format") != _FORMAT:
            raise
        if msgspec.convert(header, _Header, strict=False).version > VERSION:
            raise UsageError("the file is from a newer graphmind than this one; upgrade graphmind") from None
        return None
    validate_record(record)
    return record
