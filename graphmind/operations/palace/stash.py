"""Declares the operations that save and read stashes.

A stash is the result of a search or of a command such as `callers`, saved under a name. Each place in the code that a
stash holds is called a node. A palace is a collection of stashes.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import asdict

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.palace.stashes import (
    MAX_NODES,
    SaveResult,
    capture_node,
    related_nodes,
    require_stash,
    save_stash,
    stashes_in,
)
from graphmind.memory.palace.views import (
    StashDetails,
    StashList,
    save_result_lines,
    stash_details,
    stash_details_lines,
    stash_list_lines,
    stash_summary,
)
from graphmind.operations.catalog import find_operation
from graphmind.operations.common_arguments import apply_common_arguments
from graphmind.operations.memory.arguments import Tags, Ttl
from graphmind.operations.palace.arguments import PalaceName, PalaceWriteRequest, StashName
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, as_json
from graphmind.render.positions import Position
from graphmind.render.results import key_value_lines, single_result

TagFilter = Annotated[list[str], about("Only stashes with all of these tags.", "--tag", "--tag-filter")]


class SeekNode(Struct):
    """Holds one match that an earlier call of `seek` returned."""

    path: str
    match_line: int
    match_text: str = ""
    context_before: list[str] = []
    context_after: list[str] = []


class StashRequest(PalaceWriteRequest):
    name: StashName
    note: Annotated[str, about("What the stash is for.", max_length=10_000)] = ""
    pattern: Annotated[str, about("Stash what seek finds for this.")] | None = None
    in_: Annotated[list[str], about("Where seek looks.")] = field(default_factory=list, name="in")
    effort: Annotated[str, about("How much context seek keeps.")] | None = None
    operation: Annotated[str, about("Stash the result of this operation, such as callers.")] = "seek"
    arguments: Annotated[dict[str, Any], about("The arguments for `operation`.")] = field(default_factory=dict)
    nodes: Annotated[list[SeekNode], about("Stash these nodes from an earlier seek.", max_length=MAX_NODES)] | None = (
        None
    )
    tags: Tags = field(default_factory=list)
    replace: Annotated[bool, about("Replace a stash of that name, rather than merge with it.")] = False
    locations: Annotated[bool, about("Keep no context, only the places.")] = False
    ttl: Ttl | None = None


class _Selection(NamedTuple):
    """Holds the places to stash."""

    positions: list[Position]
    search_nodes: list[dict[str, Any]]  # There is one for each position, or none if the operation is not a search.
    origin: str


def _select(context: Context, request: StashRequest) -> _Selection:
    """Return the places to stash. They are the request's own nodes, or else the results of the operation it names."""
    shorthand = {"pattern": request.pattern, "in": request.in_, "effort": request.effort}
    arguments = {name: value for name, value in shorthand.items() if value} | request.arguments
    if request.nodes is not None:
        if arguments or request.operation != "seek":
            raise UsageError("give either nodes, or a pattern or operation to run, not both")
        positions = [Position(node.path, node.match_line) for node in request.nodes]
        return _Selection(positions, list(map(asdict, request.nodes)), "")

    source_operation = find_operation(request.operation)
    if source_operation.positions is None:
        raise UsageError(f"{source_operation.name} gives no places in the code, so it cannot be stashed")
    source_request = source_operation.parse(arguments)
    apply_common_arguments(context, source_operation, source_request)
    items = source_operation.function(context, source_request)
    # The token budget limits what is printed, not what is stashed.
    count = min(items.total, getattr(source_request, "max_nodes", None) or items.total)
    if count > MAX_NODES:
        raise UsageError(
            f"that gives {count:,} results, and a stash may hold {MAX_NODES:,}; narrow it or set max_nodes"
        )
    result = items.build(0, count)
    if "not_found" in result:
        raise UsageError(f"nothing is named {result['not_found']}, so nothing was stashed")
    return _Selection(
        list(source_operation.positions(result)),
        result.get("nodes", []),
        f"{source_operation.command} {as_json(arguments)}",
    )


@operation(
    "palace.stash",
    StashRequest,
    command="palace stash",
    positional=("name", "note"),
    text=save_result_lines,
    writes=True,
)
def stash(context: Context, request: StashRequest) -> Items[SaveResult]:
    """Save the result of a search, or of a command such as callers, under a name. Each also takes --stash NAME."""
    positions, search_nodes, origin = _select(context, request)
    nodes = []
    for index, position in enumerate(positions):
        search_node = search_nodes[index] if search_nodes else None
        nodes.append(capture_node(context, position, search_node, with_context=not request.locations))
    result = save_stash(
        context,
        request.author,
        request.palace,
        request.name,
        nodes,
        note=request.note,
        tags=parse_tags(request.tags),
        ttl_ms=duration_ms(request.ttl) if request.ttl else None,
        replace=request.replace,
        origin=origin,
    )
    return single_result(result)


class GrowRequest(PalaceWriteRequest):
    name: StashName
    by: Annotated[Literal["callers", "callees"], about("What to add, through resolved calls.")] = "callers"
    depth: Annotated[int, about("How many calls away.", ge=1, le=20)] = 1


@operation(
    "palace.grow", GrowRequest, command="palace grow", positional=("name", "by"), text=save_result_lines, writes=True
)
def grow(context: Context, request: GrowRequest) -> Items[SaveResult]:
    """Add to a stash the callers or the callees of its symbols."""
    nodes = related_nodes(context, require_stash(context, request.palace, request.name), request.by, request.depth)
    return single_result(save_stash(context, request.author, request.palace, request.name, nodes))


class ListStashesRequest(Request, kw_only=True):
    tags: TagFilter = field(default_factory=list)
    palace: PalaceName | None = None


@operation("palace.list", ListStashesRequest, command="palace list", text=stash_list_lines)
def list_stashes(context: Context, request: ListStashesRequest) -> Items[StashList]:
    """List the stashes, the most recently updated first."""
    tags = parse_tags(request.tags)
    stashes = [record for record in stashes_in(context, request.palace) if has_tags(record, tags)]
    return Items(len(stashes), lambda start, stop: {"stashes": list(map(stash_summary, stashes[start:stop]))})


class GetStashRequest(Request):
    name: StashName
    with_nodes: Annotated[bool, about("Also each node's text, as it was stashed.", "--full")] = False
    palace: PalaceName | None = None


@operation("palace.get", GetStashRequest, command="palace get", positional=("name",), text=stash_details_lines)
def get(context: Context, request: GetStashRequest) -> Items[StashDetails]:
    """Show where each node of a stash is now, whether it has changed, and the edges among the nodes' symbols."""
    return stash_details(context, require_stash(context, request.palace, request.name), with_text=request.with_nodes)


class DropRequest(PalaceWriteRequest):
    name: StashName


class DropResult(Paged):
    dropped: bool


@operation("palace.drop", DropRequest, command="palace drop", positional=("name",), text=key_value_lines, writes=True)
def drop(context: Context, request: DropRequest) -> Items[DropResult]:
    """Erase a stash."""
    with context.transaction(request.author) as transaction:
        transaction.erase("drop", require_stash(context, request.palace, request.name), request.name)
    return single_result({"dropped": True})
