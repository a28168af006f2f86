"""Declares `report panoramic`, which lists the riskiest modules, import cycles, subsystems and unused code."""

from __future__ import annotations

from typing import Annotated, Literal

from graphmind.memory.context import Context
from graphmind.operations.graph.arguments import Scope
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items
from graphmind.reports.health.panoramic_result import Report, report_markdown, report_text

Section = Literal["modules", "cycles", "subsystems", "unused"]


class PanoramicRequest(Request):
    scope: Scope | None = None
    top_n: (
        Annotated[int, about("List up to this many modules before the other sections.", ge=1, le=MAX_COUNT)] | None
    ) = None
    sections: Annotated[list[Section], about("Only these sections.", "--section")] = []  # noqa: RUF012


@operation(
    "report.panoramic",
    PanoramicRequest,
    command="report panoramic",
    positional=("scope",),
    text=report_text,
    formats={"markdown": report_markdown},
)
def panoramic(context: Context, request: PanoramicRequest) -> Items[Report]:
    """List the riskiest modules, import cycles, subsystems, and code that nothing refers to."""
    from graphmind.reports.health.panoramic import build_report

    return build_report(context, request.scope, request.top_n, request.sections)
