"""Supplies the resolver with the facts of files, which are the definitions and other data extracted by parsing.

The updating process reads the facts from the database. Worker processes cannot open the database, so they read a
temporary copy, the spool file.
"""

from __future__ import annotations

import mmap
import os
import zlib
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from graphmind.index.published_keys import Publishers
from graphmind.index.update_cache import UpdateCache
from graphmind.resolve.paths import Paths
from graphmind.store.graph import Catalog
from graphmind.store.schema import File
from graphmind.store.tables import sql_list

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

# A query's overhead equals the cost of fetching this many files' facts, so facts are fetched in blocks of this size.
_FILES_PER_BLOCK = 64


class StoredSources:
    """Reads facts from the database. Facts of the `staged` files come from the running update, not from the index."""

    def __init__(
        self, root: Path, catalog: Catalog, staged: Collection[int], connection: Connection, update_cache: UpdateCache
    ) -> None:
        self.root = str(root)
        self.paths = update_cache.paths(catalog.by_id.values())
        self._catalog, self._staged, self._connection, self._update_cache = catalog, staged, connection, update_cache
        self._cached_block = lru_cache(64)(self._read_block)

    def facts(self, path: str) -> bytes | None:
        file = self._catalog.by_path[path]
        database = "stage" if file.file in self._staged else "graph"
        if not file.language:
            return None
        data = self._update_cache.facts(
            file.file, lambda: self._cached_block(database, file.file // _FILES_PER_BLOCK).get(file.file, b"")
        )
        return zlib.decompress(data) if data else None

    def _read_block(self, database: str, block: int) -> dict[int, bytes]:
        condition = f"file >= {block * _FILES_PER_BLOCK} AND file < {(block + 1) * _FILES_PER_BLOCK}"
        return dict(
            self._connection.execute(f"SELECT file, facts FROM {database}.raw.parses WHERE {condition}").fetchall()
        )

    def uses(self, files: Sequence[File]) -> dict[int, bytes]:
        """Return the packed uses of some files, which must be sorted by id."""
        condition = (
            f"file BETWEEN {files[0].file} AND {files[-1].file} AND file IN {sql_list([file.file for file in files])}"
        )
        return dict(self._connection.execute(f"SELECT file, uses FROM current_parses WHERE {condition}").fetchall())

    def wildcard_imports(self, path: str) -> bytes | None:
        """Return the small part of a file's facts that lists its wildcard imports, or None if it has none."""
        return self._update_cache.wildcard_imports(self._connection, "current_parses").get(
            self._catalog.by_path[path].file
        )

    def publishers(self, key: str) -> Sequence[str]:
        """Return the paths of the files that publish a key, which is a name by which other files find definitions."""
        return self._publishers.of(key)

    @cached_property
    def _publishers(self) -> Publishers:
        return Publishers(*self._published(), lambda id_: self._catalog.by_id[id_].path)

    def _published(self) -> tuple[memoryview, memoryview]:
        return self._update_cache.published(self._connection, "current_published")

    def spool(self, path: Path) -> None:
        """Write all facts to a spool file, which workers can read while this process has the database open."""
        locations: dict[int, tuple[int, int, int]] = {}
        with path.open("wb") as spool:
            keys, files = self._published()
            spool.writelines((keys, files, b"\0"))
            cursor = self._connection.execute("SELECT file, wildcard_imports, facts FROM current_parses")
            while rows := cursor.fetchmany(256):
                for file, wildcard_imports, facts in rows:
                    locations[file] = spool.tell(), spool.write(wildcard_imports), spool.write(facts)
        searchable = (row for row in self._catalog.by_id.values() if row.searchable)
        contents = {row.path: (row.file, *locations.get(row.file, (0, 0, 0))) for row in searchable}
        packed = msgspec.msgpack.encode((os.fsencode(self.root), len(keys), contents))
        path.with_suffix(".contents").write_bytes(packed)


class SpooledSources:
    """Reads facts from the spool file that `StoredSources.spool` wrote."""

    def __init__(self, path: Path) -> None:
        contents = path.with_suffix(".contents").read_bytes()
        root, count, locations = msgspec.msgpack.decode(contents, type=tuple[bytes, int, dict[str, tuple[int, ...]]])
        self.root = os.fsdecode(root)
        self._locations: dict[str, tuple[int, ...]] = locations
        self.paths = Paths(self._locations.keys())
        self._spool = path.open("rb", buffering=0)
        # The file starts with `count` key hashes and `count` file ids of 8 bytes each. One more byte follows, because
        # mmap cannot map an empty range.
        published = memoryview(mmap.mmap(self._spool.fileno(), 16 * count + 1, access=mmap.ACCESS_READ))[:-1].cast("q")
        paths = {location[0]: name for name, location in locations.items()}
        self._publishers = Publishers(published[:count], published[count:], paths.__getitem__)

    def _read(self, start: int, size: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(size)

    def facts(self, path: str) -> bytes | None:
        _, start, head_size, size = self._locations[path]
        return zlib.decompress(self._read(start + head_size, size)) if size else None

    def wildcard_imports(self, path: str) -> bytes | None:
        _, start, size, _ = self._locations[path]
        return self._read(start, size) if size else None

    def publishers(self, key: str) -> Sequence[str]:
        return self._publishers.of(key)
