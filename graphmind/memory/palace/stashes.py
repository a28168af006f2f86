"""Finds, saves and extends stashes. A stash is a record that holds named search results, called nodes.

Node number N is stored in two parts: its place in the code is `anchors[N]`, and its text is `fields["nodes"][N]`. A
palace is a named collection of stashes.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.unicode import composed
from graphmind.memory.anchors.code import GONE, Location
from graphmind.memory.anchors.definitions import capture_definition
from graphmind.memory.anchors.lines import capture_lines
from graphmind.memory.context import Context
from graphmind.memory.palace.prune import PruneRules
from graphmind.memory.records import STASH, Anchor, CodeCapture, Record, now_ms
from graphmind.navigate.uses import is_call
from graphmind.render.budget import Paged
from graphmind.render.positions import Position
from graphmind.render.source_lines import shorten
from graphmind.store.schema import RESOLVED, Edge

MAX_NODES = 5000
MAX_NAME_CHARS = 200
# A stash's origin says which command made it. It is cut to this length, because it can quote long arguments.
MAX_ORIGIN_CHARS = 300


class StashNode(NamedTuple):
    anchor: Anchor
    snippet: dict[str, Any]  # This holds the text as it was when the node was stashed.


class SaveResult(Paged):
    name: str
    action: str  # This is `created`, `merged` or `replaced`.
    added: int
    nodes: int


def palace_name(name: str | None) -> str:
    return name or os.environ.get("GRAPHMIND_PALACE") or "default"


def stashes_in(context: Context, palace: str | None, *, include_expired: bool = False) -> list[Record]:
    """Return the stashes of a palace, the most recently updated first."""
    now, name = now_ms(), composed(palace_name(palace))
    stashes = [
        stash
        for stash in context.store.of_kind(context.tenant, STASH)
        if composed(stash.fields["palace"]) == name and (include_expired or stash.is_current(now))
    ]
    return sorted(stashes, key=lambda stash: stash.updated_ms)[::-1]


def require_stash(context: Context, palace: str | None, name: str) -> Record:
    stashes = stashes_in(context, palace)
    if stash := _find_by_name(stashes, name):
        return stash
    names = ", ".join(stash.fields["name"] for stash in stashes[:10])
    raise NotFoundError(f"no stash is named {name}; there are {names}" if stashes else f"no stash is named {name}")


def _find_by_name(stashes: Sequence[Record], name: str) -> Record | None:
    """Return the stash with this name in any Unicode normal form. An exact match is preferred."""
    matches = [stash for stash in stashes if composed(stash.fields["name"]) == composed(name)]
    return max(matches, key=lambda stash: stash.fields["name"] == name, default=None)


def nodes_of(stash: Record) -> list[StashNode]:
    return [StashNode(*pair) for pair in zip(stash.anchors, stash.fields["nodes"], strict=True)]


def locate_nodes(context: Context, stash: Record) -> list[tuple[StashNode, Location]]:
    return [(node, context.locator.locate(stash, node.anchor)) for node in nodes_of(stash)]


def capture_node(
    context: Context, position: Position, search_node: Mapping[str, Any] | None = None, *, with_context: bool = False
) -> StashNode:
    """Return a node for a position in the code. If the search result `search_node` is given, it supplies the text."""
    code = context.locator.code
    keys = ("match_text", "context_before", "context_after") if with_context else ("match_text",)
    snippet = {key: search_node[key] for key in keys if search_node and search_node.get(key)}
    file = code.file(position.path)
    source = code.source(file) if file else None
    if source is None or not 1 <= position.line <= len(source.lines):
        return StashNode(Anchor(CodeCapture(position.path, position.line, position.line)), snippet)
    snippet.setdefault("match_text", shorten(source.lines[position.line - 1]))
    definitions = [node for node in source.nodes if position.defines and node.line == position.line]
    if not definitions:
        return StashNode(Anchor(capture_lines(source, position.line, position.line)), snippet)
    # On line 1 both the module and a definition may start. The definition is more likely meant.
    definition = next((node for node in definitions if node.parent), definitions[0])
    return StashNode(Anchor(capture_definition(code, definition)), snippet)


def save_stash(
    context: Context,
    author: str | None,
    palace: str | None,
    name: str,
    nodes: Sequence[StashNode],
    *,
    note: str = "",
    tags: Sequence[str] = (),
    ttl_ms: int | None = None,
    replace: bool = False,
    origin: str = "",
) -> SaveResult:
    """Create a stash. If a stash of that name exists, merge the nodes into it or, with `replace`, overwrite it.

    A merge skips a new node if an old node's code is now on the same line.
    """
    # The old nodes are located before the memory is locked, because locating may have to wait for the index.
    earlier = None if replace else _find_by_name(stashes_in(context, palace), name)
    located = {node.anchor: location for node, location in locate_nodes(context, earlier)} if earlier else {}
    with context.transaction(author) as transaction:
        existing = _find_by_name(stashes_in(context, palace, include_expired=True), name)
        if existing and not existing.is_current(transaction.now):
            transaction.erase("expire", existing, name)
            existing = None
        merged_into = None if replace else existing
        old_nodes = nodes_of(merged_into) if merged_into else []
        new_nodes = _nodes_at_new_places(nodes, old_nodes, located)
        all_nodes = [*old_nodes, *new_nodes]
        if len(all_nodes) > MAX_NODES:
            raise UsageError(
                f"a stash may hold at most {MAX_NODES:,} nodes, and this one would have {len(all_nodes):,}"
            )

        fields = {"name": name, "palace": palace_name(palace), "origin": origin[:MAX_ORIGIN_CHARS]}
        expires_ms = None
        if merged_into:
            fields, expires_ms = merged_into.fields, merged_into.expires_ms
            note, tags = note or merged_into.text, (*merged_into.tags, *tags)
        values: dict[str, Any] = {
            "text": note,
            "tags": tuple(dict.fromkeys(tags)),
            "expires_ms": expires_ms if ttl_ms is None else transaction.now + ttl_ms,
            "fields": {**fields, "nodes": [node.snippet for node in all_nodes]},
            "anchors": tuple([node.anchor for node in all_nodes]),
        }
        if existing:
            transaction.update("replace" if replace else "merge", existing, name, **values)
            action = "replaced" if replace else "merged"
        else:
            transaction.create("stash", STASH, "final", name, **values)
            action = "created"
    return {"name": name, "action": action, "added": len(new_nodes), "nodes": len(all_nodes)}


def _nodes_at_new_places(
    nodes: Sequence[StashNode], old_nodes: Sequence[StashNode], located: Mapping[Anchor, Location]
) -> list[StashNode]:
    """Return the nodes whose line has no old node yet, with at most one node for each line."""
    occupied = {(location.path, location.line) for location in located.values() if location.state != GONE}
    # Another process may have added a node after `located` was computed. Its original place is used.
    occupied |= {_original_place(node) for node in old_nodes if node.anchor not in located}
    by_place = {_original_place(node): node for node in nodes}
    return [node for place, node in by_place.items() if place not in occupied]


def _original_place(node: StashNode) -> tuple[str, int]:
    return node.anchor.original.path, node.anchor.original.line


def related_nodes(context: Context, stash: Record, relation: str, depth: int) -> list[StashNode]:
    """Return nodes for the `callers` or `callees` of a stash's symbols, up to `depth` calls away.

    Only calls whose target is certain are followed.
    """
    graph = context.graph
    start = {location.node.id: location.node for _, location in locate_nodes(context, stash) if location.node}
    visited, frontier = dict(start), start
    for _ in range(depth):
        if relation == "callers":
            calls = [edge for edge in graph.rows(Edge, "target", frontier) if is_call(edge, frontier[edge.target])]
            neighbours = {edge.source for edge in calls if edge.resolution == RESOLVED}
        else:
            edges = [edge for edge in graph.rows(Edge, "source", frontier) if edge.resolution == RESOLVED]
            targets = graph.nodes(edge.target for edge in edges)
            neighbours = {edge.target for edge in edges if is_call(edge, targets[edge.target])}
        frontier = graph.nodes(neighbours - visited.keys())
        visited |= frontier
    reached = [node for node in visited.values() if node.id not in start]
    if len(reached) > MAX_NODES:
        raise UsageError(f"that reaches {len(reached):,} symbols, and a stash may hold at most {MAX_NODES:,}")
    positions = sorted(Position(graph.files[node.file].path, node.line, defines=True) for node in reached)
    return [capture_node(context, position) for position in positions]


def prune_stashes(
    context: Context, author: str | None, palace: str | None, rules: PruneRules, *, dry_run: bool
) -> list[Record]:
    """Erase and return the stashes that the rules select. A dry run only returns them."""
    if dry_run:
        return rules.select(stashes_in(context, palace, include_expired=True), now_ms())
    with context.transaction(author) as transaction:
        stashes = rules.select(stashes_in(context, palace, include_expired=True), transaction.now)
        for stash in stashes:
            transaction.erase("prune", stash, stash.fields["name"])
    return stashes
