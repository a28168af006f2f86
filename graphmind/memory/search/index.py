"""Scores records against a question: BM25 and, where there is a model, vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from graphmind.base.unicode import composed
from graphmind.index.manager import IndexManager
from graphmind.memory.maintenance.disk_space import memory_vectors
from graphmind.memory.records import DOCUMENT, SEARCHED_KINDS, Record
from graphmind.memory.search.passages import passages
from graphmind.memory.sessions.summaries import searched_text
from graphmind.memory.store import RecordCache
from graphmind.retrieval.bm25 import Floats, Postings, damping_for, idf
from graphmind.retrieval.embedder import Embedder
from graphmind.retrieval.models import ModelError
from graphmind.retrieval.vectors import Keys, Vectors
from graphmind.search.semantic.question import Question

# Without a word in common, a passage must be at least this like the question.
MIN_LIKENESS = 0.25
# A search computes all missing vectors if there are no more than this, and otherwise only a few for its best matches.
EMBED_ALL = 300
_EMBED_BEST = 4
_EMBED_AT_ONCE = 2000
# New passages get postings of their own, which are built again at each addition until there are this many.
_MAX_RECENT = 300


class Match(NamedTuple):
    record: Record
    number: int  # Of its passage, from 0.
    span: tuple[int, int]
    score: float


def _passages_of(record: Record) -> Iterator[tuple[tuple[int, int], str]]:
    """Where each lies, and what a search sees of it."""
    text = searched_text(record)
    return ((span, composed(" ".join([text[slice(*span)], *record.tags]))) for span in passages(text))


def _keys(texts: Iterable[str]) -> Keys:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<i8")


def vector_keys(records: Iterable[Record]) -> Keys:
    """Those of the vectors that a search of these records could use."""
    searched = (it for it in records if it.kind in (*SEARCHED_KINDS, DOCUMENT))
    return _keys(text for record in searched for _, text in _passages_of(record))


class _Shelf:
    """The passages of one tenant's notes or documents. A record's text never changes, so they are only added."""

    def __init__(self) -> None:
        self.passages: list[tuple[str, int, tuple[int, int]]] = []
        self.known: set[str] = set()
        self.texts: list[str] = []
        self.keys = np.empty(0, np.int64)
        self._parts: list[Postings] = []
        self._damping: Floats = np.empty(0)

    def add(self, record: Record) -> None:
        self.known.add(record.id)
        for number, (span, text) in enumerate(_passages_of(record)):
            self.passages.append((record.id, number, span))
            self.texts.append(text)

    def prepare(self) -> None:
        if len(self.keys) == len(self.texts):
            return
        self.keys = np.append(self.keys, _keys(self.texts[len(self.keys) :]))
        if self._parts and len(self._parts[-1].lengths) < _MAX_RECENT:
            self._parts.pop()
        # Merging the small parts now and then keeps their number down.
        self._parts = self._parts[:1] if len(self._parts) > 16 else self._parts
        self._parts.append(Postings.of(self.texts[sum(len(part.lengths) for part in self._parts) :]))
        self._damping = damping_for(np.concatenate([part.lengths for part in self._parts]))

    def lexical(self, question: Question) -> Floats:
        """As a share of what a passage with every word of the question could score."""
        scores, best = np.zeros(len(self.texts)), 1e-9
        starts = np.cumsum([0, *(len(part.lengths) for part in self._parts)])
        for term, weight in question.terms.items():
            found = [part.find(term) for part in self._parts]
            texts = np.concatenate([places + start for (places, _), start in zip(found, starts, strict=False)])
            counts = np.concatenate([counts for _, counts in found])
            worth = weight * idf(max(len(texts), 1), len(scores))
            scores[texts] += worth * counts / (counts + self._damping[texts])
            best += worth if term in question.stems else 0
        return scores / best


class _MemoryEmbedder(Embedder):
    """Its vectors are kept apart, since those of the code are pruned to what the code holds."""

    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._database = memory_vectors(index_manager.database)


class RecordIndex(RecordCache):
    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._embedder = index_manager.kept(_MemoryEmbedder)
        self._shelves: dict[tuple[str, bool], _Shelf] = {}

    def _shelf(self, tenant: str, documents: bool) -> _Shelf:
        afresh, ids = self.changed()
        # An erased text must leave the words, and must not get a vector again.
        erased = [id_ for id_ in ids if id_ not in self.store.records]
        if afresh or any(not shelf.known.isdisjoint(erased) for shelf in self._shelves.values()):
            self._shelves.clear()
        records = [record for record in map(self.store.records.get, ids) if record]
        if (tenant, documents) not in self._shelves:
            self._shelves[tenant, documents] = _Shelf()
            records = [*(it for it in self.store.records.values() if it.tenant == tenant), *records]
        for record in records:
            shelf = self._shelves.get((record.tenant, record.kind == DOCUMENT))
            if shelf and record.kind in (*SEARCHED_KINDS, DOCUMENT) and record.id not in shelf.known:
                shelf.add(record)
        self._shelves[tenant, documents].prepare()
        return self._shelves[tenant, documents]

    def matches(self, tenant: str, query: str, *, documents: bool = False) -> tuple[Iterator[Match], str | None]:
        """Passages of records in any status, the best first; and a warning if there were no vectors."""
        shelf, warning = self._shelf(tenant, documents), None
        if not shelf.texts:
            return iter(()), None
        query = composed(query)
        scores = lexical = shelf.lexical(Question(query))
        try:
            with self._embedder.vectors() as vectors:
                missing = np.flatnonzero(vectors.locate(shelf.keys) < 0)
                if len(missing) > EMBED_ALL:
                    warning = f"{len(missing):,} passages have no vector yet; `graphmind index --embed` computes them"
                    missing = np.intersect1d(np.argpartition(-lexical, _EMBED_BEST)[:_EMBED_BEST], missing)
                _embed(vectors, shelf, missing.tolist())
                likeness = vectors.likeness(query, shelf.keys).clip(min=0)
                scores = np.where((lexical > 0) | (likeness >= MIN_LIKENESS), lexical + 0.6 * likeness, 0)
        except ModelError as error:
            warning = f"searched by words alone: {error}"
        return self._best_first(shelf, scores), warning

    def _best_first(self, shelf: _Shelf, scores: Floats) -> Iterator[Match]:
        found = np.flatnonzero(scores > 0)[::-1]
        for at in found[np.argsort(-scores[found], kind="stable")].tolist():
            id_, number, span = shelf.passages[at]
            if record := self.store.records.get(id_):
                yield Match(record, number, span, float(scores[at]))

    def embed_all(self, tenant: str, progress: Callable[[str, int, int], None]) -> int:
        done = 0
        for shelf in (self._shelf(tenant, False), self._shelf(tenant, True)):
            if shelf.texts:
                with self._embedder.vectors(insist=True) as vectors:
                    missing = np.flatnonzero(vectors.locate(shelf.keys) < 0).tolist()
                    for start in range(0, len(missing), _EMBED_AT_ONCE):
                        progress("embedding the memory", start, len(missing))
                        _embed(vectors, shelf, missing[start : start + _EMBED_AT_ONCE])
                    done += len(missing)
        return done


def _embed(vectors: Vectors, shelf: _Shelf, positions: Sequence[int]) -> None:
    vectors.add({int(shelf.keys[at]): shelf.texts[at] for at in positions})


def relevance(records: Sequence[Record], query: str) -> list[float]:
    return text_relevance([" ".join([record.text, *record.tags]) for record in records], query)


def text_relevance(texts: Sequence[str], query: str) -> list[float]:
    """By words alone, so that it is the same on every machine."""
    if not texts:
        return []
    postings = Postings.of(list(map(composed, texts)))
    scores: list[float] = postings.scores(Question(composed(query)).terms).round(6).tolist()
    return scores
