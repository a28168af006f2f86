"""Decodes a file's bytes into text. Parsing, searching and showing all use this, so they agree on lines and columns."""

from __future__ import annotations

import codecs
import os
from typing import BinaryIO

import webencodings

from graphmind.base.errors import UsageError

# Since it was listed, a file may have been replaced by a link out of the workspace, or by a pipe that blocks.
_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

# An error handler for a stream of JSON lines. It leaves a character that no JSON parser accepts, so that only the line
# with the bad bytes is refused.
MARK_UNDECODABLE = "graphmind-mark-undecodable"
codecs.register_error(MARK_UNDECODABLE, lambda error: ("\udcff", getattr(error, "end", 0)))

NOT_UTF8 = "it is not UTF-8; save the file as that"


def open_regular(path: str) -> BinaryIO:
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _FLAGS))


def read_regular(path: str, size: int) -> bytes:
    """Read a whole file whose size is probably `size`, with fewer system calls than `open` makes."""
    descriptor = os.open(path, os.O_RDONLY | _FLAGS | getattr(os, "O_BINARY", 0))
    try:
        parts = [os.read(descriptor, size + 1)]
        while parts[-1] and (len(parts) > 1 or len(parts[0]) != size):
            parts.append(os.read(descriptor, 2**24))
        return b"".join(parts)
    finally:
        os.close(descriptor)


def decode_exactly(data: bytes, name: str) -> str:
    """Decode text that will be stored, from UTF-8 or UTF-16 with a BOM. Keep line ends, and refuse invalid bytes."""
    text: str = webencodings.decode(data, webencodings.UTF8, MARK_UNDECODABLE)[0]
    before, mark, _ = text.partition("\udcff")
    if mark:
        line = before.count("\n") + 1
        raise UsageError(f"{name[:200]}:{line}: {NOT_UTF8}")
    return text


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode source text. Invalid bytes are replaced, and all line ends become LF."""
    text: str = webencodings.decode(data, (declared and webencodings.lookup(declared)) or webencodings.UTF8)[0]
    if "\r" not in text:
        return text
    # As in ripgrep, a lone CR does not end a line, unless the file has no LF at all.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")
