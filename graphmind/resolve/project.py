"""The workspace as the resolver may see it. Every look, a failed one too, is recorded as an input."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import msgspec

from graphmind.resolve.inputs import HEAD, NAMED, PATH, PUBLISHED, glob_of, input_of
from graphmind.resolve.manifests import KeyRead, Manifest, ParseManifest, load_document
from graphmind.resolve.memo import Memo
from graphmind.resolve.paths import Paths
from graphmind.resolve.units import SourceUnit
from graphmind.syntax.facts import Head

# Bytes of facts, which unpacked and with the answers about them take some 40 times as much.
MAX_LOADED = 1_600_000
# For a project in which most files need more than that.
MAX_LOADED_WIDE = 14_000_000
# What a file takes that is only looked into, as a part of that.
_LOOKED_INTO = 4

_HEAD = msgspec.msgpack.Decoder(Head)


class Sources(Protocol):
    """Where the facts of the files come from."""

    root: str
    paths: Paths

    def facts(self, path: str) -> bytes | None: ...

    def head(self, path: str) -> bytes | None: ...

    def publishers(self, key: str) -> Sequence[str]:
        """The files that publish a key, sorted."""


class _State(NamedTuple):
    units: int
    answers: int
    size: int


class Project:
    def __init__(
        self, sources: Sources, standard_library: Callable[[str], bytes | None], parse_manifest: ParseManifest
    ) -> None:
        """`standard_library` gives the packed facts of a stub under `grammars/`."""
        self._standard_library = standard_library
        self._parse_manifest = parse_manifest
        self.memo = Memo()
        self.size = 0  # Of the facts that are loaded, as a measure of memory.
        self._sources, self._files = sources, sources.paths.files
        self._base: _State | None = None
        self._most_needed = 0
        self._wide = False
        self._keeping = False
        self._units: dict[str, SourceUnit | None] = {}
        self._key_reads: list[KeyRead] = []

    def __del__(self) -> None:
        """Answers are hidden from the collector, so it would take the units that they point to for live ones."""
        self.memo.start_file()
        self._go_back(_State(0, 0, 0))

    @contextmanager
    def resolving(self, path: str) -> Iterator[SourceUnit]:
        """Answers do not depend on what is cached, so memory is bounded by going back to an earlier state."""
        if self._wide:
            if self.size > MAX_LOADED_WIDE:
                self._go_back(_State(0, 0, 0))
        elif self._base and self.size > max(MAX_LOADED, self._base.size + 2 * self._most_needed):
            self._go_back(self._base)
        before = _State(len(self._units), len(self.memo), self.size)
        # What the first files needed is likely to be what all the others do.
        self._base = self._base or (before if self.size > MAX_LOADED // 2 else None)
        self.memo.start_file()
        self._keeping = False
        known, unit = path in self._units, self.unit(path)
        assert unit is not None
        unit.unpack()
        self.size += unit.size
        yield unit
        self._most_needed = max(self._most_needed, self.size - before.size)
        # Most files are needed by no other, so one that brought in nothing else is let go.
        if not known and len(self._units) == before.units + 1 and not self._keeping:
            self._go_back(before)

    def keep_cache(self) -> None:
        """Keep the answers of the file in hand, since one of them is about many definitions and dear to make again."""
        self._keeping = True

    def raise_memory_limit(self) -> None:
        """Keep far more loaded from now on, since the files share too much to load it again every few files."""
        self._wide = True

    def _go_back(self, state: _State) -> None:
        self.memo.forget_after(state.answers)
        self.size = state.size
        while len(self._units) > state.units:
            if unit := self._units.popitem()[1]:
                unit.discard()

    def _consult(self, name: str, scope: int) -> None:
        self.memo.current.consulted.add(input_of(name, scope))

    @property
    def name(self) -> str:
        """Of the workspace's own folder."""
        self._consult("", NAMED)
        return Path(self._sources.root).name

    def unit(self, path: str) -> SourceUnit | None:
        """A parsed file."""
        self.memo.current.consulted.add(input_of(path, PATH))
        if path not in self._files:
            return None
        if path not in self._units:
            self._load(path, self._sources.facts(path))
        return self._units[path]

    def wildcards(self, path: str) -> Sequence[Sequence[Any]]:
        """The expressions of a file's own wildcards, at a fraction of the cost of its unit."""
        self._consult(path, HEAD)
        data = self._sources.head(path) if path in self._files else None
        return _HEAD.decode(data).wildcards if data else ()

    def library(self, language: str, name: str) -> SourceUnit | None:
        """A file of `grammars/<language>/stdlib/`."""
        path = f"/{language}/stdlib/{name}"
        if path not in self._units:
            self._load(path, self._standard_library(path), external=True)
        return self._units[path]

    def _load(self, path: str, facts: bytes | None, *, external: bool = False) -> None:
        self._units[path] = SourceUnit(path, facts, len(self._units), external=external) if facts else None
        self.size += len(facts or b"") // _LOOKED_INTO

    def is_file(self, path: str) -> bool:
        self._consult(path, PATH)
        return path in self._files

    def is_folder(self, path: str) -> bool:
        self._consult(path, PATH)
        return path in self._sources.paths.folders

    def paths_named(self, name: str) -> Sequence[str]:
        """The files and folders with exactly this last component, sorted."""
        self._consult(name, NAMED)
        return self._sources.paths.named(name)

    def files_with_extension(self, folder: str, extension: str) -> Sequence[str]:
        """The files in a folder whose names end so, sorted."""
        self._consult(glob_of(join(folder, extension)), NAMED)
        return self._sources.paths.with_extension(folder, extension)

    def publishers(self, key: str) -> Sequence[str]:
        self._consult(key, PUBLISHED)
        return self._sources.publishers(key)

    def manifest(self, path: str) -> Manifest:
        """One that does not exist has no keys, and its readers are stale when it appears."""

        def load() -> Manifest:
            if not self.is_file(path):
                return Manifest(path, {}, self.memo, [])
            document = load_document(self._sources.root, path, self._parse_manifest)
            return Manifest(path, document, self.memo, self._key_reads)

        # Loading asks nothing, so it cannot meet a cycle.
        return self.memo.memoize(("manifest", path), load, cast("Manifest", None))

    def take_key_reads(self) -> list[KeyRead]:
        """The looks into manifests since the last call, which the index must keep."""
        reads = self._key_reads.copy()
        self._key_reads.clear()
        return reads


def folder_and_parents(folder: str) -> list[str]:
    """A folder and all above it, ending with the workspace, which is ""."""
    folders = [folder]
    while folder:
        folders.append(folder := posixpath.dirname(folder))
    return folders


def join(folder: str, *parts: str) -> str:
    """Join and normalise workspace paths. The workspace itself is ""."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path
