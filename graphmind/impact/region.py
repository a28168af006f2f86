"""The part of the graph that one question has come to, loaded a whole file and a whole step at a time."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.graph import Graph, Key
from graphmind.store.schema import Edge, Node

_RELATIONS = """
SELECT DISTINCT e.kind = 'overrides', e.source, e.target, e.receiver, e.line, e.col, s.file, t.file
FROM graph.raw.edges e JOIN graph.raw.nodes s ON s.id = e.source JOIN graph.raw.nodes t ON t.id = e.target
WHERE e.kind IN ('extends', 'implements', 'overrides') ORDER BY ALL
"""
_IMPORTS = """
SELECT n.file, i.file, min(i.line)
FROM (SELECT file, line, unnest([source, bound]) AS id FROM graph.raw.imports) i JOIN graph.raw.nodes n USING (id)
WHERE n.file <> i.file GROUP BY ALL
"""


class Region:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.files = graph, graph.files
        self.nodes: dict[int, Node] = {}
        self.by_file: dict[int, list[Node]] = {}  # In no order.
        self.modules: dict[int, Node] = {}  # By file.
        self.rows = 0  # How many have been fetched.
        self.bases: dict[int, list[int]] = defaultdict(list)
        self.heirs: dict[int, list[int]] = defaultdict(list)
        # For a method, those that it overrides, each with the class in which it does.
        self.overrides: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._homes: dict[int, int] = {}
        self._ancestors: dict[int, list[int]] = {}
        self._lines: dict[int, list[str]] = {}
        for overriding, source, target, class_, _, _, *homes in graph.whole.query(_RELATIONS):
            self._homes[source], self._homes[target] = homes
            if overriding:
                self.overrides[source].append((target, class_))
            else:
                self.bases[source].append(target)
                self.heirs[target].append(source)

    def load(self, files: Iterable[int]) -> None:
        missing: dict[int, list[Node]] = {file: [] for file in set(files) - self.by_file.keys()}
        nodes = self.graph.rows(Node, "file", missing)
        for node in nodes:
            missing[node.file].append(node)
            if not node.parent:
                self.modules[node.file] = node
        self.by_file |= missing
        self.nodes.update({node.id: node for node in nodes})
        self.rows += len(nodes)

    def load_around(self, ids: Iterable[int]) -> None:
        """The files of these definitions."""
        missing = {id_ for id_ in ids if id_ and id_ not in self.nodes}
        homeless = self.graph.nodes(missing - self._homes.keys()).values()
        self.load([*(self._homes[id_] for id_ in missing & self._homes.keys()), *(node.file for node in homeless)])

    def edges(self, column: str, keys: Iterable[Key]) -> list[Edge]:
        edges = self.graph.rows(Edge, column, keys)
        self.rows += len(edges)
        return edges

    def lines(self, file: int) -> list[str]:
        if file not in self._lines:
            row = self.files[file]
            self._lines[file] = split_lines(read_text(self.graph.root, row.path, row.size))
        return self._lines[file]

    def text(self, file: int, first: int, last: int) -> str:
        return "\n".join(self.lines(file)[max(first - 1, 0) : last])

    def ancestors(self, class_: int) -> list[int]:
        """The class itself, and then its bases, each before its own."""
        if class_ not in self._ancestors:
            self._ancestors[class_] = closure(self.bases, [class_])
        return self._ancestors[class_]

    def place(self, node: Node) -> tuple[str, int, int]:
        return self.files[node.file].path, node.line, node.col

    @cached_property
    def folders(self) -> dict[str, list[int]]:
        """The files of code in each."""
        found = defaultdict(list)
        for file in self.files.values():
            if file.language:
                found[posixpath.dirname(file.path)].append(file.file)
        return found

    @cached_property
    def importers(self) -> dict[int, dict[int, int]]:
        """For each file, those whose loading loads it, with the line of the import, or 0."""
        found: dict[int, dict[int, int]] = defaultdict(dict)
        for imported, importer, line in self.graph.query(_IMPORTS):
            found[imported][importer] = line
        packages: dict[str, dict[int, int]] = defaultdict(dict)
        for file in self.files.values():
            if file.family == "go":
                packages[posixpath.dirname(file.path)] |= found[file.file]
                found[file.file] = packages[posixpath.dirname(file.path)]
            elif file.family == "python":
                folder = posixpath.dirname(file.path.removesuffix("/__init__.py"))
                package = self.graph.catalog.by_path.get(posixpath.join(folder, "__init__.py"))
                if package and package is not file:
                    found[package.file].setdefault(file.file, 0)
        return found


def closure(steps: Mapping[int, Iterable[int]], starts: Iterable[int]) -> list[int]:
    """The nearest first."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for id_ in order:
        for next_ in steps.get(id_, ()):
            if next_ not in seen:
                seen.add(next_)
                order.append(next_)
    return order
