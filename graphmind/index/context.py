"""Gives a running operation the up-to-date index, and resolves the paths that its caller names."""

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
    """Says where a request comes from and what it may do. The defaults allow everything, as for the user's own code."""

    folder: str = ""  # A relative path may start from this folder.
    allow_outside: bool = True  # The request may name paths outside the workspace.
    allow_commands: bool = True
    allow_urls: bool = True
    stdin: Callable[[], bytes] | None = None


class CodeContext(ExitStack):
    def __init__(self, index_manager: IndexManager, caller: Caller) -> None:
        super().__init__()
        self.index_manager, self.caller, self.root = index_manager, caller, index_manager.root
        self.repo = ""  # If this is set, the request is limited to the repository in this folder.

    def limit_to(self, repository: str) -> None:
        self.unlock_index()
        self.repo = find_repository(self.root, repository, self.folder)

    def covers(self, path: str) -> bool:
        """Say whether a path lies in the repository that the request is limited to. With no such limit, every path
        does.
        """
        return not self.repo or f"{path}/".startswith(f"{self.repo}/")

    @cached_property
    def graph(self) -> Graph:
        """Return the index, brought up to date and limited to the request's repository."""
        self.index_manager.refresh()
        whole_graph = self.enter_context(self.index_manager.graph())
        if not self.repo:
            return whole_graph
        if not (graph := LimitedGraph(whole_graph, self.repo)).files:
            raise UsageError(f"no file of {self.repo} is in the index: it is empty or ignored")
        return graph

    def unlock_index(self) -> None:
        """Unlock the index before slow work. Reading `graph` locks it again."""
        self.close()
        vars(self).pop("graph", None)

    @property
    def folder(self) -> str:
        """Return the caller's current folder if it lies inside the workspace, and otherwise the workspace's root."""
        return self.caller.folder if _is_within(self.caller.folder, str(self.root)) else str(self.root)

    def path(self, path_text: str) -> str:
        """Convert a path that the caller wrote into a workspace path, with "" for the workspace itself.

        A path outside the workspace is returned as an absolute path, or refused unless `caller.allow_outside` is set.
        """
        if "\0" in path_text:
            raise UsageError("a path cannot hold a NUL character")
        root, folder = str(self.root), self.folder
        path_text = path_text if os.path.lexists(os.path.join(root, path_text)) else os.path.expanduser(path_text)
        spellings = dict.fromkeys((path_text, path_text.replace("\\", "/")))
        base_folders = (folder,) if path_text.replace("\\", "/").partition("/")[0] in (".", "..") else (root, folder)
        candidates = [os.path.join(base_folder, spelling) for base_folder in base_folders for spelling in spellings]
        if self.repo:
            # A path may also start from the repository, and a file inside the repository is preferred.
            repository = os.path.join(root, self.repo)
            candidates += [os.path.join(repository, spelling) for spelling in spellings]
            candidates.sort(
                key=lambda candidate: (
                    not (os.path.lexists(candidate) and _is_within(os.path.normpath(candidate), repository))
                )
            )
        real = os.path.realpath(next(filter(os.path.lexists, map(as_on_disk, candidates)), candidates[0]))
        if _is_within(real, root):
            return real[len(os.path.join(root, "")) :].replace(os.sep, "/")
        if not self.caller.allow_outside:
            raise UsageError(f"{path_text} is outside the workspace; the server must be started with --allow-outside")
        return real


def _is_within(path: str, root: str) -> bool:
    return path == root or path.startswith(os.path.join(root, ""))
