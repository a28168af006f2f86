"""Declares `path`, which shows how one symbol reaches another."""

from __future__ import annotations

from typing import Annotated

from graphmind.impact.path_result import PathResult, path_text
from graphmind.memory.context import Context
from graphmind.navigate.lookup import definition_positions, or_not_found
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.positions import Position


class FindPath(Request):
    source: Annotated[str, about("The symbol or file to start from.", max_length=4096)]
    target: Annotated[str, about("The symbol or file to reach.", max_length=4096)]
    certain: Annotated[bool, about("Follow only calls that are certain.", advanced=True)] = False


def _positions(result: PathResult) -> list[Position]:
    ends = [result["source"], result["target"]] if result["found"] else []
    return [Position(step["file_path"], step["line"]) for step in result["steps"]] + definition_positions(ends)


@operation(
    "code.path",
    FindPath,
    command="path",
    positional=("source", "target"),
    text=or_not_found(path_text),
    positions=_positions,
)
def find_path(context: Context, request: FindPath) -> Items[PathResult]:
    """Find the shortest chain of calls from one symbol to another. A certain chain wins over a possible one."""
    from graphmind.impact.path import answer_path

    return answer_path(context, request.source, request.target, possible=not request.certain, exhaustive=request.all)
