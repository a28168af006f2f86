"""The palace: results of searches and of navigation, kept under names."""

from __future__ import annotations

from itertools import groupby
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from msgspec import Struct, field
from msgspec.structs import asdict

from graphmind.base.durations import ago
from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import GONE, INTACT
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.records import Record, now_ms
from graphmind.memory.views.records import AnchorView, anchor_view
from graphmind.navigate.uses import is_call
from graphmind.operations.catalog import find_operation
from graphmind.operations.common_arguments import apply_common_arguments
from graphmind.operations.memory.arguments import Tags, WriteRequest
from graphmind.operations.memory.chunks import Lifetime
from graphmind.operations.palace.common import (
    MAX_NODES,
    InPalace,
    Stashed,
    StashName,
    node_at,
    nodes_of,
    require_stash,
    stashed_text,
    stashes,
    store,
)
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, as_json, pluralize
from graphmind.render.positions import Position
from graphmind.render.results import key_value_lines, single_result
from graphmind.store.schema import RESOLVED, Edge


class Changing(WriteRequest, kw_only=True):
    palace: InPalace | None = None


class Given(Struct):
    """A node as seek gave it."""

    path: str
    match_line: int
    match_text: str = ""
    context_before: list[str] = []
    context_after: list[str] = []


class Stash(Changing):
    name: StashName
    note: Annotated[str, about("What it is for.", max_length=10_000)] = ""
    pattern: Annotated[str, about("Stash what seek finds for this.")] | None = None
    in_: Annotated[list[str], about("Where seek looks.")] = field(default_factory=list, name="in")
    effort: Annotated[str, about("How much context seek keeps.")] | None = None
    operation: Annotated[str, about("Or the result of this operation, such as callers.")] = "seek"
    arguments: Annotated[dict[str, Any], about("That operation's arguments.")] = field(default_factory=dict)
    nodes: Annotated[list[Given], about("Or nodes from an earlier seek.", max_length=MAX_NODES)] | None = None
    tags: Tags = field(default_factory=list)
    replace: Annotated[bool, about("Replace a stash of that name, rather than merge with it.")] = False
    locations: Annotated[bool, about("Keep no context, only the places.")] = False
    ttl: Lifetime | None = None


def _found(context: Context, request: Stash) -> tuple[list[Position], list[dict[str, Any]], str]:
    """The positions to stash, the search nodes that go with them, and where they came from."""
    if request.nodes is not None:
        return [Position(it.path, it.match_line) for it in request.nodes], list(map(asdict, request.nodes)), ""
    source = find_operation(request.operation)
    if source.positions is None:
        raise UsageError(f"{source.name} gives no places in the code, so it cannot be stashed")
    given = {
        name: value
        for name, value in {"pattern": request.pattern, "in": request.in_, "effort": request.effort}.items()
        if value
    } | request.arguments
    asked = source.parse(given)
    apply_common_arguments(context, source, asked)
    items = source.function(context, asked)
    # The budget limits what is printed, not what is kept.
    count = min(items.total, getattr(asked, "max_nodes", None) or items.total)
    if count > MAX_NODES:
        raise UsageError(
            f"that gives {count:,} results, and a stash may hold {MAX_NODES:,}; narrow it or set max_nodes"
        )
    result = items.build(0, count)
    if "not_found" in result:
        raise UsageError(f"nothing is named {result['not_found']}, so nothing was stashed")
    return list(source.positions(result)), result.get("nodes", []), f"{source.command} {as_json(given)}"[:300]


@operation("palace.stash", Stash, command="palace stash", positional=("name", "note"), text=stashed_text, writes=True)
def stash(context: Context, request: Stash) -> Items[Stashed]:
    """Keep the result of a search or a navigation under a name. Those commands also take --stash NAME."""
    positions, shown, origin = _found(context, request)
    nodes = [
        node_at(context, position, shown[at] if shown else {}, locations=request.locations)
        for at, position in enumerate(positions)
    ]
    options: dict[str, Any] = {
        "note": request.note,
        "tags": parse_tags(request.tags),
        "ttl": request.ttl,
        "replace": request.replace,
    }
    return single_result(store(context, request, request.name, nodes, origin=origin, **options))


class Grow(Changing):
    name: StashName
    by: Annotated[Literal["callers", "callees"], about("What to add, through resolved calls.")] = "callers"
    depth: Annotated[int, about("How many calls away.", ge=1, le=20)] = 1


@operation("palace.grow", Grow, command="palace grow", positional=("name", "by"), text=stashed_text, writes=True)
def grow(context: Context, request: Grow) -> Items[Stashed]:
    """Add the callers or the callees of a stash's symbols to it."""
    record, graph = require_stash(context, request.palace, request.name), context.graph
    frontier = seen = {
        at.node.id: at.node for node in nodes_of(record) if (at := context.locator.locate(record, node.anchor)).node
    }
    known = set(seen)
    for _ in range(request.depth):
        if request.by == "callers":
            edges = [it for it in graph.rows(Edge, "target", frontier) if is_call(it, frontier[it.target])]
        else:
            edges = [it for it in graph.rows(Edge, "source", frontier) if it.kind == "calls"]
        ends = {it.source if request.by == "callers" else it.target for it in edges if it.resolution == RESOLVED}
        frontier = graph.nodes(ends - seen.keys())
        seen = seen | frontier
    positions = sorted(
        Position(graph.files[it.file].path, it.line, defines=True) for it in seen.values() if it.id not in known
    )
    if len(positions) > MAX_NODES:
        raise UsageError(f"that reaches {len(positions):,} symbols, and a stash may hold {MAX_NODES:,}")
    return single_result(
        store(
            context, request, request.name, [node_at(context, position, {}, locations=True) for position in positions]
        )
    )


