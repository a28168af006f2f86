"""Where a question's words and names occur in a corpus."""

from __future__ import annotations

import numpy as np

from graphmind.retrieval.bm25 import Floats, idf
from graphmind.search.semantic.corpus import Corpus
from graphmind.search.semantic.question import Name, Question
from graphmind.search.semantic.segment import owner_key, whole_names

# A file is about a word only if it says it several times, so its count saturates later than a chunk's.
_FILE_SATURATION = 6


class Evidence:
    def __init__(self, corpus: Corpus, question: Question) -> None:
        self.corpus, self.question = corpus, question
        self.rarities: dict[str, float] = {}
        # BM25 of each chunk, and of each file as one text.
        self.chunks, self.files = np.zeros(len(corpus.chunks.rows)), np.zeros(len(corpus.rows))
        self._count_text()
        # How well the question describes each name, and how much each file's names use the question's words.
        self.described, self.vocabulary = np.zeros(len(corpus.names.rows)), np.zeros(len(corpus.rows))
        self._count_names()
        # How surely the question asks for each definition by its name.
        self.named = np.zeros(len(corpus.names.rows))
        for name in question.names:
            self._find(name)

    def _count_text(self) -> None:
        chunks = self.corpus.chunks
        damping = _FILE_SATURATION * (0.4 + 0.6 * chunks.file_lengths)
        for term, weight in self.question.terms.items():
            places, counts = chunks.find(term)
            worth = self.rarities[term] = weight * idf(max(1, len(places)), len(self.chunks))
            self.chunks[places] += worth * counts / (counts + chunks.damping[places])
            totals = chunks.total(counts, places)
            self.files += worth * totals / (totals + damping)

    def _count_names(self) -> None:
        names, stems = self.corpus.names, self.question.stems
        standing, damping = names.rows["standing"], 0.3 + 0.9 * names.file_lengths
        matched, whole = np.zeros(len(standing)), sum(self.rarities[term] for term in stems)
        for term in stems:
            places, share = names.find(term)[0], self.rarities[term] / whole
            self.described[places] += share
            matched[places] += 1
            totals = names.total(standing[places], places)
            self.vocabulary += share * totals / (totals + damping)
        places = np.flatnonzero(matched)
        words = (names.lengths[places] - 2.0).clip(min=1)  # Two of a name's terms are the whole name.
        self.described[places] *= (matched[places] / words).clip(max=1) * standing[places]

    def _find(self, name: Name) -> None:
        names = self.corpus.names
        for term, sureness in zip(whole_names(name.name), (1.0, 0.5), strict=True):
            places, _ = names.find(term)
            rows = names.rows[places]
            # Of namesakes, a long one is more likely the real thing than an alias or a declaration.
            worth: Floats = rows["standing"] * (0.5 + 0.1 * np.log(rows["lines"].clip(1, 150)))
            if name.owner:
                worth = np.where(rows["owner"] == owner_key(name.owner), 1.0, worth / 3)
            elif name.is_code and name.weight == 1 and len(places):
                worth /= worth.max()  # However slight the best definition is, nothing else was asked for.
            self.named[places] = np.maximum(self.named[places], name.weight * sureness * worth)
