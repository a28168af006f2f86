"""Adds and supersedes chunks. A chunk is a plain note: unlike a fact, it is shown without being confirmed first."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import anchors_for_symbol
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for
from graphmind.memory.notes.lifetimes import ROUTINE_LIFETIME_MS, is_routine
from graphmind.memory.notes.links import supersede_record
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.records import CHUNK, Anchor, Record, require_text
from graphmind.memory.store import RecordStore, Transaction
from graphmind.memory.text.duplicates import anchor_places, find_duplicates


class Source(Struct, forbid_unknown_fields=True, omit_defaults=True):
    uri: str | None = None
    repo: str | None = None
    commit: str | None = None
    path: str | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None


class Dedupe(Struct, forbid_unknown_fields=True):
    """Says how to find the stored chunks that a new chunk duplicates."""

    mode: Literal["exact", "fuzzy"] = "exact"
    threshold: Annotated[float, msgspec.Meta(ge=0.1, le=1)] = 0.92
    scope: Literal["project", "tenant"] = "project"


@dataclass(frozen=True, kw_only=True)
class NewChunk:
    """A chunk as a caller describes it, before it is stored."""

    text: str
    type: str
    project: str
    tags: tuple[str, ...]
    symbols: Sequence[str]
    source: Source | None
    explicit_only: bool = False  # If it is set, code that the text merely mentions gets no anchor.
    author: str | None = None  # None stands for the author of the transaction.
    episode_id: str | None = None
    ttl_ms: int | None = None
    expires_ms: int | None = None
    review_ms: int | None = None
    tier: str = "long_term"
    mode: str = "document"
    dedupe: Dedupe | None = None  # If it is set, the chunk supersedes its duplicates.

    @property
    def is_ephemeral(self) -> bool:
        """Return whether the chunk only reports routine progress, and so expires by default."""
        return not self.symbols and is_routine(self.text, self.type, self.tags)

    @property
    def admission_decision(self) -> str:
        return "ephemeral" if self.is_ephemeral else "durable"

    def expiry(self, now: int) -> int | None:
        if self.ttl_ms is not None:
            return now + self.ttl_ms
        if self.expires_ms is None and self.is_ephemeral:
            return now + ROUTINE_LIFETIME_MS
        return self.expires_ms


class AddedChunk(NamedTuple):
    record: Record
    superseded_ids: list[str]
    is_retry: bool = False  # This is true if an earlier attempt at the same write had already stored the record.

    @property
    def dedupe_decision(self) -> str:
        if self.is_retry:
            return "duplicate"
        return "superseded" if self.superseded_ids else "inserted"


def chunk_anchors(context: Context, chunk: NewChunk) -> tuple[Anchor, ...]:
    """Return the anchors for a new chunk. If it names no code, it is anchored to its source file."""
    # Code and traces name many symbols that they are not about.
    recognise = not chunk.explicit_only and chunk.type not in ("code", "trace")
    anchors = anchors_for(context, require_text(chunk.text), chunk.symbols, recognise=recognise)
    if not anchors and chunk.source and chunk.source.path:
        with suppress(UsageError):
            return tuple(anchors_for_symbol(context.locator.code, chunk.source.path, context.path))
    return anchors


def add_chunks(
    context: Context, author: str | None, chunks: Sequence[tuple[NewChunk, tuple[Anchor, ...]]]
) -> list[AddedChunk]:
    """Store chunks with their anchors, in one transaction."""
    texts = {chunk.text for chunk, _ in chunks}
    recent_by_author: dict[str, RecentWrites] = {}
    added = []
    with context.transaction(author) as transaction:
        store, default_author = context.store, transaction.author
        for chunk, anchors in chunks:
            transaction.author = chunk.author or default_author
            if transaction.author not in recent_by_author:
                recent_by_author[transaction.author] = RecentWrites(store, transaction, CHUNK, texts)
            draft = _draft(transaction, chunk, anchors)
            # With `dedupe`, a retry supersedes the first attempt's note, so no check for a retry is needed.
            if not chunk.dedupe and (earlier := recent_by_author[transaction.author].take(draft)):
                added.append(AddedChunk(earlier, [], is_retry=True))
                continue
            duplicates = _duplicates_of(store, transaction, draft, chunk.dedupe) if chunk.dedupe else []
            record = transaction.put("add", draft)
            for duplicate in duplicates:
                supersede_record(transaction, duplicate, record)
            added.append(AddedChunk(record, [duplicate.id for duplicate in duplicates]))
    return added


def supersede_chunk(
    context: Context, author: str | None, old_id: str, chunk: NewChunk, anchors: tuple[Anchor, ...]
) -> Record:
    """Store a chunk in place of an older one, and return it. A retry returns what the first attempt stored."""
    with context.transaction(author) as transaction:
        old = context.store.require(context.tenant, old_id)
        draft = _draft(transaction, chunk, anchors)
        if old.status != "superseded":
            record = transaction.put("add", draft)
            supersede_record(transaction, old, record)
            return record
        successor_id = old.fields.get("superseded_by", "another")
        earlier = RecentWrites(context.store, transaction, CHUNK, {draft.text}).take(draft)
        if earlier is None or earlier.id != successor_id:
            raise UsageError(f"{old.id} has already been superseded, by {successor_id}")
        return earlier


def _draft(transaction: Transaction, chunk: NewChunk, anchors: tuple[Anchor, ...]) -> Record:
    fields: dict[str, Any] = {"source": msgspec.to_builtins(chunk.source), "episode_id": chunk.episode_id}
    if chunk.tier != "long_term":
        fields["tier"] = chunk.tier
    if chunk.mode != "document":
        fields["mode"] = chunk.mode
    return transaction.draft(
        CHUNK,
        "final",
        text=chunk.text,
        type=chunk.type,
        project=chunk.project,
        tags=chunk.tags,
        expires_ms=chunk.expiry(transaction.now),
        review_ms=chunk.review_ms,
        fields={name: value for name, value in fields.items() if value},
        anchors=anchors,
    )


def _duplicates_of(store: RecordStore, transaction: Transaction, new: Record, dedupe: Dedupe) -> list[Record]:
    """Return the current chunks that duplicate a new chunk. A chunk anchored to other code is not a duplicate."""
    chunks = (*store.of_kind(transaction.tenant, CHUNK), *filter(None, transaction.records.values()))
    latest_versions = {chunk.id: transaction.latest(chunk) for chunk in chunks}
    places = anchor_places(new.anchors)
    candidates = [
        chunk
        for chunk in latest_versions.values()
        if chunk.is_current(transaction.now)
        and (dedupe.scope == "tenant" or chunk.project == new.project)
        and anchor_places(chunk.anchors) <= places
    ]
    threshold = dedupe.threshold if dedupe.mode == "fuzzy" else 1
    return [record for record, _ in find_duplicates(new.text, new.type, candidates, threshold, detail_may_differ=True)]
