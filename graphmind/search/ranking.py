"""Orders the lines that a pattern matched: definitions above uses, source above tests, then PageRank."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from graphmind.index.roles import SOURCE, role_of
from graphmind.search.hits import Document, Hit
from graphmind.search.matcher import word_edges
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

DEFINES = 1000  # The match covers the name of a definition.
DEFINES_DATA = 700  # The same, for a variable or a field.
IN_NAME = 200  # It is only a part of that name.
ROLE = {SOURCE: 400, "test": 0, "generated": -300, "vendored": -300}
CODE = 450  # Rather than prose or data.
WORD_EDGE = 50  # For each end of the match that is also the end of a word.
PAGERANK = 5  # Times its logarithm, so that it only breaks ties.

_DATA_KINDS = ("variable", "field", "constant")
_PROSE_KINDS = ("heading",)
_PROSE_LANGUAGES = ("", "markdown", "rst")

Found = list[tuple[Hit, str]]
"""Hits, each with the text of its line."""


def score(graph: Graph | None, found: Iterable[tuple[Document, Found]], *, explain: bool) -> list[Hit]:
    """Add to the score that each hit already has."""
    found = list(found)
    defined: dict[tuple[int, int], list[Node]] = defaultdict(list)
    numbers = {it.file.file: {hit.line for hit, _ in lines} for it, lines in found if it.file}
    for id_, definitions in graph.definitions(numbers).items() if graph else ():
        for node in [node for node in definitions if node.line in numbers[id_]]:
            defined[id_, node.line].append(node)
    hits = []
    for document, lines in found:
        file = document.file
        role = ROLE[file.role if file else role_of(document.path, "")]
        code = CODE if file and file.language not in _PROSE_LANGUAGES else 0
        file_rank = _centrality(file.rank if file else 0)
        for hit, text in lines:
            nodes = defined.get((file.file, hit.line)) if file else None
            definition, rank = max(_definition(hit, node, file_rank) for node in nodes) if nodes else (0, file_rank)
            word = WORD_EDGE * max([word_edges(text, *span) for span in hit.spans], default=0)
            if explain:
                parts = {"definition": definition, "role": role, "code": code, "word": word, "pagerank": rank}
                hit.parts = {name: value for name, value in {"spelling": hit.score, **parts}.items() if value}
            hit.score += definition + role + code + word + rank
            hits.append(hit)
    return hits


def _definition(hit: Hit, node: Node, file_rank: float) -> tuple[int, float]:
    end = node.col + len(node.name)
    if node.kind not in _PROSE_KINDS and any(start <= node.col and end <= stop for start, stop in hit.spans):
        return DEFINES_DATA if node.kind in _DATA_KINDS else DEFINES, _centrality(node.rank)
    if any(start < end and node.col < stop for start, stop in hit.spans):
        return IN_NAME, _centrality(node.rank)
    return 0, file_rank


def _centrality(rank: float) -> float:
    return round(PAGERANK * math.log1p(rank), 2)
