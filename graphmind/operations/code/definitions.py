"""`def`, `show` and `outline`: what is defined, and where."""

from __future__ import annotations

import os
from collections import defaultdict
from functools import cache
from itertools import groupby
from typing import Annotated, TypedDict

from graphmind.memory.context import Context
from graphmind.navigate.outline import descendants
from graphmind.navigate.symbols import file_order, find_files, modules_of, require_file
from graphmind.operations.code.symbols import Definition, Lookup, Name, defined, described, look_up, or_not_found
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.positions import Position
from graphmind.render.source_lines import read_text, shorten, split_lines
from graphmind.store.schema import Node

# Up to this many definitions are shown with the start of their doc comments.
_DOCUMENTED = 3


def _positions(result: Definitions | Sources) -> list[Position]:
    return defined(result["definitions"])


class FindDefinition(Request):
    name: Name


class Documented(Definition):
    doc: str  # Its first paragraph.
    col_start: int  # Of the name.
    col_end: int


class Definitions(Lookup):
    definitions: list[Documented]


def _definitions_text(result: Definitions) -> list[str]:
    lines = []
    for it in result["definitions"]:
        lines.append(f"{it['file_path']}:{it['line']} {it['label']}: {it['signature'] or it['kind']}")
        if it["doc"] and result["total"] <= _DOCUMENTED:
            lines.append(f"  {it['doc']}")
    return lines


@operation(
    "code.find_definition",
    FindDefinition,
    command="def",
    positional=("name",),
    tool="definition",
    text=or_not_found(_definitions_text),
    positions=_positions,
)
def find_definition(context: Context, request: FindDefinition) -> Items[Definitions]:
    """Where a symbol is defined, with its signature."""

    def documented(node: Node) -> Documented:
        doc = shorten(" ".join(node.doc.split("\n\n")[0].split()), 200)
        return {
            **described(context.graph, node),
            "doc": doc,
            "col_start": node.col,
            "col_end": node.col + len(node.name),
        }

    def answer(nodes: list[Node]) -> Items[Definitions]:
        return Items(len(nodes), lambda start, stop: {"definitions": [documented(it) for it in nodes[start:stop]]})

    return look_up(context, request.name, answer)


class Show(Request):
    name: Name


class Source(Definition):
    first_line: int  # Of `source`, which is only a part of the definition when the answer is cut.
    source: str


class Sources(Lookup):
    definitions: list[Source]
    matches: int


def _sources_text(result: Sources) -> list[str]:
    lines = [f"{result['matches']} definitions match"] if result["matches"] > 1 else []
    for it in result["definitions"]:
        lines += [f"{it['file_path']}:{it['first_line']}-{it['line_end']} {it['label']}", it["source"]]
    return lines


@operation(
    "code.show",
    Show,
    command="show",
    positional=("name",),
    tool="read",
    text=or_not_found(_sources_text),
    positions=_positions,
)
def show(context: Context, request: Show) -> Items[Sources]:
    """The source of one symbol."""
    graph = context.graph

    @cache
    def lines_of(file: int) -> list[str]:
        lines = split_lines(read_text(context.root, graph.files[file].path))
        return lines if request.all else [shorten(line) for line in lines]

    def answer(nodes: list[Node]) -> Items[Sources]:
        def build(start: int, stop: int) -> Sources:
            shown: list[Source] = []
            for node in nodes:
                size = node.line_end - node.line_start + 1
                if max(start, 0) < min(stop, size):
                    first, last = node.line_start + max(start, 0), node.line_start + min(stop, size) - 1
                    source = "\n".join(lines_of(node.file)[first - 1 : last])
                    shown.append({**described(graph, node), "first_line": first, "source": source})
                start, stop = start - size, stop - size
            return {"definitions": shown, "matches": len(nodes)}

        return Items(sum(node.line_end - node.line_start + 1 for node in nodes), build)

    return look_up(context, request.name, answer)


class Outline(Request):
    path: Annotated[str, about("A file, a folder or a symbol.", max_length=4096)]
    depth: Annotated[int, about("How many levels of nesting to show.", ge=1)] | None = None


class Entry(TypedDict):
    file_path: str
    name: str
    kind: str
    line: int
    line_start: int
    line_end: int
    depth: int
    signature: str


class Outlined(Lookup):
    symbols: list[Entry]


def _outline_positions(result: Outlined) -> list[Position]:
    return [Position(it["file_path"], it["line"], defines=True) for it in result["symbols"]]


def _outline_text(result: Outlined) -> list[str]:
    lines = []
    for path, entries in groupby(result["symbols"], lambda entry: entry["file_path"]):
        lines.append(path)
        for it in entries:
            span = f"{it['line_start']}-{it['line_end']}" if it["line_end"] > it["line_start"] else it["line"]
            signature = shorten(it["signature"], 120) if it["name"] in it["signature"] else ""
            lines.append(f"{'  ' * (it['depth'] - 1)}{span} {signature or it['kind'] + ' ' + it['name']}")
    return lines or ([] if result["truncated"] else ["no definitions"])


@operation(
    "code.outline",
    Outline,
    command="outline",
    positional=("path",),
    tool="read",
    text=or_not_found(_outline_text),
    positions=_outline_positions,
)
def outline(context: Context, request: Outline) -> Items[Outlined]:
    """The definitions in a file, folder or class, with their lines and signatures."""
    graph, path = context.graph, context.path(request.path)

    def answer(tops: list[Node], depth: int | None = request.depth) -> Items[Outlined]:
        by_file = defaultdict(list)
        for node in graph.rows(Node, "file", [top.file for top in tops]):
            by_file[node.file].append(node)
        # A module is the heading of its file, while any other symbol is shown itself.
        entries = [
            (node, level + bool(top.parent)) for top in tops for node, level in descendants(by_file[top.file], top)
        ]
        entries = [(node, level) for node, level in entries if 0 < level <= (depth or level)]
        return Items(len(entries), lambda start, stop: {"symbols": [entry(*each) for each in entries[start:stop]]})

    def entry(node: Node, depth: int) -> Entry:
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

    if inside := [file for file in graph.files.values() if file.path.startswith(path and path + "/")]:
        modules = sorted(modules_of(graph, inside), key=lambda module: file_order(graph.files[module.file]))
        return answer(modules, request.depth or 1)
    if os.path.isfile(context.root / path) or ("/" in request.path and ":" not in request.path):
        return answer(modules_of(graph, [require_file(graph, request.path, context.path)]))
    files = find_files(graph, request.path, context.path)
    return answer(modules_of(graph, files)) if files else look_up(context, request.path, answer)
