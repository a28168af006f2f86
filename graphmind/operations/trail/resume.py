"""Declares `trail resume`, which shows a saved investigation (a trail) and which of its code has changed since."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.sessions.trails import find_trail, locate_trail
from graphmind.memory.views.trails import (
    ResumedTrail,
    resume_trail,
    resumed_positions,
    resumed_trail_text,
)
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items

# Each text in a trail is cut to this many characters: the first number by default, and the second with `--all`.
_DEFAULT_TEXT_CHARS = 600
_FULL_TEXT_CHARS = 20_000


class ResumeTrailRequest(Request):
    trail_id: Annotated[str, about("A trail's id or label; by default the latest.", max_length=200)] = ""


@operation(
    "trail.resume",
    ResumeTrailRequest,
    command="trail resume",
    positional=("trail_id",),
    text=resumed_trail_text,
    positions=resumed_positions,
)
def resume(context: Context, request: ResumeTrailRequest) -> Items[ResumedTrail]:
    """Show a trail, with the symbols that have changed since it was saved and the conclusions based on them."""
    located_trail = locate_trail(context, find_trail(context, request.trail_id))
    return resume_trail(located_trail, width=_FULL_TEXT_CHARS if request.all else _DEFAULT_TEXT_CHARS)
