"""Caches the part of the graph that one question has visited. Definitions are loaded a whole file at a time."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from graphmind.languages.registry import conventions_of
from graphmind.navigate.hierarchy import Hierarchy
from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.graph import Graph, Key
from graphmind.store.schema import Edge, Node

_IMPORTS = """
SELECT n.file, i.file, min(i.line)
FROM (SELECT file, line, unnest([source, bound]) AS id FROM graph.raw.imports) i JOIN graph.raw.nodes n USING (id)
WHERE n.file <> i.file GROUP BY ALL
"""


class Region:
    """Holds the definitions and source lines loaded so far, and counts the rows read so that a search can stop."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.files = graph, graph.files
        self.hierarchy = Hierarchy(graph).load_all()
        self.nodes: dict[int, Node] = {}
        self.by_file: dict[int, list[Node]] = {}  # The definitions of a file are not sorted.
        self.modules: dict[int, Node] = {}  # The key is the module's file.
        self.rows_read = 0
        self._lines: dict[int, list[str]] = {}

    def load(self, files: Iterable[int]) -> None:
        """Loads the definitions of these files."""
        missing: dict[int, list[Node]] = {file: [] for file in set(files) - self.by_file.keys()}
        nodes = self.graph.rows(Node, "file", missing)
        for node in nodes:
            missing[node.file].append(node)
            if not node.parent:
                self.modules[node.file] = node
        self.by_file |= missing
        self.nodes.update({node.id: node for node in nodes})
        self.rows_read += len(nodes)

    def load_files_of(self, ids: Iterable[int]) -> None:
        """Loads the files that hold these definitions."""
        missing, known_files = {id_ for id_ in ids if id_ and id_ not in self.nodes}, self.hierarchy.files
        files = [known_files[id_] for id_ in missing if id_ in known_files]
        files += [node.file for node in self.graph.nodes(id_ for id_ in missing if id_ not in known_files).values()]
        self.load(files)

    def edges(self, column: str, keys: Iterable[Key]) -> list[Edge]:
        edges = self.graph.rows(Edge, column, keys)
        self.rows_read += len(edges)
        return edges

    def lines(self, file: int) -> list[str]:
        if file not in self._lines:
            row = self.files[file]
            self._lines[file] = split_lines(read_text(self.graph.root, row.path, row.size))
        return self._lines[file]

    def text(self, file: int, first_line: int, last_line: int) -> str:
        return "\n".join(self.lines(file)[max(first_line - 1, 0) : last_line])

    def self_and_ancestors(self, class_: int) -> list[int]:
        return [class_, *self.hierarchy.ancestors(class_)]

    def place(self, node: Node) -> tuple[str, int, int]:
        return self.files[node.file].path, node.line, node.col

    @cached_property
    def folders(self) -> dict[str, list[int]]:
        """Maps each folder to the files of code in it."""
        folders = defaultdict(list)
        for file in self.files.values():
            if file.language:
                folders[posixpath.dirname(file.path)].append(file.file)
        return folders

    @cached_property
    def importers(self) -> dict[int, dict[int, int]]:
        """Maps each file to its importers, and each importer to the line of its import (0 for an implicit import)."""
        importers: dict[int, dict[int, int]] = defaultdict(dict)
        for imported, importer, line in self.graph.query(_IMPORTS):
            importers[imported][importer] = line
        by_folder: dict[str, dict[int, int]] = defaultdict(dict)
        for file in self.files.values():
            conventions = conventions_of(file.family)
            if conventions.imports_whole_folder:
                folder = posixpath.dirname(file.path)
                by_folder[folder] |= importers[file.file]
                importers[file.file] = by_folder[folder]
            elif package_file := conventions.package_file:
                folder = posixpath.dirname(file.path.removesuffix(f"/{package_file}"))
                package = self.graph.catalog.by_path.get(posixpath.join(folder, package_file))
                if package and package is not file:
                    importers[package.file].setdefault(file.file, 0)
        return importers
