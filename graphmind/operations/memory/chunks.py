"""Declares the operations that add, supersede and delete chunks, which are the notes that need no confirmation."""

from __future__ import annotations

from typing import Annotated, Literal, NotRequired, cast

from msgspec import UNSET, UnsetType, field

from graphmind.base.durations import check_epoch_ms, duration_ms
from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import renewed_anchors
from graphmind.memory.notes.chunks import Dedupe, NewChunk, Source, add_chunks, chunk_anchors, supersede_chunk
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import CHUNK, DOCUMENT, SEARCHED_KINDS, now_ms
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
    Ttl,
    WriteRequest,
)
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.results import key_value_lines, single_result

# `memory add-batch` takes at most this many chunks.
MAX_BATCH = 10_000

SourceArgument = Annotated[
    Source, about("Where it came from: uri, repo, commit, path, tool_name, tool_call_id.", advanced=True)
]
DedupeArgument = Annotated[
    Dedupe | bool,
    about("Replace chunks that say the same: true, or {mode: exact|fuzzy, threshold, scope}.", advanced=True),
]
Tier = Annotated[
    Literal["working", "long_term", "history"],
    about("A note in the history tier is hidden unless asked for.", advanced=True),
]
ClearableTime = Annotated[int, about("Milliseconds since 1970; null or 0 clears it.", clears=True, ge=0, le=2**53)]


class AddRequest(NoteRequest):
    text: Text
    type: Annotated[ChunkType, about("What kind of thing it is.", "--chunk-type")] = "note"
    source: SourceArgument | None = None
    episode_id: Annotated[str, about("The episode that it belongs to.", advanced=True, max_length=200)] | None = None
    ttl: Ttl | None = None
    expires_at_ms: EpochMs | None = None
    review_after_ms: EpochMs | None = None
    tier: Tier = "long_term"
    mode: Annotated[Literal["document", "conversation"], about("How it was captured.", advanced=True)] = "document"
    supersede_near_duplicates: DedupeArgument | None = None


class AddResult(WriteResult):
    admission_decision: str  # This is `durable`, or `ephemeral` for a note of routine progress, which expires.
    admission_reason: NotRequired[str]
    lifecycle_tier: str
    expires_at_ms: NotRequired[int]
    dedupe_decision: NotRequired[str]  # This is `inserted`, `superseded`, or `duplicate` if the call was repeated.
    superseded_ids: NotRequired[list[str]]


def _check_times(request: AddRequest | SetExpiryRequest) -> None:
    if request.ttl and request.expires_at_ms:
        raise UsageError("give either ttl or expires_at_ms, not both")
    check_epoch_ms(request.expires_at_ms or 0, "expires_at_ms")
    check_epoch_ms(request.review_after_ms or 0, "review_after_ms")


def _new_chunk(request: AddRequest, project: str, dedupe: Dedupe | bool | None) -> NewChunk:
    _check_times(request)
    if dedupe is True:
        dedupe = Dedupe()
    return NewChunk(
        text=request.text,
        type=request.type,
        project=project,
        tags=parse_tags(request.tags),
        symbols=request.symbols,
        source=request.source,
        explicit_only=request.explicit_only,
        author=request.author,
        episode_id=request.episode_id,
        ttl_ms=duration_ms(request.ttl) if request.ttl else None,
        expires_ms=request.expires_at_ms,
        review_ms=request.review_after_ms,
        tier=request.tier,
        mode=request.mode,
        dedupe=dedupe or None,
    )


def _add_lines(result: AddResult) -> list[str]:
    lines = write_result_lines(result)
    if result.get("dedupe_decision") == "duplicate":
        lines.append("it was stored a moment ago")
    if "admission_reason" in result:
        lines.append(result["admission_reason"])
    return lines


@operation("memory.add", AddRequest, command="memory add", positional=("text",), text=_add_lines, writes=True)
def add(context: Context, request: AddRequest) -> Items[AddResult]:
    """Store a note, tied to the code that it is about. It follows that code, and says when the code has changed."""
    project = context.project if request.project_id is None else request.project_id
    chunk = _new_chunk(request, project, request.supersede_near_duplicates)
    [added] = add_chunks(context, request.author, [(chunk, chunk_anchors(context, chunk))])
    record = added.record
    result = cast(AddResult, write_result(context, record))
    result["admission_decision"] = chunk.admission_decision
    result["lifecycle_tier"] = request.tier
    if record.status_at(now_ms()) == "expired":
        result["admission_reason"] = "it has expired already; `memory set-expiry` changes that"
    elif record.expires_ms and not request.ttl and request.expires_at_ms is None:
        result["admission_reason"] = "routine progress expires in 14 days; `memory set-expiry` changes that"
    if record.expires_ms:
        result["expires_at_ms"] = record.expires_ms
    if chunk.dedupe or added.is_retry:
        result["dedupe_decision"] = added.dedupe_decision
    if added.superseded_ids:
        result["superseded_ids"] = added.superseded_ids
    return single_result(result)


class AddBatchRequest(WriteRequest):
    chunks: Annotated[
        list[AddRequest], about("The notes, each with the arguments of memory.add.", min_length=1, max_length=MAX_BATCH)
    ]
    supersede_near_duplicates: DedupeArgument | None = None


