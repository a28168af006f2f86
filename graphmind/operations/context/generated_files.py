"""Files that graphmind writes on request. It replaces only its own, and of those no page that has been edited."""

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

_MARK = "<!-- Written by graphmind, which replaces it unless it is edited. {:08x} -->\n"
_JSON_MARK = re.compile(r'\{\s*"generated_by":\s*"graphmind"')
_SUFFIXES = (".md", ".markdown", ".txt", ".json")
_MAX_BYTES = 2**28

MARK_CHARACTERS = len(_MARK.format(0))


def target(context: Context, written: str) -> Path:
    """Where to write, or a UsageError if something there would be lost."""
    if not written.strip():
        raise UsageError("the path to write to is blank")
    path = context.root / context.path(written)
    if not context.caller.outside and path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"a server writes only files that end in {', '.join(_SUFFIXES)}")
    # A repository can bring a link along, to have the file written somewhere else.
    if os.path.islink(context.root / written) and not path.is_relative_to(context.root):
        raise UsageError(f"{written} is a link to outside the workspace, and is left as it is")
    if path.exists() and not _is_ours(path):
        raise UsageError(
            f"{written} was not written by graphmind, or has been edited; move it, or write to another file"
        )
    return path


def _is_ours(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return False
    text = decode(path.read_bytes())
    mark, _, body = text.partition("\n")
    return not text.strip() or bool(_JSON_MARK.match(text)) or mark.strip() == _mark(body).strip()


def _mark(body: str) -> str:
    """Editors and git change line ends and blank space, which loses nobody's words."""
    return _MARK.format(zlib.crc32("".join(body.split()).encode()))


def write_text(path: Path, body: str) -> None:
    _write(path, (_mark(body) + body).encode())


def write_json(path: Path, value: dict[str, Any], *, indent: int = -1) -> None:
    _write(
        path, msgspec.json.format(msgspec.json.encode({"generated_by": "graphmind", **value}), indent=indent) + b"\n"
    )


def _write(path: Path, data: bytes) -> None:
    """A reader never sees half a file, and a watcher is not woken for the same one."""
    if path.exists() and path.read_bytes() == data:
        return
    with write_user_file(path, durable=False) as file:
        file.write(data)


def shown(context: Context, path: Path) -> str:
    return context.path(str(path))
