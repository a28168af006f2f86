"""Counts what the memory holds and how it has been written to, and checks its health."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.maintenance.retention import DAY_MS, duplicate_groups
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, SESSION, STASH, TRAIL, Record, now_ms
from graphmind.memory.search.filters import notes_in_project, records_in_project
from graphmind.memory.sessions.summaries import read_events
from graphmind.render.budget import pluralize

# The latency of searches is measured over this many of the latest sessions.
_RECENT_SESSIONS = 10
# These two limits keep the answers short.
_MAX_IDS_PER_DUPLICATE_GROUP = 5
_MAX_AUTHORS = 10
# The health check warns above these values.
_MAX_DUPLICATE_SHARE = 0.2
_MAX_P95_BYTES = 8000
_MAX_P95_SEARCH_MS = 5000


def record_counts(context: Context, project: str | None) -> dict[str, Any]:
    """Count the records by kind, type and status.

    A chunk is a plain note. The keys that count chunks have the same names as in the memory tool memd.
    """
    now = now_ms()
    records = notes_in_project(context, project, ARTIFACT, TRAIL, SESSION, STASH)
    chunks = [record for record in records if record.kind == CHUNK]
    active = [chunk for chunk in chunks if chunk.status != "deleted"]
    return {
        "total_chunks": len(chunks),
        "active_chunks": len(active),
        "deleted_chunks": len(chunks) - len(active),
        "chunk_types": _counts(chunk.type for chunk in active),
        "chunk_types_active": _counts(chunk.type for chunk in active),
        "chunk_types_deleted": _counts(chunk.type for chunk in chunks if chunk.status == "deleted"),
        "chunk_types_all": _counts(chunk.type for chunk in chunks),
        "kinds": _counts(record.kind for record in records),
        "statuses": _counts(record.status_at(now) for record in records),
        "anchors": sum(len(record.anchors) for record in records),
        "links": sum(link.to in context.store.records for record in records for link in record.links),
        "disk_bytes": _file_size(context),
        "path": str(context.store.journal.path),
    }


def count_changes(context: Context, project: str | None, *, recent: bool, tiers: bool) -> dict[str, Any]:
    """Count the changes in the audit log by action and by author.

    `recent` adds the counts of the last day and week. `tiers` adds the number of chunks (plain notes) in each lifecycle
    tier, such as `long_term`.
    """
    entries, total = context.store.audit(context.tenant)
    metrics: dict[str, Any] = {"changes": total}
    if recent:
        now = now_ms()
        metrics["last_day"] = sum(now - entry.at_ms < DAY_MS for entry in entries)
        metrics["last_week"] = sum(now - entry.at_ms < 7 * DAY_MS for entry in entries)
    metrics["actions"] = _counts(entry.action for entry in entries)
    metrics["authors"] = dict(Counter(entry.author for entry in entries).most_common(_MAX_AUTHORS))
    if tiers:
        chunks = records_in_project(context, project, CHUNK)
        metrics["tiers"] = _counts(chunk.fields.get("tier", "long_term") for chunk in chunks)
    metrics["disk_bytes"] = _file_size(context)
    return metrics


def health_report(context: Context, project: str | None, *, example_limit: int | None, recent: bool) -> dict[str, Any]:
    """Measure duplicates, sizes, anchors, vectors and latency.

    The report names up to `example_limit` groups of duplicates. `recent` adds the number of notes from the last day.
    """
    now = now_ms()
    notes = notes_in_project(context, project)
    current = [note for note in notes if note.is_current(now) and note.kind != DOCUMENT]
    searchable = notes + records_in_project(context, project, ARTIFACT, TRAIL, SESSION)
    sizes = sorted(len(note.text.encode()) for note in current)
    locations = [location for note in current if note.anchors for location in context.locator.locate_all(note)]

    groups = [[note.id for note in group] for group in duplicate_groups(current)]
    duplicate_share = sum(len(ids) - 1 for ids in groups) / max(len(current), 1)
    duplicates: dict[str, Any] = {"groups": len(groups), "share": round(duplicate_share, 3)}
    if example_limit is not None:
        duplicates["examples"] = [ids[:_MAX_IDS_PER_DUPLICATE_GROUP] for ids in groups[:example_limit]]

    report: dict[str, Any] = {
        "scope": {"tenant_id": context.tenant, "project_id": project},
        "counts": _counts(note.status_at(now) for note in notes),
        "chunk_types": _counts(note.type for note in current),
        "duplicates": duplicates,
        "index_coverage": _vector_coverage(context, [record for record in searchable if record.is_current(now)]),
        "payload": {
            "median_bytes": _percentile(sizes, 50),
            "p95_bytes": _percentile(sizes, 95),
            "max_bytes": max(sizes, default=0),
        },
        "latency": _search_latency(context),
        "anchors": _counts(location.state for location in locations),
    }
    if recent:
        report["last_day"] = sum(now - note.created_ms < DAY_MS for note in notes)
    proposals = sum(note.status == "proposed" for note in notes)
    report["warnings"] = _warnings(report, duplicate_share, proposals) if searchable else ["this scope is empty"]
    return report


def _warnings(report: dict[str, Any], duplicate_share: float, proposals: int) -> list[str]:
    from graphmind.memory.search.index import MAX_EMBEDDED_PER_SEARCH
    from graphmind.retrieval.models import ModelSettings

    warnings = []
    if duplicate_share > _MAX_DUPLICATE_SHARE:
        warnings.append(f"{duplicate_share:.0%} of the notes repeat another")
    pending = report["index_coverage"]["pending"]
    if pending > MAX_EMBEDDED_PER_SEARCH and ModelSettings.from_environment().provider != "off":
        warnings.append(f"{pending:,} passages have no vector: see `graphmind index --embed`")
    if report["payload"]["p95_bytes"] > _MAX_P95_BYTES:
        warnings.append(f"over one note in twenty is longer than {_MAX_P95_BYTES:,} bytes: see `memory ingest`")
    if report["latency"]["p95_ms"] > _MAX_P95_SEARCH_MS:
        warnings.append(
            f"over one search in twenty took more than {_MAX_P95_SEARCH_MS // 1000} s: see `graphmind warm`"
        )
    if stale := report["anchors"].get(CHANGED, 0) + report["anchors"].get(GONE, 0):
        warnings.append(f"{pluralize(stale, 'anchor')} changed or gone: see `memory stale`")
    if proposals:
        warnings.append(f"{pluralize(proposals, 'proposal')} waiting for `memory review`")
    return warnings


def _vector_coverage(context: Context, records: list[Record]) -> dict[str, Any]:
    """Count the passages that have a vector. The keyword index needs no such count, as it is always complete."""
    from graphmind.memory.maintenance.disk_space import count_embedded, memory_vectors
    from graphmind.memory.search.index import vector_keys

    keys = vector_keys(records)
    indexed = count_embedded(memory_vectors(context.index_manager.database), keys)
    share = indexed / len(keys) if len(keys) else 1
    return {"indexed": indexed, "pending": len(keys) - indexed, "indexed_percentage": round(100 * share, 1)}


def _search_latency(context: Context) -> dict[str, float]:
    times = []
    for session, _ in context.activity.sessions()[:_RECENT_SESSIONS]:
        events = read_events(context.activity, session, context.tenant)
        times += [event.ms for event in events if event.op == "memory.search"]
    times.sort()
    return {"searches": len(times), "p50_ms": _percentile(times, 50), "p95_ms": _percentile(times, 95)}


def _percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[len(ordered) * percent // 100] if ordered else 0


def _counts(values: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(values).items()))


def _file_size(context: Context) -> int:
    path = context.store.journal.path
    return path.stat().st_size if path.exists() else 0