class AddBatchResult(Paged):
    chunk_ids: list[str]
    admission_decisions: list[str]
    dedupe_decisions: list[str]
    superseded_ids: list[str]


def _batch_lines(result: AddBatchResult) -> list[str]:
    return key_value_lines({"chunk_ids": result["chunk_ids"], "superseded_ids": result["superseded_ids"]})


@operation(
    "memory.add_batch",
    AddBatchRequest,
    command="memory add-batch",
    positional=("chunks",),
    text=_batch_lines,
    writes=True,
)
def add_batch(context: Context, request: AddBatchRequest) -> Items[AddBatchResult]:
    """Store many notes at once. If one of them is invalid, none is stored."""
    chunks = []
    for index, item in enumerate(request.chunks):
        try:
            if item.tenant_id not in (None, context.tenant):
                raise UsageError("a batch belongs to one tenant")
            dedupe = item.supersede_near_duplicates or request.supersede_near_duplicates
            chunk = _new_chunk(item, item.project_id or context.project, dedupe)
            chunks.append((chunk, chunk_anchors(context, chunk)))
        except UsageError as error:
            raise UsageError(f"chunks[{index}]: {error}; nothing was stored") from None
    outcomes = add_chunks(context, request.author, chunks)
    return single_result(
        {
            "chunk_ids": [added.record.id for added in outcomes],
            "admission_decisions": [chunk.admission_decision for chunk, _ in chunks],
            "dedupe_decisions": [added.dedupe_decision for added in outcomes],
            "superseded_ids": [old_id for added in outcomes for old_id in added.superseded_ids],
        }
    )


class DeleteRequest(WriteRequest):
    chunk_id: Id
    reason: Reason = ""


class DeleteResult(Paged):
    chunk_id: str
    deleted: bool


@operation(
    "memory.delete", DeleteRequest, command="memory delete", positional=("chunk_id",), text=key_value_lines, writes=True
)
def delete(context: Context, request: DeleteRequest) -> Items[DeleteResult]:
    """Hide a record permanently. Its text stays in the file until `memory prune --status deleted`."""
    with context.transaction(request.author) as transaction:
        record = context.store.require(context.tenant, request.chunk_id, *SEARCHED_KINDS, DOCUMENT)
        transaction.update("delete", record, request.reason, status="deleted")
    return single_result({"chunk_id": record.id, "deleted": True})


class SupersedeRequest(WriteRequest):
    old_chunk_id: Id
    new_text: Text
    type: Annotated[ChunkType, about("By default, the type of the old chunk.")] | None = None
    source: SourceArgument | None = None
    tags: Tags = field(default_factory=list)
    symbols: Symbols = field(default_factory=list)


class SupersedeResult(Paged):
    new_chunk_id: str
    old_chunk_id: str


@operation(
    "memory.supersede",
    SupersedeRequest,
    command="memory supersede",
    positional=("old_chunk_id", "new_text"),
    text=key_value_lines,
    writes=True,
)
def supersede(context: Context, request: SupersedeRequest) -> Items[SupersedeResult]:
    """Replace a chunk with a new text. The new chunk keeps the old one's tags and symbols, unless you give others."""
    old = context.store.require(context.tenant, request.old_chunk_id, CHUNK)
    chunk = NewChunk(
        text=request.new_text,
        type=request.type or old.type,
        project=request.project_id or old.project,
        tags=parse_tags(request.tags or old.tags),
        symbols=request.symbols,
        source=request.source,
    )
    inherited = [] if request.symbols else renewed_anchors(context, old)
    anchors = distinct_anchors([*inherited, *chunk_anchors(context, chunk)])
    record = supersede_chunk(context, request.author, old.id, chunk, anchors)
    return single_result({"new_chunk_id": record.id, "old_chunk_id": old.id})


class SetExpiryRequest(WriteRequest):
    chunk_id: Id
    expires_at_ms: ClearableTime | UnsetType | None = UNSET
    review_after_ms: ClearableTime | UnsetType | None = UNSET
    ttl: Ttl | None = None


class SetExpiryResult(Paged):
    chunk_id: str
    updated: bool


@operation(
    "memory.set_expiry",
    SetExpiryRequest,
    command="memory set-expiry",
    positional=("chunk_id",),
    text=key_value_lines,
    writes=True,
)
def set_expiry(context: Context, request: SetExpiryRequest) -> Items[SetExpiryResult]:
    """Set when a record expires, or when it is due for review."""
    _check_times(request)
    expires = now_ms() + duration_ms(request.ttl) if request.ttl else request.expires_at_ms
    times = {"expires_ms": expires, "review_ms": request.review_after_ms}
    updates = {name: value or None for name, value in times.items() if value is not UNSET}
    if not updates:
        raise UsageError("give expires_at_ms, review_after_ms or ttl")
    with context.transaction(request.author) as transaction:
        record = context.store.require(context.tenant, request.chunk_id)
        transaction.update("set_expiry", record, "", **updates)
    return single_result({"chunk_id": record.id, "updated": True})
