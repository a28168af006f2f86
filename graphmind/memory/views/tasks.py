"""Builds the views of a task, a digest and a library entry, and renders them as text.

An artifact records one step of a task. A digest is a summary that is computed from artifacts. A library lists one kind
of finding from all tasks, such as their failures.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from graphmind.base.durations import ago
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.tasks.model import Task, task_id_of
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView, artifact_view
from graphmind.memory.views.hits import MIN_WIDTH_FOR_DETAILS
from graphmind.memory.views.records import AnchorView, anchor_views, short_id, trust_labels
from graphmind.memory.views.trust import TrustView, trust_view, verdict_fields
from graphmind.render.budget import Paged
from graphmind.render.untrusted import one_line

# A digest names only this many of its sources, because each reference costs dozens of tokens.
_MAX_GROUNDING_REFS = 2
# Pass this as a width or a count to have nothing cut.
UNLIMITED = 10**9


class TaskView(TypedDict):
    task_id: str
    goal: str
    status: str
    updated_at_ms: int
    artifact_count: int
    next_step: NotRequired[str]
    project_id: NotRequired[str]


def task_view(task: Task, width: int) -> TaskView:
    view: TaskView = {
        "task_id": task.id,
        "goal": one_line(task.goal, width),
        "status": task.status,
        "updated_at_ms": task.updated_ms,
        "artifact_count": len(task.artifacts),
    }
    if task.next_step:
        view["next_step"] = one_line(task.next_step, width)
    if task.project:
        view["project_id"] = task.project
    return view


def task_line(view: TaskView) -> str:
    age = ago(view["updated_at_ms"], now_ms())
    line = f"[{short_id(view['task_id'])}] {one_line(view['status'])}, {age}: {view['goal']}"
    return f"{line} (next: {view['next_step']})" if "next_step" in view else line


class DigestResult(Paged, TrustView):
    artifact: ArtifactView  # This is only the digest's summary. `artifact.get` returns the full digest.


class EntryView(TypedDict):
    """Describes one entry of a library."""

    artifact_id: NotRequired[str]
    task_id: NotRequired[str]
    chunk_id: NotRequired[str]  # A note or a fact has this instead of the two ids above.
    project_id: str | None
    summary: str
    promotion_state: str
    timestamp_created: int
    anchors: NotRequired[list[AnchorView]]


def digest_result(context: Context, trust: Trust, digest: Record, width: int) -> DigestResult:
    view = artifact_view(context, trust, digest, UNLIMITED)
    source_ids = view.pop("related_artifact_ids")
    del view["notes"]
    view["summary"] = one_line(view["summary"], width)
    sources = []
    if width >= MIN_WIDTH_FOR_DETAILS:
        sources = [context.store.records[id_] for id_ in source_ids[:_MAX_GROUNDING_REFS]]
    return cast(DigestResult, {"artifact": view, **trust_view(trust, digest, [], sources)})


def entry_view(context: Context, trust: Trust, record: Record, summary: str, width: int, **details: Any) -> EntryView:
    ids = (
        {"artifact_id": record.id, "task_id": task_id_of(record)}
        if record.kind == ARTIFACT
        else {"chunk_id": record.id}
    )
    entry = {
        **ids,
        "project_id": record.project or None,
        "summary": one_line(summary, width),
        "promotion_state": trust.promotion(record),
        "timestamp_created": record.created_ms,
        **details,
        **verdict_fields(trust, record),
    }
    if record.anchors:
        entry["anchors"] = anchor_views(context, record)
    return cast(EntryView, entry)


def entry_line(entry: Mapping[str, Any]) -> str:
    """Render a library entry as one line.

    "x3" means that three records support the entry. "implied" marks a decision that was not recorded as a decision.
    """
    labels = [f"[{short_id(entry.get('artifact_id') or entry['chunk_id'])}]", entry.get("category", "")]
    if entry.get("support_count", 1) > 1:
        labels.append(f"x{entry['support_count']}")
    if entry.get("explicit") is False:
        labels.append("implied")
    labels += [ago(entry["timestamp_created"], now_ms()), *trust_labels(entry)]
    return " ".join(f"{' '.join(labels)}: {entry['summary']}".split())
