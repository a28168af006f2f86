"""Declares the arguments that the maintenance operations share."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Annotated, Any

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.operations.registry import about
from graphmind.render.budget import Renderer, as_text

File = Annotated[str, about("A file.", min_length=1, max_length=4096)]


Output = Annotated[
    str, about("Also write the whole report to this file, as JSON if its name ends in .json.", min_length=1)
]


ProjectDir = Annotated[
    str, about("A folder in the workspace. For another workspace, use -C.", advanced=True, min_length=1)
]


Days = Annotated[
    int, about("Only records deleted, superseded or expired this many days ago; 0 counts as 1.", ge=0, le=10**5)
]


Age = Annotated[str, about("In place of --older-than-days: any length of time, such as 2h or 0.")]


def markdown_format(text: Callable[[Any], list[str]]) -> dict[str, Renderer]:
    return {"markdown": as_text(text)}


def check_project_dir(context: Context, folder: str | None) -> None:
    """Refuse a `project_dir` argument that is not a folder in the workspace."""
    if folder is None:
        return
    path = context.path(folder)
    if os.path.isabs(path) or not (context.root / path).is_dir():
        raise UsageError(f"{folder} is not in the workspace {context.root}; use `graphmind -C {folder} ...`")
