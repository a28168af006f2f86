"""Builds the corpus that a question searches, by joining the up-to-date files of several segments.

A segment holds the chunks and word counts of a group of files. The corpus numbers its files from zero.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.bm25 import Bm25Index, Floats, Indices, Postings, relative_lengths
from graphmind.search.semantic.path_signals import FileRoles
from graphmind.search.semantic.segment import Segment
from graphmind.store.schema import File

Mask = NDArray[np.bool_]


class Part(NamedTuple):
    """A segment, together with which of its files are up to date."""

    segment: Segment
    rows: Sequence[File | None]  # The index's row for each file of the segment, or None to leave that file out.


class FileEdges(NamedTuple):
    """The number of resolved edges from each source file to each target file, by file id."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    counts: NDArray[np.int64]


NO_USES = FileEdges(*np.empty((3, 0), np.int64))


class Field:
    """One searchable field of the corpus, with its BM25 index. Its items are either chunks or definitions' names."""

    def __init__(
        self, segments: Sequence[tuple[NDArray[Any], Postings, Mask]], items_per_file: NDArray[np.int32]
    ) -> None:
        self.bm25 = Bm25Index([postings for _, postings, _ in segments], [included for _, _, included in segments])
        self.rows = np.concatenate([rows[included] for rows, _, included in segments])
        self.lengths = self.bm25.lengths
        self.file = np.arange(len(items_per_file)).repeat(items_per_file)  # This gives the file of each item.
        self._starts = [0, *items_per_file.cumsum().tolist()]
        self.file_lengths = relative_lengths(self.total(self.lengths))

    def span(self, file: int) -> slice:
        """Return the range of the items that belong to one file."""
        return slice(self._starts[file], self._starts[file + 1])

    def total(self, values: NDArray[Any], indices: Indices | None = None) -> Floats:
        """Return the sum of `values` for each file. The values are those of the items at `indices`, or of all items."""
        files = self.file if indices is None else self.file[indices]
        return np.bincount(files, values, len(self._starts) - 1).astype(np.float64)

    def best(self, values: Floats) -> Floats:
        """Return the highest value in each file, or 0."""
        best, indices = np.zeros(len(self._starts) - 1), np.flatnonzero(values > 0)
        np.maximum.at(best, self.file[indices], values[indices])
        return best


class Corpus:
    """The files that a question searches. Files without text are left out.

    An updated corpus differs from a rebuilt one only in the order of its files.
    """

    def __init__(self, parts: Sequence[Part], uses: FileEdges) -> None:
        self.rows: list[File] = []  # This holds the index's row for each file.
        files, chunks, names = [], [], []
        for segment, rows in parts:
            included = np.array([row is not None for row in rows], bool) & (segment.files["chunks"] > 0)
            self.rows += filter(None, compress(rows, included.tolist()))
            files.append(segment.files[included])
            chunks.append((segment.chunks, segment.text_postings, included.repeat(segment.files["chunks"])))
            names.append((segment.names, segment.name_postings, included.repeat(segment.files["names"])))
        self.files = np.concatenate(files)
        self.chunks, self.names = Field(chunks, self.files["chunks"]), Field(names, self.files["names"])

        # A key is the hash of a text that is embedded. The keys of the chunks come first, then those of the files'
        # summaries. `key_files` gives the file of each key.
        self.keys = np.concatenate([self.chunks.rows["key"], self.files["key"]])
        self.key_files = np.concatenate([self.chunks.file, np.arange(len(self.rows))])
        self.path_order = np.argsort(sorted(range(len(self.rows)), key=lambda file: self.rows[file].path))
        self.roles = FileRoles(self.rows)
        self.ranks = np.array([row.rank for row in self.rows], np.float64)

        ids = np.array([row.file for row in self.rows], np.int64)
        id_order, in_corpus = ids.argsort(), np.isin(uses.sources, ids) & np.isin(uses.targets, ids)
        # Each edge between two files of the corpus leads from `users[n]` to `used[n]`.
        self.users, self.used = (
            id_order[ids[id_order].searchsorted(end[in_corpus])] for end in (uses.sources, uses.targets)
        )
        self.use_weights = np.sqrt(uses.counts[in_corpus])
