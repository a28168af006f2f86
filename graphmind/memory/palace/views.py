"""Builds the views of stashes that answers contain, and renders them as lines of text.

A stash is a named set of search results, and each result is called a node.
"""

from __future__ import annotations

from itertools import groupby
from typing import Any, NotRequired, TypedDict, cast

from graphmind.base.durations import ago
from graphmind.memory.anchors.code import GONE, INTACT
from graphmind.memory.context import Context
from graphmind.memory.palace.stashes import SaveResult, locate_nodes
from graphmind.memory.records import Record, now_ms
from graphmind.memory.views.records import AnchorView, anchor_view
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.store.schema import RESOLVED, Edge, Node


class StashSummary(TypedDict):
    name: str
    note: str
    tags: list[str]
    nodes_count: int
    files_count: int
    updated_ms: int
    expires_at_ms: int | None


class StashList(Paged):
    stashes: list[StashSummary]


class NodeView(AnchorView):
    match_text: NotRequired[str]
    context_before: NotRequired[list[str]]
    context_after: NotRequired[list[str]]


class EdgeView(TypedDict):
    source: str
    kind: str
    target: str


class StashDetails(StashSummary, Paged):
    origin: str
    nodes: list[NodeView]
    edges: list[EdgeView]  # These are the calls and other references among the nodes' symbols in the current code.


class PalaceImportResult(Paged):
    created: int
    merged: int
    unchanged: int
    expired: int  # This counts the stashes that had expired. They are imported, but never listed.
    links: int
    dangling_links: int  # This counts the links that were left out because the file lacks their target.
    nodes: dict[str, int]  # This counts the imported nodes that are found, changed, gone or outside the index.
    roots: list[str]  # These folders in the imported paths were treated as this workspace's root.
    dry_run: bool


def stash_summary(stash: Record) -> StashSummary:
    return {
        "name": stash.fields["name"],
        "note": stash.headline,
        "tags": list(stash.tags),
        "nodes_count": len(stash.anchors),
        "files_count": len({anchor.original.path for anchor in stash.anchors}),
        "updated_ms": stash.updated_ms,
        "expires_at_ms": stash.expires_ms,
    }


def stash_details(context: Context, stash: Record, *, with_text: bool) -> Items[StashDetails]:
    """Return pages that list a stash's nodes, followed by the graph's edges among the nodes' symbols."""
    located = locate_nodes(context, stash)
    symbols = {location.node.id: location.node for _, location in located if location.node and location.state != GONE}
    edges = _edges_among(context, symbols)

    def build(start: int, stop: int) -> StashDetails:
        nodes: list[Any] = []
        for node, location in located[start:stop]:
            snippet = node.snippet if with_text else {}
            nodes.append({**anchor_view(node.anchor, location), **snippet})
        page_edges = edges[max(0, start - len(located)) : max(0, stop - len(located))]
        details = {**stash_summary(stash), "origin": stash.fields["origin"], "nodes": nodes, "edges": page_edges}
        return cast(StashDetails, details)

    return Items(len(located) + len(edges), build, exit_code=0)


def _edges_among(context: Context, symbols: dict[int, Node]) -> list[EdgeView]:
    triples = {
        (symbols[edge.source].label, edge.kind, symbols[edge.target].label)
        for edge in context.graph.rows(Edge, "source", symbols)
        if edge.target in symbols and edge.resolution == RESOLVED
    }
    return [EdgeView(source=source, kind=kind, target=target) for source, kind, target in sorted(triples)]


def save_result_lines(result: SaveResult) -> list[str]:
    return [f"{result['action']} stash {result['name']}: {pluralize(result['nodes'], 'node')}, {result['added']:,} new"]


def stash_list_lines(result: StashList) -> list[str]:
    return [_summary_line(summary) for summary in result["stashes"]] if result["total"] else ["no stashes"]


def stash_details_lines(result: StashDetails) -> list[str]:
    lines = [_summary_line(result)]
    for path, nodes in groupby(result["nodes"], lambda node: node["file_path"]):
        lines.append(path)
        for node in nodes:
            lines += _node_lines(node)
    return lines + [f"{edge['source']} {edge['kind']} {edge['target']}" for edge in result["edges"]]


def palace_import_lines(result: PalaceImportResult) -> list[str]:
    verb = "would import" if result["dry_run"] else "imported"
    counts = f"{result['created']:,} created, {result['merged']:,} merged, {result['unchanged']:,} unchanged"
    lines = [f"{verb} stashes: {counts}; {pluralize(result['links'], 'link')}"]
    if result["nodes"]:
        lines.append("nodes: " + ", ".join(f"{count:,} {state}" for state, count in result["nodes"].items()))
    lines += [f"took {root} to be this workspace" for root in result["roots"]]
    if "outside" in result["nodes"]:
        lines.append("outside means a command, a URL or a file not in the index; see --root")
    if result["expired"]:
        lines.append(f"{result['expired']:,} had expired, and will not be listed")
    if result["dangling_links"]:
        lines.append(f"left out {pluralize(result['dangling_links'], 'link')} to stashes that had been dropped")
    return lines


def _summary_line(summary: StashSummary) -> str:
    size = f"{pluralize(summary['nodes_count'], 'node')} in {pluralize(summary['files_count'], 'file')}"
    parts = [f"{summary['name']}: {size}, {ago(summary['updated_ms'], now_ms())}"]
    parts += [f"#{tag}" for tag in summary["tags"]]
    if summary["expires_at_ms"]:
        parts.append("(expires)")
    if summary["note"]:
        parts.append(f"- {summary['note']}")
    return " ".join(parts)


def _node_lines(node: NodeView) -> list[str]:
    heading = f" :{node['line']} {node['symbol'] or ''}".rstrip()
    if node["state"] != INTACT:
        heading += f" ({node['state']})"
    match = [node["match_text"]] if node.get("match_text") else []
    texts = [*node.get("context_before", ()), *match, *node.get("context_after", ())]
    return [heading, *(f"   {text}".rstrip() for text in texts)]
