"""Orders files by what they have to do with a question, and then the chunks within each.

A file's score is a weighted sum of signals, each between 0 and 1. `docs/semantic.md` says what they mean.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmind.retrieval.bm25 import Floats, Places
from graphmind.search.semantic.matches import Evidence
from graphmind.search.semantic.path_signals import NameMatcher

WEIGHTS = {
    "words": 3.0,
    "passages": 2.0,
    "names": 1.0,
    "defines": 8.0,
    "path": 2.0,
    "meaning": 3.0,
    "summary": 2.0,
    "used": 1.0,
    "uses": 1.0,
    "pagerank": 0.5,
}

MAX_FILES = 30
MAX_CHUNKS = 5  # From one file.

# Only so many files have their names compared with the question.
_CANDIDATES = 200
# A line is shown if it scores this share of the best line, and its chunk this share of its file's best chunk.
_WORTH_SHOWING = 0.1
_WORTH_FOLLOWING = 0.6
# Each further chunk of a file keeps this share of the score, so that other files get a turn.
_REPEAT = 0.9
_SHORTLIST_CHUNKS = 3


class Ranked(NamedTuple):
    file: int
    line: int  # Of the definition that stands for the chunk, or 0.
    start: int
    stop: int | None  # None at the end of the file.
    score: float
    parts: dict[str, float]


class Ranking:
    def __init__(self, evidence: Evidence, likeness: Floats | None = None) -> None:
        """`likeness` has a value for each of the corpus's keys: 0 where no vector is to be used."""
        self._evidence, self._corpus = evidence, (corpus := evidence.corpus)
        self._shares = corpus.purposes.shares(evidence.question)
        self._matching = self._scaled(evidence.chunks, corpus.chunks.file)
        self._like = np.zeros(len(self._matching))
        self._relevant = evidence.chunks > 0
        self.signals = {
            "words": self._scaled(evidence.files),
            "passages": self._scaled(np.sqrt(corpus.chunks.total(self._matching**2 * self._matching))),
            "names": self._scaled(evidence.vocabulary),
            "pagerank": self._scaled(np.log1p(corpus.ranks)),
        }
        if likeness is not None:
            self._add_meaning(likeness)
        self._add_paths()
        self._add_neighbours()
        # Whoever names a definition wants it even if it is in a test.
        defines = corpus.names.best(evidence.named)
        self.scores = self._sum() + WEIGHTS["defines"] * defines * np.sqrt(self._shares)
        self.signals["defines"] = defines

    def _scaled(self, values: Floats, files: Places | None = None) -> Floats:
        """Relative to the best, among which tests and the like count for less, lest they flatten the rest."""
        best = float((values * (self._shares if files is None else self._shares[files])).max(initial=0))
        return (values / best).clip(0, 1) if best > 0 else np.zeros(len(values))

    def _sum(self) -> Floats:
        return self._shares * sum(WEIGHTS[name] * values for name, values in self.signals.items())

    def _best_files(self, scores: Floats, most: int) -> list[int]:
        # Sums taken in another order differ in their last digits, which must not decide a tie.
        files: list[int] = np.lexsort((self._corpus.path_order, -scores.round(6)))[:most].tolist()
        return files

    def _add_meaning(self, likeness: Floats) -> None:
        chunks, passages = self._corpus.chunks, likeness[: len(self._like)]
        self._like = self._scaled(passages, chunks.file)
        self._relevant |= passages >= _like_enough(len(passages))
        mass = self._scaled(np.sqrt(chunks.total(np.square(self._like**2))))
        self.signals["meaning"] = (chunks.best(self._like) + mass) / 2
        self.signals["summary"] = self._scaled(likeness[len(self._like) :])

    def _add_paths(self) -> None:
        matcher, shares = NameMatcher(self._evidence.question), np.zeros(len(self._shares))
        files = self._best_files(self._sum(), _CANDIDATES)
        shares[files] = [matcher.share(self._corpus.rows[file].path) for file in files]
        self.signals["path"] = shares

    def _add_neighbours(self) -> None:
        """The files that the leading files use, and those that use them, are parts of the same story."""
        corpus, scores = self._corpus, self._sum()
        leading = np.exp(scores - scores.max())
        for name, near, far in (("used", corpus.users, corpus.used), ("uses", corpus.used, corpus.users)):
            passed = np.bincount(far, leading[near] * corpus.use_weights, len(scores))
            # A few faint links are not made to look strong by being the only ones.
            self.signals[name] = (passed / max(1.0, float((passed * self._shares).max()))).clip(max=1)

    def shortlist(self, size: int) -> Places:
        """The keys that are most worth a vector: the summaries and best chunks of the best files."""
        places: list[int] = []
        for file in self._best_files(self.scores, size):
            span = self._corpus.chunks.span(file)
            best = np.argsort(-self._matching[span].round(6), kind="stable")[:_SHORTLIST_CHUNKS]
            places += [len(self._matching) + file, *(span.start + best).tolist()]
        return np.array(places[:size], np.intp)

    def chunks(self) -> list[Ranked]:
        scores = np.where(self._corpus.chunks.total(self._relevant) > 0, self.scores, 0)
        least = max(_WORTH_SHOWING * float(scores.max()), 1e-9)
        files = [file for file in self._best_files(scores, MAX_FILES) if scores[file] >= least]
        ranked = [it for file in files for it in self._chunks_of(file) if it.score >= least]
        return sorted(ranked, key=lambda it: -it.score)

    def _chunks_of(self, file: int) -> Iterator[Ranked]:
        evidence, span, names = self._evidence, self._corpus.chunks.span(file), self._corpus.names.span(file)
        starts, lines = self._corpus.chunks.rows["start"][span], self._corpus.chunks.rows["line"][span].copy()
        # A definition that the question names or describes lifts its chunk, and may then stand for it.
        lifts, lifted = evidence.described[names] + 5 * evidence.named[names], np.zeros(len(starts))
        for name in np.flatnonzero(lifts > 0.05).tolist():
            line = self._corpus.names.rows["line"][names.start + name]
            chunk = max(0, int(starts.searchsorted(line, "right")) - 1)
            if lifts[name] > lifted[chunk]:
                lifted[chunk] = lifts[name]
                lines[chunk] = line if lifts[name] > 0.25 or not lines[chunk] else lines[chunk]
        worths = (self._matching[span] + self._like[span] + lifted) * np.where(lines, 1, 0.8) * self._relevant[span]

        parts = {name: WEIGHTS[name] * float(self.signals[name][file]) for name in WEIGHTS if name in self.signals}
        whole = float(self.scores[file])
        parts["role"] = whole - sum(parts.values())
        for turn, chunk in enumerate(np.argsort(-worths.round(6), kind="stable")[:MAX_CHUNKS].tolist()):
            share = float(worths[chunk] / max(worths.max(), 1e-9))
            if share >= _WORTH_FOLLOWING:
                score = whole * share * _REPEAT**turn
                stop = int(starts[chunk + 1]) if chunk + 1 < len(starts) else None
                explained = {**parts, "further": score - whole}
                yield Ranked(file, int(lines[chunk]), int(starts[chunk]), stop, round(score, 4), explained)


def _like_enough(passages: int) -> float:
    """What a passage with none of the question's words needs. Among more passages, chance comes closer to nonsense."""
    return 0.2 + 0.02 * math.log(passages)
