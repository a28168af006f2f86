"""The code as anchors look at it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.fingerprints import Source
from graphmind.render.source_lines import read_text
from graphmind.search.regex import CharacterClass, Concatenation, Repeat, literal
from graphmind.search.trigram_query import candidates, query_for
from graphmind.store.graph import Graph
from graphmind.store.schema import File, Node

INTACT, MOVED, CHANGED, GONE = "intact", "moved", "changed", "gone"
# Words that more files than this share cannot say where something went.
MAX_PROBED_FILES = 20

_KEPT_SOURCES = 64
_GAP = Repeat(CharacterClass((), negated=True), 0, None, True)


class Location(NamedTuple):
    """Where an anchor's code is now or, if it is gone, where it last was."""

    state: str
    path: str
    line: int
    line_end: int
    label: str
    node: Node | None = None  # The definition, or the one around the lines.


class SourceCache(OrderedDict[str, Source]):
    """The latest version of the files last looked at, which a server keeps from one question to the next."""

    def __init__(self, index_manager: IndexManager | None = None) -> None:
        super().__init__()


class Code:
    def __init__(self, graph: Graph, sources: SourceCache) -> None:
        self.graph, self._sources = graph, sources

    def file(self, path: str) -> File | None:
        file = self.graph.catalog.by_path.get(path)
        return file if file and file.searchable else None

    def source(self, file: File) -> Source:
        key, kept = file.path, self._sources.get(file.path)
        # Another build of the index numbers its files differently.
        if kept is None or (kept.file.digest, kept.file.file) != (file.digest, file.file):
            nodes = sorted(self.graph.rows(Node, "file", [file.file]), key=lambda it: (it.line, it.col, it.id))
            self._sources[key] = Source(file, read_text(self.graph.root, file.path), nodes or [whole_file_node(file)])
            if len(self._sources) > _KEPT_SOURCES:
                self._sources.popitem(last=False)
        self._sources.move_to_end(key)
        return self._sources[key]

    def source_of(self, node: Node) -> Source:
        return self.source(self.graph.files[node.file])

    def holding(self, words: Sequence[str]) -> list[Source] | None:
        """The files with all of these words, or None if there may be too many to look at."""
        plan = query_for(Concatenation(tuple([part for word in words for part in (literal(word), _GAP)])))
        if not plan.parts:
            return None
        files = sorted(candidates(self.graph, plan), key=lambda file: file.path)
        # Files that have no postings yet are always among them.
        if sum(bool(file.segment) for file in files) > 5 * MAX_PROBED_FILES:
            return None
        found = [file for file in files if all(map(read_text(self.graph.root, file.path).__contains__, words))]
        return [self.source(file) for file in found] if len(found) <= MAX_PROBED_FILES else None


def whole_file_node(file: File) -> Node:
    """Stands for a file that has no definitions, not even a module."""
    name = file.path.rpartition("/")[2]
    return Node(file.file, -file.file, 0, name, file.path, file.path, "module", 1, 0, 1, max(file.lines, 1), "", "", 0)
