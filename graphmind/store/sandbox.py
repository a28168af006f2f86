"""Runs a user's SQL query in a connection that can read the index and no other file."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.store.database import Database, attach, translate_error
from graphmind.store.tables import register
from graphmind.store.views import limited_views

# A query holds the read lock, so it must end well before a waiting writer gives up.
MAX_SECONDS = 30
MAX_ROWS = 5_000_000


class ExtraTable(NamedTuple):
    """An additional table for the query, such as the memory's records, given as rows of text."""

    name: str
    columns: list[str]
    select: str  # This is an SQL select list that casts the columns to their types.
    rows: list[list[str | None]]


def run_query(
    database: Database,
    query: str,
    extra_tables: Sequence[ExtraTable],
    *,
    folder: str = "",
    start: int = 0,
    max_rows: int = MAX_ROWS,
) -> tuple[list[str], list[Any], int]:
    """Return the columns, up to `max_rows` rows from `start` on, and how many rows there are in all.

    With `folder`, the query sees only the rows of the files in that folder.
    """
    import duckdb

    with database.locked(), database.connect(confined=False) as connection:
        try:
            attach(connection, database.path, "graph", read_only=True)
        except duckdb.Error as error:
            raise translate_error(error) from error
        for name, columns, select, extra_rows in extra_tables:
            register(
                connection,
                "incoming",
                dict.fromkeys(columns, str),
                list(zip(*extra_rows, strict=True)) or [()] * len(columns),
            )
            connection.execute(f"CREATE TEMP TABLE {name} AS SELECT {select} FROM incoming")
            connection.unregister("incoming")
        connection.execute(limited_views(folder) if folder else "USE graph")
        connection.execute("SET max_temp_directory_size = '4GB'")
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        timer = threading.Timer(MAX_SECONDS, connection.interrupt)
        timer.start()
        try:
            statements = connection.extract_statements(query)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise UsageError("sql takes exactly one query that only reads, such as SELECT, DESCRIBE or SHOW TABLES")
            cursor = connection.execute(statements[0])
            rows, total = [], 0
            while batch := cursor.fetchmany(10_000):
                rows += batch[max(0, start - total) : max(0, start + max_rows - total)]
                total += len(batch)
                if total > MAX_ROWS:
                    raise UsageError(f"the query gives over {MAX_ROWS:,} rows; narrow it or add LIMIT")
                if not timer.is_alive():
                    raise duckdb.InterruptException
            return _unique_names([column[0] for column in cursor.description]), rows, total
        except duckdb.InterruptException:
            raise UsageError(f"the query was stopped after {MAX_SECONDS} s") from None
        except (duckdb.Error, OverflowError, ValueError) as error:
            if isinstance(error, duckdb.IOException | duckdb.SerializationException) and "orrupt" in str(error):
                raise translate_error(error) from error
            raise UsageError(str(error).partition("\n\nLINE")[0][:1000]) from None
        finally:
            timer.cancel()


def _unique_names(names: list[str]) -> list[str]:
    """Add an underscore to each repeated column name, because the names become the keys of JSON objects."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)
