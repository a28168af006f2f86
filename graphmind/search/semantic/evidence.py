"""Where a question's words and names occur in a corpus."""

from __future__ import annotations

import numpy as np

from graphmind.search.semantic.bm25 import Floats, rarity
from graphmind.search.semantic.corpus import Corpus
from graphmind.search.semantic.question import Question
from graphmind.search.semantic.words import words_in


class Evidence:
    def __init__(self, corpus: Corpus, question: Question) -> None:
        self.corpus, self.question = corpus, question
        self.rarities: dict[str, float] = {}
        self.chunks, self.files = np.zeros(len(corpus.chunks)), np.zeros(len(corpus.rows))
        self._count_text()
        total = sum(self.rarities[it] for it in question.stems) or 1.0
        # How much of the question each of its stems is.
        self.shares = {it: self.rarities[it] / total for it in question.stems}
        self.described, self.vocabulary = np.zeros(len(corpus.names)), np.zeros(len(corpus.rows))
        self._count_names()
        self.named = self._named()

    def _count_text(self) -> None:
        """BM25 of each chunk, and of each file as one text."""
        text = self.corpus.text
        for term, weight in self.question.terms.items():
            places, counts = text.find(term)
            self.rarities[term] = rarity(max(1, len(places)), len(self.chunks))
            self.chunks[places] += weight * self.rarities[term] * counts / (counts + text.damping[places])
            totals = np.bincount(text.file[places], counts, len(self.files))
            self.files += weight * self.rarities[term] * totals / (totals + 3 * text.file_damping)

    def _count_names(self) -> None:
        """How well the question describes each name, and how much each file's names use its words."""
        spelling, names = self.corpus.spelling, self.corpus.names
        matched = np.zeros(len(names))
        for term, share in self.shares.items():
            places, _ = spelling.find(term)
            self.described[places] += share
            matched[places] += 1
            totals = np.bincount(spelling.file[places], names["standing"][places], len(self.files))
            self.vocabulary += share * totals / (totals + spelling.file_damping)
        places = np.flatnonzero(matched)
        words = (spelling.lengths[places] - 2.0).clip(min=1)  # Two of a name's terms are the name itself.
        self.described[places] *= (matched[places] / words).clip(max=1) * names["standing"][places]

    def _named(self) -> Floats:
        """For each definition, how surely the question names it."""
        spelling, names = self.corpus.spelling, self.corpus.names
        named = np.zeros(len(names))
        for *owners, name in self.question.names:
            for term, sureness in ((f"~{''.join(words_in(name))}", 0.5), (f"={name}", 1.0)):
                places, _ = spelling.find(term)
                named[places] = np.maximum(named[places], sureness * names["standing"][places])
        return named
