"""Declares the argument that the operations on one symbol have in common."""

from typing import Annotated

from graphmind.operations.registry import about

Name = Annotated[str, about("A symbol: save, Model.save, pkg.mod.Model.save or path:LINE[:COL].", max_length=4096)]
