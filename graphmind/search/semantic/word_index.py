"""Keeps the words of a workspace's files current.

There are two segments: all the files as they once were, and those that have changed since. Each names the digests of
the files that it covers, so what is out of date is simply left out.
"""

from __future__ import annotations

from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np

from graphmind.index.manager import IndexManager
from graphmind.retrieval.array_files import Packs
from graphmind.search.semantic.corpus import Corpus, Part, Uses
from graphmind.search.semantic.segment import Segment
from graphmind.search.semantic.segment_builder import MAX_FILE_BYTES, build_segment
from graphmind.store.graph import Catalog
from graphmind.store.schema import File

_ALL, _RECENT = "all", "recent"
# When the changed files outgrow this share of the whole, both segments become one again.
_RECENT_SHARE = 0.05
_RECENT_BYTES = 200_000

_USES = """
SELECT e.file AS source_file, n.file AS target_file, count(*)
FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target
WHERE resolution = 'resolved' AND e.file <> n.file GROUP BY ALL ORDER BY ALL
"""


class Library:
    def __init__(self, index_manager: IndexManager) -> None:
        self._index_manager, self._packs = index_manager, Packs(index_manager.database, "words")
        self._segments: dict[str, Segment] = {}
        self._catalog: Catalog | None = None
        self._parts: list[Part] = []
        self._uses: Uses | None = None
        self._corpus: Corpus | None = None

    def corpus(self) -> Corpus:
        parts = self.parts()
        self._corpus = self._corpus or Corpus(parts, self.uses())
        return self._corpus

    def uses(self) -> Uses:
        """Call `parts` first."""
        if self._uses is None:
            with self._index_manager.database.reading() as connection:
                self._uses = Uses(*map(np.asarray, connection.execute(_USES).fetchnumpy().values()))
        return self._uses

    def parts(self) -> list[Part]:
        """Each searchable file of the index is in exactly one of them."""
        with self._index_manager.graph() as graph:
            catalog = graph.catalog
        if catalog is not self._catalog:
            self._corpus = self._uses = None
            self._parts, settled = self._update(catalog)
            self._catalog = catalog if settled else None
        return self._parts

    def _update(self, catalog: Catalog) -> tuple[list[Part], bool]:
        """Also say whether the files were still as the index has them."""
        version = f"{catalog.meta.version} {_code_digest()}"
        files = {it.path: it for it in catalog.by_id.values() if it.searchable and it.size <= MAX_FILE_BYTES}
        parts, missing = self._cover(files, version, _ALL, _RECENT)
        if missing:
            # Another process may have done the work.
            self._segments = {name: Segment(it) for name in (_ALL, _RECENT) if (it := self._packs.read(name))}
            parts, missing = self._cover(files, version, _ALL, _RECENT)
        if parts and not missing:
            return parts, True

        parts, missing = self._cover(files, version, _ALL)
        changed, whole = (sum(file.size for file in each.values()) for each in (missing, files))
        name = _RECENT
        if not parts or changed > _RECENT_BYTES + _RECENT_SHARE * whole:
            name, parts, missing = _ALL, [], files
            self._segments.clear()
            self._packs.remove(_RECENT)
        built = self._segments[name] = build_segment(self._index_manager, sorted(missing.values()), version)
        self._packs.write(name, built.arrays)
        return [*parts, Part(built, [files[path] for path in built.paths])], bool(built.files["digest"].all())

    def _cover(self, files: dict[str, File], version: str, *names: str) -> tuple[list[Part], dict[str, File]]:
        """What some segments hold of the files, and the files that they lack."""
        parts, missing = [], dict(files)
        for segment in filter(None, map(self._segments.get, names)):
            if segment.version == version:
                held = zip(segment.paths, segment.files["digest"].tolist(), strict=True)
                rows = [
                    missing.pop(it) if it in missing and missing[it].digest == digest else None for it, digest in held
                ]
                parts.append(Part(segment, rows))
        return parts, missing


@cache
def _code_digest() -> str:
    """Of the code that decides what a segment holds."""
    package = Path(__file__).parents[2]
    modules = ("retrieval/tokenize", "retrieval/bm25", "search/semantic/chunks", "search/semantic/segment")
    code = b"".join((package / f"{module}.py").read_bytes() for module in modules)
    return blake2b(code, digest_size=8).hexdigest()
