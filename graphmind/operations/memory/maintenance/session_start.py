"""Declares `memory session-start`, which runs `memory consolidate` and then `memory-md`.

The command comes from the memory tool memd. It is meant for a hook that runs when a coding agent's session starts.
"""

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
    consolidate: Annotated[bool, about("Merge similar notes if at least 10 notes are new.")] = True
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
    # A consolidation is mentioned if it made lessons (merged notes), or if it runs in the background with a log.
    if consolidation and (consolidation["lessons"] or "log" in consolidation):
        lines += consolidation_text(consolidation)[:1]
    return lines + result["warnings"]


@operation("memory.session_start", SessionStart, command="memory session-start", text=_text, writes=True)
def session_start(context: Context, request: SessionStart) -> Items[SessionStartResult]:
    """Merge similar notes if enough notes are new, and then rewrite memory.md."""
    check_project_dir(context, request.project_dir)
    consolidation, memory_md, warnings = None, None, []
    if request.consolidate:
        # Every consolidator except the built-in one asks a model, and a session should not wait for the model's answer.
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
