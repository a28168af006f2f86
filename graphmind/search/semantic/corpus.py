"""Everything that one question searches: the current files of several segments, numbered as one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.bm25 import Floats, Places, Postings, damping_for, relative
from graphmind.search.semantic.path_signals import Purposes
from graphmind.search.semantic.segment import Segment
from graphmind.store.schema import File

Mask = NDArray[np.bool_]


class Part(NamedTuple):
    segment: Segment
    rows: Sequence[File | None]  # For each of its files, what the index says of it; None to leave it out.


class Uses(NamedTuple):
    """For each pair of files, by their ids, how many resolved edges lead from the one to the other."""

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    counts: NDArray[np.int64]


NO_USES = Uses(*np.empty((3, 0), np.int64))


class Field:
    """The chunks, or the names, of all files, with their postings."""

    def __init__(self, segments: Sequence[tuple[NDArray[Any], Postings, Mask]], sizes: NDArray[np.int32]) -> None:
        self._postings: list[tuple[Postings, Places]] = []
        total = 0
        for _, postings, kept in segments:
            self._postings.append((postings, np.where(kept, kept.cumsum() - 1 + total, -1)))
            total += int(kept.sum())
        self.rows = np.concatenate([rows[kept] for rows, _, kept in segments])
        self.lengths = np.concatenate([postings.lengths[kept] for _, postings, kept in segments])
        self.damping = damping_for(self.lengths)
        self.file = np.arange(len(sizes)).repeat(sizes)
        self._starts = [0, *sizes.cumsum().tolist()]
        self.file_lengths = relative(self.total(self.lengths))

    def find(self, term: str) -> tuple[Places, Floats]:
        found = [(numbers, *postings.find(term)) for postings, numbers in self._postings]
        places = np.concatenate([numbers[texts] for numbers, texts, _ in found])
        return places[places >= 0], np.concatenate([counts for *_, counts in found])[places >= 0]

    def span(self, file: int) -> slice:
        return slice(self._starts[file], self._starts[file + 1])

    def total(self, values: NDArray[Any], places: Places | None = None) -> Floats:
        """The sum in each file of values that are given for some places, or for all."""
        files = self.file if places is None else self.file[places]
        return np.bincount(files, values, len(self._starts) - 1).astype(np.float64)

    def best(self, values: Floats) -> Floats:
        """The highest value in each file, and at least 0."""
        best, places = np.zeros(len(self._starts) - 1), np.flatnonzero(values > 0)
        np.maximum.at(best, self.file[places], values[places])
        return best


class Corpus:
    """An updated corpus differs from one built afresh only in its numbering. A file with no text is left out."""

    def __init__(self, parts: Sequence[Part], uses: Uses) -> None:
        self.rows: list[File] = []
        files, chunks, names = [], [], []
        for segment, rows in parts:
            kept = np.array([row is not None for row in rows], bool) & (segment.files["chunks"] > 0)
            self.rows += filter(None, compress(rows, kept.tolist()))
            files.append(segment.files[kept])
            chunks.append((segment.chunks, segment.text_postings, kept.repeat(segment.files["chunks"])))
            names.append((segment.names, segment.name_postings, kept.repeat(segment.files["names"])))
        self.files = np.concatenate(files)
        self.chunks, self.names = Field(chunks, self.files["chunks"]), Field(names, self.files["names"])

        # The chunks' passages, then the files' summaries, and the file that each belongs to.
        self.keys = np.concatenate([self.chunks.rows["key"], self.files["key"]])
        self.key_files = np.concatenate([self.chunks.file, np.arange(len(self.rows))])
        self.path_order = np.argsort(sorted(range(len(self.rows)), key=lambda file: self.rows[file].path))
        self.purposes = Purposes(self.rows)
        self.ranks = np.array([row.rank for row in self.rows], np.float64)

        ids = np.array([row.file for row in self.rows], np.int64)
        order, within = ids.argsort(), np.isin(uses.sources, ids) & np.isin(uses.targets, ids)
        self.users, self.used = (order[ids[order].searchsorted(end[within])] for end in (uses.sources, uses.targets))
        self.use_weights = np.sqrt(uses.counts[within])
