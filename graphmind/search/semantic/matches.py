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
        # This holds each term's weight in the question, multiplied by its inverse document frequency.
        self.term_weights: dict[str, float] = {}
        # These are the BM25 scores of each chunk, and of each file as one text.
        self.chunks, self.files = np.zeros(len(corpus.chunks.rows)), np.zeros(len(corpus.rows))
        self._score_text()
        # This says how fully the words of each definition's name and the words of the question overlap.
        self.name_coverage = np.zeros(len(corpus.names.rows))
        # This says how much the names that each file defines use the question's words.
        self.names_by_file = np.zeros(len(corpus.rows))
        self._score_names()
        # This says how likely it is that the question asks for each definition by name.
        self.exact_names = np.zeros(len(corpus.names.rows))
        for name in question.names:
            self._score_definitions_named(name)

    def _score_text(self) -> None:
        chunks = self.corpus.chunks
        damping = _FILE_SATURATION * (0.4 + 0.6 * chunks.file_lengths)
        matches = chunks.bm25.match(self.question.terms)
        self.chunks = chunks.bm25.scores(matches)
        for match in matches:
            self.term_weights[match.term] = match.weight
            self.files += term_scores(match.weight, chunks.total(match.counts, match.texts), damping)

    def _score_names(self) -> None:
        names, stems = self.corpus.names, self.question.stems
        # A prior says how likely it is that someone who uses a name means this definition.
        prior, damping = names.rows["prior"], 0.3 + 0.9 * names.file_lengths
        matched, total_weight = np.zeros(len(prior)), sum(self.term_weights[term] for term in stems)
        for term in stems:
            indices, share = names.bm25.find(term)[0], self.term_weights[term] / total_weight
            self.name_coverage[indices] += share
            matched[indices] += 1
            totals = names.total(prior[indices], indices)
            self.names_by_file += share * totals / (totals + damping)
        indices = np.flatnonzero(matched)
        # A name is indexed under each of its words and under two spellings of the whole name, which are not words.
        words = (names.lengths[indices] - 2.0).clip(min=1)
        self.name_coverage[indices] *= (matched[indices] / words).clip(max=1) * prior[indices]

    def _score_definitions_named(self, name: Name) -> None:
        names = self.corpus.names
        # The exact spelling counts fully. A spelling that differs in case or underscores counts half.
        for term, confidence in zip(whole_names(name.name), (1.0, 0.5), strict=True):
            indices, _ = names.bm25.find(term)
            rows = names.rows[indices]
            # Among definitions with one name, a short one is probably an alias or a declaration.
            score: Floats = rows["prior"] * (0.5 + 0.1 * np.log(rows["lines"].clip(1, 150)))
            if name.owner:
                score = np.where(rows["owner"] == owner_key(name.owner), 1.0, score / 3)
            elif name.is_code and name.weight == 1 and len(indices):
                score /= score.max()  # The question is just this name, so its best definition gets a full score.
            self.exact_names[indices] = np.maximum(self.exact_names[indices], name.weight * confidence * score)
