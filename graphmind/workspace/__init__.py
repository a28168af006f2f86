"""Defines `Workspace`, the Python API."""

from __future__ import annotations

from graphmind.workspace.code import CodeMethods
from graphmind.workspace.memory import MemoryMethods
from graphmind.workspace.work import WorkMethods


class Workspace(CodeMethods, MemoryMethods, WorkMethods):
    """A folder of code and its graph. Every call sees the files as they are at that moment.

    Without a path, the workspace is found in the same way as on the command line. With `watch`, the object watches the
    files and keeps the index in memory until `close`, which suits a program that asks many questions. Threads may share
    a workspace.

    Each operation has a method. For example, `memory.add` is `memory_add`. The prefix `code.` is dropped, so
    `code.outline` is `outline`. The one exception is `code.path`, whose method is `find_path`.
    """
