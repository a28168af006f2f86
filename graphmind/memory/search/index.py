"""Keeps a search index of the records' passages, and scores them against a question by words and by meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from graphmind.base.unicode import composed
from graphmind.index.manager import IndexManager
from graphmind.memory.maintenance.disk_space import memory_vectors
from graphmind.memory.records import DOCUMENT, SEARCHED_KINDS, Record
from graphmind.memory.search.passages import passage_spans
from graphmind.memory.sessions.summaries import searchable_text
from graphmind.memory.store import RecordCache
from graphmind.retrieval.bm25 import Bm25Index, Floats, Postings
from graphmind.retrieval.embedder import Embedder
from graphmind.retrieval.fusion import is_relevant, weighted_sum
from graphmind.retrieval.models import ModelError
from graphmind.retrieval.question import Question
from graphmind.retrieval.vectors import Keys, VectorStore

# Words weigh more than meaning, so that an exact name or error message comes first.
_WEIGHTS = {"words": 1.0, "meaning": 0.6}
# A passage that shares no word with the question needs this similarity, which unrelated texts rarely reach.
_MIN_SIMILARITY = 0.25
# A search computes all missing vectors if there are at most this many. Computing more would be slow.
MAX_EMBEDDED_PER_SEARCH = 300
# If more are missing, the search computes vectors only for this many of the passages that match best by words.
_BEST_MATCHES_EMBEDDED = 4
# `embed_all` saves its work after this many passages, so that little is lost if it is stopped.
_EMBED_BATCH_SIZE = 2000
# The word index is split into segments. New passages join the last segment until it has this many.
_MAX_OPEN_SEGMENT = 300
# Beyond this many segments, all but the first are merged, because each segment costs a lookup for every term.
_MAX_SEGMENTS = 16

_INDEXED_KINDS = (*SEARCHED_KINDS, DOCUMENT)


class PassageMatch(NamedTuple):
    record: Record
    number: int  # The passages of a record are numbered from 0.
    span: tuple[int, int]
    score: float


def vector_keys(records: Iterable[Record]) -> Keys:
    """Return the keys of all the vectors that a search of these records could use."""
    indexed = (record for record in records if record.kind in _INDEXED_KINDS)
    return _keys_of_texts(text for record in indexed for _, text in _passages_of(record))


def _passages_of(record: Record) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span of each passage, and the text to index for it, which includes the record's tags."""
    text = searchable_text(record)
    for start, end in passage_spans(text):
        yield (start, end), composed(" ".join([text[start:end], *record.tags]))


def _keys_of_texts(texts: Iterable[str]) -> Keys:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<i8")


class _Corpus:
    """Holds the passages of one tenant's notes or documents.

    A record's text never changes, so passages are only ever added.
    """

    def __init__(self) -> None:
        self.record_ids: set[str] = set()
        # `passages`, `texts` and `keys` each have one item per passage. An item of `passages` is the record's id, the
        # passage's number and its span. A key is the hash of a text, under which the text's vector is stored.
        self.passages: list[tuple[str, int, tuple[int, int]]] = []
        self.texts: list[str] = []
        self.keys = np.empty(0, np.int64)
        self._segments: list[Postings] = []
        self._bm25: Bm25Index | None = None

    def add(self, record: Record) -> None:
        self.record_ids.add(record.id)
        for number, (span, text) in enumerate(_passages_of(record)):
            self.passages.append((record.id, number, span))
            self.texts.append(text)

    def index_new_passages(self) -> None:
        if len(self.keys) == len(self.texts):
            return
        self.keys = np.append(self.keys, _keys_of_texts(self.texts[len(self.keys) :]))
        if self._segments and len(self._segments[-1].lengths) < _MAX_OPEN_SEGMENT:
            self._segments.pop()
        if len(self._segments) > _MAX_SEGMENTS:
            del self._segments[1:]
        indexed_count = sum(len(segment.lengths) for segment in self._segments)
        self._segments.append(Postings.of(self.texts[indexed_count:]))
        self._bm25 = Bm25Index(self._segments)

    def word_scores(self, question: Question) -> Floats:
        """Return each passage's BM25 score, divided by the highest score that the question's words could give."""
        assert self._bm25 is not None
        matches = self._bm25.match(question.terms)
        ceiling = sum((match.weight for match in matches if match.term in question.stems), 1e-9)
        return self._bm25.scores(matches) / ceiling

    def missing_vectors(self, vectors: VectorStore) -> list[int]:
        indices: list[int] = np.flatnonzero(vectors.locate(self.keys) < 0).tolist()
        return indices

    def embed(self, vectors: VectorStore, indices: Sequence[int]) -> None:
        vectors.add({int(self.keys[index]): self.texts[index] for index in indices})


