"""BM25 over any numbered texts."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count, islice
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.tokenize import forms_of, stems, tokens_of

Floats = NDArray[np.float64]
Places = NDArray[np.intp]
# Sorted pairs of a term and a text, their counts, and the texts' lengths.
_Batch = tuple[NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint32]]

_SATURATION = 1.2
_LENGTH_EFFECT = 0.75
# Tokens are counted this many at a time, which bounds the memory that counting takes.
_BATCH = 1_000_000


class Postings(NamedTuple):
    """For each term, the texts that hold it and how often. A term is stored as its hash."""

    terms: NDArray[np.uint32]
    starts: NDArray[np.int64]  # Where each term's entries begin, and then where the last ends.
    texts: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    lengths: NDArray[np.uint32]  # Of each text, in terms.

    @classmethod
    def of(cls, texts: Iterable[str]) -> Postings:
        builder = PostingsBuilder()
        for text in texts:
            builder.add(text)
        return builder.finish()

    @classmethod
    def join(cls, parts: Iterable[Postings]) -> Postings:
        """Number the texts of each part after those of the last."""
        batches: list[_Batch] = []
        before = 0
        for part in parts:
            terms = (part.terms.astype(np.uint64) << np.uint64(32)).repeat(np.diff(part.starts))
            batches.append((terms + part.texts + np.uint64(before), part.counts, part.lengths))
            before += len(part.lengths)
        return _merged(batches)

    def find(self, term: str) -> tuple[Places, Floats]:
        key = np.uint32(crc32(term.encode()))
        span = slice(self.starts[self.terms.searchsorted(key)], self.starts[self.terms.searchsorted(key, "right")])
        return self.texts[span].astype(np.intp), self.counts[span].astype(np.float64)

    def scores(self, terms: Mapping[str, float]) -> Floats:
        """Each text's score for some weighted terms, such as `Question.terms`."""
        scores, damping = np.zeros(len(self.lengths)), damping_for(self.lengths)
        for term, weight in terms.items():
            texts, counts = self.find(term)
            scores[texts] += weight * idf(len(texts), len(scores)) * counts / (counts + damping[texts])
        return scores


def idf(holders: int, total: int) -> float:
    return float(np.log(1 + (total - holders + 0.5) / (holders + 0.5)))


def relative(lengths: NDArray[np.uint32] | Floats) -> Floats:
    """Lengths as multiples of their mean, towards which empty texts do not count."""
    return lengths.astype(np.float64) / max(1.0, float(lengths.sum()) / max(1, int(np.count_nonzero(lengths))))


def damping_for(lengths: NDArray[np.uint32]) -> Floats:
    """The count at which a term earns half of its weight in each text."""
    return _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative(lengths))


class PostingsBuilder:
    """Splits each distinct token once, stems each distinct word once, and leaves the counting to numpy."""

    def __init__(self, split: Callable[[bytes], list[str]] = forms_of) -> None:
        self._split = split
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._hashes, self._ends = array("I"), array("q", [0])  # The terms of each distinct token.
        self._stemmed: dict[str, int] = {}  # The hash of each word's stem.
        self._tokens: list[int] = []
        self._sizes: list[int] = []
        self._done = 0
        self._batches: list[_Batch] = []

    def add(self, text: str) -> None:
        tokens = tokens_of(text)
        self._tokens += map(self._numbers.__getitem__, tokens)
        self._sizes.append(len(tokens))
        if len(self._tokens) > _BATCH:
            self._count()

    def _count(self) -> None:
        forms: list[str] = []
        known = len(self._hashes)
        for token in islice(self._numbers, len(self._ends) - 1, None):
            forms += self._split(token)
            self._ends.append(known + len(forms))
        new = list(set(forms).difference(self._stemmed))
        self._stemmed.update(zip(new, map(crc32, map(str.encode, stems(new))), strict=True))
        self._hashes.extend(map(self._stemmed.__getitem__, forms))
        ends, tokens = np.array(self._ends), np.fromiter(self._tokens, np.intp, len(self._tokens))
        widths = np.diff(ends)[tokens]
        terms = np.array(self._hashes, np.uint64)[_spread(ends[tokens], widths)]
        texts = np.arange(len(self._sizes)).repeat(self._sizes).repeat(widths)
        pairs, counts = np.unique(terms << np.uint64(32) | (texts + self._done).astype(np.uint64), return_counts=True)
        lengths = np.bincount(texts, minlength=len(self._sizes))
        self._batches.append((pairs, counts.clip(max=255).astype(np.uint8), lengths.astype(np.uint32)))
        self._done += len(self._sizes)
        self._tokens, self._sizes = [], []

    def finish(self) -> Postings:
        self._count()
        return _merged(self._batches)


def _merged(batches: list[_Batch]) -> Postings:
    pairs, counts, lengths = (np.concatenate(column) for column in zip(*batches, strict=True))
    batches.clear()
    order = pairs.argsort(kind="stable")  # This sort merges runs that are already in order.
    pairs = pairs[order]
    terms = (pairs >> np.uint64(32)).astype(np.uint32)
    starts = np.flatnonzero(np.append(True, terms[1:] != terms[:-1])[: len(terms)])
    return Postings(terms[starts], np.append(starts, len(terms)), pairs.astype(np.uint32), counts[order], lengths)


def _spread(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> Places:
    """Every position of some ranges, one range after another."""
    positions: Places = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
    return positions
