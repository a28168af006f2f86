"""Validates one step of a task and stores it as an artifact. A retried call returns the artifact of its first try."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NotRequired

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for, renewed_anchors
from graphmind.memory.notes.links import supersede_record
from graphmind.memory.notes.retries import RecentWrites, is_recent
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import ARTIFACT, Anchor, Link, Record, new_id, now_ms
from graphmind.memory.store import Transaction
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.artifacts import artifact_text, prose_fields
from graphmind.memory.tasks.digests import DIGEST_PREFIX, ROLES, require_artifact
from graphmind.memory.tasks.model import require_task, task_id_of
from graphmind.memory.tasks.trust import VERIFIED, Trust
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_views
from graphmind.render.budget import Paged, as_json

# A field may nest this deep. That is ample for settings and metrics, and is safe for code that reads it recursively.
MAX_DEPTH = 32
# Two identical steps are normally taken as one step and its retry. They are separate steps if a step of one of the
# types listed here came between them. For example, a run that is started again after it finished is a second run.
_NOT_A_RETRY_AFTER = {
    tasks.START: (tasks.FINISH,),
    tasks.PROGRESS: (tasks.PROGRESS, tasks.FINISH),
    tasks.FINISH: (tasks.PROGRESS, tasks.FINISH),
    tasks.RUN_START: (tasks.RUN_FINISH,),
    tasks.RUN_FINISH: (tasks.RUN_START,),
    tasks.EVIDENCE: (tasks.RUN_START, tasks.RUN_FINISH),
    tasks.DECISION: (tasks.DECISION,),
    tasks.VERIFICATION: (tasks.VERIFICATION,),
}


class StepResult(Paged):
    task_id: str
    artifact_id: str
    # Artifacts are not copied into chunks for search, so this holds just the artifact's id.
    projection_chunk_ids: list[str]
    artifact_kind: str
    status: NotRequired[str]
    trust_tier: str
    anchors: list[AnchorView]
    warning: NotRequired[str]


# An artifact may be as long as a note.
MAX_ARTIFACT_CHARS = 1_000_000


class StepOptions(NamedTuple):
    """Holds the arguments that a step shares with every other kind of note."""

    author: str | None
    project_id: str | None
    tags: Sequence[str] = ()
    symbols: Sequence[str] = ()
    explicit_only: bool = False


def validate_fields(arguments: Mapping[str, Any], required: Iterable[str]) -> dict[str, Any]:
    """Return the arguments that are not empty, as an artifact's fields. Raise a `UsageError` if they are invalid."""
    trimmed = {name: _trimmed(value) for name, value in arguments.items()}
    if trimmed.pop("refutes", False):
        if trimmed["supports_claim"]:
            raise UsageError("give supports_claim or refutes, not both")
        trimmed["supports_claim"] = False
    fields = {name: value for name, value in trimmed.items() if value not in (None, "", [], {})}
    for name in required:
        if name not in fields:
            raise UsageError(f"{name} is blank")
    for name, value in fields.items():
        if _nests_deeper_than(value, MAX_DEPTH):
            raise UsageError(f"{name} is nested more than {MAX_DEPTH} deep")
    if len(as_json(fields)) > MAX_ARTIFACT_CHARS:
        raise UsageError(f"an artifact may have {MAX_ARTIFACT_CHARS:,} characters; `memory ingest` stores longer texts")
    return fields


def check_artifact(kind: str, fields: Mapping[str, Any]) -> None:
    """Raise a `UsageError` if a free-form artifact is empty, or poses as a digest (a computed summary)."""
    if kind == tasks.DIGEST or tasks.normalize_status(fields.get("artifact_role", "")) in ROLES:
        raise UsageError("a digest is computed from the artifacts, and cannot be written")
    is_judgement = kind in (tasks.REVIEW, tasks.VERIFICATION) and "reply_to_artifact_id" in fields
    if not is_judgement and "status" not in fields and artifact_text(kind, fields) == artifact_text(kind, {}):
        raise UsageError("the artifact says nothing; give a summary")


