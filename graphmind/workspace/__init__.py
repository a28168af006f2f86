"""Defines `Workspace`, the Python API."""

from __future__ import annotations

from graphmind.workspace.code import CodeMethods
from graphmind.workspace.memory import MemoryMethods
from graphmind.workspace.work import WorkMethods


class Workspace(CodeMethods, MemoryMethods, WorkMethods):
    """A folder of code and its graph. Every call sees the files as they are at that moment.

    Without a path, the workspace is found as the command line finds it. With `watch`, it follows the files and keeps
    the index in memory until `close`, which suits a program that asks many questions. Threads may share a workspace.

    Each operation has a method. Its name is the operation's, with `_` for the dot and without the prefix `code.`. The
    method of `code.path` is `find_path`.
    """
