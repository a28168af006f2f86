"""Defines the positions in the code that an answer shows, so that notes can be attached to them."""

from __future__ import annotations

from typing import NamedTuple


class Position(NamedTuple):
    """A line of a file that a result shows."""

    path: str
    line: int
    defines: bool = False  # If true, the position stands for the whole definition whose name is on this line.
