"""Declares `sql`, which runs a read-only SQL query on the index and the memory."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items
from graphmind.reports.sql_query import Rows, rows_text, run_sql
from graphmind.store.sandbox import MAX_ROWS


class SqlRequest(Request):
    query: Annotated[str, about("One SELECT, in DuckDB's dialect.", max_length=100_000)]


@operation("sql", SqlRequest, command="sql", positional=("query",), text=rows_text)
def sql(context: Context, request: SqlRequest) -> Items[Rows]:
    """Run a read-only SQL query on the index and the memory. The query `SHOW TABLES` lists the views."""
    if request.all:
        return run_sql(context, request.query, 0, MAX_ROWS)
    # A row costs at least half a token, so the budget can hold at most this many rows.
    max_rows = 2 * (request.max_tokens or DEFAULT_TOKENS)
    return run_sql(context, request.query, request.offset, max_rows)
