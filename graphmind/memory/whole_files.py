"""Files for the user, which appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graphmind.base.atomic import sync_folder
from graphmind.base.cancellation import raise_if_cancelled


@contextmanager
def written_whole(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A `durable` file also survives a power cut, at a cost that many small files cannot bear."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".graphmind-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        raise_if_cancelled()
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)
