"""Orders files by their relevance to a question, and then the chunks within each.

A file's score is a weighted sum of signals, each between 0 and 1. `docs/semantic.md` says what they mean.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmind.retrieval.bm25 import Floats, Indices
from graphmind.retrieval.fusion import is_relevant, weighted_sum
from graphmind.search.semantic.matches import LexicalScores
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
MAX_CHUNKS = 5  # At most this many chunks of one file are shown.

# Only this many of the best files have their names compared with the question.
_FILES_MATCHED_BY_NAME = 200
# A result must score at least this fraction of the best result.
_MIN_RESULT_SHARE = 0.1
# A chunk must score at least this fraction of the best chunk in its file.
_MIN_CHUNK_SHARE = 0.6
# Each further chunk of one file has its score multiplied by this, so that other files are shown too.
_SAME_FILE_DECAY = 0.9
# When too many vectors are missing to compute them all, this many chunks of each of the best files get a vector.
_SHORTLIST_CHUNKS = 3


class RankedChunk(NamedTuple):
    file: int
    line: int  # This is the line of the chunk's best definition, or 0.
    start: int
    stop: int | None  # This is None for the last chunk of a file.
    score: float
    score_parts: dict[str, float]


class Ranking:
    def __init__(self, lexical: LexicalScores, similarity: Floats | None = None) -> None:
        """`similarity` says how similar each embedded text (passage) is to the question. It is 0 without a vector."""
        self._lexical, self._corpus = lexical, (corpus := lexical.corpus)
        # These factors lower the scores of tests, docs and other files that are not ordinary source.
        self._role_factors = corpus.roles.factors_for(lexical.question)
        self._chunk_bm25 = self._scaled(lexical.chunks, corpus.chunks.file)
        self._chunk_similarity = np.zeros(len(self._chunk_bm25))
        self._relevant = lexical.chunks > 0
        self.signals = {
            "words": self._scaled(lexical.files),
            "passages": self._scaled(np.sqrt(corpus.chunks.total(self._chunk_bm25**2 * self._chunk_bm25))),
            "names": self._scaled(lexical.names_by_file),
            "pagerank": self._scaled(np.log1p(corpus.ranks)),
        }
        if similarity is not None:
            self._add_meaning(similarity)
        self._add_paths()
        self._add_neighbours()
        # A definition that the question names ranks high even in a test.
        defines = corpus.names.best(lexical.exact_names)
        self.scores = self._weighted_sum() + WEIGHTS["defines"] * defines * np.sqrt(self._role_factors)
        self.signals["defines"] = defines

    def _scaled(self, values: Floats, files: Indices | None = None) -> Floats:
        """Scale values so that the best is 1. The best is chosen after discounting tests and docs."""
        best = float((values * (self._role_factors if files is None else self._role_factors[files])).max(initial=0))
        return (values / best).clip(0, 1) if best > 0 else np.zeros(len(values))

    def _weighted_sum(self) -> Floats:
        return self._role_factors * weighted_sum(self.signals, WEIGHTS)

    def _best_files(self, scores: Floats, limit: int) -> list[int]:
        # Scores are rounded, because the last digits of a sum depend on the order of adding and must not decide a tie.
        files: list[int] = np.lexsort((self._corpus.path_order, -scores.round(6)))[:limit].tolist()
        return files

    def _add_meaning(self, similarity: Floats) -> None:
        chunks, passages = self._corpus.chunks, similarity[: len(self._chunk_similarity)]
        self._chunk_similarity = self._scaled(passages, chunks.file)
        self._relevant = is_relevant(self._lexical.chunks, passages, _min_similarity(len(passages)))
        combined = self._scaled(np.sqrt(chunks.total(np.square(self._chunk_similarity**2))))
        self.signals["meaning"] = (chunks.best(self._chunk_similarity) + combined) / 2
        self.signals["summary"] = self._scaled(similarity[len(self._chunk_similarity) :])

    def _add_paths(self) -> None:
        matcher, shares = NameMatcher(self._lexical.question), np.zeros(len(self._role_factors))
        files = self._best_files(self._weighted_sum(), _FILES_MATCHED_BY_NAME)
        shares[files] = [matcher.matched_fraction(self._corpus.rows[file].path) for file in files]
        self.signals["path"] = shares

    def _add_neighbours(self) -> None:
        """Add two signals: `used` for files that the best files use, and `uses` for files that use the best files."""
        corpus, scores = self._corpus, self._weighted_sum()
        prominence = np.exp(scores - scores.max())
        for name, origins, neighbours in (("used", corpus.users, corpus.used), ("uses", corpus.used, corpus.users)):
            inherited = np.bincount(neighbours, prominence[origins] * corpus.use_weights, len(scores))
            # The divisor is at least 1, so that a few weak links are not scaled up to a full score.
            self.signals[name] = (inherited / max(1.0, float((inherited * self._role_factors).max()))).clip(max=1)

    def shortlist(self, size: int) -> Indices:
        """Return the passages that most deserve a vector: the summaries and best chunks of the best files."""
        indices: list[int] = []
        for file in self._best_files(self.scores, size):
            span = self._corpus.chunks.span(file)
            best = np.argsort(-self._chunk_bm25[span].round(6), kind="stable")[:_SHORTLIST_CHUNKS]
            indices += [len(self._chunk_bm25) + file, *(span.start + best).tolist()]
        return np.array(indices[:size], np.intp)

    def chunks(self) -> list[RankedChunk]:
        scores = np.where(self._corpus.chunks.total(self._relevant) > 0, self.scores, 0)
        min_score = max(_MIN_RESULT_SHARE * float(scores.max()), 1e-9)
        files = [file for file in self._best_files(scores, MAX_FILES) if scores[file] >= min_score]
        ranked = [chunk for file in files for chunk in self._chunks_of(file) if chunk.score >= min_score]
        return sorted(ranked, key=lambda chunk: -chunk.score)

    def _chunks_of(self, file: int) -> Iterator[RankedChunk]:
        lexical, span, names = self._lexical, self._corpus.chunks.span(file), self._corpus.names.span(file)
        starts, lines = self._corpus.chunks.rows["start"][span], self._corpus.chunks.rows["line"][span].copy()
        # A definition that the question names or describes boosts its chunk, and may become the line that is shown.
        boosts, chunk_boosts = lexical.name_coverage[names] + 5 * lexical.exact_names[names], np.zeros(len(starts))
        for name in np.flatnonzero(boosts > 0.05).tolist():
            line = self._corpus.names.rows["line"][names.start + name]
            chunk = max(0, int(starts.searchsorted(line, "right")) - 1)
            if boosts[name] > chunk_boosts[chunk]:
                chunk_boosts[chunk] = boosts[name]
                lines[chunk] = line if boosts[name] > 0.25 or not lines[chunk] else lines[chunk]
        chunk_scores = (
            (self._chunk_bm25[span] + self._chunk_similarity[span] + chunk_boosts)
            * np.where(lines, 1, 0.8)
            * self._relevant[span]
        )

        score_parts = {
            name: WEIGHTS[name] * float(self.signals[name][file]) for name in WEIGHTS if name in self.signals
        }
        file_score = float(self.scores[file])
        score_parts["role"] = file_score - sum(score_parts.values())
        for position, chunk in enumerate(np.argsort(-chunk_scores.round(6), kind="stable")[:MAX_CHUNKS].tolist()):
            share = float(chunk_scores[chunk] / max(chunk_scores.max(), 1e-9))
            if share >= _MIN_CHUNK_SHARE:
                score = file_score * share * _SAME_FILE_DECAY**position
                stop = int(starts[chunk + 1]) if chunk + 1 < len(starts) else None
                explained = {**score_parts, "further": score - file_score}
                yield RankedChunk(file, int(lines[chunk]), int(starts[chunk]), stop, round(score, 4), explained)


def _min_similarity(passages: int) -> float:
    """Return the similarity that a passage needs to be a result if it has none of the question's words.

    The threshold rises with the number of passages, because a larger corpus has closer matches by chance.
    """
    return 0.2 + 0.02 * math.log(passages)