class Card(TypedDict):
    name: str
    note: str
    tags: list[str]
    nodes_count: int
    files_count: int
    updated_ms: int
    expires_at_ms: int | None


def _card(record: Record) -> Card:
    return {
        "name": record.fields["name"],
        "note": record.headline,
        "tags": list(record.tags),
        "nodes_count": len(record.anchors),
        "files_count": len({anchor.original.path for anchor in record.anchors}),
        "updated_ms": record.updated_ms,
        "expires_at_ms": record.expires_ms,
    }


def _card_text(card: Card) -> str:
    size = f"{pluralize(card['nodes_count'], 'node')} in {pluralize(card['files_count'], 'file')}"
    words = [f"{card['name']}: {size}, {ago(card['updated_ms'], now_ms())}", *(f"#{tag}" for tag in card["tags"])]
    return " ".join([*words, *["(expires)"] * bool(card["expires_at_ms"]), *[f"- {card['note']}"] * bool(card["note"])])


class List(Request, kw_only=True):
    tags: Annotated[list[str], about("Only stashes with all of these.", "--tag", "--tag-filter")] = field(
        default_factory=list
    )
    palace: InPalace | None = None


class Cards(Paged):
    stashes: list[Card]


def _cards_text(result: Cards) -> list[str]:
    return [_card_text(card) for card in result["stashes"]] or ["no stashes"] * (not result["total"])


@operation("palace.list", List, command="palace list", text=_cards_text)
def list_stashes(context: Context, request: List) -> Items[Cards]:
    """The stashes, the latest first."""
    found = [record for record in stashes(context, request.palace) if has_tags(record, parse_tags(request.tags))]
    return Items(len(found), lambda start, stop: {"stashes": [_card(record) for record in found[start:stop]]})


class Get(Request):
    name: StashName
    with_nodes: Annotated[bool, about("Also each node's text, as it was stashed.", "--full")] = False
    palace: InPalace | None = None


class Node(AnchorView):
    match_text: NotRequired[str]
    context_before: NotRequired[list[str]]
    context_after: NotRequired[list[str]]


class Connection(TypedDict):
    source: str
    kind: str
    target: str


class Opened(Card, Paged):
    origin: str
    nodes: list[Node]
    edges: list[Connection]  # The resolved edges among the nodes' symbols, as the code now is.


def _opened_text(result: Opened) -> list[str]:
    lines = [_card_text(result)]
    for path, nodes in groupby(result["nodes"], lambda it: it["file_path"]):
        lines.append(path)
        for it in nodes:
            lines.append(
                f" :{it['line']} {it['symbol'] or ''}".rstrip() + f" ({it['state']})" * (it["state"] != INTACT)
            )
            texts = [*it.get("context_before", ()), *filter(None, [it.get("match_text")]), *it.get("context_after", ())]
            lines += [f"   {text}".rstrip() for text in texts]
    return lines + [f"{it['source']} {it['kind']} {it['target']}" for it in result["edges"]]


@operation("palace.get", Get, command="palace get", positional=("name",), text=_opened_text)
def get(context: Context, request: Get) -> Items[Opened]:
    """A stash: where each node is now and whether it has changed, and the code's edges among them."""
    record = require_stash(context, request.palace, request.name)
    located = [(node, context.locator.locate(record, node.anchor)) for node in nodes_of(record)]
    symbols = {at.node.id: at.node for _, at in located if at.node and at.state != GONE}
    among = (
        it for it in context.graph.rows(Edge, "source", symbols) if it.target in symbols and it.resolution == RESOLVED
    )
    ends = sorted({(symbols[it.source].label, it.kind, symbols[it.target].label) for it in among})
    edges = [Connection(source=source, kind=kind, target=target) for source, kind, target in ends]

    def build(start: int, stop: int) -> Opened:
        nodes: list[Any] = []
        for node, at in located[start:stop]:
            texts = node.snippet if request.with_nodes else {}
            nodes.append({**anchor_view(node.anchor, at), **texts})
        shown = edges[max(0, start - len(located)) : max(0, stop - len(located))]
        return cast(Opened, {**_card(record), "origin": record.fields["origin"], "nodes": nodes, "edges": shown})

    return Items(len(located) + len(edges), build, exit_code=0)


class Drop(Changing):
    name: StashName


class Dropped(Paged):
    dropped: bool


@operation("palace.drop", Drop, command="palace drop", positional=("name",), text=key_value_lines, writes=True)
def drop(context: Context, request: Drop) -> Items[Dropped]:
    """Erase a stash."""
    with context.transaction(request.author) as transaction:
        transaction.erase("drop", require_stash(context, request.palace, request.name), request.name)
    return single_result({"dropped": True})
