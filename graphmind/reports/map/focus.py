"""From files, folders, symbols and questions to the definitions at which a map's ranking starts."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.navigate.symbols import find_files, find_symbols, suggestions, symbol_at
from graphmind.search.hits import Hit, Scope
from graphmind.store.schema import Node

_HITS = 12
_PLAIN_WORD = re.compile(r"[^\W_A-Z]+")


class Focus(NamedTuple):
    weights: dict[int, float]  # By node.
    warning: str


def focus_on(context: Context, written: list[str]) -> Focus:
    """Each thing that was asked for weighs the same."""
    found: list[dict[int, float]] = []
    questions = []
    for each in written:
        if nodes := _named(context, each):
            found.append({node.id: (node.line_end - node.line_start + 1) ** 0.5 for node in nodes})
        elif len(each.split()) > 1 or _PLAIN_WORD.fullmatch(each):
            questions.append(each)
        else:
            near = suggestions(context.graph, each)
            hint = f"; did you mean {', '.join(near[:3])}?" if near else ""
            raise UsageError(f"the focus {each[:100]} is no symbol, and no file or folder with code{hint}")
    answers, warnings = [], []
    if questions:
        from graphmind.search.semantic.search import semantic_hits

        context.release()
        answers = [
            semantic_hits(
                context.index_manager,
                Scope(lambda it: bool(it.language) and context.covers(it.path)),
                it,
                explain=False,
            )
            for it in questions
        ]
    for question, (hits, warning) in zip(questions, answers, strict=True):
        found.append(_around(context, hits[:_HITS]))
        warnings += [warning or "", "" if found[-1] else f"nothing matches the focus {question[:100]}"]
    weights: dict[int, float] = {}
    for each_found in found:
        whole = sum(each_found.values())
        weights |= {id_: weights.get(id_, 0) + weight / whole for id_, weight in each_found.items()}
    return Focus(weights, "; ".join(dict.fromkeys(filter(None, warnings))))


def _named(context: Context, written: str) -> list[Node]:
    """With all that a file, a folder or a class holds."""
    graph = context.graph
    if len(written) > 1000:
        return []
    folder = f"{context.path(written)}/".removeprefix("/")
    files = [file for path, file in graph.catalog.by_path.items() if path.startswith(folder)]
    if files := files or find_files(graph, written, context.path):
        return graph.rows(Node, "file", [file.file for file in files])
    nodes = find_symbols(graph, written, context.path) if len(written.split()) == 1 else []
    # Of namesakes, those in the source come first, and are the ones meant.
    nodes = [node for node in nodes if graph.files[node.file].role == graph.files[nodes[0].file].role]
    modules = [node.file for node in nodes if not node.parent]
    return [*nodes, *graph.rows(Node, "parent", [node.id for node in nodes]), *graph.rows(Node, "file", modules)]


def _around(context: Context, hits: list[Hit]) -> dict[int, float]:
    graph, weights = context.graph, Counter[int]()
    files = [graph.catalog.by_path.get(hit.document.path) for hit in hits]
    definitions = graph.definitions(file.file for file in files if file)
    for place, (hit, file) in enumerate(zip(hits, files, strict=True)):
        if file and (node := symbol_at(definitions[file.file], hit.line)):
            weights[node.id] += 100 // (2 + place)
    return dict(weights)
