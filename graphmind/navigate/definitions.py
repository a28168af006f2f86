"""Builds and prints the answers of `def`, which says where a symbol is defined, and `show`, which gives its source."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from graphmind.navigate.lookup import Definition, Lookup, describe
from graphmind.render.budget import Items
from graphmind.render.source_lines import read_text, shorten, split_lines
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# Doc comments are shown for up to this many results. In a longer list the reader wants locations.
_MAX_WITH_DOCS = 3
_MAX_DOC_CHARS = 200  # This is about two sentences.


class DocumentedDefinition(Definition):
    doc: str  # This is the first paragraph of its doc comment.
    col_start: int  # The name starts at this column and ends at `col_end`.
    col_end: int


class Definitions(Lookup):
    definitions: list[DocumentedDefinition]


class Source(Definition):
    first_line: int  # `source` starts on this line. If the answer is cut, `source` holds only part of the definition.
    source: str


class Sources(Lookup):
    definitions: list[Source]
    matches: int  # This many definitions have the name.


def list_definitions(graph: Graph, nodes: Sequence[Node]) -> Items[Definitions]:
    def with_doc(node: Node) -> DocumentedDefinition:
        doc = shorten(" ".join(node.doc.split("\n\n")[0].split()), _MAX_DOC_CHARS)
        return {**describe(graph, node), "doc": doc, "col_start": node.col, "col_end": node.col + len(node.name)}

    return Items(len(nodes), lambda start, stop: {"definitions": [with_doc(node) for node in nodes[start:stop]]})


def definitions_text(result: Definitions) -> list[str]:
    lines = []
    for definition in result["definitions"]:
        summary = definition["signature"] or definition["kind"]
        lines.append(f"{definition['file_path']}:{definition['line']} {definition['label']}: {summary}")
        if definition["doc"] and result["total"] <= _MAX_WITH_DOCS:
            lines.append(f"  {definition['doc']}")
    return lines


def list_sources(graph: Graph, nodes: Sequence[Node], *, whole_lines: bool) -> Items[Sources]:
    """Returns the source of some definitions. Each line is an item, so a long definition can be read in pages."""

    @cache
    def lines_of(file: int) -> list[str]:
        lines = split_lines(read_text(graph.root, graph.files[file].path))
        return lines if whole_lines else [shorten(line) for line in lines]

    def build(start: int, stop: int) -> Sources:
        sources: list[Source] = []
        offset = 0
        for node in nodes:
            numbers = _line_numbers(node)
            if shown := numbers[max(start - offset, 0) : max(stop - offset, 0)]:
                source = "\n".join(lines_of(node.file)[shown[0] - 1 : shown[-1]])
                sources.append({**describe(graph, node), "first_line": shown[0], "source": source})
            offset += len(numbers)
        return {"definitions": sources, "matches": len(nodes)}

    return Items(sum(len(_line_numbers(node)) for node in nodes), build)


def _line_numbers(node: Node) -> range:
    return range(node.line_start, node.line_end + 1)


def sources_text(result: Sources) -> list[str]:
    lines = [f"{result['matches']} definitions match"] if result["matches"] > 1 else []
    for source in result["definitions"]:
        lines.append(f"{source['file_path']}:{source['first_line']}-{source['line_end']} {source['label']}")
        lines.append(source["source"])
    return lines
