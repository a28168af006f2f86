"""Presents one tenant's memory as tables for the `sql` command.

The tables are built anew for each query, so the `anchors` table shows where each record's code is now.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from graphmind.memory.anchors.code import Location
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.memory.records import CONTENT_KINDS, Record, now_ms
from graphmind.memory.store import RecordStore
from graphmind.render.budget import as_json
from graphmind.store.sandbox import ExtraTable

# Every value reaches DuckDB as text. Each column has an SQL expression that casts it, with `{}` for its name.
_TEXT, _INT, _BIGINT, _TIME = "{}", "{}::INT", "{}::BIGINT", "epoch_ms({}::BIGINT)"
_COLUMNS = {
    "records": {
        **dict.fromkeys(("id", "kind", "type", "status", "project", "author", "text"), _TEXT),
        "tags": "{}::JSON::VARCHAR[]",
        "fields": "{}::JSON",
        **dict.fromkeys(("created", "updated", "expires"), _TIME),
    },
    "links": dict.fromkeys(("source_id", "target_id", "type", "note"), _TEXT),
    "anchors": {
        **dict.fromkeys(("record_id", "state", "file"), _TEXT),
        "line": _INT,
        "line_end": _INT,
        "symbol": _TEXT,
        "symbol_id": _BIGINT,
    },
    "audit": {"seq": _BIGINT, "time": _TIME, **dict.fromkeys(("author", "action", "record_id", "reason"), _TEXT)},
}


def memory_tables_for(
    query: str, tenant: str, store: Callable[[], RecordStore], locator: Callable[[], AnchorLocator]
) -> list[ExtraTable]:
    """Return the memory's tables. A table that the query does not name is left empty, to save time."""
    tables = []
    for name, columns in _COLUMNS.items():
        rows = _rows(name, tenant, store(), locator) if re.search(rf"(?i)\b{name}\b", query) else iter(())
        texts = [[None if value in (None, "") else str(value) for value in row] for row in rows]
        select = ", ".join(f"{cast.format(column)} AS {column}" for column, cast in columns.items())
        tables.append(ExtraTable(name, list(columns), select, texts))
    return tables


def _rows(
    table: str, tenant: str, store: RecordStore, locator: Callable[[], AnchorLocator]
) -> Iterator[tuple[Any, ...]]:
    if table == "audit":
        entries, _ = store.audit(tenant)
        for entry in reversed(entries):
            yield entry.seq, entry.at_ms, entry.author, entry.action, entry.record_id, entry.reason
        return
    now = now_ms()
    for record in store.of_kind(tenant, *CONTENT_KINDS):
        if table == "records":
            yield _record_row(record, now)
        elif table == "links":
            yield from ((record.id, link.to, link.type, link.note) for link in record.links if link.to in store.records)
        elif record.anchors:
            yield from (_anchor_row(record, location) for location in locator().locate_all(record))


def _record_row(record: Record, now: int) -> tuple[Any, ...]:
    identity = record.id, record.kind, record.type, record.status_at(now), record.project, record.author
    content = record.text, as_json(record.tags), as_json(record.fields)
    return *identity, *content, record.created_ms, record.updated_ms, record.expires_ms


def _anchor_row(record: Record, location: Location) -> tuple[Any, ...]:
    # A file without definitions gets a placeholder node. Its id is negative, and no table of the graph has that id.
    symbol_id = location.node.id if location.node and location.node.id > 0 else None
    return record.id, location.state, location.path, location.line, location.line_end, location.label, symbol_id
