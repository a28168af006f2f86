"""Finds the folder that holds a workspace's state, and makes sure that no file in it came with the repository.

The folder is normally `.graphmind/`. But a repository can track files there. A clone or a pull could then bring a
stranger's memory, settings or symbolic links, and a commit could publish the user's own memory. Tracked files and links
are called foreign here, and are never used as state. If there are any, the state moves to `.graphmind/local-1/`.

Hooks use this, so it imports almost nothing, and asks git only when git's index has changed.
"""

from __future__ import annotations

import os
from contextlib import suppress

from graphmind.base.atomic import write_private
from graphmind.base.errors import GraphmindError, UsageError
from graphmind.git.folders import checkout_top, git_folder, remember_main_checkout
from graphmind.state.workspace_root import FOLDER

MEMORY, SETTINGS = "memory.duckdb", "settings.json"

_LOCAL = "local-"
# This file holds the stamp (see `file_stamp`) that git's index had when git last tracked nothing in the folder.
_CHECKED = "checked"
# This file holds the stamp of the memory file as graphmind last left it.
_MEMORY_WRITTEN = "memory.written"
_OWNER_ONLY = 0o700

# This maps each workspace to the path of git's index, that index's stamp at the last lookup, and the state folder.
_cache: dict[str, tuple[str, str, str]] = {}


def state_folder(root: str) -> str:
    """Return the workspace's state folder, which need not exist yet.

    The answer is cached until git's index changes, so asking again costs one `stat`.
    """
    git_index, stamp, folder = _cache.get(root, ("", "", ""))
    if not folder or stamp != file_stamp(git_index):
        top = checkout_top(root)
        git_index = os.path.join(git_folder(top), "index") if top else ""
        stamp = file_stamp(git_index)
        folder = _find_state_folder(root, top, stamp)
        _cache[root] = git_index, stamp, folder
    return folder


def make_state_folder(root: str) -> str:
    """Create the folder if it is missing, and return it."""
    folder = state_folder(root)
    if not os.path.exists(os.path.join(folder, ".gitignore")):
        del _cache[root]
        make_private_folder(state_folder(root))
        del _cache[root]
    return state_folder(root)


def make_private_folder(folder: str) -> None:
    """Create a folder that only its owner can enter, and that git ignores."""
    os.makedirs(folder, _OWNER_ONLY, exist_ok=True)
    with suppress(FileExistsError), open(os.path.join(folder, ".gitignore"), "x") as file:
        file.write("*\n")


def foreign_file(root: str, name: str) -> str | None:
    """Return the path of a regular file with this name that came with the repository, or None."""
    default_folder = os.path.join(root, FOLDER)
    path = os.path.join(default_folder, name)
    return path if state_folder(root) != default_folder and os.path.isfile(path) and not os.path.islink(path) else None


def note_memory_written(folder: str) -> None:
    """Record the memory file's stamp, which proves that the file is the user's own if they later commit it."""
    with suppress(OSError):
        write_private(os.path.join(folder, _MEMORY_WRITTEN), file_stamp(os.path.join(folder, MEMORY)).encode())


