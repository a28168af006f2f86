"""The notes, stashes and trails that the page holds, each with the places where its code now is."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from graphmind.memory.anchors.nodes import node_at
from graphmind.memory.records import NOTE_KINDS, STASH, TRAIL, Record, now_ms
from graphmind.memory.sessions.trails import trail_of
from graphmind.render.source_lines import shorten

if TYPE_CHECKING:
    from graphmind.memory.anchors.code import Location
    from graphmind.memory.anchors.locator import AnchorLocator
    from graphmind.memory.store import RecordStore
    from graphmind.reports.view.contents import Contents

MAX_RECORDS = 2000
MAX_PLACES = 20_000

_MAX_TEXT = 2000
_MAX_REMARK = 200
_RETIRED = ("deleted", "expired", "superseded", "rejected")


class Place(TypedDict):
    path: str
    line: int
    label: str
    state: str
    file: int  # Its position in the page, or -1.
    symbol: int
    remark: str  # What a trail says of it, or the line that a stash kept.


class Shown(TypedDict):
    id: str
    kind: str  # note, stash or trail.
    type: str
    title: str
    text: str
    tags: tuple[str, ...]
    updated: int
    places: list[Place]


def remembered(
    store: RecordStore, locator: AnchorLocator, tenant: str, contents: Contents, *, scoped: bool
) -> list[Shown]:
    """The latest first. With a scope, only those that have a place in it."""
    graph, now = locator.code.graph, now_ms()
    records = [it for it in store.of_kind(tenant, *NOTE_KINDS, STASH) if it.is_current(now)]
    records += [it for it in store.of_kind(tenant, TRAIL) if it.status_at(now) not in _RETIRED]
    records.sort(key=lambda it: (-it.updated_ms, it.id))

    def place(location: Location, remark: str) -> Place:
        node, file = node_at(graph, location), graph.catalog.by_path.get(location.path)
        return {
            "path": location.path,
            "line": location.line,
            "label": location.label,
            "state": location.state,
            "file": contents.places.get(file.file, -1) if file else -1,
            "symbol": contents.symbols.get(node.id, -1) if node and node.parent else -1,
            "remark": shorten(remark.strip(), _MAX_REMARK),
        }

    shown: list[Shown] = []
    room = MAX_PLACES
    for done, record in enumerate(records):
        if len(shown) == MAX_RECORDS or (room := room - len(record.anchors)) < 0:
            contents.left_out["records"] = len(records) - done
            break
        places = list(map(place, locator.locate_all(record), _remarks(record)))
        if not scoped or any(it["file"] >= 0 for it in places):
            shown.append(_shown(record, places))
    return shown


def _remarks(record: Record) -> list[str]:
    if record.kind == TRAIL:
        return [visit.annotation for visit in trail_of(record).visits]
    if record.kind == STASH:
        return [node.get("match_text", "") for node in record.fields["nodes"]]
    return [""] * len(record.anchors)


def _shown(record: Record, places: list[Place]) -> Shown:
    return {
        "id": record.id,
        "kind": record.kind if record.kind in (STASH, TRAIL) else "note",
        "type": record.type or record.kind,
        "title": record.fields["name"] if record.kind == STASH else record.headline,
        "text": shorten(record.text, _MAX_TEXT),
        "tags": record.tags,
        "updated": record.updated_ms,
        "places": places,
    }
