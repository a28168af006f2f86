"""Checks that an imported record has the fields and types that graphmind relies on. Unknown fields are allowed."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from graphmind.base.errors import UsageError
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, FACT, POLICY, SESSION, STASH, TRAIL, CodeCapture, Record
from graphmind.memory.sessions.summaries import Summary
from graphmind.memory.sessions.trails import read_trail
from graphmind.memory.tasks.digests import DIGEST_PREFIX
from graphmind.memory.tasks.model import DIGEST

# An imported text may have at most this many characters, which is enough for the largest document.
MAX_TEXT = 8_000_000
LAST_MS = 253_402_000_000_000  # This is the end of the year 9999, less a few days for time zones.
# A record's fields may nest this deep, so that code which walks them cannot overflow the stack.
MAX_DEPTH = 100

_ID = re.compile(r"[0-9a-z][0-9a-z_.:-]{0,99}")
_WORD = re.compile(r"[\w.:-]{1,100}")


class _Source(Struct):
    path: str | None = None


class _CommonFields(Struct, kw_only=True):
    """Lists the fields that may be read from a record of any kind."""

    tier: str = ""
    superseded_by: str = ""
    session_id: str = ""
    episode_id: str = ""
    task_id: str = ""
    importance: int = 0
    source_count: int = 0
    # The next fields must be absent or null. They are computed when a record is shown, so an imported value could be
    # mistaken for the computed value.
    clipped: None = None
    verified_by: None = None
    disputed_by: None = None
    trust_tier: None = None


class _Chunk(_CommonFields):
    source: _Source = msgspec.field(default_factory=_Source)


class _Fact(_CommonFields):
    importance: Annotated[int, Meta(ge=1, le=10)] = msgspec.field()
    body_compressed: str = ""


class _Document(_CommonFields):
    title: str
    text_compressed: str = ""
    line_end: Literal["\n", "\r\n", "\r"] = "\n"
    copies: list[str] = []


class _StashMatch(Struct):
    match_text: str = ""
    context_before: list[str] = []
    context_after: list[str] = []


class _Stash(_CommonFields):
    """Lists the fields of a stash, which is a saved search. Each of its `nodes` is one match."""

    name: Annotated[str, Meta(min_length=1)]
    palace: str
    origin: str
    nodes: list[_StashMatch]
    imported: list[str] = []


class _Policy(_CommonFields):
    types: list[str] = []
    authors: list[str] = []
    min_importance: int = 0
    anchored: bool = False
    reject_below: int = 0


_ARTIFACT_TEXT_FIELDS = """run_id thread_id parent_task_id reply_to_artifact_id agent_id artifact_role revises
    relation_kind challenge_id status goal summary next_step why_chosen motivation hypothesis scientific_question
    method_summary requested_action notes tool_name tool_version command evidence_kind metric_name"""
_ARTIFACT_LIST_FIELDS = """failed_attempts blockers what_worked what_failed validation uncertainty followups
    alternatives expected_outputs inputs outputs related_artifact_ids policy_tags"""
_Artifact = msgspec.defstruct(
    "Artifact",
    [
        *((name, str, "") for name in _ARTIFACT_TEXT_FIELDS.split()),
        *((name, list[str], []) for name in _ARTIFACT_LIST_FIELDS.split()),
        *((name, list[dict[str, str]], []) for name in ("dataset_refs", "entity_refs")),
        ("provenance", dict[str, str], {}),
        ("supports_claim", bool, False),
        ("confidence", float, 0),
    ],
    bases=(_CommonFields,),
)


def _check_note(record: Record) -> None:
    if not record.text.strip():
        raise UsageError("its `text` is blank")


def _check_stash(record: Record) -> None:
    if len(record.fields["nodes"]) != len(record.anchors):
        raise UsageError("a stash must have one anchor for each of its nodes")


def _check_artifact(record: Record) -> None:
    names = (record.id, record.fields.get("task_id", ""), record.fields.get("thread_id", ""))
    if record.type == DIGEST or any(name.lower().startswith(DIGEST_PREFIX) for name in names):
        raise UsageError("a digest is a summary that is computed from other records, and cannot be imported")


def _check_session(record: Record) -> None:
    summary = msgspec.convert(record.fields, Summary)
    _check_times(summary.started_ms, summary.last_ms)


_FIELD_TYPES = {CHUNK: _Chunk, FACT: _Fact, DOCUMENT: _Document, STASH: _Stash, POLICY: _Policy, ARTIFACT: _Artifact}
_CHECKS: dict[str, Callable[[Record], object]] = {
    CHUNK: _check_note,
    FACT: _check_note,
    STASH: _check_stash,
    ARTIFACT: _check_artifact,
    TRAIL: read_trail,
    SESSION: _check_session,
}


def validate_record(record: Record) -> None:
    """Raise a `UsageError` that names the problem, if the record is invalid."""
    if not _ID.fullmatch(record.id):
        raise UsageError(f"{record.id!r:.80} is not an id: up to 100 small letters, digits and dashes")
    if not (_WORD.fullmatch(record.kind) and _WORD.fullmatch(record.status) and _WORD.fullmatch(record.type or "_")):
        raise UsageError("`kind`, `status` and `type` must each be one word")
    if not record.tenant or len(record.text) > MAX_TEXT:
        raise UsageError(f"a record needs a `tenant`, and its text may have at most {MAX_TEXT:,} characters")
    _check_times(record.created_ms, record.updated_ms, *record.past, *(link.created_ms for link in record.links))
    if not all(moment is None or 0 <= moment <= 2**53 for moment in (record.expires_ms, record.review_ms)):
        raise UsageError("`expires_ms` and `review_ms` must be milliseconds since 1970")
    for anchor in record.anchors:
        for capture in (anchor.original, *anchor.later):
            _check_anchored_code(capture, anchor.original)
    _check_nesting(record.fields, MAX_DEPTH)
    try:
        msgspec.convert(record.fields, _FIELD_TYPES.get(record.kind, _CommonFields))
        if check_kind := _CHECKS.get(record.kind):
            check_kind(record)
    except msgspec.ValidationError as error:
        raise UsageError(f"the fields of this {record.kind}: {str(error).replace('`$.', '`')}") from None


def _check_times(*times: int) -> None:
    if not 0 <= min(times) <= max(times) <= LAST_MS:
        raise UsageError("a time must be in milliseconds since 1970")


def _check_anchored_code(capture: CodeCapture, original: CodeCapture) -> None:
    if not 0 <= capture.line <= capture.line_end <= 10**9 or (capture.digest and not capture.line):
        raise UsageError(f"an anchor cannot be on lines {capture.line} to {capture.line_end}")
    if "\0" in capture.path:
        raise UsageError("an anchor's path cannot contain a NUL character")
    if bool(capture.kind) != bool(original.kind):
        raise UsageError("an anchor's locations must all be definitions, or all be line ranges")
    if not all(0 <= count <= 10**9 for count in (capture.bigram_count, capture.same_label_count, capture.copy_count)):
        # The message uses the keys that these three fields have in the file.
        raise UsageError("an anchor's `size`, `namesakes` and `twins` must be between 0 and 1,000,000,000")
    if capture.enclosing is not None:
        if capture.enclosing.enclosing is not None or not capture.enclosing.kind:
            raise UsageError("an anchor's `within` must be a definition, with no `within` of its own")
        _check_anchored_code(capture.enclosing, capture.enclosing)


def _check_nesting(value: dict[str, Any] | list[Any], depth_left: int) -> None:
    if not depth_left:
        raise UsageError(f"`fields` may nest at most {MAX_DEPTH} deep")
    for child in value.values() if isinstance(value, dict) else value:
        if isinstance(child, dict | list):
            _check_nesting(child, depth_left - 1)
