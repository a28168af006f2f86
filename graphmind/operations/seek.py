"""Declares `seek`, the search of the workspace's text."""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.operations.registry import operation
from graphmind.operations.seek_request import SeekRequest
from graphmind.render.budget import Items
from graphmind.render.positions import Position
from graphmind.search.formats import FORMATS, SeekResult, text_lines
from graphmind.search.seek import seek_within


def positions(result: SeekResult) -> list[Position]:
    return [Position(node["path"], node["match_line"]) for node in result["nodes"]]


@operation(
    "seek",
    SeekRequest,
    command="seek",
    positional=("pattern", "paths"),
    text=text_lines,
    formats=FORMATS,
    positions=positions,
)
def seek(context: Context, request: SeekRequest) -> Items[SeekResult]:
    """Search the text, like ripgrep, but ranked: definitions first, each match with its enclosing symbol."""
    return seek_within(context, request, None)
