"""What every write to a task shares: its arguments, and how it becomes an artifact."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

import msgspec
from msgspec import Meta, Struct, field

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for, renewed_anchors
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import ARTIFACT, Anchor, Link, Record, new_id
from graphmind.memory.store import Transaction
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import prose_of, text_of
from graphmind.memory.tasks.digests import PREFIX, digest_of
from graphmind.memory.tasks.model import Task, task_id_of
from graphmind.memory.tasks.trust import VERIFIED, Trust
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_views
from graphmind.operations.memory.arguments import MAX_TEXT, NoteRequest
from graphmind.operations.memory.chunks import Source, replace_record
from graphmind.operations.registry import about
from graphmind.render.budget import Items, Paged, as_json
from graphmind.render.results import single_result

MAX_PROSE = 100_000
MAX_NAME = 300
MAX_LINES = 1000
MAX_DEPTH = 32

# After one of these, the same step again is news: a second run, a task that is opened again, a change of mind.
_RENEWED_BY = {
    tasks.START: (tasks.FINISH,),
    tasks.PROGRESS: (tasks.PROGRESS, tasks.FINISH),
    tasks.FINISH: (tasks.PROGRESS, tasks.FINISH),
    tasks.RUN_START: (tasks.RUN_FINISH,),
    tasks.RUN_FINISH: (tasks.RUN_START,),
    tasks.EVIDENCE: (tasks.RUN_START, tasks.RUN_FINISH),
    tasks.DECISION: (tasks.DECISION,),
    tasks.VERIFICATION: (tasks.VERIFICATION,),
}


def prose(description: str, *flags: str) -> Meta:
    return about(description, *flags, max_length=MAX_PROSE)


def name(description: str, *flags: str, rare: bool = False) -> Meta:
    return about(description, *flags, rare=rare, max_length=MAX_NAME)


def lines(description: str, *flags: str) -> Meta:
    return about(description, *flags, max_length=MAX_LINES)


TaskId = Annotated[str, name("A task's id, or its last 8 characters.", "--task")]
ArtifactId = Annotated[str, name("An artifact's id, or its last 8 characters.")]


class Provenance(Source):
    tool_version: str | None = None


class Dataset(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    version: str | None = None
    description: str | None = None


class Entity(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    entity_type: str
    role: str | None = None


class Step(NoteRequest, kw_only=True):
    session_id: Annotated[str, name("By default, the current session.", rare=True)] | None = None
    provenance: (
        Annotated[Provenance, about("uri, repo, commit, path, tool_name, tool_version, tool_call_id.", rare=True)]
        | None
    ) = None
    dataset_refs: Annotated[
        list[Dataset], about("A list of {name, version, description}.", rare=True, max_length=MAX_LINES)
    ] = field(default_factory=list)
    entity_refs: Annotated[
        list[Entity], about("A list of {name, entity_type, role}.", rare=True, max_length=MAX_LINES)
    ] = field(default_factory=list)


class Stored(Paged):
    task_id: str
    artifact_id: str
    projection_chunk_ids: list[str]  # An artifact is searched as it is, so this holds its own id.
    artifact_kind: str
    status: NotRequired[str]
    trust_tier: str
    anchors: list[AnchorView]
    warning: NotRequired[str]


def stored_text(result: Stored) -> list[str]:
    task = f" in task {result['task_id']}" * (result["task_id"] != result["artifact_id"])
    said = f"{result['artifact_id']} {result['artifact_kind']}{task}"
    verifies = ["  the claim is verified"] * (result["trust_tier"] == VERIFIED)
    rest = [*(f"  on {anchor_text(it)}" for it in result["anchors"]), *filter(None, [result.get("warning")])]
    return [" ".join(said.split()), *verifies, *rest]


def require_task(context: Context, id_: str) -> Task:
    if (task := tasks.find_task(context.store, context.tenant, id_)) is None:
        raise NotFoundError(f"no task has the id {id_[:80]!r}; `task list` shows them")
    return task


def require_artifact(context: Context, id_: str) -> Record:
    return digest_of(context.store, context.tenant, id_) or context.store.require(context.tenant, id_, ARTIFACT)


def fields_of(request: Step, *required: str) -> dict[str, Any]:
    """The arguments that say something, but for those that any record has."""
    given = {
        name: _trimmed(msgspec.to_builtins(getattr(request, name)))
        for name in request.__struct_fields__
        if name not in NoteRequest.__struct_fields__
    }
    if given.pop("refutes", False):
        if given["supports_claim"]:
            raise UsageError("give supports_claim or refutes, not both")
        given["supports_claim"] = False
    fields = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    if blank := [name for name in required if name not in fields]:
        raise UsageError(f"{blank[0]} is blank")
    if deep := [name for name, value in fields.items() if _is_deeper(value, MAX_DEPTH)]:
        raise UsageError(f"{deep[0]} is nested more than {MAX_DEPTH} deep")
    if len(as_json(fields)) > MAX_TEXT:
        raise UsageError(f"an artifact may have {MAX_TEXT:,} characters; `memory ingest` stores longer texts")
    return fields


def _trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return [it for it in value if not isinstance(it, str) or it.strip()]
    return value.strip() if isinstance(value, str) else value


def _is_deeper(value: Any, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(it, depth - 1) for it in inner)


def append(
    context: Context, request: Step, kind: str, fields: Mapping[str, Any], *, coins: bool = False
) -> Items[Stored]:
    """Store an artifact. One that `coins` may name a task that does not exist yet."""
    fields = dict(fields)
    parent = require_artifact(context, fields["reply_to_artifact_id"]) if "reply_to_artifact_id" in fields else None
    revised = parent if kind == tasks.REVISION and parent and parent.type != tasks.DIGEST else None
    tied = _anchors(context, request, fields, revised)
    id_ = new_id()
    project = _place(context, fields, id_, parent, coins=coins)
    if revised:
        fields["revises"] = tasks.role_of(revised)
    # The default author of the audit log is nobody's declaration, so it is no agent's id.
    agent = (request.author or os.environ.get("GRAPHMIND_AUTHOR", "")).strip()
    session = fields.get("session_id") or context.activity.current()
    fields |= {name: value for name, value in (("agent_id", agent), ("session_id", session)) if value}
    if kind == tasks.FINISH and (task := tasks.find_task(context.store, context.tenant, fields["task_id"])):
        fields.setdefault("goal", task.goal)
    text, tags = text_of(kind, fields), parse_tags(request.tags)
    project = project if request.project_id is None else request.project_id
    with context.transaction(agent) as transaction:
        links = (Link(parent.id, "REPLIES_TO", transaction.now),) if parent and parent.type != tasks.DIGEST else ()
        record = Record(
            id_,
            ARTIFACT,
            transaction.tenant,
            transaction.author,
            transaction.now,
            transaction.now,
            "final",
            text,
            kind,
            project,
            tags,
            fields=fields,
            anchors=tied,
            links=() if revised else links,
        )
        if earlier := _first_try(context, transaction, record, has_session=request.session_id is not None):
            record = earlier
        else:
            record = transaction.put(kind, record)
            if revised:
                replace_record(transaction, _standing(context, revised), record)
    return single_result(_stored(context, record))


def _first_try(context: Context, transaction: Transaction, step: Record, *, has_session: bool) -> Record | None:
    """The step that this one is a retry of, if the task has not moved on in a way that gives it a new meaning."""
    opens_task = step.fields["task_id"] == step.id
    made_up = [name for name in ("task_id", "thread_id") if step.fields[name] == step.id]
    recent = RecentWrites(context.store, transaction, ARTIFACT, {step.text})
    while earlier := recent.take(step, ignoring=made_up if has_session else [*made_up, "session_id"]):
        if opens_task and task_id_of(earlier) != earlier.id:
            continue
        steps = require_task(context, earlier.id).artifacts
        later = steps[steps.index(earlier) + 1 :]
        if not any(other.type in _RENEWED_BY.get(step.type, ()) for other in later):
            return earlier
    return None


def _standing(context: Context, revised: Record) -> Record:
    """Two revisions of one artifact would both stand, and might disagree."""
    latest = context.store.require(context.tenant, revised.id)
    if latest.status == "superseded":
        raise UsageError(f"{latest.id} has already been superseded; revise {latest.fields.get('superseded_by')}")
    return latest


def _anchors(context: Context, request: Step, fields: Mapping[str, Any], revised: Record | None) -> tuple[Anchor, ...]:
    """Commands and data name much that they are not about, so only sentences are looked through."""
    sentences = "\n".join(text for _, text in prose_of(fields))
    found = anchors_for(context, sentences, request.symbols, recognise=not request.explicit_only)
    return distinct_anchors([*(renewed_anchors(context, revised) if revised and not request.symbols else ()), *found])


def _place(context: Context, fields: dict[str, Any], id_: str, parent: Record | None, *, coins: bool) -> str:
    """Spell out the ids that say where an artifact belongs, and return the project that it inherits."""
    if forged := [name for name in ("task_id", "thread_id") if fields.get(name, "").lower().startswith(PREFIX)]:
        raise UsageError(f"{forged[0]} cannot start with {PREFIX!r}: digests are computed, and cannot be written")
    project = parent.project if parent else context.project
    if parent:
        fields["reply_to_artifact_id"] = parent.id
    if "task_id" in fields:
        if not coins or tasks.find_task(context.store, context.tenant, fields["task_id"]):
            task = require_task(context, fields["task_id"])
            fields["task_id"], project = task.id, task.project
    else:
        fields["task_id"] = task_id_of(parent) if parent and not task_id_of(parent).startswith(PREFIX) else id_
    thread = parent.fields.get("thread_id") if parent and parent.type != tasks.DIGEST else None
    fields.setdefault("thread_id", thread or fields["task_id"])
    if "parent_task_id" in fields:
        fields["parent_task_id"] = require_task(context, fields["parent_task_id"]).id
    if "related_artifact_ids" in fields:
        fields["related_artifact_ids"] = [require_artifact(context, it).id for it in fields["related_artifact_ids"]]
    return project


def _stored(context: Context, record: Record) -> Stored:
    trust = Trust(context.store, context.tenant)
    result: Stored = {
        "task_id": task_id_of(record),
        "artifact_id": record.id,
        "projection_chunk_ids": [record.id],
        "artifact_kind": record.type,
        "trust_tier": trust.tier(record),
        "anchors": anchor_views(context, record),
    }
    if "status" in record.fields:
        result["status"] = record.fields["status"]
    if record.type == tasks.VERIFICATION and (objection := trust.objection(record)):
        result["warning"] = f"it verifies nothing, since {objection}"
    return result
