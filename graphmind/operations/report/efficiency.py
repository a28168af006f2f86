"""Declares `report efficiency`, which shows what graphmind's answers have cost."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.sessions.costs import Costs, cost_report, costs_text
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items


class Efficiency(Request):
    session_id: Annotated[str, about("Only this session.", "--session", max_length=200)] | None = None


@operation("report.efficiency", Efficiency, command="report efficiency", text=costs_text)
def efficiency(context: Context, request: Efficiency) -> Items[Costs]:
    """Show calls, latency and tokens by operation and session.

    The size of the files behind the answers is beside them.
    """
    return cost_report(context, request.session_id)
