"""Builds the view of a record that answers contain, and renders it as lines of text.

The view includes the record's anchors, which tie the record to places in the code.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from graphmind.memory.anchors.code import INTACT, Location
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, SESSION, SHORT_ID, TRAIL, Anchor, Record, now_ms
from graphmind.memory.tasks.model import task_id_of
from graphmind.render.budget import Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.render.untrusted import one_line

# A trail (a saved investigation) or a session's summary is anchored to all the code that it visited, so only its first
# anchors are shown.
_MAX_VISITS_SHOWN = 3
# A listing shows this many characters of each text, which is enough to recognise a record.
_LIST_WIDTH = 300
# A text that is cut to this width stays whole.
UNLIMITED_WIDTH = 10**9


class AnchorView(TypedDict):
    symbol: str | None
    file_path: str
    line: int
    line_end: int
    state: str
    was: NotRequired[str]  # This is the original place, if the code is no longer there.


class RecordView(TypedDict):
    chunk_id: str
    text: str
    chunk_type: str
    kind: str
    status: str
    tags: list[str]
    timestamp_created: int
    anchors: list[AnchorView]
    project_id: NotRequired[str]
    task_id: NotRequired[str]
    verified_by: NotRequired[list[str]]
    disputed_by: NotRequired[list[str]]
    superseded_by: NotRequired[str]
    clipped: NotRequired[bool]  # The text was cut. `memory.get` returns the whole text.


class RecordList(Paged):
    results: list[RecordView]


class WriteResult(Paged):
    chunk_id: str
    status: str
    anchors: list[AnchorView]


def anchor_view(anchor: Anchor, location: Location) -> AnchorView:
    original = anchor.original
    view: AnchorView = {
        "symbol": location.label or None,
        "file_path": location.path,
        "line": location.line,
        "line_end": location.line_end,
        "state": location.state,
    }
    is_elsewhere = (original.label, original.path, original.line) != (location.label, location.path, location.line)
    if location.state != INTACT and is_elsewhere:
        view["was"] = f"{original.label} {original.path}:{original.line}".strip()
    return view


def anchor_views(context: Context, record: Record) -> list[AnchorView]:
    anchors = record.anchors[:_MAX_VISITS_SHOWN] if record.kind in (TRAIL, SESSION) else record.anchors
    return [anchor_view(anchor, context.locator.locate(record, anchor)) for anchor in anchors]


def write_result(context: Context, record: Record) -> WriteResult:
    """Return the answer of an operation that has written a record."""
    return {"chunk_id": record.id, "status": record.status, "anchors": anchor_views(context, record)}


def record_view(context: Context, record: Record, text: str) -> RecordView:
    """Return the view of a record, with `text` as the part of its text to show."""
    view: RecordView = {
        "chunk_id": record.id,
        "text": text,
        "chunk_type": record.type,
        "kind": record.kind,
        "status": record.status_at(now_ms()),
        "tags": list(record.tags),
        "timestamp_created": record.created_ms,
        "anchors": anchor_views(context, record),
    }
    if record.project:
        view["project_id"] = record.project
    if record.kind == ARTIFACT:
        view["task_id"] = task_id_of(record)
    if len(text) < len(record.text):
        view["clipped"] = True
    return view


def record_list(
    context: Context, records: Sequence[Record], *, whole: bool, page_size: int | None = None
) -> Items[RecordList]:
    """Return pages of records, with the start of each text or with the `whole` text."""

    def build(start: int, stop: int, width: int) -> RecordList:
        return {"results": [record_view(context, record, record.text[:width]) for record in records[start:stop]]}

    return shrinkable_items(len(records), build, UNLIMITED_WIDTH if whole else _LIST_WIDTH, limit=page_size)


def anchor_text(view: AnchorView) -> str:
    state = "" if view["state"] == INTACT else f" ({view['state']})"
    return f"{view['symbol'] or ''} {view['file_path']}:{view['line']}{state}".strip()


def short_id(record_id: str) -> str:
    """Return the last characters of a generated id. Any other id is returned whole, since its end may not be unique."""
    is_uuid7 = len(record_id) == 36 and record_id[13:15] == "-7"
    return record_id[-SHORT_ID:] if is_uuid7 else one_line(record_id)


def trust_labels(view: Mapping[str, Any]) -> list[str]:
    """Return the labels that help a reader to judge a record.

    They say who verified or disputed the record, which record replaced it, and whether its code has changed.
    """
    labels = []
    for verdict in ("verified", "disputed"):
        if agents := view.get(f"{verdict}_by"):
            labels.append(f"({verdict} by {', '.join(agents)})")
    if successor := view.get("superseded_by"):
        labels.append(f"(see {short_id(successor)})")
    if anchors := view.get("anchors"):
        labels += ["on", "; ".join(map(anchor_text, anchors))]
    return labels


def entry_lines(labels: Iterable[str], text: str) -> list[str]:
    """Return a heading line and the text below it. The text is indented, so that it cannot pass for another record."""
    heading = " ".join(" ".join(labels).split())
    return [heading, *(f"  {line}".rstrip() for line in text.splitlines())]


def record_lines(view: RecordView) -> list[str]:
    labels = [f"[{short_id(view['chunk_id'])}]", view["chunk_type"] or view["kind"]]
    labels += [f"#{tag}" for tag in view["tags"]]
    task_id = view.get("task_id", view["chunk_id"])
    if task_id != view["chunk_id"]:
        labels.append(f"in {short_id(task_id)}")
    if view["status"] != "final":
        labels.append(f"({view['status']})")
    ellipsis = "…" if view.get("clipped") else ""
    return entry_lines([*labels, *trust_labels(view)], view["text"].strip("\n") + ellipsis)


def record_list_lines(result: RecordList) -> list[str]:
    if not result["total"]:
        return ["none"]
    return [line for view in result["results"] for line in record_lines(view)]


def write_result_lines(result: WriteResult) -> list[str]:
    anchor_lines = [f"  on {anchor_text(anchor)}" for anchor in result["anchors"]]
    return [f"{result['chunk_id']} {result['status']}", *anchor_lines]
