"""Declares the `scope` argument that `export`, `view` and `report panoramic` share."""

from __future__ import annotations

from typing import Annotated

from graphmind.operations.registry import about

Scope = Annotated[str, about("A folder, a file, the start of a path, or a subsystem's key.", max_length=4096)]
