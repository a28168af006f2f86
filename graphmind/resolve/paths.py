"""Finds a workspace's text files and folders by name or by extension."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property


class Paths:
    def __init__(self, files: Collection[str]) -> None:
        self.files = files
        self._by_extension: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def folders(self) -> set[str]:
        return folders_of(self.files)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in (*self.files, *self.folders):
            names[path.rpartition("/")[2]].append(path)
        return names

    def named(self, name: str) -> Sequence[str]:
        return sorted(self._by_name.get(name, ()))

    def with_extension(self, folder: str, extension: str) -> Sequence[str]:
        if extension not in self._by_extension:
            by_folder = self._by_extension[extension] = defaultdict(list)
            for path in sorted(file for file in self.files if file.endswith(extension)):
                by_folder[posixpath.dirname(path)].append(path)
        return self._by_extension[extension].get(folder, ())


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that contains one of the paths, at any depth. The workspace itself is "" in the result."""
    folders = {""}
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders
