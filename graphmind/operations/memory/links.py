"""Links between records, and between stashes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Literal, TypedDict

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.notes import links
from graphmind.memory.records import CONTENT_KINDS, SHORT_ID, STASH, Record
from graphmind.operations.memory.arguments import Depth, Id, WriteRequest
from graphmind.operations.palace.common import InPalace, StashName, require_stash, stashes
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result

End = Annotated[str, about("An id or, in the palace, a stash's name.", max_length=200)]
Type = Annotated[
    str, about("Any word, such as SOLVES, CAUSES or depends-on.", "--relation-type", min_length=1, max_length=100)
]


class Unlink(WriteRequest):
    from_: End = field(name="from")
    to: End
    type: Type | None = None
    bidirectional: Annotated[bool, about("The other way too.")] = False


class Link(Unlink):
    note: Annotated[str, about("What the link is about.", max_length=10_000)] = ""


class Changed(Paged):
    linked: bool
    changed: int


def _change(context: Context, request: Unlink, find: Callable[[str], Record]) -> Items[Changed]:
    with context.transaction(request.author) as transaction:
        ends, count = (find(request.from_), find(request.to)), 0
        for source, target in [ends, ends[::-1]][: 1 + request.bidirectional]:
            if isinstance(request, Link):
                links.link(transaction, source, target, request.type or "RELATED_TO", request.note)
            count += 1 if isinstance(request, Link) else links.unlink(transaction, source, target, request.type)
    return single_result({"linked": isinstance(request, Link), "changed": count}, int(not count))


@operation(
    "memory.link", Link, command="memory link", positional=("from", "to", "type"), text=key_value_lines, writes=True
)
def link(context: Context, request: Link) -> Items[Changed]:
    """Link one record to another."""
    return _change(context, request, lambda id_: context.store.require(context.tenant, id_))


@operation(
    "memory.unlink",
    Unlink,
    command="memory unlink",
    positional=("from", "to", "type"),
    text=key_value_lines,
    writes=True,
)
def unlink(context: Context, request: Unlink) -> Items[Changed]:
    """Remove the links from one record to another: those of one type, or all."""
    return _change(context, request, lambda id_: context.store.require(context.tenant, id_))


class LinkStashes(Link, kw_only=True):
    palace: InPalace | None = None


class UnlinkStashes(Unlink, kw_only=True):
    palace: InPalace | None = None


@operation(
    "palace.link",
    LinkStashes,
    command="palace link",
    positional=("from", "to", "type", "note"),
    text=key_value_lines,
    writes=True,
)
def link_stashes(context: Context, request: LinkStashes) -> Items[Changed]:
    """Link one stash to another."""
    return _change(context, request, lambda name: require_stash(context, request.palace, name))


@operation(
    "palace.unlink",
    UnlinkStashes,
    command="palace unlink",
    positional=("from", "to"),
    text=key_value_lines,
    writes=True,
)
def unlink_stashes(context: Context, request: UnlinkStashes) -> Items[Changed]:
    """Remove the links from one stash to another."""
    return _change(context, request, lambda name: require_stash(context, request.palace, name))


class Reached(TypedDict):
    chunk_id: str
    name: str  # A stash's name, or else the short id.
    text: str
    depth: int
    direction: str
    via: str
    type: str
    note: str


class Walk(Paged):
    steps: list[Reached]


def _name(record: Record) -> str:
    return str(record.fields["name"]) if record.kind == STASH else record.id[-SHORT_ID:]


def _walk(steps: list[links.Step]) -> Items[Walk]:
    def reached(step: links.Step) -> Reached:
        return {
            "chunk_id": step.record.id,
            "name": _name(step.record),
            "text": step.record.headline,
            "depth": step.depth,
            "direction": step.direction,
            "via": _name(step.via),
            "type": step.link.type,
            "note": step.link.note[:200],
        }

    return Items(len(steps), lambda start, stop: {"steps": [reached(step) for step in steps[start:stop]]})


def _walk_text(result: Walk) -> list[str]:
    def line(it: Reached) -> str:
        arrow = f"-{it['type']}->" if it["direction"] == "outbound" else f"<-{it['type']}-"
        note = f" ({it['note']})" if it["note"] else ""
        said = " ".join(f"{it['via']} {arrow} {it['name']}{note}: {it['text']}".split())
        return "  " * (it["depth"] - 1) + said.removesuffix(":")

    return [line(it) for it in result["steps"]] or ["no links"] * (not result["total"])


Direction = Annotated[Literal["both", "outbound", "inbound"], about("Which way to follow links.")]


class Traverse(Request):
    chunk_id: Id
    depth: Depth = 2
    direction: Direction = "both"
    type: Type | None = None


@operation("memory.traverse", Traverse, command="memory traverse", positional=("chunk_id",), text=_walk_text)
def traverse(context: Context, request: Traverse) -> Items[Walk]:
    """The records that links lead to from one, breadth first."""
    start = context.store.require(context.tenant, request.chunk_id)
    among = [
        it for it in context.store.of_kind(context.tenant, *CONTENT_KINDS) if it.status not in ("deleted", "rejected")
    ]
    return _walk(links.traverse(start, among, request.depth, request.direction, request.type))


class Related(Request):
    name: StashName
    palace: InPalace | None = None


class StashGraph(Request):
    name: StashName
    depth: Depth = 3
    direction: Direction = "both"
    palace: InPalace | None = None


@operation("palace.related", Related, command="palace related", positional=("name",), text=_walk_text)
def related(context: Context, request: Related) -> Items[Walk]:
    """The stashes linked to one, either way."""
    return _walk(
        links.traverse(
            require_stash(context, request.palace, request.name), stashes(context, request.palace), 1, "both"
        )
    )


@operation("palace.graph", StashGraph, command="palace graph", positional=("name", "depth"), text=_walk_text)
def stash_graph(context: Context, request: StashGraph) -> Items[Walk]:
    """The stashes that links lead to from one, breadth first."""
    start = require_stash(context, request.palace, request.name)
    return _walk(links.traverse(start, stashes(context, request.palace), request.depth, request.direction))
