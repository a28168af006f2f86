"""Finds and opens the files that a user names for an import or an export, and detects their format."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from graphmind.base.errors import UsageError
from graphmind.base.text import open_regular
from graphmind.memory.context import Context

# A larger file is refused, because an import holds all of its records in memory.
MAX_BYTES = 2**30
NATIVE, OMF, MEMOIR, PALACE = "graphmind", "omf", "pi-memoir", "mpg"


def from_current_folder(context: Context, name: str) -> str:
    """Join a relative path to the caller's current folder, if that folder is in the workspace."""
    is_plain = not name.startswith("~") and "\0" not in name and "\\" not in name
    return os.path.join(context.folder, name) if is_plain else name


def output_path(context: Context, name: str) -> Path:
    """Return the path of a file to write."""
    return Path(context.root, context.path(from_current_folder(context, name)))


@contextmanager
def open_input(context: Context, name: str, max_bytes: int = MAX_BYTES) -> Iterator[TextIO]:
    """Open a named file as text, or stdin for `-`."""
    from graphmind.memory.formats.json_input import decode_stream

    if name == "-":
        if context.caller.stdin is None:
            raise UsageError("there is no stdin to read here")
        yield decode_stream(io.BytesIO(context.caller.stdin()))
        return
    path = input_path(context, name)
    if not path.is_file():
        raise UsageError(f"{name[:200]}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise UsageError(f"{name[:200]} is larger than {max_bytes >> 20:,} MB")
    try:
        file = open_regular(str(path))
    except OSError as error:
        raise UsageError(f"{name[:200]}: {error.strerror}") from None
    with decode_stream(file) as text:
        yield text


def input_path(context: Context, name: str) -> Path:
    """Return the path of a file to read, which may be named from the current folder or from the workspace's root."""
    path = output_path(context, name)
    return path if os.path.exists(path) else Path(context.root, context.path(name))


def detect_format(file: TextIO) -> str | None:
    """Return a file's format, or None if the format is unknown.

    The format is recognised by the first JSON key that is unique to it. The file is not parsed, so a damaged file still
    reaches the right reader, which can then report the error.
    """
    start = file.read(100_000)
    file.seek(0)
    patterns = {
        NATIVE: r'"format"\s*:\s*"graphmind memory"|"(?:key|kind|created_ms)"\s*:',
        OMF: r'"(?:omf|memories|exported_at)"\s*:',
        MEMOIR: r'"(?:timestamp|content)"\s*:',
        PALACE: r'"stashes"\s*:',
    }
    matches = [(match.start(), name) for name, pattern in patterns.items() if (match := re.search(pattern, start))]
    return min(matches)[1] if matches else None
