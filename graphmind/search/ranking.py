"""Ranks the lines that a pattern matched: definitions above uses, source above tests, and then by PageRank."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from graphmind.index.roles import SOURCE, role_of
from graphmind.search.hits import Document, Hit
from graphmind.search.matcher import count_word_edges
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# A matching line gets these points.
DEFINITION_POINTS = 1000  # The match covers the name of a definition.
DATA_DEFINITION_POINTS = 700  # The match covers the name of a variable, field or constant.
PARTIAL_NAME_POINTS = 200  # The match covers part of a definition's name.
ROLE_POINTS = {SOURCE: 400, "test": 0, "generated": -300, "vendored": -300}
CODE_FILE_POINTS = 450  # The file is code, rather than prose or data.
WORD_EDGE_POINTS = 50  # This is given for each end of the match that lies at a word boundary.
PAGERANK_POINTS = 5  # This is multiplied by the PageRank's logarithm. The product is small, and only breaks ties.

_DATA_KINDS = ("variable", "field", "constant")
_PROSE_KINDS = ("heading",)
_PROSE_LANGUAGES = ("", "markdown", "rst")

HitsWithText = list[tuple[Hit, str]]
"""This pairs each hit with the text of its line."""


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
        role = ROLE_POINTS[file.role if file else role_of(document.path, "")]
        code = CODE_FILE_POINTS if file and file.language not in _PROSE_LANGUAGES else 0
        file_rank = _pagerank_score(file.rank if file else 0)
        for hit, text in lines:
            nodes = definitions_by_line.get((file.file, hit.line)) if file else None
            definition, rank = (
                max(_definition_score(hit, node, file_rank) for node in nodes) if nodes else (0, file_rank)
            )
            word = WORD_EDGE_POINTS * max([count_word_edges(text, *span) for span in hit.spans], default=0)
            if explain:
                parts = {"definition": definition, "role": role, "code": code, "word": word, "pagerank": rank}
                hit.parts = {name: value for name, value in {"spelling": hit.score, **parts}.items() if value}
            hit.score += definition + role + code + word + rank
            hits.append(hit)
    return hits


def _definition_score(hit: Hit, node: Node, file_rank: float) -> tuple[int, float]:
    """Return the points for matching a definition's name, and the points for PageRank.

    The PageRank is the definition's if the match touches its name, and otherwise the file's.
    """
    end = node.col + len(node.name)
    if node.kind not in _PROSE_KINDS and any(start <= node.col and end <= stop for start, stop in hit.spans):
        return DATA_DEFINITION_POINTS if node.kind in _DATA_KINDS else DEFINITION_POINTS, _pagerank_score(node.rank)
    if any(start < end and node.col < stop for start, stop in hit.spans):
        return PARTIAL_NAME_POINTS, _pagerank_score(node.rank)
    return 0, file_rank


def _pagerank_score(rank: float) -> float:
    return round(PAGERANK_POINTS * math.log1p(rank), 2)
