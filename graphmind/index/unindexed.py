"""Parses a few files into a graph of their definitions, without edges. This needs neither the index nor a lock."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn

from graphmind.base.text import read_regular
from graphmind.index.extraction import FileRequest, digest_of, read_files
from graphmind.store.graph import Catalog, Graph, Key, Row
from graphmind.store.schema import Meta, Node


class _NodesInMemory:
    """Answers a graph's lookups from a list of nodes, in place of the database."""

    def __init__(self, nodes: list[Node]) -> None:
        self._rows: dict[type[Any], list[Any]] = {Node: nodes}

    def select(self, row_type: type[Row], column: str, keys: Collection[Key]) -> list[Row]:
        return [row for row in self._rows.get(row_type, ()) if getattr(row, column) in keys]

    def distinct(self, row_type: type[Row], column: str) -> list[Any]:
        return list({getattr(row, column) for row in self._rows.get(row_type, ())})


def parse_unindexed(root: Path, paths: Iterable[str]) -> Graph:
    """Returns a graph of these files' definitions. A path that is missing or outside the workspace is left out."""
    inside = [path for path in sorted(set(paths)) if _is_inside(root, path)]
    files = read_files((str(root), [FileRequest(number, path) for number, path in enumerate(inside, 1)]))
    rows = _NodesInMemory([Node(*node) for file in files for node in file.nodes])
    return Graph(root, Catalog(Meta("", "", "", 0, 0, 0), [file.row for file in files]), rows, _no_tables)


def digest_on_disk(root: Path, path: str) -> tuple[int, int]:
    """Returns a file's content hash, as the index computes it, and its size. Both are 0 if it cannot be read."""
    try:
        data = read_regular(str(root / path), 2**16) if _is_inside(root, path) else None
    except OSError:
        data = None
    return (0, 0) if data is None else (digest_of(data, len(data)), len(data))


def _is_inside(root: Path, path: str) -> bool:
    return "\0" not in path and (root / path).resolve().is_relative_to(root)


def _no_tables() -> NoReturn:
    raise NotImplementedError("a graph of unindexed files has no tables")
