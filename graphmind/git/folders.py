"""Finds git's folders, and the checkouts of a repository, without running git.

Hooks use this, so it imports almost nothing. Every path given and returned is absolute and has no symbolic links.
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
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def git_folder(top: str) -> str:
    """Return the folder with a checkout's HEAD and index: `.git`, or the folder that a `.git` file names."""
    named = _path_in(os.path.join(top, ".git"), prefix="gitdir:")
    if named is None:
        return os.path.realpath(os.path.join(top, ".git"))
    if not os.path.isdir(named) and (outer := checkout_top(os.path.dirname(top))) and outer != top:
        # A worktree inside its main checkout still names the old place after the two were moved together.
        record = os.path.join(outer, ".git", "worktrees", os.path.basename(named))
        if os.path.isdir(record):
            return record
    return named


def common_folder(top: str) -> str:
    """Return the folder with the objects and the configuration, which all worktrees of a repository share."""
    own = git_folder(top)
    common = _path_in(os.path.join(own, "commondir"))
    if common is None or os.path.dirname(os.path.dirname(own)) != common:
        return own
    # An unpacked archive can hold a `.git` file that names any repository, so git's record must name this checkout.
    # The exception is a moved checkout, whose record names a place where the worktree no longer is.
    recorded = _recorded_top(own)
    is_moved = recorded is not None and git_folder(recorded) != own
    return common if recorded == top or is_moved else own


def main_checkout(root: str) -> str:
    """For a folder in a git worktree, return the same folder in the main checkout. Otherwise return it unchanged.

    A bare repository has no main checkout, so its own folder is returned.
    """
    top = checkout_top(root)
    if top is None or (common := common_folder(top)) == git_folder(top):
        return root
    same_folder = os.path.normpath(os.path.join(_main_top(common), os.path.relpath(root, top)))
    return same_folder if os.path.isdir(same_folder) else root


def other_checkouts(root: str) -> list[str]:
    """Return the same folder in the main checkout and in each other worktree, where it exists."""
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
    """Record the path of a checkout that has a separate git folder. Its worktrees need that, and git omits it."""
    own = git_folder(top)
    if own != os.path.join(top, ".git") and os.path.isdir(own) and not os.path.exists(os.path.join(own, "commondir")):
        folder = repository_data_folder(own)
        with suppress(OSError):
            os.makedirs(folder, 0o700, exist_ok=True)
            write_private(os.path.join(folder, _MAIN_CHECKOUT), os.fsencode(top))


def repository_data_folder(common: str) -> str:
    """Return a repository's own folder in the user's data folder. It survives a move, but a clone gets another."""
    from platformdirs import user_data_dir

    try:
        # Git writes this file once, when it makes the repository.
        status = os.stat(os.path.join(common, "description"))
        name = f"{status.st_ino:x}-{status.st_mtime_ns:x}"
    except OSError:
        name = f"{zlib.crc32(os.fsencode(common)):08x}{zlib.adler32(os.fsencode(common)):08x}"
    return os.path.join(user_data_dir("graphmind", appauthor=False), "repositories", name)


def _main_top(common: str) -> str:
    parent, name = os.path.split(common)
    if name == ".git" and os.path.isdir(os.path.join(parent, ".graphmind")):
        return parent
    remembered = _path_in(os.path.join(repository_data_folder(common), _MAIN_CHECKOUT))
    if remembered and git_folder(remembered) == common:
        return remembered
    return parent if name == ".git" else common


def _recorded_top(worktree_folder: str) -> str | None:
    """Return the path that git has recorded for a worktree."""
    dot_git = _path_in(os.path.join(worktree_folder, "gitdir"))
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
