"""Arranges the definitions of a file as a tree, and builds and prints the answer of `outline`."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypedDict

from graphmind.index.context import CodeContext
from graphmind.navigate.lookup import Lookup, look_up, or_empty_message
from graphmind.navigate.ordering import file_order
from graphmind.navigate.symbols import find_files, modules_of, require_file
from graphmind.render.budget import Items
from graphmind.render.source_lines import shorten
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# The text form cuts a signature at this length, so that each definition takes one line.
_MAX_SIGNATURE_CHARS = 120


class OutlineEntry(TypedDict):
    file_path: str
    name: str
    kind: str
    line: int
    line_start: int
    line_end: int
    depth: int
    signature: str


class OutlineResult(Lookup):
    symbols: list[OutlineEntry]


def descendants(nodes: Iterable[Node], root: Node) -> Iterator[tuple[Node, int]]:
    """Yields `root` and the definitions inside it, in reading order, each with its depth below `root`."""
    children = defaultdict(list)
    for node in sorted(nodes, key=lambda node: (node.line, node.col, node.id), reverse=True):
        children[node.parent].append(node)
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending += [(child, depth + 1) for child in children.pop(node.id, ())]


def outline_of(context: CodeContext, query: str, max_depth: int | None) -> Items[OutlineResult]:
    """Lists the definitions in a folder, a file or a symbol. The query is tried as each of these, in that order."""
    graph, path = context.graph, context.path(query)
    prefix = f"{path}/" if path else ""
    if in_folder := [file for file in graph.files.values() if file.path.startswith(prefix)]:
        modules = sorted(modules_of(graph, in_folder), key=lambda module: file_order(graph.files[module.file]))
        return _items(graph, modules, max_depth or 1)
    if os.path.isfile(context.root / path) or ("/" in query and ":" not in query):
        return _items(graph, modules_of(graph, [require_file(graph, query, context.path)]), max_depth)
    if files := find_files(graph, query, context.path):
        return _items(graph, modules_of(graph, files), max_depth)
    return look_up(context, query, lambda nodes: _items(graph, nodes, max_depth))


def _items(graph: Graph, roots: Sequence[Node], max_depth: int | None) -> Items[OutlineResult]:
    by_file = defaultdict(list)
    for node in graph.rows(Node, "file", [root.file for root in roots]):
        by_file[node.file].append(node)
    entries = []
    for root in roots:
        # Entries at depth 0 are dropped below. A module gets that depth, because its file's path is the heading.
        root_depth = 1 if root.parent else 0
        entries += [(node, root_depth + depth) for node, depth in descendants(by_file[root.file], root)]
    entries = [(node, depth) for node, depth in entries if depth and (max_depth is None or depth <= max_depth)]
    return Items(len(entries), lambda start, stop: {"symbols": [_entry(graph, *pair) for pair in entries[start:stop]]})


def _entry(graph: Graph, node: Node, depth: int) -> OutlineEntry:
    return {
        "file_path": graph.files[node.file].path,
        "name": node.name,
        "kind": node.kind,
        "line": node.line,
        "line_start": node.line_start,
        "line_end": node.line_end,
        "depth": depth,
        "signature": node.signature,
    }


def outline_text(result: OutlineResult) -> list[str]:
    lines = []
    for path, entries in groupby(result["symbols"], lambda entry: entry["file_path"]):
        lines += [path, *map(_entry_line, entries)]
    return or_empty_message(lines, result, "no definitions")


def _entry_line(entry: OutlineEntry) -> str:
    first, last = entry["line_start"], entry["line_end"]
    span = f"{first}-{last}" if last > first else entry["line"]
    if entry["signature"] and entry["name"] in entry["signature"]:
        summary = shorten(entry["signature"], _MAX_SIGNATURE_CHARS)
    else:
        summary = f"{entry['kind']} {entry['name']}"
    return f"{'  ' * (entry['depth'] - 1)}{span} {summary}"
