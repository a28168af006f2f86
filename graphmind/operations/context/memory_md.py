"""Declares `memory-md`, which writes a file of takeaways: the records most worth reading before a session starts."""

from __future__ import annotations

import os
from typing import Annotated

from graphmind.memory.briefing.memory_md import MemoryMdOptions, MemoryMdResult, memory_md_text, write_memory_md
from graphmind.memory.context import Context
from graphmind.operations.context.agent_context import Output
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items
from graphmind.render.results import single_result


class MemoryMd(Request):
    output: Output = "memory.md"
    project_dir: Annotated[
        str, about("The folder that a relative output path starts from.", advanced=True, max_length=4096)
    ] = ""
    explain_output: (
        Annotated[str, about("A JSON file for each record's score, and why it was chosen or not.", max_length=4096)]
        | None
    ) = None
    candidate_k: Annotated[int, about("How many records that file explains.", advanced=True, ge=1, le=MAX_COUNT)] = 1000
    cross_tenant: Annotated[bool, about("Add other tenants' consolidated notes of priority 8 or more.")] = False
    project_limit: Annotated[int, about("How many takeaways from this project.", ge=0, le=1000)] = 10
    global_limit: Annotated[int, about("How many takeaways from the rest of the tenant.", ge=0, le=1000)] = 2
    cross_tenant_limit: Annotated[
        int, about("How many takeaways from other tenants.", advanced=True, ge=0, le=1000)
    ] = 5


@operation("context.memory_md", MemoryMd, command="memory-md", text=memory_md_text, writes=True)
def memory_md(context: Context, request: MemoryMd) -> Items[MemoryMdResult]:
    """Write the records most worth reading to memory.md. A file that a person wrote or edited is never replaced."""
    options = MemoryMdOptions(
        output=os.path.join(request.project_dir, request.output) if request.output.strip() else "",
        explain_output=request.explain_output,
        max_explained=None if request.all else request.candidate_k,
        max_tokens=None if request.all else request.max_tokens or DEFAULT_TOKENS,
        project_limit=request.project_limit,
        tenant_limit=request.global_limit,
        cross_tenant_limit=request.cross_tenant_limit if request.cross_tenant else None,
    )
    return single_result(write_memory_md(context, options))