class _MemoryEmbedder(Embedder):
    """Stores the memory's vectors in a separate database, so that pruning the code's vectors does not remove them."""

    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._database = memory_vectors(index_manager.database)


class RecordIndex(RecordCache):
    """Searches the records. Each tenant has one corpus for its documents and one for all its other records."""

    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._embedder = index_manager.cached(_MemoryEmbedder)
        self._corpora: dict[tuple[str, bool], _Corpus] = {}

    def matches(self, tenant: str, query: str, *, documents: bool = False) -> tuple[Iterator[PassageMatch], str | None]:
        """Return matching passages of records in any status, best first, and a warning if vectors are missing."""
        corpus, warning = self._corpus(tenant, documents=documents), None
        if not corpus.texts:
            return iter(()), None
        query = composed(query)
        scores = word_scores = corpus.word_scores(Question(query))
        try:
            with self._embedder.vectors() as vectors:
                missing = corpus.missing_vectors(vectors)
                if len(missing) > MAX_EMBEDDED_PER_SEARCH:
                    warning = f"{len(missing):,} passages have no vector yet; `graphmind index --embed` computes them"
                    best = np.argpartition(-word_scores, _BEST_MATCHES_EMBEDDED)[:_BEST_MATCHES_EMBEDDED]
                    missing = np.intersect1d(best, missing).tolist()
                corpus.embed(vectors, missing)
                similarities = vectors.similarities(query, corpus.keys).clip(min=0)
                fused = weighted_sum({"words": word_scores, "meaning": similarities}, _WEIGHTS)
                scores = np.where(is_relevant(word_scores, similarities, _MIN_SIMILARITY), fused, 0)
        except ModelError as error:
            warning = f"searched by words alone: {error}"
        return self._best_first(corpus, scores), warning

    def embed_all(self, tenant: str, progress: Callable[[str, int, int], None]) -> int:
        """Compute all of a tenant's missing vectors, and return how many there were."""
        count = 0
        for corpus in (self._corpus(tenant, documents=False), self._corpus(tenant, documents=True)):
            if not corpus.texts:
                continue
            with self._embedder.vectors(retry=True) as vectors:
                missing = corpus.missing_vectors(vectors)
                for start in range(0, len(missing), _EMBED_BATCH_SIZE):
                    progress("embedding the memory", start, len(missing))
                    corpus.embed(vectors, missing[start : start + _EMBED_BATCH_SIZE])
                count += len(missing)
        return count

    def _corpus(self, tenant: str, *, documents: bool) -> _Corpus:
        """Return a tenant's corpus of documents or of other records. All loaded corpora are updated first."""
        is_reset, changed_ids = self.take_changes()
        # An erased text must leave the word index and must never get a vector again, so every corpus is rebuilt.
        erased_ids = [record_id for record_id in changed_ids if record_id not in self.store.records]
        if is_reset or any(not corpus.record_ids.isdisjoint(erased_ids) for corpus in self._corpora.values()):
            self._corpora.clear()
        records = list(filter(None, map(self.store.records.get, changed_ids)))
        if (tenant, documents) not in self._corpora:
            self._corpora[tenant, documents] = _Corpus()
            records = [*(record for record in self.store.records.values() if record.tenant == tenant), *records]
        for record in records:
            corpus = self._corpora.get((record.tenant, record.kind == DOCUMENT))
            if corpus and record.kind in _INDEXED_KINDS and record.id not in corpus.record_ids:
                corpus.add(record)
        self._corpora[tenant, documents].index_new_passages()
        return self._corpora[tenant, documents]

    def _best_first(self, corpus: _Corpus, scores: Floats) -> Iterator[PassageMatch]:
        # The reversal puts the newer of two equal passages first.
        indices = np.flatnonzero(scores > 0)[::-1]
        for index in indices[np.argsort(-scores[indices], kind="stable")].tolist():
            record_id, number, span = corpus.passages[index]
            if record := self.store.records.get(record_id):
                yield PassageMatch(record, number, span, float(scores[index]))
