"""Whether a record from outside is one that every reader can take. Fields that no reader knows are let through."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from graphmind.base.errors import UsageError
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, FACT, POLICY, SESSION, STASH, TRAIL, CodeCapture, Record
from graphmind.memory.sessions.summaries import Summary
from graphmind.memory.sessions.trails import trail_of
from graphmind.memory.tasks.digests import PREFIX
from graphmind.memory.tasks.model import DIGEST

MAX_TEXT = 8_000_000
LAST_MS = 253_402_000_000_000  # The end of the year 9999, less a few days for time zones.
MAX_DEPTH = 100

_ID = re.compile(r"[0-9a-z][0-9a-z_.:-]{0,99}")
_WORD = re.compile(r"[\w.:-]{1,100}")


class _Source(Struct):
    path: str | None = None


class _Any(Struct, kw_only=True):
    """What readers look for in a record of any kind."""

    tier: str = ""
    superseded_by: str = ""
    session_id: str = ""
    episode_id: str = ""
    task_id: str = ""
    importance: int = 0
    source_count: int = 0
    # A view of a record is laid over its fields. It works these out, and no file may claim them.
    clipped: None = None
    verified_by: None = None
    disputed_by: None = None
    trust_tier: None = None


class _Chunk(_Any):
    source: _Source = msgspec.field(default_factory=_Source)


class _Fact(_Any):
    importance: Annotated[int, Meta(ge=1, le=10)] = msgspec.field()
    body_compressed: str = ""


class _Document(_Any):
    title: str
    text_compressed: str = ""
    line_end: Literal["\n", "\r\n", "\r"] = "\n"
    copies: list[str] = []


class _Node(Struct):
    match_text: str = ""
    context_before: list[str] = []
    context_after: list[str] = []


class _Stash(_Any):
    name: Annotated[str, Meta(min_length=1)]
    palace: str
    origin: str
    nodes: list[_Node]
    imported: list[str] = []


class _Policy(_Any):
    types: list[str] = []
    authors: list[str] = []
    min_importance: int = 0
    anchored: bool = False
    reject_below: int = 0


_ARTIFACT_TEXTS = """run_id thread_id parent_task_id reply_to_artifact_id agent_id artifact_role revises relation_kind
    challenge_id status goal summary next_step why_chosen motivation hypothesis scientific_question method_summary
    requested_action notes tool_name tool_version command evidence_kind metric_name"""
_ARTIFACT_LISTS = """failed_attempts blockers what_worked what_failed validation uncertainty followups alternatives
    expected_outputs inputs outputs related_artifact_ids policy_tags"""
_Artifact = msgspec.defstruct(
    "Artifact",
    [
        *((name, str, "") for name in _ARTIFACT_TEXTS.split()),
        *((name, list[str], []) for name in _ARTIFACT_LISTS.split()),
        *((name, list[dict[str, str]], []) for name in ("dataset_refs", "entity_refs")),
        ("provenance", dict[str, str], {}),
        ("supports_claim", bool, False),
        ("confidence", float, 0),
    ],
    bases=(_Any,),
)


def _note(record: Record) -> None:
    if not record.text.strip():
        raise UsageError("its `text` is blank")


def _stash(record: Record) -> None:
    if len(record.fields["nodes"]) != len(record.anchors):
        raise UsageError("a stash must have one anchor for each of its nodes")


def _artifact(record: Record) -> None:
    names = (record.id, record.fields.get("task_id", ""), record.fields.get("thread_id", ""))
    if record.type == DIGEST or any(it.lower().startswith(PREFIX) for it in names):
        raise UsageError("a digest is worked out from the other records, and cannot be imported")


def _session(record: Record) -> None:
    summary = msgspec.convert(record.fields, Summary)
    _times(summary.started_ms, summary.last_ms)


_FIELDS = {CHUNK: _Chunk, FACT: _Fact, DOCUMENT: _Document, STASH: _Stash, POLICY: _Policy, ARTIFACT: _Artifact}
_RULES: dict[str, Callable[[Record], object]] = {
    CHUNK: _note,
    FACT: _note,
    STASH: _stash,
    ARTIFACT: _artifact,
    TRAIL: trail_of,
    SESSION: _session,
}


def check(record: Record) -> None:
    """Raises a `UsageError` that names the fault."""
    if not _ID.fullmatch(record.id):
        raise UsageError(f"{record.id!r:.80} is not an id: up to 100 small letters, digits and dashes")
    if not (_WORD.fullmatch(record.kind) and _WORD.fullmatch(record.status) and _WORD.fullmatch(record.type or "_")):
        raise UsageError("`kind`, `status` and `type` must each be one word")
    if not record.tenant or len(record.text) > MAX_TEXT:
        raise UsageError(f"a record needs a `tenant`, and its text may have {MAX_TEXT:,} characters")
    _times(record.created_ms, record.updated_ms, *record.past, *(it.created_ms for it in record.links))
    if not all(it is None or 0 <= it <= 2**53 for it in (record.expires_ms, record.review_ms)):
        raise UsageError("`expires_ms` and `review_ms` must be milliseconds since 1970")
    for anchor in record.anchors:
        for seen in (anchor.original, *anchor.later):
            _sighting(seen, anchor.original)
    _nesting(record.fields, MAX_DEPTH)
    try:
        msgspec.convert(record.fields, _FIELDS.get(record.kind, _Any))
        if rule := _RULES.get(record.kind):
            rule(record)
    except msgspec.ValidationError as error:
        raise UsageError(f"the fields of this {record.kind}: {str(error).replace('`$.', '`')}") from None


def _times(*times: int) -> None:
    if not 0 <= min(times) <= max(times) <= LAST_MS:
        raise UsageError("a time must be in milliseconds since 1970")


def _sighting(seen: CodeCapture, first: CodeCapture) -> None:
    if not 0 <= seen.line <= seen.line_end <= 10**9 or (seen.digest and not seen.line):
        raise UsageError(f"an anchor cannot be on lines {seen.line} to {seen.line_end}")
    if "\0" in seen.path or bool(seen.kind) != bool(first.kind):
        raise UsageError("an anchor needs a path, and is either to a definition or to lines")
    if not all(0 <= it <= 10**9 for it in (seen.size, seen.namesakes, seen.twins)):
        raise UsageError("an anchor's `size`, `namesakes` and `twins` are counts")
    if seen.within is not None:
        if seen.within.within is not None or not seen.within.kind:
            raise UsageError("lines can only lie `within` a definition")
        _sighting(seen.within, seen.within)


def _nesting(value: dict[str, Any] | list[Any], room: int) -> None:
    if not room:
        raise UsageError(f"`fields` may nest {MAX_DEPTH} deep")
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            _nesting(each, room - 1)
