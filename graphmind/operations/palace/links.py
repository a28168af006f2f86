"""Declares the operations that add, remove and follow links between stashes, which are results saved under names.

They work like the `memory` operations on links, but take a stash's name in place of a record's id.
"""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.memory.notes.links import traverse
from graphmind.memory.palace.stashes import require_stash, stashes_in
from graphmind.memory.views.links import Traversal, traversal_items, traversal_lines
from graphmind.operations.memory.arguments import Depth
from graphmind.operations.memory.links import (
    Direction,
    FindRecord,
    LinkRequest,
    LinkResult,
    UnlinkRequest,
    add_links,
    remove_links,
)
from graphmind.operations.palace.arguments import PalaceName, StashName
from graphmind.operations.registry import Request, operation
from graphmind.render.budget import Items
from graphmind.render.results import key_value_lines


class LinkStashesRequest(LinkRequest, kw_only=True):
    palace: PalaceName | None = None


class UnlinkStashesRequest(UnlinkRequest, kw_only=True):
    palace: PalaceName | None = None


def _stash_finder(palace: str | None) -> FindRecord:
    return lambda context, name: require_stash(context, palace, name)


@operation(
    "palace.link",
    LinkStashesRequest,
    command="palace link",
    positional=("from", "to", "type", "note"),
    text=key_value_lines,
    writes=True,
)
def link_stashes(context: Context, request: LinkStashesRequest) -> Items[LinkResult]:
    """Link one stash to another."""
    return add_links(context, request, _stash_finder(request.palace))


@operation(
    "palace.unlink",
    UnlinkStashesRequest,
    command="palace unlink",
    positional=("from", "to"),
    text=key_value_lines,
    writes=True,
)
def unlink_stashes(context: Context, request: UnlinkStashesRequest) -> Items[LinkResult]:
    """Remove the links from one stash to another."""
    return remove_links(context, request, _stash_finder(request.palace))


class RelatedRequest(Request):
    name: StashName
    palace: PalaceName | None = None


class StashGraphRequest(Request):
    name: StashName
    depth: Depth = 3
    direction: Direction = "both"
    palace: PalaceName | None = None


@operation("palace.related", RelatedRequest, command="palace related", positional=("name",), text=traversal_lines)
def related(context: Context, request: RelatedRequest) -> Items[Traversal]:
    """List the stashes that are directly linked to a stash, in either direction."""
    return stash_graph.function(context, StashGraphRequest(request.name, depth=1, palace=request.palace))


@operation(
    "palace.graph", StashGraphRequest, command="palace graph", positional=("name", "depth"), text=traversal_lines
)
def stash_graph(context: Context, request: StashGraphRequest) -> Items[Traversal]:
    """Follow the links of a stash, and list the stashes that they lead to, the nearest first."""
    start = require_stash(context, request.palace, request.name)
    return traversal_items(traverse(start, stashes_in(context, request.palace), request.depth, request.direction))
