"""One tenant's memory as tables for `sql`. They are made for each query, so anchors are as the code now is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.memory.records import CONTENT_KINDS, now_ms
from graphmind.memory.store import RecordStore
from graphmind.render.budget import as_json
from graphmind.store.sandbox import ExtraTable

# Every value arrives as text. Each column says how it gets its type, with `{}` for its name.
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


def tables_for(
    query: str, tenant: str, store: Callable[[], RecordStore], locator: Callable[[], AnchorLocator]
) -> list[ExtraTable]:
    """A table that the query does not name is left empty, and costs nothing."""
    extras = []
    for name, columns in _COLUMNS.items():
        rows = _rows(name, tenant, store(), locator) if re.search(rf"(?i)\b{name}\b", query) else iter(())
        texts = [[None if value in (None, "") else str(value) for value in row] for row in rows]
        select = ", ".join(f"{typed.format(column)} AS {column}" for column, typed in columns.items())
        extras.append(ExtraTable(name, list(columns), select, texts))
    return extras


def _rows(
    table: str, tenant: str, store: RecordStore, locator: Callable[[], AnchorLocator]
) -> Iterator[tuple[Any, ...]]:
    now = now_ms()
    if table == "audit":
        yield from ((*it[:4], it.record_id, it.reason) for it in reversed(store.audit(tenant, None, 0, 2**60)[0]))
        return
    for it in store.of_kind(tenant, *CONTENT_KINDS):
        if table == "records":
            texts = it.text, as_json(it.tags), as_json(it.fields)
            yield (
                it.id,
                it.kind,
                it.type,
                it.status_at(now),
                it.project,
                it.author,
                *texts,
                it.created_ms,
                it.updated_ms,
                it.expires_ms,
            )
        elif table == "links":
            yield from ((it.id, link.to, link.type, link.note) for link in it.links if link.to in store.records)
        elif it.anchors:
            for at in locator().locate_all(it):
                yield (
                    it.id,
                    at.state,
                    at.path,
                    at.line,
                    at.line_end,
                    at.label,
                    at.node.id if at.node and at.node.id > 0 else None,
                )
