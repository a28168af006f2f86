"""Declares `memory cleanup-plan`, which lists what could be removed from the memory and changes nothing."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.maintenance.cleanup_plan import CleanupPlanResult, PlanOptions, plan_cleanup, plan_text
from graphmind.memory.maintenance.report_output import write_report
from graphmind.operations.memory.maintenance.arguments import Age, Days, ProjectDir, check_project_dir, markdown_format
from graphmind.operations.memory.maintenance.audit import MemoryReportRequest
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items
from graphmind.state.workspace_root import FOLDER


class CleanupPlan(MemoryReportRequest, kw_only=True):
    archive_dir: Annotated[str, about(f"Where the listed commands put archives; by default {FOLDER}/archives.")] = ""
    older_than_days: Days = 30
    older_than: Age | None = None
    candidate_limit: Annotated[int, about("How many records one purge takes, up to 10,000.", ge=1, le=MAX_COUNT)] = 1000
    project_dir: ProjectDir | None = None


@operation(
    "memory.cleanup_plan",
    CleanupPlan,
    command="memory cleanup-plan",
    text=plan_text,
    formats=markdown_format(plan_text),
)
def cleanup_plan(context: Context, request: CleanupPlan) -> Items[CleanupPlanResult]:
    """List what could be purged, merged or archived, with the commands that would do it. Nothing is changed."""
    check_project_dir(context, request.project_dir)
    options = PlanOptions(
        tenant_id=request.tenant_id,
        project_id=request.project_id,
        archive_dir=request.archive_dir,
        older_than_days=request.older_than_days,
        older_than=request.older_than,
        candidate_limit=request.candidate_limit,
        top_projects=request.top_projects,
    )
    items = replace(plan_cleanup(context, options), limit=request.page_size or None)
    return write_report(context, request.output, items, plan_text)
