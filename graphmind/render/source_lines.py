"""A file's lines, as they are now."""

from __future__ import annotations

from pathlib import Path

from graphmind.base.text import decode, read_regular

# A longer line is minified code or data, which nobody reads whole.
MAX_LINE = 400


def read_text(root: Path, path: str, size: int = 2**16, holding: str = "") -> str:
    """Nothing, for a file that has vanished, cannot be read, or plainly does not hold some ASCII text."""
    try:
        data = read_regular(f"{root}/{path}", size)
    except OSError:
        return ""
    # Most of a search's candidates fail here, before the cost of decoding. Only UTF-16 starts with such a byte.
    return decode(data) if holding.encode() in data or data[:1] >= b"\xfe" else ""


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def shorten(line: str, most: int = MAX_LINE) -> str:
    return line if len(line) <= most else line[:most] + "…"
