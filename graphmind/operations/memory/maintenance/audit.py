"""The shape of the memory, by tenant and project."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypedDict, cast

from graphmind.memory.context import Context
from graphmind.memory.maintenance import retention
from graphmind.memory.maintenance.disk_space import memory_vectors, size_on_disk
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.records import CHUNK, FACT, Record, now_ms
from graphmind.operations.memory.maintenance.common import (
    ForMemd,
    Output,
    PageSize,
    amount,
    markdown,
    marked,
    saved,
    scoped,
    tenants_for,
)
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line

_AGES = {"last_24h": DAY_MS, "last_7d": 7 * DAY_MS, "last_30d": 30 * DAY_MS, "older_30d": 2**62}
# How the counts that call for attention are put to a reader.
_FINDINGS = {
    "duplicate_chunks": "repeat another",
    "generated_digest_chunks": "generated digests",
    "generated_wrapper_chunks": "generated wrappers",
    "unbounded_progress_chunks": "progress notes with no expiry",
    "unbounded_progress_older_30d": "of those over 30 days old",
}


class Survey(Request, kw_only=True):
    top_projects: Annotated[int, about("How many projects of each tenant to list.", ge=1, le=MAX_COUNT)] = 15
    output: Output | None = None
    page_size: PageSize = 0


class Audit(Survey, kw_only=True):
    duplicate_examples: Annotated[int, about("How many groups of duplicates to name.", ge=0, le=100)] = 5
    strict: ForMemd = False


class Shape(TypedDict):
    """All but the first three count only records that are active."""

    active_chunks: int
    hidden_chunks: int
    payload_bytes: int
    unscoped_chunks: int
    duplicate_chunks: int
    generated_digest_chunks: int
    generated_wrapper_chunks: int
    routine_progress_chunks: int
    unbounded_progress_chunks: int
    unbounded_progress_older_30d: int


class ProjectAudit(Shape):
    project_id: str | None


class AliasGroup(TypedDict):
    normalized: str
    variants: list[str]


class TenantAudit(Shape):
    tenant_id: str
    statuses: dict[str, int]
    kinds: dict[str, int]
    chunk_types: dict[str, int]
    kind_tags: dict[str, int]
    age_buckets: dict[str, int]
    duplicate_examples: list[list[str]]
    project_count: int
    projects: list[ProjectAudit]  # The largest.
    project_alias_groups: list[AliasGroup]


class Audited(Paged):
    storage: dict[str, int]
    totals: dict[str, int]
    tenants: list[TenantAudit]


def repeated_notes(active: Iterable[Record]) -> list[list[Record]]:
    return retention.repeats(it for it in active if it.kind in (CHUNK, FACT))


def shape_of(records: Sequence[Record], now: int) -> Shape:
    active = [it for it in records if it.is_current(now)]
    progress = list(filter(retention.is_routine_progress, active))
    unbounded = [it for it in progress if it.expires_ms is None]
    return {
        "active_chunks": len(active),
        "hidden_chunks": len(records) - len(active),
        "payload_bytes": retention.size_of(records),
        "unscoped_chunks": sum(not it.project for it in active),
        "duplicate_chunks": sum(len(group) - 1 for group in repeated_notes(active)),
        "generated_digest_chunks": sum(map(retention.is_generated_digest, active)),
        "generated_wrapper_chunks": sum(map(retention.is_generated_wrapper, active)),
        "routine_progress_chunks": len(progress),
        "unbounded_progress_chunks": len(unbounded),
        "unbounded_progress_older_30d": sum(now - it.created_ms > 30 * DAY_MS for it in unbounded),
    }


def summed(shapes: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {name: sum(it[name] for it in shapes) for name in Shape.__annotations__}


def by_project(records: Iterable[Record]) -> dict[str, list[Record]]:
    """The largest first."""
    projects = defaultdict(list)
    for record in records:
        projects[record.project].append(record)
    return dict(sorted(projects.items(), key=lambda it: (-len(it[1]), it[0])))


def alias_groups(projects: Iterable[str]) -> list[AliasGroup]:
    """Names that differ only in letter case and separators, and so are probably one project."""
    names = defaultdict(list)
    for project in filter(None, projects):
        names["".join(filter(str.isalnum, project.casefold()))].append(project)
    return [{"normalized": name, "variants": sorted(each)} for name, each in sorted(names.items()) if len(each) > 1]


def _commonest(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common(12))


def _tenant(tenant: str, records: list[Record], examples: int, now: int) -> TenantAudit:
    active, projects = [it for it in records if it.is_current(now)], by_project(records)
    rows: list[ProjectAudit] = [{"project_id": name or None, **shape_of(it, now)} for name, it in projects.items()]
    ages = Counter(next(name for name, most in _AGES.items() if now - it.created_ms <= most) for it in active)
    return {
        "tenant_id": tenant,
        **cast(Shape, summed(rows)),
        "statuses": _commonest(it.status_at(now) for it in records),
        "kinds": _commonest(it.kind for it in active),
        "chunk_types": _commonest(it.type for it in active if it.type),
        "kind_tags": _commonest(tag[:60] for it in active for tag in it.tags if tag.startswith("kind:")),
        "age_buckets": {name: ages[name] for name in _AGES},
        "duplicate_examples": [[it.id for it in group[:3]] for group in repeated_notes(active)[:examples]],
        "project_count": len(projects),
        "projects": rows,
        "project_alias_groups": alias_groups(projects),
    }


def _figures(shape: Mapping[str, Any]) -> str:
    findings = [f"{shape[name]:,} {words}" for name, words in _FINDINGS.items() if shape[name]]
    sizes = f"{shape['active_chunks']:,} active, {shape['hidden_chunks']:,} hidden, {amount(shape['payload_bytes'])}"
    return "; ".join([sizes, *findings])


def _text(result: Audited) -> list[str]:
    sizes = [f"{name.removesuffix('_bytes')} {amount(size)}" for name, size in result["storage"].items()]
    lines = [f"on disk: {', '.join(sizes)}"]
    if result["total"] > 1:
        lines.append(f"{pluralize(result['total'], 'tenant')}: {_figures(result['totals'])}")
    for it in result["tenants"]:
        lines += ["", f"## {it['tenant_id']}: {_figures(it)}"]
        for name in ("statuses", "kinds", "chunk_types", "kind_tags", "age_buckets"):
            if counts := [f"{key} {count:,}" for key, count in cast(Any, it)[name].items() if count]:
                lines.append(f"- {name.replace('_', ' ')}: {', '.join(counts)}")
        if it["project_count"] > 1 or any(row["project_id"] for row in it["projects"]):
            lines += [f"- project {row['project_id'] or '(none)'}: {_figures(row)}" for row in it["projects"]]
            lines += [f"- {more:,} more projects" for more in [it["project_count"] - len(it["projects"])] if more]
        lines += [f"- one project? {', '.join(group['variants'])}" for group in it["project_alias_groups"]]
        lines += [f"- the same text: {' '.join(map(marked, ids))}" for ids in it["duplicate_examples"]]
    return [one_line(it, 1000) for it in lines]


@operation("memory.audit", Audit, command="memory audit", text=_text, formats=markdown(_text))
def audit(context: Context, request: Audit) -> Items[Audited]:
    """The memory's size, age, duplicates and noise, by tenant and project. `memory log` is the audit log."""
    now, journal = now_ms(), context.store.journal
    tenants = [
        _tenant(it, scoped(context, request, it), request.duplicate_examples, now)
        for it in tenants_for(context, request)
    ]
    totals = {"tenant_count": len(tenants), **summed(tenants)}
    places = {
        "memory": journal.path,
        "vectors": memory_vectors(context.index_manager.database).folder,
        "snapshots": journal.backups.snapshots.folder,
    }
    storage = {f"{name}_bytes": size_on_disk(path) for name, path in places.items()}

    def items(rows: int) -> Items[Audited]:
        def cut(it: TenantAudit) -> TenantAudit:
            return {**it, "projects": it["projects"][:rows], "project_alias_groups": it["project_alias_groups"][:rows]}

        return Items(
            len(tenants),
            lambda start, stop: {"storage": storage, "totals": totals, "tenants": list(map(cut, tenants[start:stop]))},
            smaller=lambda: items(min(rows, 30) // 2) if rows else None,
        )

    return saved(context, request.output, items(request.top_projects), _text)
