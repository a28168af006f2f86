"""Identifies the project that a snapshot of the memory belongs to.

The project's path is not enough, because folders are moved, cloned again and reused for other projects.
"""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from graphmind.git.folders import checkout_top, common_folder
from graphmind.state.folder import MEMORY
from graphmind.state.workspace_root import FOLDER

# This many files are enough to tell one project from another, and quick to list.
_SAMPLED_FILES = 20
_URL = re.compile(r"^\s*url\s*=\s*(?:\w+://)?(?:[^@/\s]*@)?(.+?)(?:\.git)?/*\s*$", re.MULTILINE)


class Origin(Struct, frozen=True):
    """Describes the project in which a snapshot was taken."""

    path: str
    repository: tuple[str, ...]  # See `repository_marks`.
    files: tuple[str, ...]  # This sample of file names identifies a project that is not in git.

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def has_memory(self) -> bool:
        home = Path(self.path, FOLDER)
        return (home / MEMORY).exists() or any(home.glob(f"local-*/{MEMORY}"))

    def is_at(self, root: Path) -> bool:
        """Return whether the folder `root` holds this project."""
        if self.repository and (identifiers := repository_marks(root)):
            return not set(identifiers).isdisjoint(self.repository)
        present = sum(os.path.exists(root / name) for name in self.files)
        return self.path == _as_text(root) and (2 * present > len(self.files) or not self.files)


def origin_of(root: Path) -> Origin:
    files: list[str] = []
    for folder, folders, names in islice(os.walk(root), _SAMPLED_FILES):
        folders[:] = sorted(name for name in folders if name[0] not in "._" and name != "node_modules")
        files += [os.path.relpath(os.path.join(folder, name), root) for name in sorted(names)[:5] if name[0] != "."]
    return Origin(_as_text(root), repository_marks(root), tuple(map(_as_text, files[:_SAMPLED_FILES])))


def repository_marks(root: Path) -> tuple[str, ...]:
    """Return hashes that identify a repository.

    One hash is of the repository's creation time, which survives a move. The others are of its remote URLs, which a
    fresh clone shares.
    """
    if (top := checkout_top(str(root))) is None:
        return ()
    git, identifiers = Path(common_folder(top)), []
    with suppress(OSError, ValueError):
        urls = _URL.findall(re.sub(r"\[submodule [^\[]*", "", (git / "config").read_text("utf-8")))
        identifiers += [url.replace(":", "/").lower() for url in urls]
        # Git writes this file only when the repository is created. A container image may give all files the same time,
        # in whole seconds. For such a time, the inode is added to tell repositories apart.
        created = (git / "description").stat()
        identifiers.append(f"{created.st_mtime_ns} {0 if created.st_mtime_ns % 10**9 else created.st_ino}")
    subfolder = root.relative_to(top).as_posix()
    return tuple(
        hashlib.sha256(os.fsencode(f"{identifier} {subfolder}")).hexdigest()[:16] for identifier in identifiers
    )


def _as_text(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")
