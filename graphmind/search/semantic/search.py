"""Answers a question in plain words, and computes vectors ahead of questions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from graphmind.index.cluster import Cluster
from graphmind.index.manager import IndexManager
from graphmind.retrieval.bm25 import Floats
from graphmind.retrieval.embedder import Embedder
from graphmind.retrieval.models import ModelError, Settings
from graphmind.retrieval.vectors import Vectors
from graphmind.search.hits import Hit, Scope
from graphmind.search.semantic.highlight import telling_line
from graphmind.search.semantic.matches import Evidence
from graphmind.search.semantic.question import Question
from graphmind.search.semantic.ranking import Ranking
from graphmind.search.semantic.scope import Searched

# A question waits for at most this many vectors.
MAX_ON_DEMAND = 64
# `index --embed` saves its work after this many, so little is lost if it is stopped.
_SAVED_EVERY = 512
_FEW_MISSING = 0.1
# Vectors of passages that are gone are kept for a while, since switching branches brings them back.
_SPARE = 5000


def semantic_hits(
    index_manager: IndexManager, scope: Scope, question: str, *, explain: bool
) -> tuple[list[Hit], str | None]:
    """The best lines first, and a warning for the reader if there is one."""
    asked = Question(question)
    searched = Searched(index_manager, scope)
    if not asked.words or not searched.corpus.rows:
        return [], None
    evidence, likeness, complete, warning = Evidence(searched.corpus, asked), None, True, None
    try:
        with index_manager.kept(Embedder).vectors() as vectors:
            likeness, complete = _likeness(vectors, searched, evidence)
    except ModelError as error:
        warning = f"no model, so the answer is lexical: {error}"

    ranked = Ranking(evidence, likeness).chunks()
    if not ranked and not complete and scope.uses_index:
        warning = "only some of the code has vectors; `graphmind index --embed` lets meaning alone find the rest"
    documents = {file: searched.document(file) for file in {it.file for it in ranked}}
    hits = []
    for it in ranked:
        if found := telling_line(documents[it.file].lines, it, evidence):
            parts = {name: round(value, 3) for name, value in it.parts.items() if round(value, 3)} if explain else None
            hits.append(Hit(documents[it.file], *found, it.score, parts))
    return hits, warning


def _likeness(vectors: Vectors, searched: Searched, evidence: Evidence) -> tuple[Floats, bool]:
    """Of every passage if few lack a vector, and otherwise of a shortlist alone. Also say which.

    The few vectors that other questions left behind are not used, so the pages of an answer stay the same.
    """
    keys = searched.corpus.keys
    missing = vectors.locate(keys) < 0
    wanted = used = np.ones(len(keys), bool)
    if missing.sum() > MAX_ON_DEMAND:
        wanted = np.zeros(len(keys), bool)
        wanted[Ranking(evidence).shortlist(MAX_ON_DEMAND)] = True
        used = used if missing.mean() <= _FEW_MISSING else wanted
    vectors.add(dict(searched.passages(np.flatnonzero(missing & wanted))), saved=searched.uses_index)
    if searched.is_workspace and len(vectors) > 2 * len(keys) + _SPARE:
        vectors.keep_only(keys)
    return np.where(used, vectors.likeness(evidence.question.text, keys), 0), bool(used.all())


@contextmanager
def _spread(vectors: Vectors, cluster: Cluster | None) -> Iterator[int]:
    """Have a local model run on the cluster, if there is one. Yields how many texts to give it at once."""
    from graphmind.retrieval.cluster_model import SpreadModel
    from graphmind.retrieval.local_model import LocalModel

    model = vectors.model
    try:
        if cluster is not None and isinstance(model, LocalModel):
            vectors.model = SpreadModel(model, cluster)
        yield _SAVED_EVERY * max(1, cluster.workers if cluster else 1)
    finally:
        vectors.model = model


def embed_all(index_manager: IndexManager) -> tuple[int, str | None]:
    """Compute every vector that is missing. Return how many that was, and a warning if there is one.

    Having no local model is a supported way to run. A server that the user named and that fails raises `ModelError`.
    """
    done = 0
    try:
        with (
            index_manager.kept(Embedder).vectors(insist=True) as vectors,
            _spread(vectors, index_manager.cluster) as batch_size,
        ):
            searched = Searched(index_manager, Scope())
            keys = searched.corpus.keys
            missing = np.flatnonzero(vectors.locate(keys) < 0)
            total, passages = len(np.unique(keys[missing])), searched.passages(missing)
            while batch := dict(islice(passages, batch_size)):
                index_manager.progress("embedding", done, total)
                vectors.add(batch)
                done += len(batch)
            index_manager.progress("embedding", done, total)
            vectors.keep_only(keys)
    except ModelError as error:
        problem = f"{'some' if done else 'the'} vectors were not computed: {error}"
        if Settings.from_environment().url:
            raise ModelError(f"the index is up to date, but {problem}") from error
        return done, problem
    return done, None
