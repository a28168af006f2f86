"""Declares the operations that report on the memory as a whole: its audit log, its counts and its health."""

from __future__ import annotations

from typing import Annotated, Any, TypedDict

from graphmind.base.durations import ago
from graphmind.memory.context import Context
from graphmind.memory.records import SHORT_ID, now_ms
from graphmind.memory.views.statistics import count_changes, health_report, record_counts
from graphmind.operations.memory.arguments import Id
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged
from graphmind.render.results import key_value_lines, single_result


class LogRequest(Request):
    chunk_id: Id | None = None
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


class LogEntry(TypedDict):
    seq: int
    at_ms: int
    author: str
    action: str
    chunk_id: str
    reason: str


class LogResult(Paged):
    entries: list[LogEntry]


def _log_lines(result: LogResult) -> list[str]:
    if not result["total"]:
        return ["nothing has been written"]
    lines = []
    for entry in result["entries"]:
        age, record_id = ago(entry["at_ms"], now_ms()), entry["chunk_id"][-SHORT_ID:]
        lines.append(" ".join(f"{age}: {entry['author']} {entry['action']} [{record_id}] {entry['reason']}".split()))
    return lines


@operation(
    "memory.log", LogRequest, alias="memory.list_audit", command="memory log", positional=("chunk_id",), text=_log_lines
)
def log(context: Context, request: LogRequest) -> Items[LogResult]:
    """Show every change to the memory, or to one record, the newest first."""
    offset, limit = 0, MAX_COUNT
    if not request.all:
        # An entry takes at least one token, so the token budget also limits how many entries need to be read.
        offset, limit = request.offset, request.limit or request.max_tokens or DEFAULT_TOKENS
    rows, total = context.store.audit(context.tenant, request.chunk_id, offset, limit)
    entries = [
        LogEntry(
            seq=row.seq,
            at_ms=row.at_ms,
            author=row.author,
            action=row.action,
            chunk_id=row.record_id,
            reason=row.reason[:300],
        )
        for row in rows
    ]
    return Items(total, lambda start, stop: {"entries": entries[start - offset : stop - offset]}, limit=len(entries))


def _stats_lines(result: dict[str, Any]) -> list[str]:
    return key_value_lines({name: value for name, value in result.items() if not name.startswith("chunk_types_")})


@operation("memory.stats", Request, command="memory stats", text=_stats_lines)
def stats(context: Context, request: Request) -> Items[dict[str, Any]]:
    """Count the records by kind, type and status."""
    return single_result(record_counts(context, request.project_id))


class HealthRequest(Request, kw_only=True):
    include_examples: Annotated[bool, about("Name some groups of duplicates.")] = False
    duplicate_limit: Annotated[int, about("How many groups of duplicates to name.", ge=0, le=100)] = 10
    include_recent: Annotated[bool, about("Count the last day's new records.")] = True


def _health_lines(result: dict[str, Any]) -> list[str]:
    scope = "/".join(filter(None, result["scope"].values()))
    warnings = [f"warning: {warning}" for warning in result["warnings"]]
    return [*key_value_lines({**result, "scope": scope, "warnings": ""}), *warnings]


@operation("memory.health", HealthRequest, command="memory health", text=_health_lines)
def health(context: Context, request: HealthRequest) -> Items[dict[str, Any]]:
    """Check the memory for duplicates, oversized texts, stale anchors and waiting proposals."""
    example_limit = request.duplicate_limit if request.include_examples else None
    return single_result(
        health_report(context, request.project_id, example_limit=example_limit, recent=request.include_recent)
    )


class MetricsRequest(Request, kw_only=True):
    include_recent: Annotated[bool, about("Count the last day's and week's changes.")] = True
    include_tiered: Annotated[bool, about("Count the chunks of each tier.")] = True


@operation("memory.metrics", MetricsRequest, command="memory metrics", text=key_value_lines)
def metrics(context: Context, request: MetricsRequest) -> Items[dict[str, Any]]:
    """Count the changes to the memory by action, by author, and in the last day and week."""
    return single_result(
        count_changes(context, request.project_id, recent=request.include_recent, tiers=request.include_tiered)
    )
