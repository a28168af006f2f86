"""Reads the text and definitions of indexed files for anchors, and defines the states of an anchor.

An anchor ties a note to a definition or to a range of lines.
"""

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

# The anchored code is unchanged, is unchanged but in another place, was edited, or cannot be found.
INTACT, MOVED, CHANGED, GONE = "intact", "moved", "changed", "gone"
# An anchor has this state if it does not point into an indexed file.
UNKNOWN = "unknown"

# Words that occur in more files than this are too common to show where some code went.
_MAX_MATCHING_FILES = 20
# The text search (trigram) index also returns files that do not match. Up to this many files are read to check them.
_MAX_CANDIDATE_FILES = 5 * _MAX_MATCHING_FILES
# A cached file holds its syntax tree, so only this many are cached.
_MAX_CACHED_SOURCES = 64
_ANY_TEXT = Repeat(CharacterClass((), negated=True), 0, None, True)


class Location(NamedTuple):
    """Says where an anchor's code is now. If the code is gone, it says where the code was last seen."""

    state: str
    path: str
    line: int
    line_end: int
    label: str  # This is the definition's name within its file, such as `Cart.total`.
    node: Node | None = None  # This is the anchored definition, or the one that encloses the anchored lines.


class SourceCache(OrderedDict[str, Source]):
    """Holds the most recently used files by path, so that a server need not parse them for each question."""

    def __init__(self, index_manager: IndexManager | None = None) -> None:
        # `IndexManager.cached` passes the manager to every cache that it creates. This cache does not need it.
        super().__init__()


class Code:
    """Reads the text and definitions of the files in one version of the index."""

    def __init__(self, graph: Graph, sources: SourceCache) -> None:
        self.graph, self._sources = graph, sources

    def file(self, path: str) -> File | None:
        file = self.graph.catalog.by_path.get(path)
        return file if file and file.searchable else None

    def source(self, file: File) -> Source:
        cached = self._sources.get(file.path)
        # The file's id is compared too, because a rebuilt index numbers its files differently.
        if cached is None or (cached.file.digest, cached.file.file) != (file.digest, file.file):
            nodes = sorted(self.graph.rows(Node, "file", [file.file]), key=lambda node: (node.line, node.col, node.id))
            text = read_text(self.graph.root, file.path)
            self._sources[file.path] = Source(file, text, nodes or [whole_file_node(file)])
            if len(self._sources) > _MAX_CACHED_SOURCES:
                self._sources.popitem(last=False)
        self._sources.move_to_end(file.path)
        return self._sources[file.path]

    def source_of(self, node: Node) -> Source:
        return self.source(self.graph.files[node.file])

    def sources_containing(self, words: Sequence[str]) -> list[Source] | None:
        """Return the files that contain all of these words, or None if there may be too many to read."""
        query = query_for(Concatenation(tuple([part for word in words for part in (literal(word), _ANY_TEXT)])))
        if not query.parts:
            return None
        files = sorted(candidates(self.graph, query), key=lambda file: file.path)
        # Files that are not in the trigram index yet are always candidates, so they are not counted.
        if sum(bool(file.segment) for file in files) > _MAX_CANDIDATE_FILES:
            return None
        matching = [file for file in files if all(map(read_text(self.graph.root, file.path).__contains__, words))]
        return [self.source(file) for file in matching] if len(matching) <= _MAX_MATCHING_FILES else None


def whole_file_node(file: File) -> Node:
    """Return a node that stands for a whole file. It is used for a file that has no nodes in the index."""
    name = file.path.rpartition("/")[2]
    return Node(file.file, -file.file, 0, name, file.path, file.path, "module", 1, 0, 1, max(file.lines, 1), "", "", 0)
