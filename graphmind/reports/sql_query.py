"""Runs a user's SQL query on the views of the index and the memory, and renders its rows."""

from __future__ import annotations

from typing import Any

import msgspec

from graphmind.memory.context import Context
from graphmind.memory.search.repository_scope import anchored_elsewhere
from graphmind.memory.views.sql_tables import memory_tables_for
from graphmind.render.budget import Items, Paged, as_json
from graphmind.store.sandbox import ExtraTable, run_query

_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


class Rows(Paged):
    rows: list[dict[str, Any]]


def rows_text(result: Rows) -> list[str]:
    rows = result["rows"]
    if not rows:
        return [] if result["truncated"] else ["no rows"]
    return ["\t".join(rows[0]), *("\t".join(map(_cell_text, row.values())) for row in rows)]


def _cell_text(value: object) -> str:
    return value.replace("\t", "\\t").replace("\n", "\\n") if isinstance(value, str) else as_json(value)


def _without_records(table: ExtraTable, record_ids: set[str]) -> ExtraTable:
    id_columns = [
        index for index, column in enumerate(table.columns) if column in ("id", "record_id", "source_id", "target_id")
    ]
    return table._replace(rows=[row for row in table.rows if not any(row[index] in record_ids for index in id_columns)])


def run_sql(context: Context, query: str, first: int, max_rows: int) -> Items[Rows]:
    """Run a query, and fetch at most `max_rows` of its rows, starting at row `first`."""
    memory_tables = memory_tables_for(query, context.tenant, lambda: context.store, lambda: context.locator)
    if any(table.rows for table in memory_tables) and (other_repository_ids := anchored_elsewhere(context)):
        memory_tables = [_without_records(table, other_repository_ids) for table in memory_tables]
    context.unlock_index()
    context.index_manager.refresh()
    columns, rows, total = run_query(
        context.index_manager.database, query, memory_tables, folder=context.repo, start=first, max_rows=max_rows
    )

    def build(start: int, stop: int) -> Rows:
        shown = [dict(zip(columns, row, strict=True)) for row in rows[start - first : stop - first]]
        # The round trip through JSON makes dates, decimals and blobs the same in every frontend.
        return {"rows": msgspec.json.decode(_ENCODER.encode(shown))}

    return Items(total, build, limit=len(rows))
