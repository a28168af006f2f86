"""Ranks the lines that a pattern matched: definitions above uses, source above tests, and then by PageRank."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from graphmind.index.roles import SOURCE, role_of
from graphmind.search.hits import Document, Hit
from graphmind.search.matcher import word_edges
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# The points that a line gets for each signal.
DEFINES = 1000  # The match covers the name of a definition.
DEFINES_DATA = 700  # The match covers the name of a variable or a field.
IN_NAME = 200  # The match covers part of a definition's name.
ROLE = {SOURCE: 400, "test": 0, "generated": -300, "vendored": -300}
CODE = 450  # The file is code, rather than prose or data.
WORD_EDGE = 50  # For each end of the match that is also the end of a word.
PAGERANK = 5  # This is multiplied by the rank's logarithm. The product is small, so it only breaks ties.

_DATA_KINDS = ("variable", "field", "constant")
_PROSE_KINDS = ("heading",)
_PROSE_LANGUAGES = ("", "markdown", "rst")

HitsWithText = list[tuple[Hit, str]]
"""Hits, each with the text of its line."""


def score(graph: Graph | None, matches: Iterable[tuple[Document, HitsWithText]], *, explain: bool) -> list[Hit]:
    """Add the ranking signals to each hit's score, and return all the hits."""
    matches = list(matches)
    definitions_by_line: dict[tuple[int, int], list[Node]] = defaultdict(list)
    hit_lines = {document.file.file: {hit.line for hit, _ in lines} for document, lines in matches if document.file}
    if graph:
        for file_id, definitions in graph.definitions(hit_lines).items():
            for node in definitions:
                if node.line in hit_lines[file_id]:
                    definitions_by_line[file_id, node.line].append(node)
    hits = []
    for document, lines in matches:
        file = document.file
        role = ROLE[file.role if file else role_of(document.path, "")]
        code = CODE if file and file.language not in _PROSE_LANGUAGES else 0
        file_rank = _pagerank_score(file.rank if file else 0)
        for hit, text in lines:
            nodes = definitions_by_line.get((file.file, hit.line)) if file else None
            definition, rank = (
                max(_definition_score(hit, node, file_rank) for node in nodes) if nodes else (0, file_rank)
            )
            word = WORD_EDGE * max([word_edges(text, *span) for span in hit.spans], default=0)
            if explain:
                parts = {"definition": definition, "role": role, "code": code, "word": word, "pagerank": rank}
                hit.parts = {name: value for name, value in {"spelling": hit.score, **parts}.items() if value}
            hit.score += definition + role + code + word + rank
            hits.append(hit)
    return hits


def _definition_score(hit: Hit, node: Node, file_rank: float) -> tuple[int, float]:
    """Return the points for matching this definition's name, and the PageRank points that then apply."""
    end = node.col + len(node.name)
    if node.kind not in _PROSE_KINDS and any(start <= node.col and end <= stop for start, stop in hit.spans):
        return DEFINES_DATA if node.kind in _DATA_KINDS else DEFINES, _pagerank_score(node.rank)
    if any(start < end and node.col < stop for start, stop in hit.spans):
        return IN_NAME, _pagerank_score(node.rank)
    return 0, file_rank


def _pagerank_score(rank: float) -> float:
    return round(PAGERANK * math.log1p(rank), 2)
