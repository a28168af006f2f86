"""Which project a snapshot is of. A path does not say: folders are moved, cloned again, and used for something else."""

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

_SAMPLE = 20
_URL = re.compile(r"^\s*url\s*=\s*(?:\w+://)?(?:[^@/\s]*@)?(.+?)(?:\.git)?/*\s*$", re.MULTILINE)


class Origin(Struct, frozen=True):
    path: str
    repository: tuple[str, ...]  # See `repository_marks`.
    files: tuple[str, ...]  # A few, by which to know a project that is in no repository.

    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def has_memory(self) -> bool:
        home = Path(self.path, FOLDER)
        return (home / MEMORY).exists() or any(home.glob(f"local-*/{MEMORY}"))

    def is_at(self, root: Path) -> bool:
        """Whether this folder holds the same project."""
        if self.repository and (marks := repository_marks(root)):
            return not set(marks).isdisjoint(self.repository)
        found = sum(os.path.exists(root / name) for name in self.files)
        return self.path == _spelt(root) and (2 * found > len(self.files) or not self.files)


def origin_of(root: Path) -> Origin:
    files: list[str] = []
    for folder, folders, names in islice(os.walk(root), _SAMPLE):
        folders[:] = sorted(name for name in folders if name[0] not in "._" and name != "node_modules")
        files += [os.path.relpath(os.path.join(folder, name), root) for name in sorted(names)[:5] if name[0] != "."]
    return Origin(_spelt(root), repository_marks(root), tuple(map(_spelt, files[:_SAMPLE])))


def repository_marks(root: Path) -> tuple[str, ...]:
    """Hashes of when the repository was made, which a move keeps, and of its remotes, which a fresh clone shares."""
    if (top := checkout_top(str(root))) is None:
        return ()
    git, marks = Path(common_folder(top)), []
    with suppress(OSError, ValueError):
        urls = _URL.findall(re.sub(r"\[submodule [^\[]*", "", (git / "config").read_text("utf-8")))
        marks += [url.replace(":", "/").lower() for url in urls]
        # Git writes this file once. An image may give every file the same round time.
        made = (git / "description").stat()
        marks.append(f"{made.st_mtime_ns} {0 if made.st_mtime_ns % 10**9 else made.st_ino}")
    within = root.relative_to(top).as_posix()
    return tuple(hashlib.sha256(os.fsencode(f"{mark} {within}")).hexdigest()[:16] for mark in marks)


def _spelt(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")
