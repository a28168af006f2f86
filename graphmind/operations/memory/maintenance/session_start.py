"""memd's `session-start`, for a host's hook."""

from __future__ import annotations

from typing import Annotated

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.operations.context.memory_md import MemoryMd, Refreshed, write_memory_md
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance import consolidate
from graphmind.operations.memory.maintenance.common import ProjectDir, check_project_dir
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result


class SessionStart(WriteRequest, kw_only=True):
    consolidate: Annotated[bool, about("Consolidate if 10 notes are new.")] = True
    project_dir: ProjectDir | None = None


class Started(Paged):
    tenant_id: str
    project_id: str | None
    memory_md: Refreshed | None
    consolidation: consolidate.Consolidated | None
    warnings: list[str]


def _text(result: Started) -> list[str]:
    page, run = result["memory_md"], result["consolidation"]
    lines = [f"wrote {pluralize(page['takeaways'], 'takeaway')} to {page['output']}"] if page else []
    lines += consolidate.consolidated_text(run)[:1] if run and (run["lessons"] or "log" in run) else []
    return lines + result["warnings"]


@operation("memory.session_start", SessionStart, command="memory session-start", text=_text, writes=True)
def session_start(context: Context, request: SessionStart) -> Items[Started]:
    """Consolidate if enough notes are new, and then rewrite memory.md."""
    check_project_dir(context, request.project_dir)
    run, page, warnings = None, None, []
    if request.consolidate:
        asked = consolidate.Consolidate(author=request.author, project_id=request.project_id)
        # A session should not wait for a model.
        asked.background = consolidate.consolidator_of(asked) != consolidate.BUILTIN
        run = consolidate.run(context, asked)
    try:
        page = write_memory_md(context, MemoryMd(max_tokens=request.max_tokens, project_id=request.project_id))
    except UsageError as error:
        warnings.append(str(error))
    return single_result(
        {
            "tenant_id": context.tenant,
            "project_id": context.project or None,
            "memory_md": page,
            "consolidation": run,
            "warnings": warnings,
        }
    )
