"""A file's lines, as they are now."""

from __future__ import annotations

import os
from pathlib import Path

from graphmind.syntax.text import decode, open_regular

# A longer line is minified code or data, which nobody reads whole.
MAX_LINE = 400


def read_text(root: Path, path: str) -> str:
    """Nothing, for a file that has vanished or cannot be read."""
    try:
        with open_regular(os.path.join(root, path)) as file:
            return decode(file.read() or b"")
    except OSError:
        return ""


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def shortened(line: str, most: int = MAX_LINE) -> str:
    return line if len(line) <= most else line[:most] + "…"
