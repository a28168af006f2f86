"""Declares `memory maintenance`, which frees disk space."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.maintenance.free_space import MaintenanceResult, free_space, maintenance_text
from graphmind.operations.memory.arguments import DryRun
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.results import single_result


class Maintenance(Request, kw_only=True):
    dry_run: DryRun = False
    aggressive: Annotated[bool, about("Also drop records' earlier versions, and vectors of code that is gone.")] = False


@operation("memory.maintenance", Maintenance, command="memory maintenance", text=maintenance_text, writes=True)
def maintenance(context: Context, request: Maintenance) -> Items[MaintenanceResult]:
    """Free disk space: the memory file's free blocks, unused vectors, and what killed processes left behind."""
    return single_result(free_space(context, dry_run=request.dry_run, aggressive=request.aggressive))
