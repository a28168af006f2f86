"""Finds the workspace's root folder. Every command starts with this, so it imports only `os`."""

from __future__ import annotations

import os

from graphmind.base.errors import UsageError

FOLDER = ".graphmind"

# An agent's host, such as Claude Code, sets one of these to the folder in which the agent was started. That folder
# may be below the top of the repository.
_HOST_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")


def find_workspace(path: str | None = None) -> str:
    """Return the real path of the workspace.

    That is `path` or `GRAPHMIND_WORKSPACE` if either is given. Otherwise it is the nearest folder with `.graphmind` or
    `.git`, searching upwards from the starting folder, or else the starting folder itself.
    """
    named = _checked_folder("the workspace", path) or _checked_folder(
        "GRAPHMIND_WORKSPACE", os.environ.get("GRAPHMIND_WORKSPACE")
    )
    if named:
        return named
    from_host = next(filter(None, (_checked_folder(name, os.environ.get(name)) for name in _HOST_VARIABLES)), "")
    start = folder = from_host or current_folder()
    if not start:
        raise UsageError("the current folder no longer exists; name a workspace with -C")
    home = os.path.realpath(os.path.expanduser("~"))
    while not is_workspace(folder):
        parent = os.path.dirname(folder)
        # The search stops before the home folder, which may have a `.git` only because its dotfiles are in git.
        if parent in (folder, home):
            return start
        folder = parent
    return folder


def is_workspace(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, marker)) for marker in (FOLDER, ".git"))


def _checked_folder(origin: str, path: str | None) -> str:
    """Return a folder's real path, or "" if no path is given. `origin` names the path's source in the error message."""
    if not path:
        return ""
    folder = os.path.expanduser(path)
    if not os.path.isdir(folder):
        raise UsageError(f"{origin} {folder} is not a folder")
    return os.path.realpath(folder)


def current_folder() -> str:
    try:
        return os.path.realpath(os.getcwd())
    except FileNotFoundError:
        return ""
