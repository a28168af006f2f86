"""Declares the operations that add, remove and follow links between records."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.notes import links
from graphmind.memory.records import CONTENT_KINDS, Record
from graphmind.memory.views.links import Traversal, traversal_items, traversal_lines
from graphmind.operations.memory.arguments import Depth, Id, WriteRequest
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result

Endpoint = Annotated[str, about("A record's id or, for the palace commands, a stash's name.", max_length=200)]
LinkType = Annotated[
    str, about("Any word, such as SOLVES, CAUSES or depends-on.", "--relation-type", min_length=1, max_length=100)
]
Direction = Annotated[Literal["both", "outbound", "inbound"], about("Which way to follow links.")]

# A function of this type returns the record that an id or a name stands for.
FindRecord = Callable[[Context, str], Record]


class UnlinkRequest(WriteRequest):
    from_: Endpoint = field(name="from")
    to: Endpoint
    type: LinkType | None = None
    bidirectional: Annotated[bool, about("Do the same in the opposite direction.")] = False


class LinkRequest(UnlinkRequest):
    note: Annotated[str, about("What the link is about.", max_length=10_000)] = ""


class LinkResult(Paged):
    linked: bool
    changed: int  # This counts the links that were added or removed.


def _find_by_id(context: Context, record_id: str) -> Record:
    return context.store.require(context.tenant, record_id)


def _endpoint_pairs(context: Context, request: UnlinkRequest, find: FindRecord) -> list[tuple[Record, Record]]:
    source, target = find(context, request.from_), find(context, request.to)
    return [(source, target), (target, source)] if request.bidirectional else [(source, target)]


def add_links(context: Context, request: LinkRequest, find: FindRecord) -> Items[LinkResult]:
    with context.transaction(request.author) as transaction:
        pairs = _endpoint_pairs(context, request, find)
        for source, target in pairs:
            links.link(transaction, source, target, request.type or "RELATED_TO", request.note)
    return single_result({"linked": True, "changed": len(pairs)})


def remove_links(context: Context, request: UnlinkRequest, find: FindRecord) -> Items[LinkResult]:
    with context.transaction(request.author) as transaction:
        pairs = _endpoint_pairs(context, request, find)
        removed = sum(links.unlink(transaction, source, target, request.type) for source, target in pairs)
    return single_result({"linked": False, "changed": removed}, exit_code=0 if removed else 1)


@operation(
    "memory.link",
    LinkRequest,
    command="memory link",
    positional=("from", "to", "type"),
    text=key_value_lines,
    writes=True,
)
def link(context: Context, request: LinkRequest) -> Items[LinkResult]:
    """Link one record to another."""
    return add_links(context, request, _find_by_id)


@operation(
    "memory.unlink",
    UnlinkRequest,
    command="memory unlink",
    positional=("from", "to", "type"),
    text=key_value_lines,
    writes=True,
)
def unlink(context: Context, request: UnlinkRequest) -> Items[LinkResult]:
    """Remove the links from one record to another. Give a type to remove only the link of that type."""
    return remove_links(context, request, _find_by_id)


class TraverseRequest(Request):
    chunk_id: Id
    depth: Depth = 2
    direction: Direction = "both"
    type: LinkType | None = None


@operation(
    "memory.traverse", TraverseRequest, command="memory traverse", positional=("chunk_id",), text=traversal_lines
)
def traverse(context: Context, request: TraverseRequest) -> Items[Traversal]:
    """Follow the links of a record, and list the records that they lead to, the nearest first."""
    start = _find_by_id(context, request.chunk_id)
    records = context.store.of_kind(context.tenant, *CONTENT_KINDS)
    reachable = [record for record in records if record.status not in ("deleted", "rejected")]
    return traversal_items(links.traverse(start, reachable, request.depth, request.direction, request.type))
