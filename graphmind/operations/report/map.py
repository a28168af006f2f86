"""Declares `map`, which shows a project at a glance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from msgspec import field

from graphmind.memory.context import Context
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items
from graphmind.render.positions import Position
from graphmind.reports.map.result import Map, map_markdown, map_text


class MapRequest(Request):
    focus: Annotated[list[str], about("Files, folders, symbols or a question to centre on.", max_length=100)] = field(
        default_factory=list
    )
    on: Annotated[list[str], about("The same as --focus.", advanced=True, max_length=100)] = field(default_factory=list)


def _positions(result: Map) -> Iterator[Position]:
    for subsystem in result.get("subsystems", ()):
        for symbol in subsystem.get("symbols", ()):
            yield Position(symbol["file_path"], symbol["line"], defines=True)


@operation(
    "report.map",
    MapRequest,
    command="map",
    positional=("on",),
    # The map writes its own last lines, so `formats` replaces the standard text renderer.
    text=lambda result: [],
    formats={"text": map_text, "llm": map_text, "markdown": map_markdown},
    positions=_positions,
)
def project_map(context: Context, request: MapRequest) -> Items[Map]:
    """Show the project at a glance: manifests, commands, entry points, subsystems and key signatures."""
    from graphmind.reports.map.builder import build_map

    focus = [term.strip() for term in (*request.on, *request.focus) if term.strip()]
    max_tokens = request.max_tokens or DEFAULT_TOKENS
    return build_map(context, focus, request.offset, None if request.all else max_tokens)
