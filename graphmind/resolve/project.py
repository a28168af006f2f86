"""Gives the resolver its view of the workspace: files, folders, manifests and stubs.

A stub is a bundled file that declares part of a standard library. Every lookup is recorded as an input (a dependency)
of the result that is being computed, so that an update knows when that result is stale. A lookup that finds nothing is
recorded too.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import msgspec

from graphmind.resolve.inputs import PATH, PATHS_BY_NAME, PUBLISHED, WILDCARDS, glob_of, input_of
from graphmind.resolve.manifests import KeyRead, Manifest, ParseManifest, load_document
from graphmind.resolve.memo import Memo
from graphmind.resolve.paths import Paths
from graphmind.resolve.units import SourceUnit
from graphmind.syntax.facts import WildcardImports

# A file's facts are its parsed definitions and expressions, and they are stored packed (encoded). This many bytes of
# packed facts stay loaded. The unpacked facts and the cached results take about 40 times as much memory.
MAX_LOADED = 1_600_000
# This higher limit applies to a project in which most files need more than `MAX_LOADED` bytes to be resolved.
MAX_LOADED_HIGH = 14_000_000
# A file that is loaded only for lookups stays mostly packed, so it counts for only a fraction of its size.
_PACKED_SIZE_DIVISOR = 4

_WILDCARD_IMPORTS = msgspec.msgpack.Decoder(WildcardImports)


class Sources(Protocol):
    """Supplies the packed facts of the workspace's files."""

    root: str
    paths: Paths

    def facts(self, path: str) -> bytes | None: ...

    def wildcard_imports(self, path: str) -> bytes | None:
        """Return a file's packed wildcard imports, or None if it has none."""

    def publishers(self, key: str) -> Sequence[str]:
        """Return the sorted paths of the files that publish a value under a key, for any other file to look up."""


class _Checkpoint(NamedTuple):
    """Records how many files and cached results were loaded at one moment, and their size."""

    units: int
    results: int
    size: int


