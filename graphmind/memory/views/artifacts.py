"""Builds the view of an artifact, which is one recorded step of a task, and renders it as lines of text."""

from __future__ import annotations

from typing import Any

from graphmind.base.durations import ago
from graphmind.memory.context import Context
from graphmind.memory.records import Record, now_ms
from graphmind.memory.tasks.artifacts import artifact_text
from graphmind.memory.tasks.model import DIGEST, task_id_of
from graphmind.memory.tasks.trust import PROMOTION_STATES, Trust
from graphmind.memory.views.records import anchor_views, entry_lines, short_id, trust_labels
from graphmind.memory.views.trust import verdict_fields
from graphmind.render.budget import as_json
from graphmind.render.source_lines import shorten

# A view holds an artifact's ids, time, trust and anchors, and its stored fields, which depend on the kind of step.
ArtifactView = dict[str, Any]

# When texts are cut to `width` characters, lists are cut too: to `width` divided by this number of items.
_CHARS_PER_LIST_ITEM = 40


def artifact_view(context: Context, trust: Trust, record: Record, width: int) -> ArtifactView:
    """Return an artifact's view, with texts cut to `width` characters. A deleted artifact shows only ids and time."""
    identity: ArtifactView = {"artifact_id": record.id, "artifact_kind": record.type, "task_id": task_id_of(record)}
    if record.status == "deleted":
        return identity | {"timestamp_created": record.created_ms, "deleted": True}
    fields = {name: value if name.endswith("_id") else _clip(value, width) for name, value in record.fields.items()}
    # `identity` is merged twice, so that its keys come first and no stored field can overwrite them.
    view = identity | fields | identity
    tier = trust.tier(record)
    view |= {"timestamp_created": record.created_ms, "trust_tier": tier, "promotion_state": PROMOTION_STATES[tier]}
    view |= verdict_fields(trust, record)
    optional = {
        "project_id": record.project,
        "tags": list(record.tags),
        "anchors": anchor_views(context, record),
        "clipped": fields != record.fields,
    }
    return view | {name: value for name, value in optional.items() if value}


def _clip(value: Any, width: int) -> Any:
    if isinstance(value, list):
        return [_clip(item, width) for item in value[: max(1, width // _CHARS_PER_LIST_ITEM)]]
    if isinstance(value, dict):
        text = as_json(value)
        return value if len(text) <= width else shorten(text, width)
    return shorten(value, width) if isinstance(value, str) else value


def artifact_lines(view: ArtifactView, *, with_task: bool = False) -> list[str]:
    labels = [f"[{short_id(view['artifact_id'])}]", view["artifact_kind"]]
    if view.get("deleted"):
        return [" ".join([*labels, "(deleted)"])]
    if view["artifact_kind"] == DIGEST:
        text = "\n".join([view.get("summary", ""), *view.get("notes", ())])
    else:
        text = artifact_text(view["artifact_kind"], view)
        if "agent_id" in view:
            labels.append(f"by {view['agent_id']}")
        labels.append(ago(view["timestamp_created"], now_ms()))
        if with_task and view["task_id"] != view["artifact_id"]:
            labels.append(f"in {short_id(view['task_id'])}")
        if "reply_to_artifact_id" in view:
            labels.append(f"re {short_id(view['reply_to_artifact_id'])}")
    labels += [f"#{tag}" for tag in view.get("tags", ())]
    if "superseded_by" in view:
        labels.append("(superseded)")
    return entry_lines([*labels, *trust_labels(view)], text)
