"""Declares `memory prune`, which erases the records that match some conditions."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import field

from graphmind.base.durations import duration_ms
from graphmind.memory.context import Context
from graphmind.memory.notes.erase import PruneFilter, prune_records
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import SHORT_ID, now_ms
from graphmind.operations.memory.arguments import DryRun, Tags, WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result

# A result names at most this many of the erased records, to stay within the default budget.
_MAX_NAMES = 50

Status = Literal["proposed", "rejected", "superseded", "expired", "deleted", "confirmed", "final"]
Statuses = Annotated[list[Status], about("The statuses to erase; by default, proposed and rejected facts.")]


class PruneRequest(WriteRequest, kw_only=True):
    status: Statuses = field(default_factory=list)
    older_than: Annotated[str, about("Only records unchanged for this long, such as 30d.")] | None = None
    matching: Annotated[str, about("Only records that contain this text.", min_length=1)] | None = None
    tags: Tags = field(default_factory=list)
    dry_run: DryRun = False
    confirm: Annotated[bool, about("Needed to erase all confirmed facts or all final notes.")] = False


class PruneResult(Paged):
    removed: int
    names: list[str]
    dry_run: bool


def prune_result(names: list[str], dry_run: bool) -> Items[PruneResult]:
    return single_result({"removed": len(names), "names": names[:_MAX_NAMES], "dry_run": dry_run})


def prune_lines(result: PruneResult) -> list[str]:
    verb = "would remove" if result["dry_run"] else "removed"
    return [f"{verb} {result['removed']}", *(f"  {name}" for name in result["names"])]


@operation("memory.prune", PruneRequest, command="memory prune", text=prune_lines, writes=True)
def prune(context: Context, request: PruneRequest) -> Items[PruneResult]:
    """Erase old proposals, or other records by status, age, text or tag."""
    selection = PruneFilter(
        project=request.project_id,
        statuses=frozenset(request.status or ("proposed", "rejected")),
        min_age_ms=duration_ms(request.older_than or "0"),
        text=request.matching or "",
        tags=parse_tags(request.tags),
    )
    if request.dry_run:
        records = selection.select(context, now_ms())
    else:
        records = prune_records(context, request.author, selection, confirmed=request.confirm)
    return prune_result([f"[{record.id[-SHORT_ID:]}] {record.headline[:60]}" for record in records], request.dry_run)
