"""Builds the corpus for one semantic search, from indexed files and from texts outside the index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from graphmind.index.manager import IndexManager
from graphmind.index.roles import role_of
from graphmind.retrieval.bm25 import Indices
from graphmind.search.hits import Document, Scope
from graphmind.search.semantic.chunks import Symbol
from graphmind.search.semantic.corpus import NO_USES, Corpus, Part
from graphmind.search.semantic.segment import Segment, Source, passages_of
from graphmind.search.semantic.segment_builder import indexed_sources
from graphmind.search.semantic.word_index import WordIndex
from graphmind.store.schema import NO_SEGMENT, File
from graphmind.syntax.grammars import language_of

# Texts outside the index are parsed for each question, up to this many characters in all.
_MAX_PARSED_CHARS = 2_000_000


class SemanticScope:
    """Holds the corpus of one search, and maps its files back to their documents and texts."""

    def __init__(self, index_manager: IndexManager, scope: Scope) -> None:
        self._index_manager, self._unindexed_documents = index_manager, scope.unindexed_documents
        self._sources = list(_unindexed_sources(scope.unindexed_documents))
        word_index, admits = index_manager.cached(WordIndex), scope.admits
        self.uses_index = scope.uses_index
        self.is_whole_workspace = scope.uses_index and admits is None and not scope.unindexed_documents
        if self.is_whole_workspace:
            self.corpus = word_index.corpus()
            return
        parts, uses = (word_index.parts(), word_index.uses()) if scope.uses_index else ([], NO_USES)
        if admits is not None:
            parts = [Part(segment, [row if row and admits(row) else None for row in rows]) for segment, rows in parts]
        rows = [_row_for(number, source) for number, source in enumerate(self._sources)]
        self.corpus = Corpus([*parts, Part(Segment.build(self._sources), rows)], uses)

    def document(self, file: int) -> Document:
        row = self.corpus.rows[file]
        return self._unindexed_documents[~row.file] if row.file < 0 else Document.indexed(self._index_manager.root, row)

    def passages(self, indices: Indices) -> Iterator[tuple[int, str]]:
        """Yield the key and text of the passages at these indices, once each.

        A passage is a text to embed, and its key is its hash. A passage that an edit has just changed is skipped.
        """
        wanted = set(self.corpus.keys[indices].tolist())
        rows = [self.corpus.rows[file] for file in np.unique(self.corpus.key_files[indices]).tolist()]
        outside = [self._sources[~row.file] for row in rows if row.file < 0]
        for source in chain(outside, indexed_sources(self._index_manager, [row for row in rows if row.file >= 0])):
            for key, passage in passages_of(source).items():
                if key in wanted:
                    wanted.remove(key)
                    yield key, passage


def _unindexed_sources(documents: Sequence[Document]) -> Iterator[Source]:
    chars_left = _MAX_PARSED_CHARS
    for document in documents:
        symbols: list[Symbol] = []
        if len(document.text) <= chars_left and (language := language_of(document.path)):
            from graphmind.languages.extract import extract

            chars_left -= len(document.text)
            # As in the index, a file that cannot be parsed is still searched.
            with suppress(Exception):
                symbols = sorted(map(Symbol.of, extract(document.path, document.text, language).outlines))
        yield Source(document.path, 0, document.text, symbols)


def _row_for(number: int, source: Source) -> File:
    """Make a file row for a text outside the index. Its id is the negative `~number`, so no indexed file has it."""
    language = language_of(source.path)
    name, family = (language.name, language.family) if language else ("", "")
    role = role_of(source.path, source.text)
    return File(~number, source.path, name, family, role, len(source.text), 0, True, "", 0, 0, NO_SEGMENT, 0, 0.0)
