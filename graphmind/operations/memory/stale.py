"""Looking after the memory: what has gone stale, and what can go."""

from __future__ import annotations

from collections import Counter
from typing import Annotated, Literal

from msgspec import field

from graphmind.base.durations import duration_ms
from graphmind.base.errors import UsageError
from graphmind.base.unicode import folded
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for, renewed_anchors
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.records import (
    ARTIFACT,
    NOTE_KINDS,
    SESSION,
    SHORT_ID,
    TRAIL,
    Record,
    now_ms,
)
from graphmind.memory.search.filters import notes_in_project, records_in_project
from graphmind.memory.tasks import model as tasks
from graphmind.memory.views.records import RecordList, WriteResult, record_list_lines, write_result, write_result_lines
from graphmind.operations.memory.arguments import DryRun, Id, Reason, Symbols, Tags, WriteRequest
from graphmind.operations.memory.search import listing
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import single_result

_NAMED = 50


@operation("memory.stale", Request, command="memory stale", text=record_list_lines)
def stale(context: Context, request: Request) -> Items[RecordList]:
    """The notes that need review: their code is gone or has changed, or their review date has come."""
    now, found = now_ms(), []
    for record in notes_in_project(context, request.project_id, ARTIFACT):
        if record.is_current(now) and not _only_marks_time(record):
            states = {location.state for location in context.locator.locate_all(record)} if record.anchors else set()
            reasons = (GONE in states, CHANGED in states, record.review_ms is not None and record.review_ms <= now)
            found += [(reasons.index(True), record)] if any(reasons) else []
    return listing(context, [record for _, record in sorted(found, key=lambda it: it[0])], whole=request.all)


def _only_marks_time(record: Record) -> bool:
    """A step that only names the code being worked on is not outdated by that work."""
    return (
        record.kind == ARTIFACT
        and record.type in (tasks.START, tasks.PROGRESS, tasks.RUN_START, tasks.RUN_FINISH)
        and record.review_ms is None
        and all(anchor.recognised for anchor in record.anchors)
        and not tasks.failure_summary(record)
    )


class Reaffirm(WriteRequest):
    chunk_id: Id
    symbols: Symbols = field(default_factory=list)
    reason: Reason = ""


@operation(
    "memory.reaffirm",
    Reaffirm,
    command="memory reaffirm",
    positional=("chunk_id",),
    text=write_result_lines,
    writes=True,
)
def reaffirm(context: Context, request: Reaffirm) -> Items[WriteResult]:
    """Say that a note still holds for its code as that now is, or for other symbols. Gone anchors are dropped."""
    record = context.store.require(context.tenant, request.chunk_id, *NOTE_KINDS)
    kept = [] if request.symbols else renewed_anchors(context, record)
    tied = distinct_anchors([*kept, *anchors_for(context, "", request.symbols)])
    with context.transaction(request.author) as transaction:
        record = context.store.require(context.tenant, record.id)
        review = record.review_ms if (record.review_ms or 0) > transaction.now else None
        record = transaction.update("reaffirm", record, request.reason, anchors=tied, review_ms=review)
    return single_result(write_result(context, record))


Status = Literal["proposed", "rejected", "superseded", "expired", "deleted", "confirmed", "final"]


class Prune(WriteRequest, kw_only=True):
    status: Annotated[list[Status], about("Which records; by default, proposed and rejected facts.")] = field(
        default_factory=list
    )
    older_than: Annotated[str, about("Only those unchanged for this long, such as 30d.")] | None = None
    matching: Annotated[str, about("Only those that hold this text.", min_length=1)] | None = None
    tags: Tags = field(default_factory=list)
    dry_run: DryRun = False
    confirm: Annotated[bool, about("Needed to erase all records of a status that still counts.")] = False


class Pruned(Paged):
    removed: int
    names: list[str]  # The first 50.
    dry_run: bool


def pruned(names: list[str], dry_run: bool) -> Items[Pruned]:
    return single_result({"removed": len(names), "names": names[:_NAMED], "dry_run": dry_run})


def pruned_text(result: Pruned) -> list[str]:
    return [
        f"{'would remove' if result['dry_run'] else 'removed'} {result['removed']}",
        *(f"  {it}" for it in result["names"]),
    ]


@operation("memory.prune", Prune, command="memory prune", text=pruned_text, writes=True)
def prune(context: Context, request: Prune) -> Items[Pruned]:
    """Erase old proposals, or other records by status, age, text or tag."""
    statuses, tags = set(request.status or ("proposed", "rejected")), parse_tags(request.tags)
    age, matching = duration_ms(request.older_than or "0"), folded(request.matching or "")

    def doomed(now: int) -> list[Record]:
        # A task keeps its history: of it, as of trails and summaries, only what has been deleted can be pruned.
        others = [
            it
            for it in records_in_project(context, request.project_id, ARTIFACT, TRAIL, SESSION)
            if it.status == "deleted"
        ]
        records = (
            it
            for it in notes_in_project(context, request.project_id) + others
            if it.status_at(now) in statuses and now - it.updated_ms >= age
        )
        return [it for it in records if matching in folded(it.text) and has_tags(it, tags)]

    if request.dry_run:
        records = doomed(now_ms())
    else:
        with context.transaction(request.author) as transaction:
            records = doomed(transaction.now)
            left = Counter(it.status for it in notes_in_project(context, request.project_id)) - Counter(
                it.status for it in records
            )
            if not request.confirm and any(
                not left[it.status]
                for it in records
                if it.status in ("confirmed", "final") and it.is_current(transaction.now)
            ):
                raise UsageError(
                    f"that would erase all {len(records)} of them; add --confirm, or look first with --dry-run"
                )
            for record in records:
                transaction.erase("prune", record)
    return pruned([f"[{it.id[-SHORT_ID:]}] {it.headline[:60]}" for it in records], request.dry_run)
