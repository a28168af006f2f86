"""Writes a file so that it appears whole or not at all.

This module imports almost nothing, because `graphmind hook` uses it and must start quickly.
"""

from __future__ import annotations

import os
import stat
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

PRIVATE = 0o600  # With this mode, only a file's owner may read or write it.


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, mode: int = 0o666, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` once the block has ended.

    A new file gets `mode`, and an existing file keeps its own mode. A `durable` write also survives a power cut, but is
    too slow for many small files. A symbolic link at `path` is replaced, not followed.
    """
    folder = os.path.dirname(path) or "."
    temporary = os.path.join(folder, f".graphmind-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)
    if durable:
        sync_folder(folder)


@contextmanager
def write_user_file(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file atomically for the user, and create its folder if needed.

    If the client has cancelled the call by the end of the block, the old file stays in place.
    """
    from graphmind.base.cancellation import raise_if_cancelled

    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with atomic_write(path, durable=durable) as file:
        yield file
        raise_if_cancelled()


def write_private(path: str, data: bytes) -> None:
    """Replace a small file that only its owner may read."""
    with atomic_write(path, mode=PRIVATE, durable=False) as file:
        file.write(data)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make a rename in this folder survive a power cut, where the system allows that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