def with_started_run(context: Context, fields: dict[str, Any]) -> dict[str, Any]:
    """Return a `run_finish` step's fields with the id, tool and command of its run, if the run can be identified."""
    artifacts = require_task(context.store, context.tenant, fields["task_id"]).artifacts
    start = _find_open_run(artifacts, fields) or _find_run_of_retry(artifacts, fields)
    if start is None:
        return fields
    inherited = {name: start.fields[name] for name in ("tool_name", "tool_version", "command") if name in start.fields}
    return inherited | fields | {"run_id": start.id}


def store_step(
    context: Context, options: StepOptions, kind: str, fields: Mapping[str, Any], *, may_create_task: bool = False
) -> Record:
    """Store an artifact and return it. With `may_create_task`, its `task_id` need not exist yet."""
    fields, id_ = dict(fields), new_id()
    has_session = "session_id" in fields
    parent = require_artifact(context, fields["reply_to_artifact_id"]) if "reply_to_artifact_id" in fields else None
    # A digest (a computed summary) is not stored, so it can be replied to, but neither linked to nor revised.
    stored_parent = parent if parent and parent.type != tasks.DIGEST else None
    revised = stored_parent if kind == tasks.REVISION else None
    anchors = _anchors(context, options, fields, revised)
    inherited_project = _resolve_ids(context, fields, id_, parent, may_create_task=may_create_task)
    if revised:
        fields["revises"] = tasks.effective_type(revised)
    # `agent_id` is set only if the caller or the environment names an author. The default author is not used.
    if agent := (options.author or os.environ.get("GRAPHMIND_AUTHOR", "")).strip():
        fields["agent_id"] = agent
    if session := fields.get("session_id") or context.activity.current():
        fields["session_id"] = session
    if kind == tasks.FINISH and (task := tasks.find_task(context.store, context.tenant, fields["task_id"])):
        fields.setdefault("goal", task.goal)
    text, tags = artifact_text(kind, fields), parse_tags(options.tags)
    with context.transaction(agent) as transaction:
        links = (Link(stored_parent.id, "REPLIES_TO", transaction.now),) if stored_parent and not revised else ()
        record = Record(
            id=id_,
            kind=ARTIFACT,
            tenant=transaction.tenant,
            author=transaction.author,
            created_ms=transaction.now,
            updated_ms=transaction.now,
            status="final",
            text=text,
            type=kind,
            project=inherited_project if options.project_id is None else options.project_id,
            tags=tags,
            fields=fields,
            anchors=anchors,
            links=links,
        )
        if earlier := _find_retried_step(context, transaction, record, has_session=has_session):
            return earlier
        record = transaction.put(kind, record)
        if revised:
            supersede_record(transaction, _require_not_superseded(context, revised), record)
    return record


def step_text(result: StepResult) -> list[str]:
    heading = f"{result['artifact_id']} {result['artifact_kind']}"
    if result["task_id"] != result["artifact_id"]:
        heading += f" in task {result['task_id']}"
    lines = [" ".join(heading.split())]
    if result["trust_tier"] == VERIFIED:
        lines.append("  the claim is verified")
    lines += [f"  on {anchor_text(anchor)}" for anchor in result["anchors"]]
    if "warning" in result:
        lines.append(result["warning"])
    return lines


def step_result(context: Context, record: Record) -> StepResult:
    trust = Trust(context.store, context.tenant)
    result: StepResult = {
        "task_id": task_id_of(record),
        "artifact_id": record.id,
        "projection_chunk_ids": [record.id],
        "artifact_kind": record.type,
        "trust_tier": trust.tier(record),
        "anchors": anchor_views(context, record),
    }
    if "status" in record.fields:
        result["status"] = record.fields["status"]
    if record.type == tasks.VERIFICATION and (reason_not_counted := trust.reason_not_counted(record)):
        result["warning"] = f"it verifies nothing, since {reason_not_counted}"
    return result


def _trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return [item for item in value if not isinstance(item, str) or item.strip()]
    return value.strip() if isinstance(value, str) else value


def _nests_deeper_than(value: Any, depth: int) -> bool:
    if depth < 0:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(_nests_deeper_than(child, depth - 1) for child in value)


