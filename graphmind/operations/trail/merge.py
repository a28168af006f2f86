"""Declares `trail merge`, which joins several saved investigations (trails) into one."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.sessions.trail_merge import MergeResult, merge_and_store, merge_text
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.operations.trail.save import Label
from graphmind.render.budget import Items
from graphmind.render.results import single_result


class MergeTrailsRequest(WriteRequest):
    trail_ids: Annotated[list[str], about("The trails, by id or label.", min_length=2, max_length=20)]
    label: Label | None = None


@operation(
    "trail.merge", MergeTrailsRequest, command="trail merge", positional=("trail_ids",), text=merge_text, writes=True
)
def merge_trails(context: Context, request: MergeTrailsRequest) -> Items[MergeResult]:
    """Join trails into a new one, and say where they conflict or connect. The original trails are kept."""
    return single_result(merge_and_store(context, request.trail_ids, request.label or "", request.author))
