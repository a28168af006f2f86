"""Reads and replaces files that are not graphmind's."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphmind.base.errors import UsageError

MAX_BYTES = 64 * 2**20


@contextmanager
def blaming(path: Path, outcome: str = "nothing was changed") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}; {outcome}") from None


def read(path: Path) -> str | None:
    """None if there is no such file. The text gives the same bytes back, whatever they were."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is not a regular file of at most {MAX_BYTES >> 20} MB")
    return path.read_bytes().decode(errors="surrogateescape")


def require_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    folder = next(it for it in real.parents if it.exists())
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    if not os.access(folder, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        raise ValueError("it is read-only")


def write(path: Path, text: str, mode: int = 0o666) -> None:
    """Whole or not at all, through any link. `mode` is for a new file."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".{real.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if real.exists():
                shutil.copymode(real, draft)
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
