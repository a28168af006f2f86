"""What an operation may use of the code while it runs: the index, and paths as its caller wrote them."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from graphmind.base.errors import UsageError
from graphmind.base.unicode import as_on_disk
from graphmind.index.manager import IndexManager
from graphmind.index.repositories import find_repository
from graphmind.store.graph import Graph, LimitedGraph


@dataclass(frozen=True)
class Caller:
    """Who is asking. The defaults suit the user's own program."""

    folder: str = ""  # The current folder, which a relative path may start from.
    outside: bool = True  # May name paths outside the workspace.
    commands: bool = True
    urls: bool = True
    stdin: Callable[[], bytes] | None = None


class CodeContext(ExitStack):
    def __init__(self, index_manager: IndexManager, caller: Caller) -> None:
        super().__init__()
        self.index_manager, self.caller, self.root = index_manager, caller, index_manager.root
        self.repo = ""  # The folder of the repository that the question is limited to.

    def limit_to(self, repository: str) -> None:
        self.release()
        self.repo = find_repository(self.root, repository, self.folder)

    def covers(self, path: str) -> bool:
        """Whether a path is within the limit, if there is one."""
        return not self.repo or f"{path}/".startswith(f"{self.repo}/")

    @cached_property
    def graph(self) -> Graph:
        """The index, brought up to date, and limited as the question is."""
        self.index_manager.refresh()
        whole = self.enter_context(self.index_manager.graph())
        if not self.repo:
            return whole
        if not (graph := LimitedGraph(whole, self.repo)).files:
            raise UsageError(f"no file of {self.repo} is in the index: it is empty or ignored")
        return graph

    def release(self) -> None:
        """Let go of the index before slow work. `graph` takes it again."""
        self.close()
        vars(self).pop("graph", None)

    @property
    def folder(self) -> str:
        """The current folder counts only inside the workspace, where `-C` was not needed to get there."""
        return self.caller.folder if _is_within(self.caller.folder, str(self.root)) else str(self.root)

    def path(self, written: str) -> str:
        """A path as the index spells it, with "" for the workspace, or an absolute one if it lies outside."""
        if "\0" in written:
            raise UsageError("a path cannot hold a NUL character")
        root, folder = str(self.root), self.folder
        written = written if os.path.lexists(os.path.join(root, written)) else os.path.expanduser(written)
        spellings = dict.fromkeys((written, written.replace("\\", "/")))
        starts = (folder,) if written.replace("\\", "/").partition("/")[0] in (".", "..") else (root, folder)
        options = [os.path.join(start, spelling) for start in starts for spelling in spellings]
        if self.repo:
            # A path may also start from the repository, and a reading that lies in it comes first.
            home = os.path.join(root, self.repo)
            options += [os.path.join(home, spelling) for spelling in spellings]
            options.sort(key=lambda it: not (os.path.lexists(it) and _is_within(os.path.normpath(it), home)))
        real = os.path.realpath(next(filter(os.path.lexists, map(as_on_disk, options)), options[0]))
        if _is_within(real, root):
            return real[len(os.path.join(root, "")) :].replace(os.sep, "/")
        if not self.caller.outside:
            raise UsageError(f"{written} is outside the workspace; the server must be started with --allow-outside")
        return real


def _is_within(path: str, root: str) -> bool:
    return path == root or path.startswith(os.path.join(root, ""))
