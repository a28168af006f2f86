"""`sql`: any question that the other operations do not ask."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec

from graphmind.memory.context import Context
from graphmind.memory.search.repository_scope import anchored_elsewhere
from graphmind.memory.views.sql_tables import tables_for
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged, as_json
from graphmind.store.sandbox import MAX_ROWS, ExtraTable, run_query

_ENCODER = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


class Query(Request):
    query: Annotated[str, about("One SELECT, in DuckDB's dialect.", max_length=100_000)]


class Rows(Paged):
    rows: list[dict[str, Any]]


def _text(result: Rows) -> list[str]:
    rows = result["rows"]
    if not rows:
        return [] if result["truncated"] else ["no rows"]
    return ["\t".join(rows[0]), *("\t".join(map(_cell, row.values())) for row in rows)]


def _cell(value: object) -> str:
    return value.replace("\t", "\\t").replace("\n", "\\n") if isinstance(value, str) else as_json(value)


def _without(extra: ExtraTable, records: set[str]) -> ExtraTable:
    ids = [at for at, column in enumerate(extra.columns) if column in ("id", "record_id", "source_id", "target_id")]
    return extra._replace(rows=[row for row in extra.rows if not any(row[at] in records for at in ids)])


@operation("sql", Query, command="sql", positional=("query",), text=_text)
def sql(context: Context, request: Query) -> Items[Rows]:
    """Run read-only SQL on the views files, symbols, edges, calls, imports, records, links, anchors and audit."""
    extras = tables_for(request.query, context.tenant, lambda: context.store, lambda: context.locator)
    if any(extra.rows for extra in extras) and (hidden := anchored_elsewhere(context)):
        extras = [_without(extra, hidden) for extra in extras]
    context.release()
    context.index_manager.refresh()
    # No row costs less than half a token.
    first, most = (0, MAX_ROWS) if request.all else (request.offset, 2 * (request.max_tokens or DEFAULT_TOKENS))
    columns, rows, total = run_query(
        context.index_manager.database, request.query, extras, folder=context.repo, start=first, most=most
    )

    def build(start: int, stop: int) -> Rows:
        shown = [dict(zip(columns, row, strict=True)) for row in rows[start - first : stop - first]]
        # Through JSON, so that dates, decimals and blobs are the same at every door.
        return {"rows": msgspec.json.decode(_ENCODER.encode(shown))}

    return Items(total, build, limit=len(rows))
