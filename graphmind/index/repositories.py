"""The repositories in a workspace that is a folder of clones."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from graphmind.base.errors import UsageError

# Deep enough for clones that are filed by host, group and owner.
MAX_DEPTH = 4

_LISTED = 30
_MARKS = frozenset({".git", ".hg", ".jj", ".svn"})
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(?:py|cfg)|(?:package|composer)\.json|go\.(?:mod|work)|Cargo\.toml|pom\.xml|Gemfile"
    r"|(?:build|settings)\.gradle(?:\.kts)?|CMakeLists\.txt|meson\.build|configure\.ac|.+\.(?:gemspec|sln|csproj)"
)


def is_in_git(folder: Path) -> bool:
    return any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))


def repositories(root: Path) -> list[str]:
    """The outermost clones below the root. Where the root is no project itself, an unpacked release counts too."""
    found: list[str] = []
    level, releases = [""], not is_in_git(root)
    for _ in range(MAX_DEPTH + 1):
        folders, level = level, []
        for folder in folders:
            with suppress(OSError):
                entries = {it.name: it.is_dir(follow_symlinks=False) for it in os.scandir(root / folder)}
                is_project = not _MARKS.isdisjoint(entries) or (releases and any(map(_MANIFEST.fullmatch, entries)))
                if is_project and folder:
                    found.append(folder[:-1])
                    continue
                releases = releases and not is_project
                inner = (name for name, is_folder in entries.items() if is_folder and name != "node_modules")
                level += [f"{folder}{name}/" for name in inner if not name.startswith(".")]
    return sorted(found)


def git_folders(root: Path, repository: str) -> list[str]:
    """Where to run git for a question, which may be limited to a repository. The workspace itself is ""."""
    if repository or is_in_git(root):
        return [repository]
    return [folder for folder in repositories(root) if os.path.lexists(root / folder / ".git")] or [""]


def find_repository(root: Path, written: str, current: str) -> str:
    """By its path, from the workspace or the current folder, or else by the end of it, in any letter case."""
    known, name = repositories(root), written.strip().replace("\\", "/")
    for start in (current, root) if name.startswith(".") else (root, current):
        path = Path(os.path.realpath(os.path.join(start, os.path.expanduser(name)))) if "\0" not in name else None
        if path and name and path.is_relative_to(root):
            folder = "/".join(path.relative_to(root).parts)
            # A submodule is not listed, but can be named.
            if not folder or folder in known or os.path.lexists(path / ".git"):
                return folder
    name = "/" + name.strip("/").removesuffix(".git")
    found = [it for it in known if f"/{it}".endswith(name)]
    found = found or [it for it in known if f"/{it}".casefold().endswith(name.casefold())]
    if len(found) == 1:
        return found[0]
    if not known and name.casefold() == f"/{root.name}".casefold():
        return ""
    choices = found or known or [root.name]
    listing = ", ".join(choices[:_LISTED]) + f" and {len(choices) - _LISTED} more" * (len(choices) > _LISTED)
    problem = "several repositories are" if found else "no repository is"
    raise UsageError(f"{problem} named {written!r:.80}; choose from {listing}")
