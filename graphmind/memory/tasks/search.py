"""Finds artifacts (the recorded steps of tasks) by their words, by their fields' values, or by their thread."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NotRequired

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.search.filters import Visibility
from graphmind.memory.search.ranking import RankedRecord, without_duplicates
from graphmind.memory.tasks import model as tasks
from graphmind.memory.tasks.digests import find_digest, require_artifact
from graphmind.memory.tasks.trust import Trust, agent_key
from graphmind.memory.views.artifacts import artifact_lines, artifact_view
from graphmind.memory.views.hits import (
    COMPACT_WIDTH,
    EXPLANATORY_FIELDS,
    MIN_WIDTH_FOR_DETAILS,
    BudgetInfo,
    budget_info,
)
from graphmind.memory.views.records import anchor_views, entry_lines, short_id, trust_labels
from graphmind.memory.views.trust import trust_view, verdict_fields
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line

# These fields hold lists of references. For each field, this maps a filter's name to the key that the filter reads in a
# reference. For example, the filter `dataset_name` reads `name` in each item of `dataset_refs`.
_REFERENCE_FILTERS = {
    "dataset_refs": {"dataset_name": "name", "dataset_version": "version"},
    "entity_refs": {"entity_name": "name", "entity_type": "entity_type"},
}


class ArtifactHits(Paged):
    results: list[dict[str, Any]]
    budget_info: NotRequired[BudgetInfo]
    warning: NotRequired[str]


@dataclass(frozen=True, kw_only=True)
class HitFormat:
    """Says how search hits are shown. `artifact.search` and `task.search` differ only in `id_key` and `text_key`."""

    id_key: str
    text_key: str
    include_artifact: bool
    include_text: bool
    compact: bool
    token_budget: int | None

    def omitted_keys(self, width: int) -> list[str]:
        """Return the keys that a hit leaves out when its texts are cut to this width."""
        if width < MIN_WIDTH_FOR_DETAILS:
            return ["artifact", self.text_key, *EXPLANATORY_FIELDS]
        included = {"artifact": self.include_artifact, self.text_key: self.include_text}
        return [key for key, is_included in included.items() if not is_included]


def find_thread(context: Context, thread_id: str | None, artifact_id: str | None) -> tuple[str, list[Record]]:
    """Return a thread's id and artifacts. The caller gives the thread's id, or the id of an artifact in it."""
    artifacts = context.store.of_kind(context.tenant, ARTIFACT)
    if not (id_ := (thread_id or artifact_id or "").strip()):
        raise UsageError("give a thread_id or an artifact_id")
    if not thread_id or not any(artifact.fields.get("thread_id") == id_ for artifact in artifacts):
        try:
            member = require_artifact(context, id_)
        except NotFoundError:
            raise NotFoundError(f"no thread or artifact has the id {id_[:80]!r}") from None
        id_ = member.fields.get("thread_id", member.id)
    if digest := find_digest(context.store, context.tenant, id_):
        replies = [artifact for artifact in artifacts if artifact.fields.get("reply_to_artifact_id") == digest.id]
        return id_, [digest, *replies]
    return id_, [artifact for artifact in artifacts if artifact.fields.get("thread_id", artifact.id) == id_]


def artifact_filter(context: Context, filters: Mapping[str, str], visibility: Visibility) -> Callable[[Record], bool]:
    """Return a predicate that accepts the visible artifacts whose fields have these values. Ids may be short."""
    wanted, now = dict(filters), now_ms()
    for name in wanted.keys() & {"task_id", "thread_id", "reply_to_artifact_id"}:
        if named := context.store.find(context.tenant, wanted[name]):
            wanted[name] = named.id
    wanted = {name: _normalize(name, value) for name, value in wanted.items()}
    return lambda record: (
        record.kind == ARTIFACT and not visibility.reason_hidden(record, now) and _matches(record, wanted)
    )


def artifact_hits(
    context: Context, ranked: list[RankedRecord], warning: str | None, format_: HitFormat, width: int
) -> Items[ArtifactHits]:
    """Return ranked artifacts as pages of hits. A compact answer drops duplicates, and says what it left out."""
    trust = Trust(context.store, context.tenant)
    shown = without_duplicates(ranked) if format_.compact else ranked

    def build(start: int, stop: int, width: int) -> ArtifactHits:
        result: ArtifactHits = {"results": [_hit(context, trust, match, format_, width) for match in shown[start:stop]]}
        if format_.compact:
            dropped, duplicates = len(shown) - stop, len(ranked) - len(shown)
            omitted = format_.omitted_keys(width)
            result["budget_info"] = budget_info(result, format_.token_budget, omitted, dropped, duplicates)
        return {**result, "warning": warning} if warning else result

    width = COMPACT_WIDTH if format_.compact else width
    return shrinkable_items(len(shown), build, width, tokens=format_.token_budget or DEFAULT_TOKENS)


def _hit(context: Context, trust: Trust, match: RankedRecord, format_: HitFormat, width: int) -> dict[str, Any]:
    record, omitted = match.record, format_.omitted_keys(width)
    anchors = anchor_views(context, record)
    start = match.start if len(record.text) > width else 0
    hit = {
        "artifact_id": record.id,
        "task_id": tasks.task_id_of(record),
        "artifact_kind": record.type,
        "summary": one_line(record.fields.get("summary") or record.headline, min(width, COMPACT_WIDTH)),
        "score": match.score,
        format_.id_key: record.id,
        format_.text_key: record.text[start : start + width],
        "artifact": artifact_view(context, trust, record, width),
        **trust_view(trust, record, anchors, [record]),
        **verdict_fields(trust, record),
    }
    if anchors and "artifact" in omitted:
        hit["anchors"] = anchors
    return {key: value for key, value in hit.items() if key not in omitted}


def hits_text(result: ArtifactHits) -> list[str]:
    lines = []
    for hit in result["results"]:
        if "artifact" in hit:
            lines += artifact_lines(hit["artifact"], with_task=True)
        else:
            text = hit.get("matched_text") or hit.get("text") or hit["summary"]
            lines += entry_lines([f"[{short_id(hit['artifact_id'])}]", hit["artifact_kind"], *trust_labels(hit)], text)
    if not result["total"]:
        lines.append("no artifact matches")
    if "warning" in result:
        lines.append(result["warning"])
    return lines


def _normalize(name: str, value: str) -> str:
    if name in ("artifact_kind", "status"):
        return tasks.normalize_status(value)
    return agent_key(value) if name == "agent_id" else value.strip()


def _matches(record: Record, wanted: dict[str, str]) -> bool:
    """Return whether an artifact has the wanted values.

    Filters on a list of references, such as `dataset_name` and `dataset_version`, must all match the same reference.
    """
    fields: dict[str, Any] = {**record.fields, "artifact_kind": record.type, "project_id": record.project}
    reference_filter_names = {name for names in _REFERENCE_FILTERS.values() for name in names}
    if any(
        _normalize(name, fields.get(name, "")) != value
        for name, value in wanted.items()
        if name not in reference_filter_names
    ):
        return False
    for field, names in _REFERENCE_FILTERS.items():
        values = {key: wanted[name] for name, key in names.items() if name in wanted}
        if values and not any(values.items() <= reference.items() for reference in fields.get(field, ())):
            return False
    return True
