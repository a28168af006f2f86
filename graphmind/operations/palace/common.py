"""What the palace's operations share. A stash is a record with one anchor for each of its nodes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

from graphmind.base.durations import duration_ms
from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.unicode import composed
from graphmind.memory.anchors import definitions, lines
from graphmind.memory.anchors.code import GONE
from graphmind.memory.context import Context
from graphmind.memory.records import STASH, Anchor, CodeCapture, Record, now_ms
from graphmind.operations.registry import about
from graphmind.render.budget import Paged, pluralize
from graphmind.render.positions import Position
from graphmind.render.source_lines import shorten

MAX_NODES = 5000
MAX_NAME = 200

StashName = Annotated[str, about("A stash's name.", min_length=1, max_length=MAX_NAME)]
InPalace = Annotated[str, about("A separate palace, such as one for each task.", "--palace-path", max_length=500)]

_KEPT = ("match_text", "context_before", "context_after")


class StashNode(NamedTuple):
    anchor: Anchor
    snippet: dict[str, Any]  # The text as it was.


class Stashed(Paged):
    name: str
    action: str  # created, merged or replaced.
    added: int
    nodes: int


def stashed_text(result: Stashed) -> list[str]:
    return [f"{result['action']} stash {result['name']}: {pluralize(result['nodes'], 'node')}, {result['added']:,} new"]


def palace_of(given: str | None) -> str:
    return given or os.environ.get("GRAPHMIND_PALACE") or "default"


def stashes(context: Context, palace: str | None, *, expired: bool = False) -> list[Record]:
    """The latest first."""
    now, name = now_ms(), composed(palace_of(palace))
    found = [it for it in context.store.of_kind(context.tenant, STASH) if composed(it.fields["palace"]) == name]
    return sorted((it for it in found if expired or it.is_current(now)), key=lambda it: it.updated_ms)[::-1]


def require_stash(context: Context, palace: str | None, name: str) -> Record:
    known = stashes(context, palace)
    if stash := _named(known, name):
        return stash
    names = ", ".join(stash.fields["name"] for stash in known[:10])
    raise NotFoundError(f"no stash is named {name}; there are {names}" if known else f"no stash is named {name}")


def _named(among: Sequence[Record], name: str) -> Record | None:
    """With its accents in either form. If both exist, the one as written."""
    alike = [stash for stash in among if composed(stash.fields["name"]) == composed(name)]
    return max(alike, key=lambda stash: stash.fields["name"] == name, default=None)


def nodes_of(stash: Record) -> list[StashNode]:
    return [StashNode(*pair) for pair in zip(stash.anchors, stash.fields["nodes"], strict=True)]


def node_at(context: Context, position: Position, shown: dict[str, Any], *, locations: bool) -> StashNode:
    """`shown` is the node as a search gave it, if it was a search."""
    code = context.locator.code
    snippet = {key: shown[key] for key in _KEPT[: 1 if locations else 3] if shown.get(key)}
    file = code.file(position.path)
    if file is None or not 1 <= position.line <= len((source := code.source(file)).lines):
        return StashNode(Anchor(CodeCapture(position.path, position.line, position.line)), snippet)
    snippet.setdefault("match_text", shorten(source.lines[position.line - 1]))
    named = sorted(
        (node for node in source.nodes if position.defines and node.line == position.line), key=lambda it: not it.parent
    )
    return StashNode(
        Anchor(
            definitions.capture_definition(code, named[0])
            if named
            else lines.capture_lines(source, position.line, position.line)
        ),
        snippet,
    )


def store(
    context: Context,
    request: Any,
    name: str,
    nodes: Iterable[StashNode],
    *,
    note: str = "",
    tags: Sequence[str] = (),
    ttl: str | None = None,
    replace: bool = False,
    origin: str = "",
) -> Stashed:
    """Merging keeps the older of two nodes for one place, even if that place has moved."""
    lifetime = duration_ms(ttl) if ttl else None
    before = _named(stashes(context, request.palace), name)
    located = (
        ((node.anchor, context.locator.locate(before, node.anchor)) for node in nodes_of(before))
        if before and not replace
        else ()
    )
    now_at = {anchor: (at.path, at.line) for anchor, at in located if at.state != GONE}
    nodes = list(nodes)
    with context.transaction(request.author) as transaction:
        old = _named(stashes(context, request.palace, expired=True), name)
        if old and not old.is_current(transaction.now):
            transaction.erase("expire", old, name)
            old = None
        kept = nodes_of(old) if old and not replace else []
        # A node that another process has added meanwhile is still where it was seen.
        unlocated = {it.anchor for it in kept} - set(before.anchors if before else ())
        taken = {*now_at.values(), *((it.original.path, it.original.line) for it in unlocated)}
        added = {
            key: node for node in nodes if (key := (node.anchor.original.path, node.anchor.original.line)) not in taken
        }
        every = [*kept, *added.values()]
        if len(every) > MAX_NODES:
            raise UsageError(f"a stash may hold {MAX_NODES:,} nodes, and this would have {len(every):,}")
        base = old if old and not replace else None
        fields = base.fields if base else {"name": name, "palace": palace_of(request.palace), "origin": origin}
        values: dict[str, Any] = {
            "text": note or (base.text if base else ""),
            "tags": tuple(dict.fromkeys([*(base.tags if base else ()), *tags])),
            "expires_ms": transaction.now + lifetime if lifetime is not None else base and base.expires_ms,
            "fields": {**fields, "nodes": [node.snippet for node in every]},
            "anchors": tuple([node.anchor for node in every]),
        }
        if old:
            transaction.update("replace" if replace else "merge", old, name, **values)
        else:
            transaction.create("stash", STASH, "final", name, **values)
    return {
        "name": name,
        "action": "merged" if base else "replaced" if old else "created",
        "added": len(added),
        "nodes": len(every),
    }
