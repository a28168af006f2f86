"""Finds the workspace's root folder. Every command starts with this, so it imports only `os`."""

from __future__ import annotations

import os

from graphmind.base.errors import UsageError

FOLDER = ".graphmind"

# A host sets one of these to where the agent was started, which may be below the top of the repository.
_HOST_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")


def find_workspace(path: str | None = None) -> str:
    """Return the real path of the named folder, or else of the nearest one upwards with `.graphmind` or `.git`."""
    named = _folder("the workspace", path) or _folder("GRAPHMIND_WORKSPACE", os.environ.get("GRAPHMIND_WORKSPACE"))
    if named:
        return named
    from_host = next(filter(None, (_folder(name, os.environ.get(name)) for name in _HOST_VARIABLES)), "")
    start = folder = from_host or current_folder()
    if not start:
        raise UsageError("the current folder no longer exists; name a workspace with -C")
    home = os.path.realpath(os.path.expanduser("~"))
    while not is_workspace(folder):
        # A home folder that keeps its dotfiles in git is not the project of everything below it.
        if folder == (folder := os.path.dirname(folder)) or folder == home:
            return start
    return folder


def is_workspace(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in (FOLDER, ".git"))


def _folder(origin: str, path: str | None) -> str:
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
