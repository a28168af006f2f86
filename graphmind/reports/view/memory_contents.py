"""Gathers the memory records for the HTML page that `view` writes.

The records are notes, stashes (saved search results) and trails (recorded paths through the code). Each record comes
with its places, which are the current locations of the code that it is about.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from graphmind.memory.anchors.nodes import node_at
from graphmind.memory.records import NOTE_KINDS, STASH, TRAIL, Record, now_ms
from graphmind.memory.sessions.trails import read_trail
from graphmind.render.source_lines import shorten

if TYPE_CHECKING:
    from graphmind.memory.anchors.code import Location
    from graphmind.memory.anchors.locator import AnchorLocator
    from graphmind.memory.store import RecordStore
    from graphmind.reports.view.contents import Contents

# The page holds at most this many records and places. Each place must be looked up in the current code, so these limits
# bound the running time as well as the page's size.
MAX_RECORDS = 2000
MAX_PLACES = 20_000

# A record's text and a place's remark are cut at these numbers of characters.
_MAX_TEXT = 2000
_MAX_REMARK = 200
_ENDED_STATUSES = ("deleted", "expired", "superseded", "rejected")


class Place(TypedDict):
    path: str
    line: int
    label: str
    state: str
    # `file` and `symbol` are indexes into the page's lists of files and symbols, or -1 if the page leaves them out.
    file: int
    symbol: int
    remark: str  # This is a trail's annotation of the place, or a stash's matching line.


class PageRecord(TypedDict):
    id: str
    kind: str  # This is note, stash or trail.
    type: str
    title: str
    text: str
    tags: tuple[str, ...]
    updated: int
    places: list[Place]


def page_records(
    store: RecordStore, locator: AnchorLocator, tenant: str, contents: Contents, *, scoped: bool
) -> list[PageRecord]:
    """Returns the current records, newest first. With `scoped`, a record must be about a file in the page."""
    graph, now = locator.code.graph, now_ms()
    records = [record for record in store.of_kind(tenant, *NOTE_KINDS, STASH) if record.is_current(now)]
    records += [record for record in store.of_kind(tenant, TRAIL) if record.status_at(now) not in _ENDED_STATUSES]
    records.sort(key=lambda record: (-record.updated_ms, record.id))

    def to_place(location: Location, remark: str) -> Place:
        node, file = node_at(graph, location), graph.catalog.by_path.get(location.path)
        return {
            "path": location.path,
            "line": location.line,
            "label": location.label,
            "state": location.state,
            "file": contents.file_positions.get(file.file, -1) if file else -1,
            "symbol": contents.symbol_positions.get(node.id, -1) if node and node.parent else -1,
            "remark": shorten(remark.strip(), _MAX_REMARK),
        }

    shown: list[PageRecord] = []
    places_left = MAX_PLACES
    for position, record in enumerate(records):
        places_left -= len(record.anchors)
        if len(shown) == MAX_RECORDS or places_left < 0:
            contents.left_out["records"] = len(records) - position
            break
        places = list(map(to_place, locator.locate_all(record), _remarks(record)))
        if not scoped or any(place["file"] >= 0 for place in places):
            shown.append(_page_record(record, places))
    return shown


def _remarks(record: Record) -> list[str]:
    if record.kind == TRAIL:
        return [visit.annotation for visit in read_trail(record).visits]
    if record.kind == STASH:
        return [node.get("match_text", "") for node in record.fields["nodes"]]
    return [""] * len(record.anchors)


def _page_record(record: Record, places: list[Place]) -> PageRecord:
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
