"""Carries out the `memory dream` command, which supersedes exact duplicates and then frees disk space.

Of several records with the same text, the newest stays current and is called the survivor. The command's name and the
result's keys come from the memory tool memd. The result can include digests, which are computed summaries of the
recorded tasks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from msgspec import Struct

from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.maintenance import lessons, retention
from graphmind.memory.maintenance.audit import RecordCounts, count_records
from graphmind.memory.maintenance.free_space import bytes_freed, compact_journal, remove_memory_vectors
from graphmind.memory.maintenance.report_output import bracketed_id, format_size
from graphmind.memory.maintenance.scope import content_records
from graphmind.memory.records import ARTIFACT, CHUNK, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.memory.tasks import digests
from graphmind.memory.tasks.model import DIGEST
from graphmind.render.budget import Paged, pluralize
from graphmind.render.untrusted import one_line

ROLES_BY_MODE = {
    "brief_project": digests.BRIEF,
    "resume_task": digests.RESUME,
    "find_failures": digests.FAILURES,
    "find_decisions": digests.DECISIONS,
    "find_evidence": digests.EVIDENCE,
    "find_highlights": digests.HIGHLIGHTS,
}
# The result has no further pages, so these constants limit the digests of open tasks and the actions that it lists.
_MAX_TASK_DIGESTS, _MAX_LISTED = 10, 20


class DigestView(TypedDict):
    artifact_id: str  # `artifact.get` takes this id.
    artifact_role: str
    summary: str


class Action(TypedDict):
    kind: str
    status: str
    chunk_id: str
    survivor_chunk_id: str
    estimated_payload_bytes: int
    reason: str


class DreamResult(Paged):
    status: str  # It is dry_run or completed.
    scope: dict[str, str | None]
    policy: dict[str, Any]
    before: RecordCounts
    action_count: int
    planned_actions: list[Action]  # Only the first few are listed.
    applied_actions: list[Action]
    after: RecordCounts
    summary_artifacts: list[DigestView]
    physical: dict[str, Any]
    reclaimed: dict[str, int]
    warnings: list[str]
    verification: dict[str, bool]


class PhysicalOptions(Struct, forbid_unknown_fields=True):
    """Holds memd's options for freeing disk space.

    `prune_sparse_index` removes unused vectors, and each of the other options compacts the memory file.
    """

    run_store_compaction: bool = True
    prune_sparse_index: bool = True
    vacuum_metadata: bool = False
    rewrite_segments: bool = False


@dataclass(frozen=True, kw_only=True)
class DreamOptions:
    author: str | None
    project: str | None
    dry_run: bool
    duplicate_strategy: str
    max_actions: int
    digest_modes: Sequence[str]
    physical: PhysicalOptions


def run_dream(context: Context, options: DreamOptions, policy: dict[str, Any]) -> DreamResult:
    """Run the command, or only plan it in a dry run. `policy` holds the caller's arguments, for the result."""
    is_applied, physical, reports = not options.dry_run, options.physical, []
    before = count_records(content_records(context, options.project), now_ms())
    pairs = _find_duplicates(context, options, now_ms())
    if is_applied and pairs:
        with context.transaction(options.author) as transaction:
            # The duplicates are found again under the lock, since another process may have written meanwhile.
            if pairs := _find_duplicates(context, options, transaction.now):
                for duplicate, survivor in pairs:
                    lessons.retire(transaction, duplicate, survivor, tier="history")
                reports.append(_digest_view(_store_report(transaction, options.project or "", pairs)))
    vector_bytes = (
        remove_memory_vectors(context, dry_run=False).size if is_applied and physical.prune_sparse_index else 0
    )
    should_compact = is_applied and (
        physical.run_store_compaction or physical.vacuum_metadata or physical.rewrite_segments
    )
    journal = compact_journal(context, dry_run=not should_compact)
    records, now = context.store.records, now_ms()
    survivors_visible = all(survivor.id in records and records[survivor.id].is_current(now) for _, survivor in pairs)
    warnings = []
    if (remaining := before["duplicate_chunks"] - len(pairs)) > 0:
        warnings.append(f"{pluralize(remaining, 'note')} would still repeat another; `memory consolidate` merges them")
    return {
        "status": "completed" if is_applied else "dry_run",
        "scope": {"tenant_id": context.tenant, "project_id": options.project},
        "policy": policy,
        "before": before,
        "action_count": len(pairs),
        "planned_actions": _actions(pairs, "planned"),
        "applied_actions": _actions(pairs, "applied") if is_applied else [],
        "after": count_records(content_records(context, options.project), now),
        "summary_artifacts": reports + digest_views(context, options.project, options.digest_modes),
        "physical": {"store_compacted": should_compact, **journal, "vector_bytes": vector_bytes},
        "reclaimed": {"bytes": bytes_freed(journal) + vector_bytes},
        "warnings": warnings,
        "verification": {"survivors_visible": survivors_visible},
    }


