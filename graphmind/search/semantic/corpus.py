"""Everything that one question searches: the current files of several segments, numbered as one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmind.search.semantic.bm25 import Floats, Places, Postings, damping_for
from graphmind.search.semantic.segment import Segment
from graphmind.store.schema import File


class Part(NamedTuple):
    segment: Segment
    rows: Sequence[File | None]  # For each of its files, what the index says of it; None to leave it out.


class Field:
    """The postings of chunks, or of names, across segments."""

    def __init__(self, postings: Sequence[Postings], kept: Sequence[NDArray[np.bool_]], sizes: Places) -> None:
        self._postings, self._numbers, total = postings, [], 0
        for mask in kept:
            self._numbers.append(np.where(mask, mask.cumsum() - 1 + total, -1))
            total += int(mask.sum())
        self.lengths = np.concatenate([each.lengths[mask] for each, mask in zip(postings, kept, strict=True)])
        self.damping = damping_for(self.lengths)
        self.file = np.arange(len(sizes)).repeat(sizes)
        self.starts = np.append(0, sizes.cumsum())  # Where each file's entries begin, and then where the last ends.
        self.file_damping = damping_for(np.bincount(self.file, self.lengths, len(sizes)).astype(np.float64))

    def find(self, term: str) -> tuple[Places, Floats]:
        found = [postings.find(term) for postings in self._postings]
        places = np.concatenate([numbers[texts] for numbers, (texts, _) in zip(self._numbers, found, strict=True)])
        return places[places >= 0], np.concatenate([counts for _, counts in found])[places >= 0]

    def span(self, file: int) -> slice:
        return slice(int(self.starts[file]), int(self.starts[file + 1]))

    def best(self, values: Floats) -> Floats:
        """The highest value in each file, and at least 0."""
        best = np.zeros(len(self.starts) - 1)
        places = np.flatnonzero(values > 0)
        np.maximum.at(best, self.file[places], values[places])
        return best


class Corpus:
    """A file with no text is left out. Only numbering differs between a corpus that was updated and one built afresh."""

    def __init__(self, parts: Sequence[Part]) -> None:
        segments = [part.segment for part in parts]
        masks = [np.array([row is not None for row in rows], bool) & (it.files["chunks"] > 0) for it, rows in parts]
        pairs = list(zip(segments, masks, strict=True))
        self.rows = [
            row
            for part, mask in zip(parts, masks, strict=True)
            for row, kept in zip(part.rows, mask.tolist(), strict=True)
            if row and kept
        ]
        self.files = np.concatenate([segment.files[mask] for segment, mask in pairs])

        kept = [mask.repeat(segment.files["chunks"]) for segment, mask in pairs]
        self.chunks = np.concatenate([segment.chunks[mask] for segment, mask in zip(segments, kept, strict=True)])
        self.text = Field([it.text_postings for it in segments], kept, self.files["chunks"].astype(np.intp))

        kept = [mask.repeat(segment.files["names"]) for segment, mask in pairs]
        self.names = np.concatenate([segment.names[mask] for segment, mask in zip(segments, kept, strict=True)])
        self.spelling = Field([it.name_postings for it in segments], kept, self.files["names"].astype(np.intp))

        # The chunks' passages, then the files' summaries, and the file that each belongs to.
        self.keys = np.concatenate([self.chunks["key"], self.files["key"]])
        self.key_files = np.concatenate([self.text.file, np.arange(len(self.rows))])
        self.path_order = np.argsort(sorted(range(len(self.rows)), key=lambda file: self.rows[file].path))
