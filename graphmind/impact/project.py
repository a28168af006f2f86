"""Provides the project's files and definitions to each language's toolchain, which knows how to run its tests."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from typing import Any

from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.languages.manifest_formats import table_at
from graphmind.languages.registry import parse_manifest, toolchain_types
from graphmind.languages.toolchain import Toolchain, folders_above
from graphmind.render.source_lines import read_text
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS


class Project:
    """Implements `languages.toolchain.Project`. Files are read from disk, because the index leaves out hidden files."""

    def __init__(self, region: Region, suite: Suite) -> None:
        self._region, self._suite = region, suite
        self.files: Mapping[str, File] = region.graph.catalog.by_path
        self._texts: dict[str, str] = {}
        self._names: dict[str, frozenset[str]] = {}
        self._manifests: dict[str, Mapping[str, Any]] = {}

    def names(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            try:
                self._names[folder] = frozenset(os.listdir(self._region.graph.root / folder))
            except OSError:
                self._names[folder] = frozenset()
        return self._names[folder]

    def exists(self, *parts: str) -> bool:
        folder, name = posixpath.split(posixpath.join(*parts))
        return name in self.names(folder)

    def text(self, *parts: str) -> str:
        path = posixpath.join(*parts)
        if path not in self._texts:
            self._texts[path] = read_text(self._region.graph.root, path) if self.exists(path) else ""
        return self._texts[path]

    def manifest(self, *parts: str) -> Mapping[str, Any]:
        path = posixpath.join(*parts)
        if path not in self._manifests:
            try:
                self._manifests[path] = table_at(parse_manifest(path, self.text(path)))
            except (ValueError, RecursionError):
                self._manifests[path] = {}
        return self._manifests[path]

    def nearest(self, path: str, *names: str) -> str | None:
        return next((folder for folder in folders_above(path) if not self.names(folder).isdisjoint(names)), None)

    def path_of(self, node: Node) -> str:
        return self._region.files[node.file].path

    def classes(self, path: str) -> list[Node]:
        classes = {node.id: node for node in self._definitions(self.files[path]) if node.kind in CLASS_KINDS}
        return sorted((node for node in classes.values() if node.parent not in classes), key=self._region.place)

    def decorators(self, node: Node) -> str:
        above = self._region.text(node.file, node.line_start, node.line - 1)
        return above + self.source_line(node)[: node.col]

    def source_line(self, node: Node) -> str:
        return self._region.text(node.file, node.line, node.line)

    def has_tests(self, file: File) -> bool:
        return any(test.scope.file == file.file for test in self._suite.candidate_tests(self._definitions(file)))

    def is_imported(self, file: File) -> bool:
        return bool(self._region.importers.get(file.file))

    def _definitions(self, file: File) -> list[Node]:
        self._region.load([file.file])
        return self._region.by_file[file.file]


class Toolchains:
    """Holds the toolchain of every language, for one question about one project."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.all: list[Toolchain] = [toolchain_type(project) for toolchain_type in toolchain_types()]
        self._by_family = {family: toolchain for toolchain in self.all for family in toolchain.families}

    def of(self, family: str) -> Toolchain:
        """Returns a language family's toolchain, or the generic toolchain if the family has none of its own."""
        return self._by_family.get(family, self.all[-1])
