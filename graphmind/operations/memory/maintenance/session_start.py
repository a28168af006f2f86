"""Declares memd's `session-start`, which is `memory consolidate` followed by `memory-md`, for a host's hook."""

from __future__ import annotations

from typing import Annotated

from graphmind.base.errors import UsageError
from graphmind.memory.briefing.memory_md import MemoryMdOptions, MemoryMdResult, write_memory_md
from graphmind.memory.context import Context
from graphmind.memory.maintenance.consolidate import (
    BUILTIN,
    ConsolidationOptions,
    ConsolidationResult,
    consolidation_text,
    consolidator_name,
    run_consolidation,
)
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.arguments import ProjectDir, check_project_dir
from graphmind.operations.registry import about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged, pluralize
from graphmind.render.results import single_result


class SessionStart(WriteRequest, kw_only=True):
    consolidate: Annotated[bool, about("Consolidate if 10 notes are new.")] = True
    project_dir: ProjectDir | None = None


class SessionStartResult(Paged):
    tenant_id: str
    project_id: str | None
    memory_md: MemoryMdResult | None
    consolidation: ConsolidationResult | None
    warnings: list[str]


def _text(result: SessionStartResult) -> list[str]:
    memory_md, consolidation = result["memory_md"], result["consolidation"]
    lines = [f"wrote {pluralize(memory_md['takeaways'], 'takeaway')} to {memory_md['output']}"] if memory_md else []
    if consolidation and (consolidation["lessons"] or "log" in consolidation):
        lines += consolidation_text(consolidation)[:1]
    return lines + result["warnings"]


@operation("memory.session_start", SessionStart, command="memory session-start", text=_text, writes=True)
def session_start(context: Context, request: SessionStart) -> Items[SessionStartResult]:
    """Consolidate if enough notes are new, and then rewrite memory.md."""
    check_project_dir(context, request.project_dir)
    consolidation, memory_md, warnings = None, None, []
    if request.consolidate:
        # Any consolidator but the built-in one asks a model, and a session should not wait for that.
        background = consolidator_name(None) != BUILTIN
        consolidation = run_consolidation(
            context, ConsolidationOptions(author=request.author, project_id=request.project_id, background=background)
        )
    try:
        memory_md = write_memory_md(context, MemoryMdOptions(max_tokens=request.max_tokens or DEFAULT_TOKENS))
    except UsageError as error:
        warnings.append(str(error))
    return single_result(
        {
            "tenant_id": context.tenant,
            "project_id": context.project or None,
            "memory_md": memory_md,
            "consolidation": consolidation,
            "warnings": warnings,
        }
    )
