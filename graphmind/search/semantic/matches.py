"""Scores how well each chunk, file and definition name in a corpus matches a question's words."""

from __future__ import annotations

import numpy as np

from graphmind.retrieval.bm25 import Floats, term_scores
from graphmind.retrieval.question import Name, Question
from graphmind.search.semantic.corpus import Corpus
from graphmind.search.semantic.segment import owner_key, whole_names

# BM25's k1 for whole files. It is high, because a file is about a word only if it uses that word several times.
_FILE_SATURATION = 6


class LexicalScores:
    """The lexical scores for one question, as arrays over the corpus."""

    def __init__(self, corpus: Corpus, question: Question) -> None:
        self.corpus, self.question = corpus, question
        self.rarities: dict[str, float] = {}  # This holds each term's weight times its inverse document frequency.
        # These are the BM25 scores of each chunk, and of each file as one text.
        self.chunks, self.files = np.zeros(len(corpus.chunks.rows)), np.zeros(len(corpus.rows))
        self._score_text()
        # These say how well the question describes each name, and how much each file's names use the question's words.
        self.described, self.vocabulary = np.zeros(len(corpus.names.rows)), np.zeros(len(corpus.rows))
        self._score_names()
        # This says how likely it is that the question asks for each definition by name.
        self.named = np.zeros(len(corpus.names.rows))
        for name in question.names:
            self._score_definitions_named(name)

    def _score_text(self) -> None:
        chunks = self.corpus.chunks
        damping = _FILE_SATURATION * (0.4 + 0.6 * chunks.file_lengths)
        matches = chunks.bm25.match(self.question.terms)
        self.chunks = chunks.bm25.scores(matches)
        for match in matches:
            self.rarities[match.term] = match.weight
            self.files += term_scores(match.weight, chunks.total(match.counts, match.texts), damping)

    def _score_names(self) -> None:
        names, stems = self.corpus.names, self.question.stems
        prior, damping = names.rows["prior"], 0.3 + 0.9 * names.file_lengths
        matched, total_rarity = np.zeros(len(prior)), sum(self.rarities[term] for term in stems)
        for term in stems:
            indices, share = names.bm25.find(term)[0], self.rarities[term] / total_rarity
            self.described[indices] += share
            matched[indices] += 1
            totals = names.total(prior[indices], indices)
            self.vocabulary += share * totals / (totals + damping)
        indices = np.flatnonzero(matched)
        words = (names.lengths[indices] - 2.0).clip(min=1)  # Two of a name's terms are the whole name.
        self.described[indices] *= (matched[indices] / words).clip(max=1) * prior[indices]

    def _score_definitions_named(self, name: Name) -> None:
        names = self.corpus.names
        for term, confidence in zip(whole_names(name.name), (1.0, 0.5), strict=True):
            indices, _ = names.bm25.find(term)
            rows = names.rows[indices]
            # Among definitions with one name, a short one is probably an alias or a declaration.
            score: Floats = rows["prior"] * (0.5 + 0.1 * np.log(rows["lines"].clip(1, 150)))
            if name.owner:
                score = np.where(rows["owner"] == owner_key(name.owner), 1.0, score / 3)
            elif name.is_code and name.weight == 1 and len(indices):
                score /= score.max()  # The question is just this name, so its best definition gets a full score.
            self.named[indices] = np.maximum(self.named[indices], name.weight * confidence * score)
