"""Reads and replaces the configuration files of hosts, which belong to the user."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphmind.base.atomic import atomic_write
from graphmind.base.errors import UsageError

# Claude Code keeps its history in its configuration file, which can grow to many megabytes.
MAX_BYTES = 64 * 2**20


@contextmanager
def reporting_errors(path: Path, outcome: str = "nothing was changed") -> Iterator[None]:
    """Turn a failure into a `UsageError` that names the file, the cause and the outcome."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}; {outcome}") from None


def read(path: Path) -> str | None:
    """Return a file's text, or None if there is no such file. Any bytes survive a `read` followed by a `write`."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is not a regular file of at most {MAX_BYTES >> 20} MB")
    return path.read_bytes().decode(errors="surrogateescape")


def require_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    if not os.access(folder, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        raise ValueError("it is read-only")


def write(path: Path, text: str, mode: int = 0o666) -> None:
    """Write a file atomically, following any symbolic link. A new file gets `mode`."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(real, mode=mode) as file:
        file.write(text.encode(errors="surrogateescape"))
