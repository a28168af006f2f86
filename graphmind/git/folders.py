"""Finds git's folders, and the checkouts of a repository, without running git.

A checkout is the main working folder or a git worktree, and its top is the folder that holds `.git`. Every path given
and returned is absolute and has no symbolic links. This module imports almost nothing, so that hooks start quickly.
"""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from graphmind.base.atomic import write_private

# Each file that is read here holds one path, so this many bytes are enough.
_MAX_BYTES = 8192
_MAIN_CHECKOUT = "main-checkout"


def checkout_top(folder: str) -> str | None:
    """Return the nearest folder, from this one upwards, that has a `.git`."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def git_folder(top: str) -> str:
    """Return the folder with a checkout's HEAD and index: `.git`, or the folder that a `.git` file names."""
    target = _path_in(os.path.join(top, ".git"), prefix="gitdir:")
    if target is None:
        return os.path.realpath(os.path.join(top, ".git"))
    if not os.path.isdir(target) and (outer := checkout_top(os.path.dirname(top))) and outer != top:
        # If a main checkout is moved with a worktree inside it, the worktree's `.git` file still holds the old path.
        record = os.path.join(outer, ".git", "worktrees", os.path.basename(target))
        if os.path.isdir(record):
            return record
    return target


def common_folder(top: str) -> str:
    """Return the folder with the objects and the configuration, which all worktrees of a repository share."""
    own_git_folder = git_folder(top)
    common = _path_in(os.path.join(own_git_folder, "commondir"))
    if common is None or os.path.dirname(os.path.dirname(own_git_folder)) != common:
        return own_git_folder
    # A `.git` file from an unpacked archive could point to any repository. So the file is trusted only if the
    # repository has recorded this path as a worktree. A moved worktree is also accepted: its recorded path no longer
    # leads to this git folder.
    recorded = _recorded_top(own_git_folder)
    is_moved = recorded is not None and git_folder(recorded) != own_git_folder
    return common if recorded == top or is_moved else own_git_folder


def main_checkout(root: str) -> str:
    """Map a folder in a git worktree to the same folder in the main checkout. Return any other folder unchanged.

    A bare repository has no main checkout, so the repository's own folder takes that role.
    """
    top = checkout_top(root)
    if top is None or (common := common_folder(top)) == git_folder(top):
        return root
    same_folder = os.path.normpath(os.path.join(_main_top(common), os.path.relpath(root, top)))
    return same_folder if os.path.isdir(same_folder) else root


def other_checkouts(root: str) -> list[str]:
    """Return the folders that correspond to `root` in the repository's other checkouts, if those folders exist."""
    if (top := checkout_top(root)) is None:
        return []
    records, main = os.path.join(common_folder(top), "worktrees"), main_checkout(root)
    candidates = [main]
    for name in sorted(os.listdir(records)) if os.path.isdir(records) else ():
        if recorded := _recorded_top(os.path.join(records, name)):
            candidates.append(os.path.normpath(os.path.join(recorded, os.path.relpath(root, top))))
    return [
        folder for folder in candidates if folder != root and os.path.isdir(folder) and main_checkout(folder) == main
    ]


def remember_main_checkout(top: str) -> None:
    """Record where a main checkout is, if its git folder lies elsewhere (`git init --separate-git-dir`).

    Its worktrees need that path, and git does not record it.
    """
    own_git_folder = git_folder(top)
    if (
        own_git_folder != os.path.join(top, ".git")
        and os.path.isdir(own_git_folder)
        and not os.path.exists(os.path.join(own_git_folder, "commondir"))
    ):
        folder = repository_data_folder(own_git_folder)
        with suppress(OSError):
            os.makedirs(folder, 0o700, exist_ok=True)
            write_private(os.path.join(folder, _MAIN_CHECKOUT), os.fsencode(top))


def repository_data_folder(common: str) -> str:
    """Return the folder for one repository inside the user's data folder.

    A repository keeps this folder when it is moved, but a clone gets a new folder.
    """
    from platformdirs import user_data_dir

    try:
        # Git writes this file once, when it makes the repository.
        status = os.stat(os.path.join(common, "description"))
        name = f"{status.st_ino:x}-{status.st_mtime_ns:x}"
    except OSError:
        name = f"{zlib.crc32(os.fsencode(common)):08x}{zlib.adler32(os.fsencode(common)):08x}"
    return os.path.join(user_data_dir("graphmind", appauthor=False), "repositories", name)


def _main_top(common: str) -> str:
    """Return the top of the main checkout for a common folder. For a bare repository, return the common folder."""
    parent, name = os.path.split(common)
    if name == ".git" and os.path.isdir(os.path.join(parent, ".graphmind")):
        return parent
    remembered = _path_in(os.path.join(repository_data_folder(common), _MAIN_CHECKOUT))
    if remembered and git_folder(remembered) == common:
        return remembered
    return parent if name == ".git" else common


def _recorded_top(record_folder: str) -> str | None:
    """Return the worktree's path that git has recorded in a folder under `.git/worktrees`."""
    dot_git = _path_in(os.path.join(record_folder, "gitdir"))
    return dot_git and os.path.dirname(dot_git)


def _path_in(file_path: str, *, prefix: str = "") -> str | None:
    """Read a file that holds one path, which may be relative to the file. Return None if it cannot be read."""
    if not os.path.isfile(file_path):
        return None
    try:
        with open(file_path, "rb") as file:
            stored_path = os.fsdecode(file.read(_MAX_BYTES)).removeprefix(prefix).lstrip(" ").rstrip("\r\n")
        return os.path.realpath(os.path.join(os.path.dirname(file_path), stored_path))
    except (OSError, ValueError):
        return None
