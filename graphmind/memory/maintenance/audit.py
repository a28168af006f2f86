"""Counts the memory's records, duplicates and clutter, by tenant and by project.

The clutter comes from the memory tool memd, which stores its generated summaries as notes. The counts call such a
summary a "digest" if its tags identify it, and a "wrapper" if its text does.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, cast

from graphmind.memory.context import Context
from graphmind.memory.maintenance import retention
from graphmind.memory.maintenance.disk_space import memory_vectors, size_on_disk
from graphmind.memory.maintenance.report_output import bracketed_id, format_size
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.maintenance.scope import content_records
from graphmind.memory.records import CHUNK, FACT, Record, now_ms
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line

_AGES = {"last_24h": DAY_MS, "last_7d": 7 * DAY_MS, "last_30d": 30 * DAY_MS, "older_30d": 2**62}
# These counts point to a problem. The text report prints each non-zero count followed by these words.
_FINDINGS = {
    "duplicate_chunks": "repeat another",
    "generated_digest_chunks": "generated digests",
    "generated_wrapper_chunks": "generated wrappers",
    "unbounded_progress_chunks": "progress notes with no expiry",
    "unbounded_progress_older_30d": "of those over 30 days old",
}


class RecordCounts(TypedDict):
    """Holds the counts for a set of records, which the keys call chunks.

    A record is hidden if it is not current, for example once it has expired. The counts from `unscoped_chunks` on cover
    only active records.
    """

    active_chunks: int
    hidden_chunks: int
    payload_bytes: int
    unscoped_chunks: int  # This counts the records that belong to no project.
    duplicate_chunks: int
    generated_digest_chunks: int
    generated_wrapper_chunks: int
    routine_progress_chunks: int
    unbounded_progress_chunks: int  # This counts the progress notes that never expire.
    unbounded_progress_older_30d: int


class ProjectAudit(RecordCounts):
    project_id: str | None


class AliasGroup(TypedDict):
    normalized: str
    variants: list[str]


class TenantAudit(RecordCounts):
    tenant_id: str
    statuses: dict[str, int]
    kinds: dict[str, int]
    chunk_types: dict[str, int]
    kind_tags: dict[str, int]
    age_buckets: dict[str, int]
    duplicate_examples: list[list[str]]
    project_count: int
    projects: list[ProjectAudit]  # Only the largest projects are listed.
    project_alias_groups: list[AliasGroup]


class AuditResult(Paged):
    storage: dict[str, int]
    totals: dict[str, int]
    tenants: list[TenantAudit]


def audit_memory(
    context: Context, tenants: list[str], project: str | None, max_examples: int, max_projects: int
) -> Items[AuditResult]:
    """Return an audit of each tenant, with up to `max_examples` groups of duplicates and `max_projects` projects."""
    now, journal = now_ms(), context.store.journal
    audits = [_audit_tenant(tenant, content_records(context, project, tenant), max_examples, now) for tenant in tenants]
    totals = {"tenant_count": len(audits), **_sum_counts(audits)}
    storage = {
        "memory_bytes": size_on_disk(journal.path),
        "vectors_bytes": size_on_disk(memory_vectors(context.index_manager.database).folder),
        "snapshots_bytes": size_on_disk(journal.backups.snapshots.folder),
    }

    def items(rows: int) -> Items[AuditResult]:
        def with_fewer_rows(audit: TenantAudit) -> TenantAudit:
            return {
                **audit,
                "projects": audit["projects"][:rows],
                "project_alias_groups": audit["project_alias_groups"][:rows],
            }

        return Items(
            len(audits),
            lambda start, stop: {
                "storage": storage,
                "totals": totals,
                "tenants": list(map(with_fewer_rows, audits[start:stop])),
            },
            smaller=lambda: items(min(rows, 30) // 2) if rows else None,
        )

    return items(max_projects)


def audit_text(result: AuditResult) -> list[str]:
    sizes = [f"{name.removesuffix('_bytes')} {format_size(size)}" for name, size in result["storage"].items()]
    lines = [f"on disk: {', '.join(sizes)}"]
    if result["total"] > 1:
        lines.append(f"{pluralize(result['total'], 'tenant')}: {_counts_text(result['totals'])}")
    for tenant in result["tenants"]:
        lines += ["", f"## {tenant['tenant_id']}: {_counts_text(tenant)}"]
        for name in ("statuses", "kinds", "chunk_types", "kind_tags", "age_buckets"):
            if counts := [f"{key} {count:,}" for key, count in cast(Any, tenant)[name].items() if count]:
                lines.append(f"- {name.replace('_', ' ')}: {', '.join(counts)}")
        if tenant["project_count"] > 1 or any(row["project_id"] for row in tenant["projects"]):
            lines += [f"- project {row['project_id'] or '(none)'}: {_counts_text(row)}" for row in tenant["projects"]]
            if more := tenant["project_count"] - len(tenant["projects"]):
                lines.append(f"- {more:,} more projects")
        lines += [f"- one project? {', '.join(group['variants'])}" for group in tenant["project_alias_groups"]]
        lines += [f"- the same text: {' '.join(map(bracketed_id, ids))}" for ids in tenant["duplicate_examples"]]
    return [one_line(line, 1000) for line in lines]


def _counts_text(counts: Mapping[str, Any]) -> str:
    findings = [f"{counts[name]:,} {words}" for name, words in _FINDINGS.items() if counts[name]]
    size = format_size(counts["payload_bytes"])
    sizes = f"{counts['active_chunks']:,} active, {counts['hidden_chunks']:,} hidden, {size}"
    return "; ".join([sizes, *findings])


def count_records(records: Sequence[Record], now: int) -> RecordCounts:
    active = [record for record in records if record.is_current(now)]
    progress = list(filter(retention.is_routine_progress, active))
    unbounded = [record for record in progress if record.expires_ms is None]
    return {
        "active_chunks": len(active),
        "hidden_chunks": len(records) - len(active),
        "payload_bytes": retention.size_of(records),
        "unscoped_chunks": sum(not record.project for record in active),
        "duplicate_chunks": sum(len(group) - 1 for group in _duplicate_notes(active)),
        "generated_digest_chunks": sum(map(retention.is_generated_digest, active)),
        "generated_wrapper_chunks": sum(map(retention.reads_like_generated_summary, active)),
        "routine_progress_chunks": len(progress),
        "unbounded_progress_chunks": len(unbounded),
        "unbounded_progress_older_30d": sum(now - record.created_ms > 30 * DAY_MS for record in unbounded),
    }


def by_project(records: Iterable[Record]) -> dict[str, list[Record]]:
    """Group records by project, the largest project first."""
    projects = defaultdict(list)
    for record in records:
        projects[record.project].append(record)
    return dict(sorted(projects.items(), key=lambda group: (-len(group[1]), group[0])))


def alias_groups(projects: Iterable[str]) -> list[AliasGroup]:
    """Group the project names that differ only in case and separators, and so are probably one project."""
    names = defaultdict(list)
    for project in filter(None, projects):
        names["".join(filter(str.isalnum, project.casefold()))].append(project)
    return [
        {"normalized": name, "variants": sorted(variants)}
        for name, variants in sorted(names.items())
        if len(variants) > 1
    ]


def _audit_tenant(tenant: str, records: list[Record], max_examples: int, now: int) -> TenantAudit:
    active, projects = [record for record in records if record.is_current(now)], by_project(records)
    rows: list[ProjectAudit] = [
        {"project_id": name or None, **count_records(group, now)} for name, group in projects.items()
    ]
    ages = Counter(
        next(name for name, max_age in _AGES.items() if now - record.created_ms <= max_age) for record in active
    )
    return {
        "tenant_id": tenant,
        **cast(RecordCounts, _sum_counts(rows)),
        "statuses": _commonest(record.status_at(now) for record in records),
        "kinds": _commonest(record.kind for record in active),
        "chunk_types": _commonest(record.type for record in active if record.type),
        "kind_tags": _commonest(tag[:60] for record in active for tag in record.tags if tag.startswith("kind:")),
        "age_buckets": {name: ages[name] for name in _AGES},
        "duplicate_examples": [
            [record.id for record in group[:3]] for group in _duplicate_notes(active)[:max_examples]
        ],
        "project_count": len(projects),
        "projects": rows,
        "project_alias_groups": alias_groups(projects),
    }


def _duplicate_notes(active: Iterable[Record]) -> list[list[Record]]:
    return retention.duplicate_groups(record for record in active if record.kind in (CHUNK, FACT))


def _sum_counts(parts: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {name: sum(counts[name] for counts in parts) for name in RecordCounts.__annotations__}


def _commonest(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common(12))
