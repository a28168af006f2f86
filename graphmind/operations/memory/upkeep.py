"""Looking after the memory: what has gone stale, what can go, and what has been done to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Annotated, Any, Literal, TypedDict

from msgspec import field

from graphmind.errors import UsageError
from graphmind.memory import anchors, tasks
from graphmind.memory.code import CHANGED, GONE
from graphmind.memory.duplicates import canonical
from graphmind.memory.durations import ago, duration_ms
from graphmind.memory.records import (
    ARTIFACT,
    CHUNK,
    DOCUMENT,
    FACT,
    NOTES,
    SESSION,
    SHORT_ID,
    STASH,
    TRAIL,
    Record,
    now_ms,
)
from graphmind.operations.context import Context
from graphmind.operations.memory.common import (
    DryRun,
    Id,
    Reason,
    Symbols,
    Tags,
    Write,
    Written,
    anchors_for,
    has_tags,
    once,
    pairs_text,
    renewed_anchors,
    tags_of,
    written,
    written_text,
)
from graphmind.operations.memory.search import Listed, listed_text, listing
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged

_NAMED = 50
_DAY_MS = 86_400_000


def _records(context: Context, request: Request, *kinds: str) -> list[Record]:
    return [it for it in context.book.shelf(context.tenant, *kinds) if request.project_id in (None, it.project)]


def _notes(context: Context, request: Request, *more: str) -> list[Record]:
    return _records(context, request, CHUNK, FACT, DOCUMENT, *more)


class Plain(Request):
    pass


@operation("memory.stale", Plain, command="memory stale", text=listed_text)
def stale(context: Context, request: Plain) -> Items[Listed]:
    """The notes that need review: their code is gone or has changed, or their review date has come."""
    now, found = now_ms(), []
    for record in _notes(context, request, ARTIFACT):
        if record.is_current(now) and not _only_marks_time(record):
            states = {location.state for location in context.locator.all_of(record)} if record.anchors else set()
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
        and not tasks.what_failed(record)
    )


class Reaffirm(Write):
    chunk_id: Id
    symbols: Symbols = field(default_factory=list)
    reason: Reason = ""


@operation(
    "memory.reaffirm", Reaffirm, command="memory reaffirm", positional=("chunk_id",), text=written_text, writes=True
)
def reaffirm(context: Context, request: Reaffirm) -> Items[Written]:
    """Say that a note still holds for its code as that now is, or for other symbols. Gone anchors are dropped."""
    record = context.book.require(context.tenant, request.chunk_id, *NOTES)
    kept = [] if request.symbols else renewed_anchors(context, record)
    tied = anchors.distinct([*kept, *anchors_for(context, "", request.symbols)])
    with context.changing(request.author) as change:
        record = context.book.require(context.tenant, record.id)
        review = record.review_ms if (record.review_ms or 0) > change.now else None
        record = change.update("reaffirm", record, request.reason, anchors=tied, review_ms=review)
    return once(written(context, record))


Status = Literal["proposed", "rejected", "superseded", "expired", "deleted", "confirmed", "final"]


class Prune(Write, kw_only=True):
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
    return once({"removed": len(names), "names": names[:_NAMED], "dry_run": dry_run})


def pruned_text(result: Pruned) -> list[str]:
    return [
        f"{'would remove' if result['dry_run'] else 'removed'} {result['removed']}",
        *(f"  {it}" for it in result["names"]),
    ]


@operation("memory.prune", Prune, command="memory prune", text=pruned_text, writes=True)
def prune(context: Context, request: Prune) -> Items[Pruned]:
    """Erase old proposals, or other records by status, age, text or tag."""
    statuses, tags = set(request.status or ("proposed", "rejected")), tags_of(request.tags)
    age, matching = duration_ms(request.older_than or "0"), (request.matching or "").casefold()

    def doomed(now: int) -> list[Record]:
        # A task keeps its history: of it, as of trails and summaries, only what has been deleted can be pruned.
        others = [it for it in _records(context, request, ARTIFACT, TRAIL, SESSION) if it.status == "deleted"]
        records = (
            it
            for it in _notes(context, request) + others
            if it.status_at(now) in statuses and now - it.updated_ms >= age
        )
        return [it for it in records if matching in it.text.casefold() and has_tags(it, tags)]

    if request.dry_run:
        records = doomed(now_ms())
    else:
        with context.changing(request.author) as change:
            records = doomed(change.now)
            left = Counter(it.status for it in _notes(context, request)) - Counter(it.status for it in records)
            if not request.confirm and any(
                not left[it.status]
                for it in records
                if it.status in ("confirmed", "final") and it.is_current(change.now)
            ):
                raise UsageError(
                    f"that would erase all {len(records)} of them; add --confirm, or look first with --dry-run"
                )
            for record in records:
                change.erase("prune", record)
    return pruned([f"[{it.id[-SHORT_ID:]}] {it.headline[:60]}" for it in records], request.dry_run)


class Audit(Request):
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
    "memory.log", Audit, alias="memory.list_audit", command="memory log", positional=("chunk_id",), text=_log_text
)
def log(context: Context, request: Audit) -> Items[Log]:
    """The audit log: every change to the memory, or to one record, the newest first."""
    first, most = (
        (0, MAX_COUNT) if request.all else (request.offset, request.limit or request.max_tokens or DEFAULT_TOKENS)
    )
    rows, total = context.book.audit(context.tenant, request.chunk_id, first, most)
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
    return Items(total, lambda start, stop: {"entries": entries[start - first : stop - first]}, most=len(entries))


def _counts(values: Any) -> dict[str, int]:
    return dict(sorted(Counter(values).items()))


def _bytes(context: Context) -> int:
    path = context.book.journal.path
    return path.stat().st_size if path.exists() else 0


def _stats_text(result: dict[str, Any]) -> list[str]:
    return pairs_text({name: it for name, it in result.items() if not name.startswith("chunk_types_")})


@operation("memory.stats", Plain, command="memory stats", text=_stats_text)
def stats(context: Context, request: Plain) -> Items[dict[str, Any]]:
    """How many records there are, by kind, type and status."""
    records, now = _notes(context, request, ARTIFACT, TRAIL, SESSION, STASH), now_ms()
    chunks = [record for record in records if record.kind == CHUNK]
    kept = [record for record in chunks if record.status != "deleted"]
    return once(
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
            "links": sum(link.to in context.book.records for record in records for link in record.links),
            "disk_bytes": _bytes(context),
            "path": str(context.book.journal.path),
        }
    )


class Health(Request, kw_only=True):
    include_examples: Annotated[bool, about("Name some groups of duplicates.")] = False
    duplicate_limit: Annotated[int, about("How many groups to name.", ge=0, le=100)] = 10
    include_recent: Annotated[bool, about("Count the last day's new records.")] = True


@operation("memory.health", Health, command="memory health", text=pairs_text)
def health(context: Context, request: Health) -> Items[dict[str, Any]]:
    """Duplicates, oversized texts, stale anchors and waiting proposals, with a warning for each that matters."""
    now, records = now_ms(), _notes(context, request)
    current = [record for record in records if record.is_current(now) and record.kind != DOCUMENT]
    groups = defaultdict(list)
    for record in current:
        groups[record.project, canonical(record.text)].append(record.id)
    repeated = sorted((ids for ids in groups.values() if len(ids) > 1), key=len, reverse=True)
    sizes = sorted(len(record.text.encode()) for record in current) or [0]
    states = _counts(at.state for record in current if record.anchors for at in context.locator.all_of(record))
    share, large = (len(current) - len(groups)) / max(len(current), 1), sizes[len(sizes) * 95 // 100]
    stale, waiting = states.get(CHANGED, 0) + states.get(GONE, 0), sum(it.status == "proposed" for it in records)
    warnings = {
        "this scope is empty": not records and not _records(context, request, ARTIFACT, TRAIL, SESSION),
        f"{share:.0%} of the notes repeat another": share > 0.2,
        "over one note in twenty is longer than 8,000 bytes; `memory ingest` suits those": large > 8000,
        f"{stale} anchors have changed or gone: see `memory stale`": stale,
        f"{waiting} proposals wait for `memory review`": waiting,
    }
    examples = {"examples": repeated[: request.duplicate_limit]} if request.include_examples else {}
    return once(
        {
            "scope": {"tenant_id": context.tenant, "project_id": request.project_id},
            "counts": _counts(record.status_at(now) for record in records),
            "chunk_types": _counts(record.type for record in current),
            "duplicates": {"groups": len(repeated), "share": round(share, 3), **examples},
            "payload": {"median_bytes": sizes[len(sizes) // 2], "p95_bytes": large, "max_bytes": sizes[-1]},
            "anchors": states,
            **({"last_day": sum(now - it.created_ms < _DAY_MS for it in records)} if request.include_recent else {}),
            "warnings": [warning for warning, applies in warnings.items() if applies],
        }
    )


class Metrics(Request, kw_only=True):
    include_recent: Annotated[bool, about("Count the last day's and week's changes.")] = True
    include_tiered: Annotated[bool, about("Count the chunks of each tier.")] = True


@operation("memory.metrics", Metrics, command="memory metrics", text=pairs_text)
def metrics(context: Context, request: Metrics) -> Items[dict[str, Any]]:
    """How the memory has been written to: by action, by author and lately."""
    entries, total = context.book.audit(context.tenant, None, 0, MAX_COUNT)
    now, spans = now_ms(), {"last_day": _DAY_MS, "last_week": 7 * _DAY_MS}
    recent = {name: sum(now - entry.at_ms < span for entry in entries) for name, span in spans.items()}
    tiers = _counts(it.fields.get("tier", "long_term") for it in _notes(context, request) if it.kind == CHUNK)
    return once(
        {
            "changes": total,
            **(recent if request.include_recent else {}),
            "actions": _counts(entry.action for entry in entries),
            "authors": dict(Counter(entry.author for entry in entries).most_common(10)),
            **({"tiers": tiers} if request.include_tiered else {}),
            "disk_bytes": _bytes(context),
        }
    )
