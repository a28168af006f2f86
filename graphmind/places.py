"""Where the workspace is. The warm command line needs this, so it imports only `os`."""

from __future__ import annotations

import os

from graphmind.errors import UsageError

FOLDER = ".graphmind"

_VARIABLES = ("GRAPHMIND_WORKSPACE", "CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")


def find_workspace(given: str | None = None) -> str:
    """The real path of the folder given, or named by the environment, or else found from the current folder."""
    for origin, folder in (("the workspace", given), *((name, os.environ.get(name)) for name in _VARIABLES)):
        if folder:
            folder = os.path.expanduser(folder)
            if not os.path.isdir(folder):
                raise UsageError(f"{origin} {folder} is not a folder")
            return os.path.realpath(folder)
    start = folder = current_folder()
    if not start:
        raise UsageError("the current folder no longer exists; name a workspace with -C")
    while not any(os.path.exists(os.path.join(folder, mark)) for mark in (FOLDER, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return start
    return folder


def current_folder() -> str:
    try:
        return os.path.realpath(os.getcwd())
    except FileNotFoundError:
        return ""
