"""Keeps a workspace's word index up to date. The word index holds the word counts that semantic search ranks by.

It is stored in two segments. One holds all files as they were at the last full build, and the other holds the files
that have changed since. A segment records a hash (digest) of each file, so an outdated entry is skipped.
"""

from __future__ import annotations

from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np

from graphmind.index.manager import IndexManager
from graphmind.retrieval.array_files import ArrayFiles
from graphmind.search.semantic.corpus import Corpus, FileEdges, Part
from graphmind.search.semantic.segment import Segment
from graphmind.search.semantic.segment_builder import MAX_FILE_BYTES, build_segment
from graphmind.store.graph import Catalog
from graphmind.store.schema import File

_ALL, _RECENT = "all", "recent"
# The two segments are merged once the changed files exceed this fraction of all bytes, plus `_RECENT_BYTES`.
_RECENT_SHARE = 0.05
_RECENT_BYTES = 200_000

# This counts the resolved edges between each pair of files.
_USES = """
SELECT e.file AS source_file, n.file AS target_file, count(*)
FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target
WHERE resolution = 'resolved' AND e.file <> n.file GROUP BY ALL ORDER BY ALL
"""


class WordIndex:
    def __init__(self, index_manager: IndexManager) -> None:
        self._index_manager, self._array_files = index_manager, ArrayFiles(index_manager.database, "words")
        self._segments: dict[str, Segment] = {}
        self._catalog: Catalog | None = None
        self._parts: list[Part] = []
        self._uses: FileEdges | None = None
        self._corpus: Corpus | None = None

    def corpus(self) -> Corpus:
        parts = self.parts()
        self._corpus = self._corpus or Corpus(parts, self.uses())
        return self._corpus

    def uses(self) -> FileEdges:
        """Return the edge counts between files. Call `parts` first."""
        if self._uses is None:
            with self._index_manager.database.reading() as connection:
                self._uses = FileEdges(*map(np.asarray, connection.execute(_USES).fetchnumpy().values()))
        return self._uses

    def parts(self) -> list[Part]:
        """Return the segments, each with its up-to-date files. Together they hold each searchable file exactly once."""
        with self._index_manager.graph() as graph:
            catalog = graph.catalog
        if catalog is not self._catalog:
            self._corpus = self._uses = None
            self._parts, is_current = self._update(catalog)
            self._catalog = catalog if is_current else None
        return self._parts

    def _update(self, catalog: Catalog) -> tuple[list[Part], bool]:
        """Rebuild the outdated segments. Return the parts, and whether the files on disk still matched the index."""
        version = f"{catalog.meta.version} {_code_digest()}"
        files = {file.path: file for file in catalog.by_id.values() if file.searchable and file.size <= MAX_FILE_BYTES}
        parts, missing = self._current_parts(files, version, _ALL, _RECENT)
        if missing:
            # Another process may have done the work.
            self._segments = {
                name: Segment(arrays) for name in (_ALL, _RECENT) if (arrays := self._array_files.read(name))
            }
            parts, missing = self._current_parts(files, version, _ALL, _RECENT)
        if parts and not missing:
            return parts, True

        parts, missing = self._current_parts(files, version, _ALL)
        changed_bytes = sum(file.size for file in missing.values())
        total_bytes = sum(file.size for file in files.values())
        name = _RECENT
        if not parts or changed_bytes > _RECENT_BYTES + _RECENT_SHARE * total_bytes:
            name, parts, missing = _ALL, [], files
            self._segments.clear()
            self._array_files.remove(_RECENT)
        built = self._segments[name] = build_segment(self._index_manager, sorted(missing.values()), version)
        self._array_files.write(name, built.arrays)
        return [*parts, Part(built, [files[path] for path in built.paths])], bool(built.files["digest"].all())

    def _current_parts(self, files: dict[str, File], version: str, *names: str) -> tuple[list[Part], dict[str, File]]:
        """Return the named segments with their up-to-date files, and the files that no such segment holds."""
        parts, missing = [], dict(files)
        for segment in filter(None, map(self._segments.get, names)):
            if segment.version == version:
                paths_and_digests = zip(segment.paths, segment.files["digest"].tolist(), strict=True)
                rows = [
                    missing.pop(path) if path in missing and missing[path].digest == digest else None
                    for path, digest in paths_and_digests
                ]
                parts.append(Part(segment, rows))
        return parts, missing


@cache
def _code_digest() -> str:
    """Hash the code that decides what a segment holds, so that an upgrade discards old segments."""
    package = Path(__file__).parents[2]
    modules = ("retrieval/tokenize", "retrieval/bm25", "search/semantic/chunks", "search/semantic/segment")
    code = b"".join((package / f"{module}.py").read_bytes() for module in modules)
    return blake2b(code, digest_size=8).hexdigest()
