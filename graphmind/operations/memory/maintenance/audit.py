"""Declares `memory audit`, which reports how large the memory is and how much of it is of little use."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.maintenance.audit import AuditResult, audit_memory, audit_text
from graphmind.memory.maintenance.report_output import write_report
from graphmind.memory.maintenance.scope import tenants_to_survey
from graphmind.operations.memory.maintenance.arguments import Output, markdown_format
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items


class MemoryReportRequest(Request, kw_only=True):
    """Holds the arguments that `memory audit` and `memory cleanup-plan` share."""

    top_projects: Annotated[int, about("How many projects of each tenant to list.", ge=1, le=MAX_COUNT)] = 15
    output: Output | None = None
    page_size: Annotated[int, about("At most this many items on a page; 0 for no limit.", advanced=True, ge=0)] = 0


class Audit(MemoryReportRequest, kw_only=True):
    duplicate_examples: Annotated[int, about("How many groups of duplicates to name.", ge=0, le=100)] = 5
    strict: Annotated[
        bool, about("This has no effect: an unreadable record always fails the audit.", advanced=True)
    ] = False


@operation("memory.audit", Audit, command="memory audit", text=audit_text, formats=markdown_format(audit_text))
def audit(context: Context, request: Audit) -> Items[AuditResult]:
    """Report the memory's size, age, duplicates and noise, by tenant and project.

    For the audit log, see `memory log`.
    """
    tenants = tenants_to_survey(context, request.tenant_id)
    items = audit_memory(context, tenants, request.project_id, request.duplicate_examples, request.top_projects)
    return write_report(context, request.output, replace(items, limit=request.page_size or None), audit_text)