def file_stamp(path: str) -> str:
    """Return a string that changes when the file is written or replaced, or "" if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _find_state_folder(root: str, top: str | None, git_stamp: str) -> str:
    default_folder = os.path.join(root, FOLDER)
    if os.path.islink(default_folder) or os.path.isfile(default_folder):
        what = "a symbolic link" if os.path.islink(default_folder) else "a file"
        raise UsageError(
            f"{default_folder} is {what}; remove it, so that graphmind can keep its state in a folder there"
        )
    folders = [
        os.path.join(default_folder, name) for name in _list_folder(default_folder) if name.startswith(_LOCAL)
    ] + [default_folder]
    for folder in folders:
        if (
            git_stamp
            and _holds_stamp(os.path.join(folder, _CHECKED), git_stamp)
            and not _links_and_special_files(folder)
        ):
            return folder
    from_git = _tracked_paths(root) if git_stamp else set()
    tracked = _named_in_git_index(root, top or root) if from_git is None else from_git
    if "" in tracked:
        raise UsageError(f"git tracks {default_folder} as a link, a file or a submodule; remove it with `git rm`")
    folder = _choose_state_folder(default_folder, folders[:-1], tracked | _links_and_special_files(default_folder))
    if os.path.isdir(folder):
        with suppress(OSError):
            if (mode := os.stat(folder).st_mode) & 0o077:
                os.chmod(folder, mode & _OWNER_ONLY)
            if git_stamp and from_git is not None:
                write_private(os.path.join(folder, _CHECKED), git_stamp.encode())
        if top:
            remember_main_checkout(top)
    return folder


def _choose_state_folder(default_folder: str, local_folders: list[str], foreign: set[str]) -> str:
    """Choose the state folder, and move the user's files into it if it is new.

    `foreign` holds the lower-case paths, relative to `home`, of all tracked files and links. Once a `local-` folder is
    in use, it stays in use.
    """
    foreign_names = {path.partition("/")[0] for path in foreign}
    for folder in local_folders:
        if os.path.basename(folder).lower() not in foreign_names and os.path.isdir(folder):
            return folder
    if not foreign:
        return default_folder
    number = 1
    while f"{_LOCAL}{number}" in foreign_names or os.path.isfile(os.path.join(default_folder, f"{_LOCAL}{number}")):
        number += 1
    folder = os.path.join(default_folder, f"{_LOCAL}{number}")
    if os.access(default_folder, os.W_OK):
        make_private_folder(folder)
        for earlier_folder in [*filter(_is_plain_folder, local_folders), default_folder]:
            prefix = "" if earlier_folder == default_folder else f"{os.path.basename(earlier_folder).lower()}/"
            names = {path.removeprefix(prefix).partition("/")[0] for path in foreign if path.startswith(prefix)}
            _move_own_entries(earlier_folder, folder, names)
    return folder


def _move_own_entries(source: str, target: str, foreign_names: set[str]) -> None:
    import shutil

    names = _list_folder(source)
    for name in _own_but_tracked(source, names, foreign_names):
        path = os.path.join(source, name)
        if name in names and not os.path.islink(path) and not os.path.exists(os.path.join(target, name)):
            shutil.copy2(path, os.path.join(target, name))
    for name in names:
        # `memory.duckdb.wal` is foreign if `memory.duckdb` is, and likewise for any other added extension.
        is_foreign = not foreign_names.isdisjoint((name.lower(), name.lower().rpartition(".")[0]))
        if not is_foreign and not name.startswith(_LOCAL) and name != ".gitignore":
            with suppress(OSError):
                if not os.path.exists(os.path.join(target, name)):
                    os.rename(os.path.join(source, name), os.path.join(target, name))


def _own_but_tracked(folder: str, names: list[str], foreign_names: set[str]) -> set[str]:
    """Return the names of the user's own files that git now tracks.

    The caller copies them to the new state folder, so that later writes are not committed.
    """
    own = set()
    if _holds_stamp(os.path.join(folder, _MEMORY_WRITTEN), file_stamp(os.path.join(folder, MEMORY))):
        own = {MEMORY}
    elif "memory.stamp" in set(names) - foreign_names and _CHECKED not in names:
        # Version 0.1.0 wrote neither `checked` nor `memory.written`. There, an untracked `memory.stamp` shows that the
        # memory is the user's own.
        own = {MEMORY, SETTINGS}
    return own & foreign_names


def _tracked_paths(root: str) -> set[str] | None:
    """Return the tracked paths inside `.graphmind`, with "" for the folder itself, or None if git fails."""
    from pathlib import Path

    from graphmind.git.run import git

    # Where the file system ignores case, a clone can bring the folder in another spelling.
    spellings = {FOLDER, *(name for name in _list_folder(root) if name.lower() == FOLDER)}
    try:
        listed = git(Path(root), "ls-files", "-z", "--", *spellings)
    except GraphmindError:
        return None
    return {os.fsdecode(path).lower().partition("/")[2] for path in listed.split(b"\0") if path}


def _named_in_git_index(root: str, top: str) -> set[str]:
    """Return the tracked paths inside `.graphmind`, by reading git's index file directly.

    This is used where git is not installed or refuses the repository, as in some containers.
    """
    import re

    folder = os.path.relpath(os.path.join(root, FOLDER), top).replace(os.sep, "/")
    # A path follows two bytes that hold its length and flags, and ends with a zero byte.
    entry = re.compile(rb"[\x00-\x0f]." + re.escape(os.fsencode(folder)) + rb"/([^\x00]+)", re.DOTALL | re.IGNORECASE)
    try:
        with open(os.path.join(git_folder(top), "index"), "rb") as file:
            return {os.fsdecode(path).lower() for path in entry.findall(file.read())}
    except OSError:
        return set()


def _links_and_special_files(folder: str) -> set[str]:
    """Return the lower-case relative paths of everything in a folder that is neither a regular file nor a folder."""
    links = set()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                links |= {f"{entry.name.lower()}/{path}" for path in _links_and_special_files(entry.path)}
            elif not entry.is_file(follow_symlinks=False):
                links.add(entry.name.lower())
    return links


def _is_plain_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _list_folder(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _holds_stamp(path: str, stamp: str) -> bool:
    """Return whether a file contains this stamp. A file that is reached through a symbolic link does not count.

    A repository cannot forge such a file, because its author cannot guess the stamp.
    """
    if not stamp or not os.path.isfile(path) or os.path.islink(path) or os.path.islink(os.path.dirname(path)):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return file.read(len(stamp) + 1) == stamp.encode()
    return False
