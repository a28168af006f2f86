"""What the memory holds and what has been done to it: the audit log, counts and health."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from graphmind.base.durations import ago
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.maintenance.retention import DAY_MS, repeats
from graphmind.memory.records import (
    ARTIFACT,
    CHUNK,
    DOCUMENT,
    SESSION,
    SHORT_ID,
    STASH,
    TRAIL,
    Record,
    now_ms,
)
from graphmind.memory.search.filters import notes_in_project, records_in_project
from graphmind.memory.sessions.summaries import events_of
from graphmind.operations.memory.arguments import Id
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged, pluralize
from graphmind.render.results import key_value_lines, single_result

_RECENT_SESSIONS = 10
_EXAMPLE_IDS = 5


class Entries(Request):
    chunk_id: Id | None = None
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


class Logged(TypedDict):
    seq: int
    at_ms: int
    author: str
    action: str
    chunk_id: str
    reason: str


class Log(Paged):
    entries: list[Logged]


def _log_text(result: Log) -> list[str]:
    def line(it: Logged) -> str:
        id_ = it["chunk_id"][-SHORT_ID:]
        return " ".join(f"{ago(it['at_ms'], now_ms())}: {it['author']} {it['action']} [{id_}] {it['reason']}".split())

    return [line(it) for it in result["entries"]] or ["nothing has been written"] * (not result["total"])


@operation(
    "memory.log", Entries, alias="memory.list_audit", command="memory log", positional=("chunk_id",), text=_log_text
)
def log(context: Context, request: Entries) -> Items[Log]:
    """The audit log: every change to the memory, or to one record, the newest first."""
    first, most = (
        (0, MAX_COUNT) if request.all else (request.offset, request.limit or request.max_tokens or DEFAULT_TOKENS)
    )
    rows, total = context.store.audit(context.tenant, request.chunk_id, first, most)
    entries = [
        Logged(
            seq=it.seq,
            at_ms=it.at_ms,
            author=it.author,
            action=it.action,
            chunk_id=it.record_id,
            reason=it.reason[:300],
        )
        for it in rows
    ]
    return Items(total, lambda start, stop: {"entries": entries[start - first : stop - first]}, limit=len(entries))


def _counts(values: Any) -> dict[str, int]:
    return dict(sorted(Counter(values).items()))


def _bytes(context: Context) -> int:
    path = context.store.journal.path
    return path.stat().st_size if path.exists() else 0


def _stats_text(result: dict[str, Any]) -> list[str]:
    return key_value_lines({name: it for name, it in result.items() if not name.startswith("chunk_types_")})


@operation("memory.stats", Request, command="memory stats", text=_stats_text)
def stats(context: Context, request: Request) -> Items[dict[str, Any]]:
    """How many records there are, by kind, type and status."""
    records, now = notes_in_project(context, request.project_id, ARTIFACT, TRAIL, SESSION, STASH), now_ms()
    chunks = [record for record in records if record.kind == CHUNK]
    kept = [record for record in chunks if record.status != "deleted"]
    return single_result(
        {
            "total_chunks": len(chunks),
            "active_chunks": len(kept),
            "deleted_chunks": len(chunks) - len(kept),
            "chunk_types": _counts(record.type for record in kept),
            "chunk_types_active": _counts(record.type for record in kept),
            "chunk_types_deleted": _counts(record.type for record in chunks if record.status == "deleted"),
            "chunk_types_all": _counts(record.type for record in chunks),
            "kinds": _counts(record.kind for record in records),
            "statuses": _counts(record.status_at(now) for record in records),
            "anchors": sum(len(record.anchors) for record in records),
            "links": sum(link.to in context.store.records for record in records for link in record.links),
            "disk_bytes": _bytes(context),
            "path": str(context.store.journal.path),
        }
    )


class Health(Request, kw_only=True):
    include_examples: Annotated[bool, about("Name some groups of duplicates.")] = False
    duplicate_limit: Annotated[int, about("How many groups to name.", ge=0, le=100)] = 10
    include_recent: Annotated[bool, about("Count the last day's new records.")] = True


def _coverage(context: Context, records: list[Record]) -> dict[str, Any]:
    """Of passages, by vectors. The search by words never lags a write."""
    from graphmind.memory.maintenance.disk_space import count_embedded, memory_vectors
    from graphmind.memory.search.index import vector_keys

    keys = vector_keys(records)
    indexed = count_embedded(memory_vectors(context.index_manager.database), keys)
    share = indexed / len(keys) if len(keys) else 1
    return {"indexed": indexed, "pending": len(keys) - indexed, "indexed_percentage": round(100 * share, 1)}


def _latency(context: Context) -> dict[str, float]:
    sessions = context.activity.sessions()[:_RECENT_SESSIONS]
    events = (it for name, _ in sessions for it in events_of(context.activity, name, context.tenant))
    times = sorted(it.ms for it in events if it.op == "memory.search")
    return {"searches": len(times), "p50_ms": _percentile(times, 50), "p95_ms": _percentile(times, 95)}


def _percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[len(ordered) * percent // 100] if ordered else 0


def _health_text(result: dict[str, Any]) -> list[str]:
    scope = "/".join(filter(None, result["scope"].values()))
    return [
        *key_value_lines({**result, "scope": scope, "warnings": ""}),
        *(f"warning: {it}" for it in result["warnings"]),
    ]


@operation("memory.health", Health, command="memory health", text=_health_text)
def health(context: Context, request: Health) -> Items[dict[str, Any]]:
    """Duplicates, oversized texts, stale anchors and waiting proposals, with a warning for each that matters."""
    from graphmind.memory.search.index import EMBED_ALL
    from graphmind.retrieval.models import Settings

    now, records = now_ms(), notes_in_project(context, request.project_id)
    current = [record for record in records if record.is_current(now) and record.kind != DOCUMENT]
    repeated = [[it.id for it in group] for group in repeats(current)]
    sizes = sorted(len(record.text.encode()) for record in current)
    states = _counts(at.state for record in current if record.anchors for at in context.locator.locate_all(record))
    share, large = sum(len(ids) - 1 for ids in repeated) / max(len(current), 1), _percentile(sizes, 95)
    stale, waiting = states.get(CHANGED, 0) + states.get(GONE, 0), sum(it.status == "proposed" for it in records)
    everything = records + records_in_project(context, request.project_id, ARTIFACT, TRAIL, SESSION)
    coverage, latency = _coverage(context, [it for it in everything if it.is_current(now)]), _latency(context)
    # A search computes fewer by itself.
    lags = coverage["pending"] > EMBED_ALL and Settings.from_environment().provider != "off"
    warnings = {
        "this scope is empty": not everything,
        f"{share:.0%} of the notes repeat another": share > 0.2,
        f"{coverage['pending']:,} passages have no vector: see `graphmind index --embed`": lags,
        "over one note in twenty is longer than 8,000 bytes; `memory ingest` suits those": large > 8000,
        "over one search in twenty took more than 5 s: see `graphmind warm`": latency["p95_ms"] > 5000,
        f"{pluralize(stale, 'anchor')} changed or gone: see `memory stale`": stale,
        f"{pluralize(waiting, 'proposal')} waiting for `memory review`": waiting,
    }
    examples = {"examples": [ids[:_EXAMPLE_IDS] for ids in repeated[: request.duplicate_limit]]}
    return single_result(
        {
            "scope": {"tenant_id": context.tenant, "project_id": request.project_id},
            "counts": _counts(record.status_at(now) for record in records),
            "chunk_types": _counts(record.type for record in current),
            "duplicates": {
                "groups": len(repeated),
                "share": round(share, 3),
                **(examples if request.include_examples else {}),
            },
            "index_coverage": coverage,
            "payload": {"median_bytes": _percentile(sizes, 50), "p95_bytes": large, "max_bytes": max(sizes, default=0)},
            "latency": latency,
            "anchors": states,
            **({"last_day": sum(now - it.created_ms < DAY_MS for it in records)} if request.include_recent else {}),
            "warnings": [warning for warning, applies in warnings.items() if applies],
        }
    )


class Metrics(Request, kw_only=True):
    include_recent: Annotated[bool, about("Count the last day's and week's changes.")] = True
    include_tiered: Annotated[bool, about("Count the chunks of each tier.")] = True


@operation("memory.metrics", Metrics, command="memory metrics", text=key_value_lines)
def metrics(context: Context, request: Metrics) -> Items[dict[str, Any]]:
    """How the memory has been written to: by action, by author and lately."""
    entries, total = context.store.audit(context.tenant, None, 0, MAX_COUNT)
    now, spans = now_ms(), {"last_day": DAY_MS, "last_week": 7 * DAY_MS}
    recent = {name: sum(now - entry.at_ms < span for entry in entries) for name, span in spans.items()}
    tiers = _counts(
        it.fields.get("tier", "long_term") for it in notes_in_project(context, request.project_id) if it.kind == CHUNK
    )
    return single_result(
        {
            "changes": total,
            **(recent if request.include_recent else {}),
            "actions": _counts(entry.action for entry in entries),
            "authors": dict(Counter(entry.author for entry in entries).most_common(10)),
            **({"tiers": tiers} if request.include_tiered else {}),
            "disk_bytes": _bytes(context),
        }
    )
