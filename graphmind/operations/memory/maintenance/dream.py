"""memd's `memory.compact` and `memory.dream`: digests, exact repeats and free space in one pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

import msgspec
from msgspec import Struct, field

from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.maintenance import lessons, retention
from graphmind.memory.records import ARTIFACT, CHUNK, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.memory.tasks import digests
from graphmind.memory.tasks.model import DIGEST
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.maintenance.audit import Shape, shape_of
from graphmind.operations.memory.maintenance.common import ForMemd, amount, marked, scoped
from graphmind.operations.memory.maintenance.disk_space import JournalSizes, compacted, journal_line, unused_vectors
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.render.untrusted import one_line

_ROLES = {
    "brief_project": digests.BRIEF,
    "resume_task": digests.RESUME,
    "find_failures": digests.FAILURES,
    "find_decisions": digests.DECISIONS,
    "find_evidence": digests.EVIDENCE,
    "find_highlights": digests.HIGHLIGHTS,
}
_RESUMED, _LISTED = 10, 20

Mode = Literal[
    "generic", "brief_project", "resume_task", "find_failures", "find_decisions", "find_evidence", "find_highlights"
]
Modes = Annotated[list[Mode], about("Which digests to give.", "--digest-mode")]
Echoed = Annotated[int, about("Only echoed, as in memd; `memory purge` removes by age.", rare=True, ge=0, le=MAX_COUNT)]


class DigestView(TypedDict):
    artifact_id: str  # For `artifact.get`.
    artifact_role: str
    summary: str


def _view(digest: Record) -> DigestView:
    return {"artifact_id": digest.id, "artifact_role": digest.fields["artifact_role"], "summary": digest.headline}


def _digests(context: Context, request: Request, modes: Sequence[str]) -> list[DigestView]:
    own = digests.Digests(context.store, context.tenant, request.project_id)
    found: list[Record] = []
    for role in (role for mode, role in _ROLES.items() if mode in modes):
        if role == digests.RESUME:
            found += map(own.resume, [task for task in own.tasks if task.is_open][:_RESUMED])
        else:
            found.append(own.brief() if role == digests.BRIEF else own.library(role))
    return list(map(_view, found))


def _digest_lines(views: list[DigestView]) -> list[str]:
    return [one_line(f"{it['artifact_id']}: {it['summary']}") for it in views]


class Compact(Request, kw_only=True):
    force: Annotated[bool, about("Compact the memory file even if little would be freed.")] = False
    digest_modes: Modes = field(default_factory=list)
    force_digest_rebuild: ForMemd = False


class Compacted(Paged):
    status: str  # completed, or skipped if the file was left as it is.
    journal: JournalSizes | None
    digest_artifacts: list[DigestView]


def _compacted_text(result: Compacted) -> list[str]:
    journal = journal_line(result["journal"]) if result["journal"] else "memory file: little to free; see --force"
    return [journal, *_digest_lines(result["digest_artifacts"])]


@operation("memory.compact", Compact, command="memory compact", text=_compacted_text, writes=True)
def compact(context: Context, request: Compact) -> Items[Compacted]:
    """Give the digests as they now are, and compact the memory file if most of it is not records."""
    size = compacted(context, dry_run=True)["before_bytes"]
    due = request.force or size > 2 * retention.size_of(context.store.records.values()) + 2**21
    return single_result(
        {
            "status": "completed" if due else "skipped",
            "journal": compacted(context, dry_run=False) if due else None,
            "digest_artifacts": _digests(context, request, request.digest_modes or list(_ROLES)),
        }
    )


class Physical(Struct, forbid_unknown_fields=True):
    run_store_compaction: bool = True
    prune_sparse_index: bool = True
    vacuum_metadata: bool = False
    rewrite_segments: bool = False


class Dream(WriteRequest, kw_only=True):
    dry_run: Annotated[bool, about("Only plan.")] = True
    duplicate_strategy: Annotated[
        Literal["digest_projections", "exact_safe", "none"],
        about("Which exact repeats to retire: those of imported digests, of any chunk, or none."),
    ] = "digest_projections"
    max_actions: Annotated[int, about("Retire at most this many.", ge=0, le=MAX_COUNT)] = 1000
    digest_modes: Modes = field(default_factory=list)
    physical: (
        Annotated[Physical, about("run_store_compaction, prune_sparse_index, vacuum_metadata, rewrite_segments.")]
        | None
    ) = None
    retention_profile: Annotated[Literal["safe", "aggressive"], about("Only echoed, as in memd.", rare=True)] = "safe"
    older_than_days: Echoed = 30
    history_after_days: Echoed = 90
    purge_after_days: Echoed | None = None


class Action(TypedDict):
    kind: str
    status: str
    chunk_id: str
    survivor_chunk_id: str
    estimated_payload_bytes: int
    reason: str


class Dreamt(Paged):
    status: str  # dry_run or completed.
    scope: dict[str, str | None]
    policy: dict[str, Any]
    before: Shape
    action_count: int
    planned_actions: list[Action]  # The first 20.
    applied_actions: list[Action]
    after: Shape
    summary_artifacts: list[DigestView]
    physical: dict[str, Any]
    reclaimed: dict[str, int]
    warnings: list[str]
    verification: dict[str, bool]


def _dreamt_text(result: Dreamt) -> list[str]:
    count, planned = result["action_count"], result["status"] == "dry_run"
    lines = [f"{'would retire' if planned else 'retired'} {pluralize(count, 'repeat')}"]
    lines += [
        f"  {marked(it['chunk_id'])} repeats {marked(it['survivor_chunk_id'])}" for it in result["planned_actions"]
    ]
    lines += [f"  and {count - _LISTED:,} more"] * (count > _LISTED)
    lines += (
        ["to do it, add --no-dry-run"] * bool(count) if planned else [f"freed: {amount(result['reclaimed']['bytes'])}"]
    )
    return [*lines, *_digest_lines(result["summary_artifacts"]), *result["warnings"]]


def _repeats(context: Context, request: Dream, now: int) -> list[tuple[Record, Record]]:
    """Each record to retire, and the newest with its text."""
    chunks = [it for it in scoped(context, request) if it.kind == CHUNK and it.is_current(now)]
    if request.duplicate_strategy != "exact_safe":
        chunks = list(filter(retention.is_generated_digest, chunks)) if request.duplicate_strategy != "none" else []
    pairs = [(it, first) for first, *others in retention.repeats(chunks) for it in others if _adds_nothing(it, first)]
    return pairs[: request.max_actions]


def _adds_nothing(record: Record, survivor: Record) -> bool:
    """`consolidate` merges those that do. A digest's tags only say when it was generated."""
    return (
        (set(record.tags) <= set(survivor.tags) or retention.is_generated_digest(record))
        and len(distinct_anchors([*survivor.anchors, *record.anchors])) == len(survivor.anchors)
        and (record.type, record.fields, record.review_ms) == (survivor.type, survivor.fields, survivor.review_ms)
        and (survivor.expires_ms or 2**62) >= (record.expires_ms or 2**62)
        and not record.links
    )


