"""Reads the current text of a workspace's files, and splits and shortens its lines for display."""

from __future__ import annotations

from pathlib import Path

from graphmind.base.text import decode, read_regular

# A longer line is minified code or data, which nobody reads whole.
MAX_LINE = 400


def read_text(root: Path, path: str, size: int = 2**16, required_text: str = "") -> str:
    """Return a file's text, or "" if it cannot be read or certainly lacks the ASCII string `required_text`.

    `size` is the file's expected size in bytes.
    """
    try:
        data = read_regular(f"{root}/{path}", size)
    except OSError:
        return ""
    # Most files that a search reads lack `required_text`, so checking the bytes first saves decoding those files. The
    # check does not work on UTF-16.
    is_utf16 = data[:1] >= b"\xfe"
    return decode(data) if required_text.encode() in data or is_utf16 else ""


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def shorten(line: str, max_length: int = MAX_LINE) -> str:
    return line if len(line) <= max_length else line[:max_length] + "…"
