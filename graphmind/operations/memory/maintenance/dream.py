"""Declares `memory compact` and `memory dream`, two commands that come from the memory tool memd.

Both free disk space, and list digests, which are computed summaries of the tasks' records. `dream` also supersedes
duplicates.
"""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec
from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.maintenance.dream import (
    ROLES_BY_MODE,
    DigestView,
    DreamOptions,
    DreamResult,
    PhysicalOptions,
    digest_lines,
    digest_views,
    dream_text,
    run_dream,
)
from graphmind.memory.maintenance.free_space import (
    JournalSizes,
    compact_journal,
    is_worth_compacting,
    journal_line,
)
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result

Mode = Literal[
    "generic", "brief_project", "resume_task", "find_failures", "find_decisions", "find_evidence", "find_highlights"
]
Modes = Annotated[list[Mode], about("Which digests to list.", "--digest-mode")]
IgnoredDays = Annotated[
    int,
    about("It has no effect, as in memd. `memory purge` removes records by age.", advanced=True, ge=0, le=MAX_COUNT),
]


class Compact(Request, kw_only=True):
    force: Annotated[bool, about("Compact the memory file even if little would be freed.")] = False
    digest_modes: Modes = field(default_factory=list)
    force_digest_rebuild: Annotated[
        bool, about("This has no effect: digests are always computed afresh.", advanced=True)
    ] = False


class CompactResult(Paged):
    status: str  # It is completed, or skipped if the file was left as it is.
    journal: JournalSizes | None
    digest_artifacts: list[DigestView]


def _compacted_text(result: CompactResult) -> list[str]:
    journal = journal_line(result["journal"]) if result["journal"] else "memory file: little to free; see --force"
    return [journal, *digest_lines(result["digest_artifacts"])]


@operation("memory.compact", Compact, command="memory compact", text=_compacted_text, writes=True)
def compact(context: Context, request: Compact) -> Items[CompactResult]:
    """Compact the memory file if most of it is free space, and list the current digests."""
    is_due = request.force or is_worth_compacting(context)
    return single_result(
        {
            "status": "completed" if is_due else "skipped",
            "journal": compact_journal(context, dry_run=False) if is_due else None,
            "digest_artifacts": digest_views(context, request.project_id, request.digest_modes or list(ROLES_BY_MODE)),
        }
    )


class Dream(WriteRequest, kw_only=True):
    dry_run: Annotated[bool, about("Only show the plan.")] = True
    duplicate_strategy: Annotated[
        Literal["digest_projections", "exact_safe", "none"],
        about("Which exact duplicates to supersede: of imported digests, of any chunk, or none."),
    ] = "digest_projections"
    max_actions: Annotated[int, about("Supersede at most this many duplicates.", ge=0, le=MAX_COUNT)] = 1000
    digest_modes: Modes = field(default_factory=list)
    physical: (
        Annotated[
            PhysicalOptions,
            about("Switches: run_store_compaction, prune_sparse_index, vacuum_metadata, rewrite_segments."),
        ]
        | None
    ) = None
    retention_profile: Annotated[
        Literal["safe", "aggressive"], about("It has no effect, as in memd.", advanced=True)
    ] = "safe"
    older_than_days: IgnoredDays = 30
    history_after_days: IgnoredDays = 90
    purge_after_days: IgnoredDays | None = None


@operation("memory.dream", Dream, command="memory dream", text=dream_text, writes=True)
def dream(context: Context, request: Dream) -> Items[DreamResult]:
    """Supersede exact duplicates and free disk space. Without --no-dry-run, it only shows the plan."""
    options = DreamOptions(
        author=request.author,
        project=request.project_id,
        dry_run=request.dry_run,
        duplicate_strategy=request.duplicate_strategy,
        max_actions=request.max_actions,
        digest_modes=request.digest_modes,
        physical=request.physical or PhysicalOptions(),
    )
    # As in memd, the result repeats the request's settings under the key `policy`.
    excluded_arguments = (*WriteRequest.__struct_fields__, "digest_modes")
    policy = {name: value for name, value in msgspec.to_builtins(request).items() if name not in excluded_arguments}
    result = run_dream(context, options, policy)
    if request.purge_after_days is not None:
        result["warnings"].append("`memory dream` purges nothing; see `memory purge`")
    for name in ("retention_profile", "older_than_days", "history_after_days"):
        if getattr(request, name) != getattr(Dream(), name):
            result["warnings"].append(f"{name} has no effect, as in memd; `memory purge` removes records by age")
    return single_result(result)
