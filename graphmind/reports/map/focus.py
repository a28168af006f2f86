"""Turns the `--focus` terms of `map` into weighted definitions, from which the ranking starts.

A term may be a file, a folder, a symbol or a question.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.navigate.symbols import find_files, find_symbols, suggestions, symbol_at
from graphmind.search.hits import Hit, Scope
from graphmind.store.schema import Node

# A question is represented by this many of its best search hits. Later hits would weigh too little to matter.
_HITS_PER_QUESTION = 12
# A term that is longer than this is not looked up as a name.
_MAX_NAME_CHARS = 1000
_LOWERCASE_WORD = re.compile(r"[^\W_A-Z]+")


class Focus(NamedTuple):
    weights: dict[int, float]  # Maps the id of each starting node to its weight.
    warning: str


def resolve_focus(context: Context, terms: list[str]) -> Focus:
    """Finds the definitions for each term. Every term has the same total weight."""
    weights_by_term: list[dict[int, float]] = []
    questions = []
    for term in terms:
        if nodes := _definitions_named(context, term):
            weights_by_term.append({node.id: (node.line_end - node.line_start + 1) ** 0.5 for node in nodes})
        elif len(term.split()) > 1 or _LOWERCASE_WORD.fullmatch(term):
            questions.append(term)
        else:
            similar = suggestions(context.graph, term)
            hint = f"; did you mean {', '.join(similar[:3])}?" if similar else ""
            raise UsageError(f"the focus {term[:100]} matches no symbol, source file or source folder{hint}")
    warnings = []
    for question, (hits, warning) in zip(questions, _search(context, questions), strict=True):
        term_weights = _weigh_hits(context, hits[:_HITS_PER_QUESTION])
        weights_by_term.append(term_weights)
        if warning:
            warnings.append(warning)
        if not term_weights:
            warnings.append(f"nothing matches the focus {question[:100]}")
    weights: dict[int, float] = {}
    for term_weights in weights_by_term:
        total = sum(term_weights.values())
        for id_, weight in term_weights.items():
            weights[id_] = weights.get(id_, 0) + weight / total
    return Focus(weights, "; ".join(dict.fromkeys(warnings)))


def _search(context: Context, questions: list[str]) -> list[tuple[list[Hit], str | None]]:
    """Returns the hits of a semantic search for each question, with the search's warning."""
    if not questions:
        return []
    from graphmind.search.semantic.search import semantic_hits

    context.unlock_index()
    scope = Scope(lambda file: bool(file.language) and context.covers(file.path))
    return [semantic_hits(context.index_manager, scope, question, explain=False) for question in questions]


def _definitions_named(context: Context, name: str) -> list[Node]:
    """Returns the definitions in a folder or a file, or a symbol with its members."""
    graph = context.graph
    if len(name) > _MAX_NAME_CHARS:
        return []
    folder = f"{context.path(name)}/".removeprefix("/")
    files = [file for path, file in graph.catalog.by_path.items() if path.startswith(folder)]
    files = files or find_files(graph, name, context.path)
    if files:
        return graph.rows(Node, "file", [file.file for file in files])
    nodes = find_symbols(graph, name, context.path) if len(name.split()) == 1 else []
    # `find_symbols` lists source symbols first. If there is a source symbol, tests' symbols of that name are dropped.
    nodes = [node for node in nodes if graph.files[node.file].role == graph.files[nodes[0].file].role]
    modules = [node.file for node in nodes if not node.parent]
    return [*nodes, *graph.rows(Node, "parent", [node.id for node in nodes]), *graph.rows(Node, "file", modules)]


def _weigh_hits(context: Context, hits: list[Hit]) -> dict[int, float]:
    """Weighs the definitions that enclose the hits, each by the reciprocal of its hit's rank."""
    graph, weights = context.graph, Counter[int]()
    files = [graph.catalog.by_path.get(hit.document.path) for hit in hits]
    definitions = graph.definitions(file.file for file in files if file)
    for rank, (hit, file) in enumerate(zip(hits, files, strict=True)):
        if file and (node := symbol_at(definitions[file.file], hit.line)):
            weights[node.id] += 100 // (2 + rank)
    return dict(weights)
