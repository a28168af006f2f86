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
        self.rarities: dict[str, float] = {}
        # BM25 of each chunk, and of each file as one text.
        self.chunks, self.files = np.zeros(len(corpus.chunks.rows)), np.zeros(len(corpus.rows))
        self._score_text()
        # How well the question describes each name, and how much each file's names use the question's words.
        self.described, self.vocabulary = np.zeros(len(corpus.names.rows)), np.zeros(len(corpus.rows))
        self._score_names()
        # How likely it is that the question asks for each definition by name.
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
        matched, whole = np.zeros(len(prior)), sum(self.rarities[term] for term in stems)
        for term in stems:
            places, share = names.bm25.find(term)[0], self.rarities[term] / whole
            self.described[places] += share
            matched[places] += 1
            totals = names.total(prior[places], places)
            self.vocabulary += share * totals / (totals + damping)
        places = np.flatnonzero(matched)
        words = (names.lengths[places] - 2.0).clip(min=1)  # Two of a name's terms are the whole name.
        self.described[places] *= (matched[places] / words).clip(max=1) * prior[places]

    def _score_definitions_named(self, name: Name) -> None:
        names = self.corpus.names
        for term, confidence in zip(whole_names(name.name), (1.0, 0.5), strict=True):
            places, _ = names.bm25.find(term)
            rows = names.rows[places]
            # Among definitions with one name, a short one is probably an alias or a declaration.
            score: Floats = rows["prior"] * (0.5 + 0.1 * np.log(rows["lines"].clip(1, 150)))
            if name.owner:
                score = np.where(rows["owner"] == owner_key(name.owner), 1.0, score / 3)
            elif name.is_code and name.weight == 1 and len(places):
                score /= score.max()  # The question is just this name, so its best definition gets a full score.
            self.named[places] = np.maximum(self.named[places], name.weight * confidence * score)
