"""Decodes a file's bytes into text. Parsing, searching and showing all use this, so they agree on lines and columns."""

from __future__ import annotations

import codecs
import os
from typing import BinaryIO

import webencodings

from graphmind.base.errors import UsageError

# After a folder was listed, a file in it may have been replaced by a link out of the workspace, or by a pipe.
# These flags refuse the link, and avoid blocking on the pipe.
_SAFE_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

# This names a codec error handler that replaces invalid bytes with a character that no JSON parser accepts. In a stream
# of JSON lines, only the line with the invalid bytes is then refused.
MARK_UNDECODABLE = "graphmind-mark-undecodable"
codecs.register_error(MARK_UNDECODABLE, lambda error: ("\udcff", getattr(error, "end", 0)))

NOT_UTF8 = "it is not UTF-8; save the file as UTF-8"


def open_regular(path: str) -> BinaryIO:
    """Open a file for reading, without following a symbolic link or blocking on a pipe."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | _SAFE_OPEN_FLAGS))


def read_regular(path: str, size: int) -> bytes:
    """Read a whole file whose size is probably `size`, with fewer system calls than `open` makes."""
    descriptor = os.open(path, os.O_RDONLY | _SAFE_OPEN_FLAGS | getattr(os, "O_BINARY", 0))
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
    """Decode source text in the `declared` encoding, or in UTF-8. Replace invalid bytes, and turn line ends into LF."""
    text: str = webencodings.decode(data, (declared and webencodings.lookup(declared)) or webencodings.UTF8)[0]
    if "\r" not in text:
        return text
    # As in ripgrep, a lone CR does not end a line, unless the file has no LF at all.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")
