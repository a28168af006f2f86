"""Chunks: notes that count as soon as they are written."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, cast

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from graphmind.base.durations import checked_epoch_ms, duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import anchors_for_symbol, distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes import links
from graphmind.memory.notes.anchoring import anchors_for, renewed_anchors
from graphmind.memory.notes.lifetimes import ROUTINE_MS, is_routine
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import CHUNK, DOCUMENT, SEARCHED_KINDS, Anchor, Record, now_ms, require_text
from graphmind.memory.store import Transaction
from graphmind.memory.text.duplicates import anchor_places, find_duplicates
from graphmind.memory.views.records import WriteResult, write_result, write_result_lines
from graphmind.operations.memory.arguments import (
    ChunkType,
    EpochMs,
    Id,
    NoteRequest,
    Reason,
    Symbols,
    Tags,
    Text,
    WriteRequest,
)
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result

MAX_BATCH = 10_000


class Source(Struct, forbid_unknown_fields=True, omit_defaults=True):
    uri: str | None = None
    repo: str | None = None
    commit: str | None = None
    path: str | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None


class Dedupe(Struct, forbid_unknown_fields=True):
    mode: Literal["exact", "fuzzy"] = "exact"
    threshold: Annotated[float, msgspec.Meta(ge=0.1, le=1)] = 0.92
    scope: Literal["project", "tenant"] = "project"


Origin = Annotated[Source, about("Where it came from: uri, repo, commit, path, tool_name, tool_call_id.", rare=True)]
Superseding = Annotated[
    Dedupe | bool, about("Replace chunks that say the same: true, or {mode: exact|fuzzy, threshold, scope}.", rare=True)
]
Lifetime = Annotated[str, about("Expire after this long, such as 30m or 7d.", rare=True)]


class Add(NoteRequest):
    text: Text
    type: Annotated[ChunkType, about("What kind of thing it is.", "--chunk-type")] = "note"
    source: Origin | None = None
    episode_id: Annotated[str, about("The episode that it belongs to.", rare=True, max_length=200)] | None = None
    ttl: Lifetime | None = None
    expires_at_ms: EpochMs | None = None
    review_after_ms: EpochMs | None = None
    tier: Annotated[
        Literal["working", "long_term", "history"], about("History is hidden unless asked for.", rare=True)
    ] = "long_term"
    mode: Annotated[Literal["document", "conversation"], about("How it was captured.", rare=True)] = "document"
    supersede_near_duplicates: Superseding | None = None


class Added(WriteResult):
    admission_decision: str  # durable, or for routine progress ephemeral.
    admission_reason: NotRequired[str]
    lifecycle_tier: str
    expires_at_ms: NotRequired[int]
    dedupe_decision: NotRequired[str]  # inserted, superseded, or for a retry duplicate.
    superseded_ids: NotRequired[list[str]]


def _admission(request: Add) -> str:
    routine = not request.symbols and is_routine(request.text, request.type, parse_tags(request.tags))
    return "ephemeral" if routine else "durable"


def _check_times(request: Add | SetExpiry) -> None:
    for name in ("expires_at_ms", "review_after_ms"):
        checked_epoch_ms(getattr(request, name) or 0, name)


def _expiry(request: Add, now: int) -> int | None:
    _check_times(request)
    if request.ttl:
        return now + duration_ms(request.ttl)
    return (
        now + ROUTINE_MS
        if request.expires_at_ms is None and _admission(request) != "durable"
        else request.expires_at_ms
    )


def _anchors(context: Context, request: Add) -> tuple[Anchor, ...]:
    """Code and traces name many symbols that they are not about."""
    recognise = not request.explicit_only and request.type not in ("code", "trace")
    found = anchors_for(context, require_text(request.text), request.symbols, recognise=recognise)
    if not found and request.source and request.source.path:
        with suppress(UsageError):
            return tuple(anchors_for_symbol(context.locator.code, request.source.path, context.path))
    return found


class _Outcome(NamedTuple):
    record: Record
    superseded: list[str]
    is_retry: bool = False

    @property
    def decision(self) -> str:
        return "duplicate" if self.is_retry else "superseded" if self.superseded else "inserted"


def _draft(context: Context, transaction: Transaction, request: Add, tied: tuple[Anchor, ...]) -> Record:
    fields = {"source": msgspec.to_builtins(request.source), "episode_id": request.episode_id}
    fields |= {
        "tier": request.tier != "long_term" and request.tier,
        "mode": request.mode != "document" and request.mode,
    }
    return transaction.draft(
        CHUNK,
        "final",
        text=request.text,
        type=request.type,
        project=context.project if request.project_id is None else request.project_id,
        tags=parse_tags(request.tags),
        expires_ms=_expiry(request, transaction.now),
        review_ms=request.review_after_ms,
        fields={name: value for name, value in fields.items() if value},
        anchors=tied,
    )


def _add_all(
    context: Context, transaction: Transaction, prepared: list[tuple[Add, tuple[Anchor, ...]]]
) -> list[_Outcome]:
    recent = RecentWrites(context.store, transaction, CHUNK, {request.text for request, _ in prepared})
    outcomes = []
    for request, tied in prepared:
        draft, how = _draft(context, transaction, request, tied), request.supersede_near_duplicates
        # Whoever asks to replace repeats gets that, which leaves one note too.
        if not how and (earlier := recent.take(draft)):
            outcomes.append(_Outcome(earlier, [], is_retry=True))
            continue
        older = _repeated_by(context, transaction, draft, Dedupe() if how is True else how) if how else []
        record = transaction.put("add", draft)
        for old in older:
            replace_record(transaction, old, record)
        outcomes.append(_Outcome(record, [old.id for old in older]))
    return outcomes


def _repeated_by(context: Context, transaction: Transaction, new: Record, how: Dedupe) -> list[Record]:
    """The same words about other code are another note."""
    chunks = (*context.store.of_kind(transaction.tenant, CHUNK), *filter(None, transaction.records.values()))
    places = anchor_places(new.anchors)
    rivals = [
        chunk
        for chunk in {chunk.id: transaction.latest(chunk) for chunk in chunks}.values()
        if chunk.is_current(transaction.now)
        and (how.scope == "tenant" or chunk.project == new.project)
        and anchor_places(chunk.anchors) <= places
    ]
    threshold = how.threshold if how.mode == "fuzzy" else 1
    return [record for record, _ in find_duplicates(new.text, new.type, rivals, threshold, detail_may_differ=True)]


def replace_record(transaction: Transaction, old: Record, new: Record) -> None:
    transaction.update("supersede", old, new.id, status="superseded", fields={**old.fields, "superseded_by": new.id})
    links.link(transaction, new, old, "SUPERSEDES")


def _added_text(result: Added) -> list[str]:
    retried = "it was stored a moment ago" if result.get("dedupe_decision") == "duplicate" else None
    return [*write_result_lines(result), *filter(None, [retried, result.get("admission_reason")])]


@operation(
    "memory.add", Add, command="memory add", positional=("text",), tool="remember", text=_added_text, writes=True
)
def add(context: Context, request: Add) -> Items[Added]:
    """Store a note, tied to the code that it is about. It follows that code, and says when the code has changed."""
    tied = _anchors(context, request)
    with context.transaction(request.author) as transaction:
        [outcome] = _add_all(context, transaction, [(request, tied)])
    record = outcome.record
    reason = None
    if record.status_at(now_ms()) == "expired":
        reason = "it has expired already; `memory set-expiry` changes that"
    elif record.expires_ms and not request.ttl and request.expires_at_ms is None:
        reason = "routine progress expires in 14 days; `memory set-expiry` changes that"
    more = {
        "admission_decision": _admission(request),
        "admission_reason": reason,
        "lifecycle_tier": request.tier,
        "expires_at_ms": record.expires_ms,
        "dedupe_decision": (request.supersede_near_duplicates or outcome.is_retry) and outcome.decision,
        "superseded_ids": outcome.superseded,
    }
    return single_result(
        cast(Added, {**write_result(context, record), **{name: it for name, it in more.items() if it}})
    )


class AddBatch(WriteRequest):
    chunks: Annotated[list[Add], about("A list of what memory.add takes.", min_length=1, max_length=MAX_BATCH)]
    supersede_near_duplicates: Superseding | None = None


class AddedBatch(Paged):
    chunk_ids: list[str]
    admission_decisions: list[str]
    dedupe_decisions: list[str]
    superseded_ids: list[str]


def _batch_text(result: AddedBatch) -> list[str]:
    return key_value_lines({name: it for name, it in result.items() if name.endswith("_ids")})


@operation(
    "memory.add_batch", AddBatch, command="memory add-batch", positional=("chunks",), text=_batch_text, writes=True
)
def add_batch(context: Context, request: AddBatch) -> Items[AddedBatch]:
    """Store many notes: all of them, or if one is at fault, none."""
    prepared = []
    for number, chunk in enumerate(request.chunks):
        chunk.project_id = chunk.project_id or context.project
        chunk.supersede_near_duplicates = chunk.supersede_near_duplicates or request.supersede_near_duplicates
        try:
            if chunk.tenant_id not in (None, context.tenant):
                raise UsageError("a batch belongs to one tenant")
            prepared.append((chunk, _anchors(context, chunk)))
        except UsageError as error:
            raise UsageError(f"chunks[{number}]: {error}; nothing was stored") from None
    with context.transaction(request.author) as transaction:
        added = _add_all(context, transaction, prepared)
    return single_result(
        {
            "chunk_ids": [outcome.record.id for outcome in added],
            "admission_decisions": [_admission(chunk) for chunk in request.chunks],
            "dedupe_decisions": [outcome.decision for outcome in added],
            "superseded_ids": [id_ for outcome in added for id_ in outcome.superseded],
        }
    )


class Delete(WriteRequest):
    chunk_id: Id
    reason: Reason = ""


class Deleted(Paged):
    chunk_id: str
    deleted: bool


@operation(
    "memory.delete", Delete, command="memory delete", positional=("chunk_id",), text=key_value_lines, writes=True
)
def delete(context: Context, request: Delete) -> Items[Deleted]:
    """Hide a record for good. Its text stays in the file until `memory prune --status deleted`."""
    with context.transaction(request.author) as transaction:
        record = context.store.require(context.tenant, request.chunk_id, *SEARCHED_KINDS, DOCUMENT)
        transaction.update("delete", record, request.reason, status="deleted")
    return single_result({"chunk_id": record.id, "deleted": True})


class Supersede(WriteRequest):
    old_chunk_id: Id
    new_text: Text
    type: Annotated[ChunkType, about("By default, that of the old one.")] | None = None
    source: Origin | None = None
    tags: Tags = field(default_factory=list)
    symbols: Symbols = field(default_factory=list)


class Superseded(Paged):
    new_chunk_id: str
    old_chunk_id: str


@operation(
    "memory.supersede",
    Supersede,
    command="memory supersede",
    positional=("old_chunk_id", "new_text"),
    text=key_value_lines,
    writes=True,
)
def supersede(context: Context, request: Supersede) -> Items[Superseded]:
    """Replace a chunk with a new text. Unless others are given, it keeps the tags and the code, as that now is."""
    old = context.store.require(context.tenant, request.old_chunk_id, CHUNK)
    type_: Any = request.type or old.type
    new = Add(request.new_text, type_, request.source, tags=request.tags or list(old.tags), symbols=request.symbols)
    new.project_id = request.project_id or old.project
    tied = distinct_anchors([*([] if request.symbols else renewed_anchors(context, old)), *_anchors(context, new)])
    with context.transaction(request.author) as transaction:
        old = context.store.require(context.tenant, old.id)
        draft = _draft(context, transaction, new, tied)
        if old.status != "superseded":
            record = transaction.put("add", draft)
            replace_record(transaction, old, record)
        else:
            successor = old.fields.get("superseded_by", "another")
            earlier = RecentWrites(context.store, transaction, CHUNK, {draft.text}).take(draft)
            if earlier is None or earlier.id != successor:
                raise UsageError(f"{old.id} has already been superseded, by {successor}")
            record = earlier
    return single_result({"new_chunk_id": record.id, "old_chunk_id": old.id})


Clearable = Annotated[int, about("Milliseconds since 1970; null or 0 clears it.", clears=True, ge=0, le=2**53)]


class SetExpiry(WriteRequest):
    chunk_id: Id
    expires_at_ms: Clearable | UnsetType | None = UNSET
    review_after_ms: Clearable | UnsetType | None = UNSET
    ttl: Lifetime | None = None


class Updated(Paged):
    chunk_id: str
    updated: bool


@operation(
    "memory.set_expiry",
    SetExpiry,
    command="memory set-expiry",
    positional=("chunk_id",),
    text=key_value_lines,
    writes=True,
)
def set_expiry(context: Context, request: SetExpiry) -> Items[Updated]:
    """Say when a record expires, or when it is due for review."""
    _check_times(request)
    expires = now_ms() + duration_ms(request.ttl) if request.ttl else request.expires_at_ms
    times = {"expires_ms": expires, "review_ms": request.review_after_ms}
    if not (given := {name: value or None for name, value in times.items() if value is not UNSET}):
        raise UsageError("give expires_at_ms, review_after_ms or ttl")
    with context.transaction(request.author) as transaction:
        record = transaction.update("set_expiry", context.store.require(context.tenant, request.chunk_id), "", **given)
    return single_result({"chunk_id": record.id, "updated": True})