def dream_text(result: DreamResult) -> list[str]:
    count, is_plan = result["action_count"], result["status"] == "dry_run"
    lines = [f"{'would retire' if is_plan else 'retired'} {pluralize(count, 'repeat')}"]
    for action in result["planned_actions"]:
        lines.append(f"  {bracketed_id(action['chunk_id'])} repeats {bracketed_id(action['survivor_chunk_id'])}")
    if count > _MAX_LISTED:
        lines.append(f"  and {count - _MAX_LISTED:,} more")
    if not is_plan:
        lines.append(f"freed: {format_size(result['reclaimed']['bytes'])}")
    elif count:
        lines.append("to do it, add --no-dry-run")
    return [*lines, *digest_lines(result["summary_artifacts"]), *result["warnings"]]


def digest_lines(views: list[DigestView]) -> list[str]:
    return [one_line(f"{view['artifact_id']}: {view['summary']}") for view in views]


def digest_views(context: Context, project: str | None, modes: Sequence[str]) -> list[DigestView]:
    """Compute the digest that `ROLES_BY_MODE` gives for each of these modes. The modes are memd's search modes."""
    project_digests = digests.Digests(context.store, context.tenant, project)
    records: list[Record] = []
    for role in (role for mode, role in ROLES_BY_MODE.items() if mode in modes):
        if role == digests.RESUME:
            records += map(
                project_digests.resume, [task for task in project_digests.tasks if task.is_open][:_MAX_TASK_DIGESTS]
            )
        else:
            records.append(project_digests.brief() if role == digests.BRIEF else project_digests.library(role))
    return list(map(_digest_view, records))


def _digest_view(digest: Record) -> DigestView:
    return {"artifact_id": digest.id, "artifact_role": digest.fields["artifact_role"], "summary": digest.headline}


def _find_duplicates(context: Context, options: DreamOptions, now: int) -> list[tuple[Record, Record]]:
    """Return each duplicate to supersede, paired with the newest record that has its text."""
    if options.duplicate_strategy == "none":
        return []
    records = content_records(context, options.project)
    chunks = [record for record in records if record.kind == CHUNK and record.is_current(now)]
    if options.duplicate_strategy == "digest_projections":
        chunks = list(filter(retention.is_generated_digest, chunks))
    pairs = []
    for newest, *older in retention.duplicate_groups(chunks):
        pairs += [(duplicate, newest) for duplicate in older if _adds_nothing(duplicate, newest)]
    return pairs[: options.max_actions]


def _adds_nothing(record: Record, survivor: Record) -> bool:
    """Return whether a duplicate has nothing that the survivor lacks. Other duplicates are left to `consolidate`.

    A digest's tags only say when the digest was generated, so they are ignored.
    """
    return (
        (set(record.tags) <= set(survivor.tags) or retention.is_generated_digest(record))
        and len(distinct_anchors([*survivor.anchors, *record.anchors])) == len(survivor.anchors)
        and (record.type, record.fields, record.review_ms) == (survivor.type, survivor.fields, survivor.review_ms)
        and (survivor.expires_ms or 2**62) >= (record.expires_ms or 2**62)
        and not record.links
    )


def _store_report(transaction: Transaction, project: str, pairs: list[tuple[Record, Record]]) -> Record:
    """Store a report of the superseded duplicates. Its tier is `history`, which searches leave out."""
    summary = f"Dream retired {pluralize(len(pairs), 'exact repeat')}"
    notes = [f"{duplicate.id} repeats {survivor.id}" for duplicate, survivor in pairs[:_MAX_LISTED]]
    fields = {"artifact_role": "dream_report", "summary": summary, "notes": notes, "tier": "history"}
    text = "\n".join([summary, *notes])
    return transaction.create("dream", ARTIFACT, "final", text=text, type=DIGEST, project=project, fields=fields)


def _actions(pairs: list[tuple[Record, Record]], status: str) -> list[Action]:
    return [
        {
            "kind": "retire_duplicate",
            "status": status,
            "chunk_id": duplicate.id,
            "survivor_chunk_id": survivor.id,
            "estimated_payload_bytes": retention.size_of([duplicate]),
            "reason": "the same text",
        }
        for duplicate, survivor in pairs[:_MAX_LISTED]
    ]
