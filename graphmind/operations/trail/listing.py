"""Declares `trail list`, which lists the saved investigations (trails)."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import field

from graphmind.base.unicode import folded
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.sessions.trails import current_trails, locate_trail
from graphmind.memory.views.trails import TrailView, trail_title, trail_view
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged


class ListTrailsRequest(Request):
    filter_agent_id: Annotated[str, about("Only trails by this author.", "--agent-id", "--author")] | None = None
    filter_status: (
        Annotated[Literal["saved", "stale", "merged"], about("Only trails with this status.", "--status")] | None
    ) = None
    filter_tags: Annotated[list[str], about("Only trails with any of these tags.", "--tag", "--tags")] = field(
        default_factory=list
    )


class TrailList(Paged):
    trails: list[TrailView]


@operation(
    "trail.list",
    ListTrailsRequest,
    command="trail list",
    text=lambda result: list(map(trail_title, result["trails"])) if result["total"] else ["no trails"],
)
def list_trails(context: Context, request: ListTrailsRequest) -> Items[TrailList]:
    """List the saved trails, the latest first. A trail is stale if any of its symbols has changed."""
    tags = set(map(folded, parse_tags(request.filter_tags)))
    records = [
        record
        for record in current_trails(context)
        if request.filter_agent_id in (None, record.author)
        and request.project_id in (None, record.project)
        and (not tags or not tags.isdisjoint(map(folded, record.tags)))
    ]
    if request.filter_status:
        records = [
            record for record in records if trail_view(locate_trail(context, record))["status"] == request.filter_status
        ]
    return Items(
        len(records),
        lambda start, stop: {"trails": [trail_view(locate_trail(context, record)) for record in records[start:stop]]},
    )