def _report(transaction: Transaction, project: str, pairs: list[tuple[Record, Record]]) -> Record:
    """As history, so that it does not turn up in searches. The audit log has every action."""
    summary = f"Dream retired {pluralize(len(pairs), 'exact repeat')}"
    notes = [f"{old.id} repeats {kept.id}" for old, kept in pairs[:_LISTED]]
    fields = {"artifact_role": "dream_report", "summary": summary, "notes": notes, "tier": "history"}
    text = "\n".join([summary, *notes])
    return transaction.create("dream", ARTIFACT, "final", text=text, type=DIGEST, project=project, fields=fields)


@operation("memory.dream", Dream, command="memory dream", text=_dreamt_text, writes=True)
def dream(context: Context, request: Dream) -> Items[Dreamt]:
    """Plan, or with --no-dry-run do, a tidy-up: retire exact repeats, report on it, and free space."""
    applies, physical, reports = not request.dry_run, request.physical or Physical(), []
    before, pairs = shape_of(scoped(context, request), now_ms()), _repeats(context, request, now_ms())
    if applies and pairs:
        with context.transaction(request.author) as transaction:
            if pairs := _repeats(context, request, transaction.now):
                for old, kept in pairs:
                    lessons.retire(transaction, old, kept, tier="history")
                reports.append(_view(_report(transaction, request.project_id or "", pairs)))
    vectors = unused_vectors(context, dry_run=False).size if applies and physical.prune_sparse_index else 0
    compacts = applies and (physical.run_store_compaction or physical.vacuum_metadata or physical.rewrite_segments)
    journal = compacted(context, dry_run=not compacts)
    shrunk = journal["before_bytes"] - (journal["after_bytes"] or 0) if compacts else 0
    records, now = context.store.records, now_ms()
    after = shape_of(scoped(context, request), now)

    def actions(status: str) -> list[Action]:
        return [
            {
                "kind": "retire_duplicate",
                "status": status,
                "chunk_id": old.id,
                "survivor_chunk_id": kept.id,
                "estimated_payload_bytes": retention.size_of([old]),
                "reason": "the same text",
            }
            for old, kept in pairs[:_LISTED]
        ]

    warnings = {
        f"{pluralize(left, 'note')} would still repeat another; `memory consolidate` merges them": left > 0
        for left in [before["duplicate_chunks"] - len(pairs)]
    } | {"a dream purges nothing; see `memory purge`": request.purge_after_days is not None}
    ignored = (*WriteRequest.__struct_fields__, "digest_modes")
    return single_result(
        {
            "status": "completed" if applies else "dry_run",
            "scope": {"tenant_id": context.tenant, "project_id": request.project_id},
            "policy": {name: value for name, value in msgspec.to_builtins(request).items() if name not in ignored},
            "before": before,
            "action_count": len(pairs),
            "planned_actions": actions("planned"),
            "applied_actions": actions("applied") if applies else [],
            "after": after,
            "summary_artifacts": reports + _digests(context, request, request.digest_modes),
            "physical": {"store_compacted": compacts, **journal, "vector_bytes": vectors},
            "reclaimed": {"bytes": shrunk + vectors},
            "warnings": [warning for warning, holds in warnings.items() if holds],
            "verification": {
                "survivors_visible": all(it.id in records and records[it.id].is_current(now) for _, it in pairs)
            },
        }
    )
