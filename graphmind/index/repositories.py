"""Lists the repositories in a workspace that is a folder of clones, and finds a repository by its name."""

from __future__ import annotations

import os
import re
from pathlib import Path

from graphmind.base.errors import UsageError
from graphmind.languages.registry import layout_pattern

# Repositories are looked for this many folders deep, which is enough for clones filed by host, group and owner.
MAX_DEPTH = 4

# An error message lists at most this many repositories.
_MAX_LISTED = 30
_VERSION_CONTROL_FOLDERS = frozenset({".git", ".hg", ".jj", ".svn"})


def is_in_git(folder: Path) -> bool:
    return any(os.path.lexists(ancestor / ".git") for ancestor in (folder, *folder.parents))


def repositories(root: Path) -> list[str]:
    """Lists the outermost clones below the root.

    A folder with a manifest counts as a repository too, because it may be an unpacked release. That rule is off if the
    root is under version control or has its own manifest.
    """
    repository_folders: list[str] = []
    accepts_releases = not is_in_git(root)
    next_level = [""]
    for _ in range(MAX_DEPTH + 1):
        folders, next_level = next_level, []
        for folder in folders:
            entries = _scan(root / folder)
            is_clone = not _VERSION_CONTROL_FOLDERS.isdisjoint(entries)
            if is_clone or (accepts_releases and _has_manifest(entries)):
                if folder:
                    repository_folders.append(folder[:-1])
                    continue
                accepts_releases = False
            subfolders = (name for name, is_folder in entries.items() if is_folder and name != "node_modules")
            next_level += [f"{folder}{name}/" for name in subfolders if not name.startswith(".")]
    return sorted(repository_folders)


def _scan(folder: Path) -> dict[str, bool]:
    """Maps each name in a folder to whether it is a folder itself. An unreadable folder counts as empty."""
    try:
        return {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(folder)}
    except OSError:
        return {}


def _has_manifest(names: dict[str, bool]) -> bool:
    marker = re.compile(layout_pattern(lambda layout: layout.root_markers))
    return any(map(marker.fullmatch, names))


def git_folders(root: Path, repository: str) -> list[str]:
    """Lists the folders in which to run git, for one repository or, if `repository` is "", for the whole workspace.

    The folders are relative to the root, so "" stands for the root itself.
    """
    if repository or is_in_git(root):
        return [repository]
    return [folder for folder in repositories(root) if os.path.lexists(root / folder / ".git")] or [""]


def find_repository(root: Path, requested: str, current_folder: str) -> str:
    """Finds the repository that a user named.

    The name is tried as a path from the workspace or the current folder, and then as the end of a path.
    """
    known, name = repositories(root), requested.strip().replace("\\", "/")
    if name and "\0" not in name:
        for start in (current_folder, root) if name.startswith(".") else (root, current_folder):
            path = Path(os.path.realpath(os.path.join(start, os.path.expanduser(name))))
            if path.is_relative_to(root):
                folder = "/".join(path.relative_to(root).parts)
                # `known` leaves out submodules, but a user may still name a submodule by its path.
                if not folder or folder in known or os.path.lexists(path / ".git"):
                    return folder
    suffix = "/" + name.strip("/").removesuffix(".git")
    matches = [folder for folder in known if f"/{folder}".endswith(suffix)]
    if not matches:
        matches = [folder for folder in known if f"/{folder}".casefold().endswith(suffix.casefold())]
    if len(matches) == 1:
        return matches[0]
    if not known and suffix.casefold() == f"/{root.name}".casefold():
        return ""
    choices = matches or known or [root.name]
    listing = ", ".join(choices[:_MAX_LISTED])
    if len(choices) > _MAX_LISTED:
        listing += f" and {len(choices) - _MAX_LISTED} more"
    problem = "several repositories are" if matches else "no repository is"
    raise UsageError(f"{problem} named {requested!r:.80}; choose from {listing}")
