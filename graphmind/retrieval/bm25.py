"""Builds an inverted index of numbered texts, and scores them for a question's terms with BM25."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.tokenize import forms_of, stems, tokens_of

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# A batch holds sorted (term, text) pairs, the count of each pair, and the texts' lengths. A pair packs a term's hash
# and a text's number into 64 bits.
_Batch = tuple[NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint32]]

# These are BM25's parameters k1 and b, at their usual values.
_SATURATION = 1.2
_LENGTH_EFFECT = 0.75
# Tokens are counted this many at a time, which bounds the memory that counting takes.
_TOKENS_PER_BATCH = 1_000_000


class Postings(NamedTuple):
    """Lists, for each term, the texts that contain it and how often. A term is stored as its hash."""

    terms: NDArray[np.uint32]
    starts: NDArray[np.int64]  # Term `n` has the entries from `starts[n]` up to `starts[n + 1]` of `texts`.
    texts: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    lengths: NDArray[np.uint32]  # This is the number of terms in each text.

    @classmethod
    def of(cls, texts: Iterable[str]) -> Postings:
        builder = PostingsBuilder()
        for text in texts:
            builder.add(text)
        return builder.finish()

    @classmethod
    def join(cls, parts: Iterable[Postings]) -> Postings:
        """Merge several postings into one. The texts of each part are numbered after those of the previous part."""
        batches: list[_Batch] = []
        text_offset = 0
        for part in parts:
            terms = (part.terms.astype(np.uint64) << np.uint64(32)).repeat(np.diff(part.starts))
            batches.append((terms + part.texts + np.uint64(text_offset), part.counts, part.lengths))
            text_offset += len(part.lengths)
        return _merge_batches(batches)

    def find(self, term: str) -> tuple[Indices, Floats]:
        """Return the texts that contain a term, and its count in each."""
        key = np.uint32(crc32(term.encode()))
        span = slice(self.starts[self.terms.searchsorted(key)], self.starts[self.terms.searchsorted(key, "right")])
        return self.texts[span].astype(np.intp), self.counts[span].astype(np.float64)


class TermMatch(NamedTuple):
    """Says where one term of a question occurs."""

    term: str
    weight: float  # This is the term's weight in the question, times its inverse document frequency.
    texts: Indices
    counts: Floats


class Bm25Index:
    """Searches several `Postings`, called segments, as one index. Their texts are numbered consecutively.

    `masks` say which texts of each segment to include. An excluded text gets no number.
    """

    def __init__(self, segments: Sequence[Postings], masks: Sequence[NDArray[np.bool_]] | None = None) -> None:
        if masks is None:
            masks = [np.ones(len(segment.lengths), bool) for segment in segments]
        # Each segment comes with an array that maps its text numbers to the index's. An excluded text maps to -1.
        self._segments: list[tuple[Postings, Indices]] = []
        total = 0
        for segment, mask in zip(segments, masks, strict=True):
            self._segments.append((segment, np.where(mask, mask.cumsum() - 1 + total, -1)))
            total += int(mask.sum())
        self.lengths = np.concatenate([segment.lengths[mask] for segment, mask in zip(segments, masks, strict=True)])
        self._damping = _damping_for(self.lengths)

    def find(self, term: str) -> tuple[Indices, Floats]:
        """Return the texts that contain a term, and its count in each."""
        per_segment = [(numbers, *segment.find(term)) for segment, numbers in self._segments]
        texts = np.concatenate([numbers[own_texts] for numbers, own_texts, _ in per_segment])
        counts = np.concatenate([own_counts for _, _, own_counts in per_segment])
        return texts[texts >= 0], counts[texts >= 0]

    def match(self, terms: Mapping[str, float]) -> list[TermMatch]:
        """Look up each term of a question. `terms` maps a term to its weight, as `Question.terms` does."""
        matches = []
        for term, weight in terms.items():
            texts, counts = self.find(term)
            matches.append(TermMatch(term, weight * idf(max(1, len(texts)), len(self.lengths)), texts, counts))
        return matches

    def scores(self, matches: Iterable[TermMatch]) -> Floats:
        """Return the BM25 score of every text."""
        scores = np.zeros(len(self.lengths))
        for match in matches:
            scores[match.texts] += term_scores(match.weight, match.counts, self._damping[match.texts])
        return scores


def term_scores(weight: float, counts: Floats, damping: Floats) -> Floats:
    """Return what a term adds to each text's score. The amount approaches `weight` as the term's count grows."""
    return weight * counts / (counts + damping)


def idf(frequency: int, total: int) -> float:
    """Return the inverse document frequency of a term that occurs in `frequency` of `total` texts."""
    return float(np.log(1 + (total - frequency + 0.5) / (frequency + 0.5)))


def relative_lengths(lengths: NDArray[np.uint32] | Floats) -> Floats:
    """Return lengths as multiples of their mean. Empty texts do not count towards the mean."""
    return lengths.astype(np.float64) / max(1.0, float(lengths.sum()) / max(1, int(np.count_nonzero(lengths))))


def _damping_for(lengths: NDArray[np.uint32]) -> Floats:
    """Return, for each text, the count at which a term earns half of its weight."""
    return _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_lengths(lengths))


class PostingsBuilder:
    """Builds postings quickly: it splits each distinct token once, stems each word once, and counts with numpy."""

    def __init__(self, split: Callable[[bytes], list[str]] = forms_of) -> None:
        self._split = split
        self._token_numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        # The terms of the distinct token number `n` are the hashes from `_term_ends[n]` up to `_term_ends[n + 1]`.
        self._term_hashes, self._term_ends = array("I"), array("q", [0])
        self._stem_hashes: dict[str, int] = {}
        # These lists hold the token numbers of the texts that are not counted yet, and each text's number of tokens.
        self._pending_tokens: list[int] = []
        self._pending_sizes: list[int] = []
        self._counted_texts = 0
        self._batches: list[_Batch] = []

    def add(self, text: str) -> None:
        tokens = tokens_of(text)
        self._pending_tokens += map(self._token_numbers.__getitem__, tokens)
        self._pending_sizes.append(len(tokens))
        if len(self._pending_tokens) > _TOKENS_PER_BATCH:
            self._count_pending()

    def _count_pending(self) -> None:
        """Turn the pending tokens into a batch of counts."""
        forms: list[str] = []
        known_terms = len(self._term_hashes)
        for token in islice(self._token_numbers, len(self._term_ends) - 1, None):
            forms += self._split(token)
            self._term_ends.append(known_terms + len(forms))
        new_forms = list(set(forms).difference(self._stem_hashes))
        self._stem_hashes.update(zip(new_forms, map(crc32, map(str.encode, stems(new_forms))), strict=True))
        self._term_hashes.extend(map(self._stem_hashes.__getitem__, forms))

        # Each token expands to its terms, and each term is paired with the number of its text.
        ends, tokens = np.array(self._term_ends), np.fromiter(self._pending_tokens, np.intp, len(self._pending_tokens))
        terms_per_token = np.diff(ends)[tokens]
        terms = np.array(self._term_hashes, np.uint64)[_expand_ranges(ends[tokens], terms_per_token)]
        texts = np.arange(len(self._pending_sizes)).repeat(self._pending_sizes).repeat(terms_per_token)
        pairs, counts = np.unique(
            terms << np.uint64(32) | (texts + self._counted_texts).astype(np.uint64), return_counts=True
        )
        lengths = np.bincount(texts, minlength=len(self._pending_sizes))
        self._batches.append((pairs, counts.clip(max=255).astype(np.uint8), lengths.astype(np.uint32)))
        self._counted_texts += len(self._pending_sizes)
        self._pending_tokens, self._pending_sizes = [], []

    def finish(self) -> Postings:
        self._count_pending()
        return _merge_batches(self._batches)


def _merge_batches(batches: list[_Batch]) -> Postings:
    pairs, counts, lengths = (np.concatenate(column) for column in zip(*batches, strict=True))
    batches.clear()
    order = pairs.argsort(kind="stable")  # Each batch is already sorted, and the stable sort takes advantage of that.
    pairs = pairs[order]
    terms = (pairs >> np.uint64(32)).astype(np.uint32)
    starts = np.flatnonzero(np.append(True, terms[1:] != terms[:-1])[: len(terms)])
    return Postings(terms[starts], np.append(starts, len(terms)), pairs.astype(np.uint32), counts[order], lengths)


def _expand_ranges(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> Indices:
    """Return every index in the ranges. Starts `[2, 7]` with sizes `[3, 1]` give `[2, 3, 4, 7]`."""
    positions: Indices = np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
    return positions