def _find_retried_step(context: Context, transaction: Transaction, step: Record, *, has_session: bool) -> Record | None:
    """Return the earlier step that this one is a retry of, or None if this one is new."""
    opens_task = step.fields["task_id"] == step.id
    generated_fields = [name for name in ("task_id", "thread_id") if step.fields[name] == step.id]
    recent = RecentWrites(context.store, transaction, ARTIFACT, {step.text})
    while earlier := recent.take(step, ignoring=generated_fields if has_session else [*generated_fields, "session_id"]):
        if opens_task and task_id_of(earlier) != earlier.id:
            continue
        steps = require_task(context.store, context.tenant, earlier.id).artifacts
        later = steps[steps.index(earlier) + 1 :]
        if not any(other.type in _NOT_A_RETRY_AFTER.get(step.type, ()) for other in later):
            return earlier
    return None


def _require_not_superseded(context: Context, revised: Record) -> Record:
    """Return an artifact's latest version. Raise if it was already revised, because two revisions might disagree."""
    latest = context.store.require(context.tenant, revised.id)
    if latest.status == "superseded":
        raise UsageError(f"{latest.id} has already been superseded; revise {latest.fields.get('superseded_by')}")
    return latest


def _anchors(
    context: Context, options: StepOptions, fields: Mapping[str, Any], revised: Record | None
) -> tuple[Anchor, ...]:
    """Return a step's anchors.

    Only the step's prose is searched for symbols, because commands and data often contain symbols' names by chance.
    """
    prose = "\n".join(text for _, text in prose_fields(fields))
    anchors = anchors_for(context, prose, options.symbols, recognise=not options.explicit_only)
    inherited = renewed_anchors(context, revised) if revised and not options.symbols else []
    return distinct_anchors([*inherited, *anchors])


def _resolve_ids(
    context: Context, fields: dict[str, Any], id_: str, parent: Record | None, *, may_create_task: bool
) -> str:
    """Replace the short ids in `fields` with whole ids, and fill in the task and thread.

    Return the project that the step inherits from its task, its parent or the context.
    """
    if reserved := [
        name for name in ("task_id", "thread_id") if fields.get(name, "").lower().startswith(DIGEST_PREFIX)
    ]:
        raise UsageError(
            f"{reserved[0]} cannot start with {DIGEST_PREFIX!r}: digests are computed, and cannot be written"
        )
    project = parent.project if parent else context.project
    if parent:
        fields["reply_to_artifact_id"] = parent.id
    if "task_id" in fields:
        if not may_create_task or tasks.find_task(context.store, context.tenant, fields["task_id"]):
            task = require_task(context.store, context.tenant, fields["task_id"])
            fields["task_id"], project = task.id, task.project
    else:
        fields["task_id"] = task_id_of(parent) if parent and not task_id_of(parent).startswith(DIGEST_PREFIX) else id_
    thread = parent.fields.get("thread_id") if parent and parent.type != tasks.DIGEST else None
    fields.setdefault("thread_id", thread or fields["task_id"])
    if "parent_task_id" in fields:
        fields["parent_task_id"] = require_task(context.store, context.tenant, fields["parent_task_id"]).id
    if "related_artifact_ids" in fields:
        fields["related_artifact_ids"] = [
            require_artifact(context, related_id).id for related_id in fields["related_artifact_ids"]
        ]
    return project


def _find_open_run(artifacts: list[Record], fields: dict[str, Any]) -> Record | None:
    """Return the latest unfinished run that matches the fields. Return None if the matches have different commands."""
    finished_run_ids = {step.fields.get("run_id") for step in artifacts}
    runs = [step for step in artifacts if step.type == tasks.RUN_START and step.id not in finished_run_ids]
    for name in fields.keys() & {"tool_name", "command"}:
        runs = [run for run in runs if run.fields.get(name, fields[name]) == fields[name]]
    commands = {(run.fields.get("tool_name"), run.fields.get("command")) for run in runs}
    return runs[-1] if len(commands) == 1 else None


def _find_run_of_retry(artifacts: list[Record], fields: dict[str, Any]) -> Record | None:
    """If these fields repeat a `run_finish` step that was just stored, return that step's run, or else None."""
    last = next((step for step in reversed(artifacts) if step.type in (tasks.RUN_START, tasks.RUN_FINISH)), None)
    if last is None or last.type != tasks.RUN_FINISH or not is_recent(last, now_ms()):
        return None
    if any(last.fields.get(name) != value for name, value in fields.items() if name != "task_id"):
        return None
    return next((step for step in artifacts if step.id == last.fields.get("run_id")), None)
