"""Declares `report efficiency`, which shows how much time and how many tokens graphmind's answers have taken."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.sessions.costs import Costs, cost_report, costs_text
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items


class EfficiencyRequest(Request):
    session_id: Annotated[str, about("Only this session.", "--session", max_length=200)] | None = None


@operation("report.efficiency", EfficiencyRequest, command="report efficiency", text=costs_text)
def efficiency(context: Context, request: EfficiencyRequest) -> Items[Costs]:
    """Show calls, latency and tokens by operation and session.

    For comparison, it also shows the size in tokens of the files that the answers came from.
    """
    return cost_report(context, request.session_id)
