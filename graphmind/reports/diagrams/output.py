"""Writes a diagram, or the HTML page of `view`, to the file that the user names."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from graphmind.base.errors import UsageError
from graphmind.index.context import CodeContext
from graphmind.reports.diagrams.formats import GENERATED_MARK

# Every format has `GENERATED_MARK` within this many bytes of its start.
_HEADER_BYTES = 200


def output_path(context: CodeContext, name: str, suffixes: Collection[str]) -> Path:
    """Returns the path to write to.

    A caller without `allow_outside`, such as an MCP client, is restricted: the name must end in one of `suffixes`, and
    an existing file is replaced only if graphmind wrote it.
    """
    path = context.root / context.path(os.path.join(context.folder, os.path.expanduser(name).replace("\\", "/")))
    if path.is_dir():
        raise UsageError(f"{name} is a folder; name a file")
    if not context.caller.allow_outside:
        if path.suffix.lower() not in suffixes:
            raise UsageError(f"{name} must end in {' or '.join(suffixes)}")
        if path.exists() and not _was_generated(path):
            raise UsageError(f"{name} exists, and graphmind did not write it; choose another name")
    return path


def _was_generated(path: Path) -> bool:
    """Says whether graphmind wrote a file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return GENERATED_MARK.encode() in file.read(_HEADER_BYTES)


def write_output(context: CodeContext, path: Path, text: str) -> tuple[str, int]:
    """Writes a file. Returns the path to show to the user, and the file's size in bytes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        size = path.write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return (path.relative_to(context.root) if path.is_relative_to(context.root) else path).as_posix(), size
