"""Chooses the files that a report, a diagram or the HTML page of `view` shows, from the user's `scope` argument."""

from __future__ import annotations

from graphmind.base.errors import UsageError
from graphmind.index.context import CodeContext
from graphmind.index.roles import SOURCE
from graphmind.reports.structure import Structure, is_code
from graphmind.store.schema import File

# An error message suggests at most this many subsystems.
_MAX_SUGGESTIONS = 8


def files_in_scope(context: CodeContext, structure: Structure, scope: str | None) -> list[File]:
    """Lists a scope's files, sorted by path.

    The scope is read as a folder or file, or else as the name of a subsystem, or else as the start of a path.
    """
    files = sorted(context.graph.files.values(), key=lambda file: file.path)
    if not scope or not (path := context.path(scope)):
        return files
    if in_folder := [file for file in files if file.path == path or file.path.startswith(f"{path}/")]:
        return in_folder
    name = scope.strip().lower()
    subsystems = (subsystem for subsystem in structure.subsystems if name in (subsystem.key, subsystem.name.lower()))
    if in_subsystem := [file for subsystem in subsystems for file in subsystem.files]:
        return sorted(in_subsystem, key=lambda file: file.path)
    if with_prefix := [file for file in files if file.path.startswith(path)]:
        return with_prefix
    message = f"no indexed file is in {scope[:200]}"
    if keys := ", ".join(subsystem.key for subsystem in structure.subsystems[:_MAX_SUGGESTIONS]):
        message += f"; name a folder or a subsystem: {keys}"
    raise UsageError(message)


def product_code(structure: Structure, files: list[File]) -> list[File]:
    """Keeps the product's code, without tests, examples and vendored code. If that leaves nothing, keeps all code."""
    code = [file for file in files if is_code(file)]
    return [file for file in code if structure.subsystem_of[file.file].role == SOURCE] or code
