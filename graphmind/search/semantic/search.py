"""Runs a semantic search, and computes all vectors in advance for `index --embed`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from graphmind.index.cluster import Cluster
from graphmind.index.manager import IndexManager
from graphmind.retrieval.bm25 import Floats
from graphmind.retrieval.embedder import Embedder
from graphmind.retrieval.models import ModelError, ModelSettings
from graphmind.retrieval.question import Question
from graphmind.retrieval.vectors import VectorStore
from graphmind.search.hits import Hit, Scope
from graphmind.search.semantic.highlight import best_line
from graphmind.search.semantic.matches import LexicalScores
from graphmind.search.semantic.ranking import Ranking
from graphmind.search.semantic.scope import SemanticScope

# A search computes at most this many missing vectors. The text behind a vector is called a passage.
MAX_ON_DEMAND = 64
# `index --embed` saves its work after this many vectors, so little is lost if it is stopped.
_SAVED_EVERY = 512
# A search uses all stored vectors only if at most this fraction of the passages lack a vector.
_MAX_MISSING_SHARE = 0.1
# This many vectors of deleted passages are kept, since switching branches may bring them back.
_SPARE_VECTORS = 5000


def semantic_hits(
    index_manager: IndexManager, scope: Scope, question: str, *, explain: bool
) -> tuple[list[Hit], str | None]:
    """Return the hits, best first, and a warning for the reader or None."""
    parsed_question = Question(question)
    semantic_scope = SemanticScope(index_manager, scope)
    if not parsed_question.words or not semantic_scope.corpus.rows:
        return [], None
    lexical = LexicalScores(semantic_scope.corpus, parsed_question)
    similarity, compared_all, warning = None, True, None
    try:
        with index_manager.cached(Embedder).vectors() as vectors:
            similarity, compared_all = _similarities(vectors, semantic_scope, lexical)
    except ModelError as error:
        warning = f"no model, so the answer is lexical: {error}"

    ranked = Ranking(lexical, similarity).chunks()
    if not ranked and not compared_all and scope.uses_index:
        warning = "only some of the code has vectors; run `graphmind index --embed` to search all of it by meaning"
    documents = {file: semantic_scope.document(file) for file in {chunk.file for chunk in ranked}}
    hits = []
    for chunk in ranked:
        document = documents[chunk.file]
        if line_and_spans := best_line(document.lines, chunk, lexical):
            score_parts = {name: round(value, 3) for name, value in chunk.score_parts.items() if round(value, 3)}
            hits.append(Hit(document, *line_and_spans, chunk.score, score_parts if explain else None))
    return hits, warning


def _similarities(vectors: VectorStore, semantic_scope: SemanticScope, lexical: LexicalScores) -> tuple[Floats, bool]:
    """Return each passage's similarity to the question, and whether all passages were compared.

    If many passages lack a vector, only the best lexical matches are compared. Vectors that other questions computed
    are then ignored, so that the ranking does not change between the pages of one answer.
    """
    keys = semantic_scope.corpus.keys
    missing = vectors.locate(keys) < 0
    to_embed = to_compare = np.ones(len(keys), bool)
    if missing.sum() > MAX_ON_DEMAND:
        to_embed = np.zeros(len(keys), bool)
        to_embed[Ranking(lexical).shortlist(MAX_ON_DEMAND)] = True
        to_compare = to_compare if missing.mean() <= _MAX_MISSING_SHARE else to_embed
    vectors.add(dict(semantic_scope.passages(np.flatnonzero(missing & to_embed))), saved=semantic_scope.uses_index)
    if semantic_scope.is_whole_workspace and len(vectors) > 2 * len(keys) + _SPARE_VECTORS:
        vectors.keep_only(keys)
    return np.where(to_compare, vectors.similarities(lexical.question.text, keys), 0), bool(to_compare.all())


@contextmanager
def _on_cluster(vectors: VectorStore, cluster: Cluster | None) -> Iterator[int]:
    """Make a local model run on the cluster of workers, if there is one. Yield the number of texts to embed at once."""
    from graphmind.retrieval.cluster_model import ClusterModel
    from graphmind.retrieval.local_model import LocalModel

    model = vectors.model
    try:
        if cluster is not None and isinstance(model, LocalModel):
            vectors.model = ClusterModel(model, cluster)
        yield _SAVED_EVERY * max(1, cluster.workers if cluster else 1)
    finally:
        vectors.model = model


def embed_all(index_manager: IndexManager) -> tuple[int, str | None]:
    """Compute every vector that is missing. Return how many that was, and a warning if there is one.

    A missing local model gives only a warning. If a server that the user named fails, `ModelError` is raised.
    """
    done = 0
    try:
        with (
            index_manager.cached(Embedder).vectors(retry=True) as vectors,
            _on_cluster(vectors, index_manager.cluster) as batch_size,
        ):
            semantic_scope = SemanticScope(index_manager, Scope())
            keys = semantic_scope.corpus.keys
            missing = np.flatnonzero(vectors.locate(keys) < 0)
            total, passages = len(np.unique(keys[missing])), semantic_scope.passages(missing)
            while batch := dict(islice(passages, batch_size)):
                index_manager.progress("embedding", done, total)
                vectors.add(batch)
                done += len(batch)
            index_manager.progress("embedding", done, total)
            vectors.keep_only(keys)
    except ModelError as error:
        problem = f"{'some' if done else 'the'} vectors were not computed: {error}"
        if ModelSettings.from_environment().url:
            raise ModelError(f"the index is up to date, but {problem}") from error
        return done, problem
    return done, None