class Project:
    def __init__(
        self, sources: Sources, standard_library: Callable[[str], bytes | None], parse_manifest: ParseManifest
    ) -> None:
        """`standard_library` gives the packed facts of a stub under `grammars/`."""
        self._standard_library = standard_library
        self._parse_manifest = parse_manifest
        self.memo = Memo()
        self.size = 0  # This is the size of the loaded facts, as a measure of memory.
        self._sources, self._files = sources, sources.paths.files
        self._base_checkpoint: _Checkpoint | None = None
        self._max_size_per_file = 0
        self._has_high_limit = False
        self._keeps_cache = False
        self._units: dict[str, SourceUnit | None] = {}
        self._key_reads: list[KeyRead] = []

    def __del__(self) -> None:
        """Free the loaded files explicitly, because the garbage collector does not track the results that use them."""
        self.memo.start_file()
        self._roll_back(_Checkpoint(0, 0, 0))

    @contextmanager
    def resolving(self, path: str) -> Iterator[SourceUnit]:
        """Load a file in order to resolve it.

        This also bounds memory, by unloading files and cached results. That is safe because no result depends on what
        is cached.
        """
        if self._has_high_limit:
            if self.size > MAX_LOADED_HIGH:
                self._roll_back(_Checkpoint(0, 0, 0))
        elif self._base_checkpoint and self.size > max(
            MAX_LOADED, self._base_checkpoint.size + 2 * self._max_size_per_file
        ):
            self._roll_back(self._base_checkpoint)
        before = _Checkpoint(len(self._units), len(self.memo), self.size)
        # Later files probably need what the first files loaded, so rolling back stops at this checkpoint.
        if self._base_checkpoint is None and self.size > MAX_LOADED // 2:
            self._base_checkpoint = before
        self.memo.start_file()
        self._keeps_cache = False
        was_loaded, unit = path in self._units, self.unit(path)
        assert unit is not None
        unit.unpack()
        self.size += unit.size
        yield unit
        self._max_size_per_file = max(self._max_size_per_file, self.size - before.size)
        # Most files are not needed again, so this file is unloaded unless resolving it loaded other files too.
        if not was_loaded and len(self._units) == before.units + 1 and not self._keeps_cache:
            self._roll_back(before)

    def keep_cache(self) -> None:
        """Keep the current file's cached results after the file is resolved. Call this after a costly computation."""
        self._keeps_cache = True

    def raise_memory_limit(self) -> None:
        """Switch to `MAX_LOADED_HIGH`. Call this when files share so much code that reloading it would be slow."""
        self._has_high_limit = True

    def _roll_back(self, checkpoint: _Checkpoint) -> None:
        self.memo.forget_after(checkpoint.results)
        self.size = checkpoint.size
        while len(self._units) > checkpoint.units:
            if unit := self._units.popitem()[1]:
                unit.discard()

    def _consult(self, name: str, scope: int) -> None:
        self.memo.current.consulted.add(input_of(name, scope))

    @property
    def name(self) -> str:
        """Return the name of the workspace's own folder."""
        self._consult("", PATHS_BY_NAME)
        return Path(self._sources.root).name

    def unit(self, path: str) -> SourceUnit | None:
        """Return a parsed file, or None if there is none at that path."""
        self.memo.current.consulted.add(input_of(path, PATH))
        if path not in self._files:
            return None
        if path not in self._units:
            self._load(path, self._sources.facts(path))
        return self._units[path]

    def wildcards(self, path: str) -> Sequence[Sequence[Any]]:
        """Return the expressions of a file's own wildcard imports, at a fraction of the cost of loading its unit."""
        self._consult(path, WILDCARDS)
        data = self._sources.wildcard_imports(path) if path in self._files else None
        return _WILDCARD_IMPORTS.decode(data).wildcards if data else ()

    def library(self, language: str, name: str) -> SourceUnit | None:
        """Return a stub from `grammars/<language>/stdlib/`, or None if there is none of that name."""
        path = f"/{language}/stdlib/{name}"
        if path not in self._units:
            self._load(path, self._standard_library(path), external=True)
        return self._units[path]

    def _load(self, path: str, facts: bytes | None, *, external: bool = False) -> None:
        self._units[path] = SourceUnit(path, facts, len(self._units), external=external) if facts else None
        self.size += len(facts or b"") // _PACKED_SIZE_DIVISOR

    def is_file(self, path: str) -> bool:
        self._consult(path, PATH)
        return path in self._files

    def is_folder(self, path: str) -> bool:
        self._consult(path, PATH)
        return path in self._sources.paths.folders

    def paths_named(self, name: str) -> Sequence[str]:
        """Return the files and folders whose last path component is exactly `name`, sorted."""
        self._consult(name, PATHS_BY_NAME)
        return self._sources.paths.named(name)

    def files_with_extension(self, folder: str, extension: str) -> Sequence[str]:
        """Return the files in a folder that have an extension, sorted."""
        self._consult(glob_of(join(folder, extension)), PATHS_BY_NAME)
        return self._sources.paths.with_extension(folder, extension)

    def publishers(self, key: str) -> Sequence[str]:
        self._consult(key, PUBLISHED)
        return self._sources.publishers(key)

    def manifest(self, path: str) -> Manifest:
        """Return a parsed manifest.

        A missing manifest has no keys, and creating it makes the results that read it stale.
        """

        def load() -> Manifest:
            if not self.is_file(path):
                return Manifest(path, {}, self.memo, [])
            document = load_document(self._sources.root, path, self._parse_manifest)
            return Manifest(path, document, self.memo, self._key_reads)

        # Loading makes no other query, so it cannot meet a cycle.
        return self.memo.memoize(("manifest", path), load, cast("Manifest", None))

    def take_key_reads(self) -> list[KeyRead]:
        """Return the manifest keys that were read since the last call, which the index must store."""
        reads = self._key_reads.copy()
        self._key_reads.clear()
        return reads


def folder_and_parents(folder: str) -> list[str]:
    """Return a folder and all folders above it, ending with the workspace, which is ""."""
    folders = [folder]
    while folder:
        folders.append(folder := posixpath.dirname(folder))
    return folders


def join(folder: str, *parts: str) -> str:
    """Join and normalise workspace paths. The workspace itself is ""."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path
