"""Writes the reports and pages that a user asks for.

Each file starts with a marker, so that graphmind never replaces a file that it did not write, or an edited page.
"""

from __future__ import annotations

import os
import re
import zlib
from pathlib import Path
from typing import Any

import msgspec

from graphmind.base.atomic import write_user_file
from graphmind.base.errors import UsageError
from graphmind.base.text import decode
from graphmind.memory.context import Context

_MARKER = "<!-- Written by graphmind, which replaces it unless it is edited. {:08x} -->\n"
_JSON_MARKER = re.compile(r'\{\s*"generated_by":\s*"graphmind"')
_SUFFIXES = (".md", ".markdown", ".txt", ".json")
# graphmind writes nothing this large, so a larger file is somebody else's and is not read.
_MAX_BYTES = 2**28
MARKER_CHARS = len(_MARKER.format(0))


def checked_path(context: Context, name: str) -> Path:
    """Return the path to write to. Raise a `UsageError` if a file there would be lost."""
    if not name.strip():
        raise UsageError("the path to write to is blank")
    path = context.root / context.path(name)
    if not context.caller.allow_outside and path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"a server writes only files that end in {', '.join(_SUFFIXES)}")
    # A cloned repository can contain a symbolic link that would send the write outside the workspace.
    if os.path.islink(context.root / name) and not path.is_relative_to(context.root):
        raise UsageError(f"{name} is a link to outside the workspace, and is left as it is")
    if path.exists() and not _is_replaceable(path):
        raise UsageError(f"{name} was not written by graphmind, or has been edited; move it, or write to another file")
    return path


def _is_replaceable(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return False
    text = decode(path.read_bytes())
    marker, _, body = text.partition("\n")
    return not text.strip() or bool(_JSON_MARKER.match(text)) or marker.strip() == _marker(body).strip()


def _marker(body: str) -> str:
    """Return the marker line for a page, with a checksum of the page's body.

    The checksum ignores whitespace, because editors and git change whitespace.
    """
    return _MARKER.format(zlib.crc32("".join(body.split()).encode()))


def write_text(path: Path, body: str) -> None:
    _write(path, (_marker(body) + body).encode())


def write_json(path: Path, value: dict[str, Any], *, indent: int = -1) -> None:
    _write(
        path, msgspec.json.format(msgspec.json.encode({"generated_by": "graphmind", **value}), indent=indent) + b"\n"
    )


def _write(path: Path, data: bytes) -> None:
    """Write a file atomically. An unchanged file is left alone, so that no file watcher is woken."""
    if path.exists() and path.read_bytes() == data:
        return
    with write_user_file(path, durable=False) as file:
        file.write(data)


def display_path(context: Context, path: Path) -> str:
    return context.path(str(path))
