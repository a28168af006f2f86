"""What the answers that come with a digest share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, cast

from graphmind.base.durations import ago
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, Record, now_ms
from graphmind.memory.tasks.model import task_id_of
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import ArtifactView, artifact_view
from graphmind.memory.views.hits import LEAN_WIDTH
from graphmind.memory.views.records import AnchorView, anchor_views, short_id, trust_labels
from graphmind.memory.views.trust import TrustView, trust_view, verdict_fields
from graphmind.operations.registry import MAX_COUNT, about
from graphmind.render.budget import Paged
from graphmind.render.untrusted import one_line

T = TypeVar("T")

Query = Annotated[str, about("Put what is about this first.", max_length=10_000)]
K = Annotated[int, about("At most this many.", "--limit", ge=1, le=MAX_COUNT)]

_GROUNDS = 2


class Digested(Paged, TrustView):
    artifact: ArtifactView  # The digest, without its lines. `artifact.get` has them.


class Item(TypedDict):
    artifact_id: NotRequired[str]
    task_id: NotRequired[str]
    chunk_id: NotRequired[str]  # In their place, for a note or a fact.
    project_id: str | None
    summary: str
    promotion_state: str
    timestamp_created: int
    anchors: NotRequired[list[AnchorView]]


def digested(context: Context, trust: Trust, digest: Record, width: int) -> Digested:
    view = artifact_view(context, trust, digest, MAX_COUNT)
    sources = view.pop("related_artifact_ids")[: _GROUNDS * (width >= LEAN_WIDTH)]
    del view["notes"]
    view["summary"] = one_line(view["summary"], width)
    grounds = map(context.store.records.__getitem__, sources)
    return cast(Digested, {"artifact": view, **trust_view(trust, digest, [], grounds)})


def item_of(context: Context, trust: Trust, record: Record, summary: str, width: int, **details: Any) -> Item:
    ids = (
        {"artifact_id": record.id, "task_id": task_id_of(record)}
        if record.kind == ARTIFACT
        else {"chunk_id": record.id}
    )
    item = {
        **ids,
        "project_id": record.project or None,
        "summary": one_line(summary, width),
        "promotion_state": trust.promotion(record),
        "timestamp_created": record.created_ms,
        **details,
        **verdict_fields(trust, record),
    }
    return cast(Item, item | {"anchors": anchor_views(context, record)} if record.anchors else item)


def item_line(item: Mapping[str, Any]) -> str:
    marks = [f"[{short_id(item.get('artifact_id') or item['chunk_id'])}]", item.get("category", "")]
    marks += [f"x{count}"] if (count := item.get("support_count", 1)) > 1 else []
    marks += [
        *["implied"] * (item.get("explicit") is False),
        ago(item["timestamp_created"], now_ms()),
        *trust_labels(item),
    ]
    return " ".join(f"{' '.join(marks)}: {item['summary']}".split())


def by_relevance(things: Sequence[T], text: Callable[[T], str], query: str) -> tuple[list[T], int]:
    """Those that share words with the query come first, and are counted. The rest keep their order."""
    if not query.strip() or not things:
        return list(things), 0
    from graphmind.memory.search.index import text_relevance

    scores = text_relevance([text(it) for it in things], query)
    order = sorted(range(len(things)), key=lambda at: -scores[at])
    return [things[at] for at in order], sum(score > 0 for score in scores)
