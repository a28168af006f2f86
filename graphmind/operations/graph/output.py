"""What the reports and pictures share: the part of the project to show, and the file to write."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from graphmind.base.errors import UsageError
from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.operations.registry import about
from graphmind.reports.diagrams.formats import MARK
from graphmind.store.schema import File

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure

Scope = Annotated[str, about("A folder, a file, the start of a path, or a subsystem's key.", max_length=4096)]


def files_in(context: Context, structure: Structure, scope: str | None) -> list[File]:
    """By path. A folder or file is taken first, then a subsystem, then any path that starts so."""
    files = sorted(context.graph.files.values(), key=lambda file: file.path)
    if not scope or not (path := context.path(scope)):
        return files
    named = (it for it in structure.subsystems if scope.strip().lower() in (it.key, it.name.lower()))
    found = (
        [file for file in files if file.path == path or file.path.startswith(f"{path}/")]
        or sorted((file for subsystem in named for file in subsystem.files), key=lambda file: file.path)
        or [file for file in files if file.path.startswith(path)]
    )
    if not found:
        keys = ", ".join(it.key for it in structure.subsystems[:8])
        raise UsageError(
            f"no indexed file is in {scope[:200]}" + f"; name a folder or a subsystem: {keys}" * bool(keys)
        )
    return found


def own_code(structure: Structure, files: list[File]) -> list[File]:
    """The product's code, without tests, examples and other people's. A scope that holds only those means those."""
    from graphmind.reports.structure import is_code

    code = [file for file in files if is_code(file)]
    return [file for file in code if structure.subsystem_of[file.file].role == SOURCE] or code


def destination(context: Context, written: str, suffixes: Collection[str]) -> Path:
    """Where to write. A server's caller can make only a file of this kind, and replace only one that we made."""
    path = context.root / context.path(os.path.join(context.folder, os.path.expanduser(written).replace("\\", "/")))
    if path.is_dir():
        raise UsageError(f"{written} is a folder; name a file")
    if not context.caller.outside:
        if path.suffix.lower() not in suffixes:
            raise UsageError(f"{written} must end in {' or '.join(suffixes)}")
        if path.exists() and not _is_ours(path):
            raise UsageError(f"{written} exists, and graphmind did not write it; choose another name")
    return path


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(200)


def write(context: Context, path: Path, text: str) -> tuple[str, int]:
    """Returns the path as it is shown, and the size."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        size = path.write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return (path.relative_to(context.root) if path.is_relative_to(context.root) else path).as_posix(), size
