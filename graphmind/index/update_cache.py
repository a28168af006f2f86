"""Caches the data about the whole index that every update reads.

A server keeps the cache from one update to the next, which saves time on a large index.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any

from graphmind.resolve.paths import Paths
from graphmind.store.schema import File
from graphmind.store.tables import sql_list

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from numpy.typing import NDArray

# The cached facts are dropped once they take more than this, which bounds a server's memory.
_MAX_FACTS_BYTES = 32 * 2**20
_WILDCARD_IMPORTS_QUERY = "SELECT file, wildcard_imports FROM {} WHERE wildcard_imports <> ''"


class UpdateCache:
    """Holds the cached data, which is valid only as long as no other process writes the index."""

    def __init__(self) -> None:
        self._published: tuple[memoryview, memoryview] | None = None
        self._inputs: dict[int, NDArray[Any]] = {}
        self._paths: Paths | None = None
        self._wildcard_imports: dict[int, bytes] | None = None
        self._facts: dict[int, bytes] = {}
        self._facts_bytes = 0

    def apply_changes(self, connection: Connection, replaced: Collection[int]) -> None:
        """Update the cache for the replaced files. Their new rows must already be in the temporary database `stage`."""
        for file in replaced:
            self._facts.pop(file, None)
            if self._wildcard_imports is not None:
                self._wildcard_imports.pop(file, None)
        if self._wildcard_imports is not None:
            self._wildcard_imports.update(
                connection.execute(_WILDCARD_IMPORTS_QUERY.format("stage.raw.parses")).fetchall()
            )

    def paths(self, files: Iterable[File]) -> Paths:
        self._paths = self._paths or Paths({file.path for file in files if file.searchable})
        return self._paths

    def forget_paths(self) -> None:
        self._paths = None

    def wildcard_imports(self, connection: Connection, table: str = "graph.raw.parses") -> dict[int, bytes]:
        """Return each file's packed wildcard imports. Files without any are left out."""
        if self._wildcard_imports is None:
            self._wildcard_imports = dict(connection.execute(_WILDCARD_IMPORTS_QUERY.format(table)).fetchall())
        return self._wildcard_imports

    def facts(self, file: int, fetch: Callable[[], bytes]) -> bytes:
        """Return a file's packed facts (parsed declarations).

        They are cached because most updates need the facts of the same few files, such as headers.
        """
        if file not in self._facts:
            if self._facts_bytes > _MAX_FACTS_BYTES:
                self._facts, self._facts_bytes = {}, 0
            self._facts[file] = fetch()
            self._facts_bytes += len(self._facts[file])
        return self._facts[file]

    def published(self, connection: Connection, table: str = "graph.raw.published") -> tuple[memoryview, memoryview]:
        """Return the sorted hashes of the keys that files publish for others to look up, and the file of each key."""
        if self._published is None:
            import numpy as np

            columns = connection.execute(f"SELECT key, file FROM {table}").fetchnumpy()
            keys, files = (np.asarray(columns[name], np.int64) for name in ("key", "file"))
            # The index holds all but the newest keys in order, and a stable sort is quick on such data.
            order = keys.argsort(kind="stable")
            self._published = keys[order].data, files[order].data
        return self._published

    def forget_published(self) -> None:
        self._published = None

    def inputs(self, connection: Connection) -> dict[int, NDArray[Any]]:
        """Return the inputs (ids of the things that edges depend on) in each row of the table `consulted`, by block.

        A cached row may still list inputs that have since been removed from the stored row.
        """
        import numpy as np

        blocks = {block for (block,) in connection.execute("SELECT block FROM graph.raw.consulted").fetchall()}
        self._inputs = {block: inputs for block, inputs in self._inputs.items() if block in blocks}
        missing = f"WHERE block IN {sql_list([*blocks - self._inputs.keys()])}" if self._inputs else ""
        cursor = connection.execute(f"SELECT block, inputs FROM graph.raw.consulted {missing}")
        while rows := cursor.fetchmany(64):
            self._inputs |= {block: np.frombuffer(packed, "<u4") for block, packed in rows}
        return self._inputs
