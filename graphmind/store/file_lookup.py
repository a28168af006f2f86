"""Which files hold a name or an id, for an index too large to scan for each question.

The tables are in the order of their files, so DuckDB can skip all but those files' rows. This one is in the order of
its keys. An update only adds to it: a file that is named needlessly costs a little time, and nothing else.
"""

from __future__ import annotations

from collections.abc import Collection
from hashlib import md5
from typing import TYPE_CHECKING, Any

from graphmind.store.schema import TABLES, Edge, Node
from graphmind.store.tables import COLUMNS, listed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

MIN_EDGES = 1_000_000
# Beyond so many keys or files, nearly every part of a table would be read anyway.
_MAX_KEYS = 200

# The number that tells each column's keys apart. A definition is nearly always in the file of its edges.
_TAGS: dict[tuple[type[Any], str], int] = {
    (Node, "id"): 0,
    (Edge, "source"): 0,
    (Edge, "target"): 1,
    (Node, "name"): 2,
    (Edge, "name"): 3,
}
_BITS = 2**36 - 1


def holders_query(database: str) -> str:
    """The rows for all that a database holds."""
    parts = []
    for (row_type, column), tag in _TAGS.items():
        # DuckDB's own hash may differ in its next version.
        number = column if COLUMNS[row_type][column] is int else f"('0x' || md5({column})[:9])::BIGINT"
        rows = f"SELECT DISTINCT {column}, file FROM {database}.raw.{TABLES[row_type]}"
        parts.append(f"SELECT ({number} & {_BITS}) << 2 | {tag} AS key, file FROM ({rows})")
    return f"SELECT DISTINCT * FROM ({' UNION ALL '.join(parts)}) ORDER BY key"


def files_holding(
    connection: Connection, row_type: type[Any], column: str, keys: Collection[int | str]
) -> list[int] | None:
    """None if it is better to scan."""
    if (tag := _TAGS.get((row_type, column))) is None or len(keys) > _MAX_KEYS:
        return None
    numbers = [
        int(md5(it.encode(), usedforsecurity=False).hexdigest()[:9], 16) if isinstance(it, str) else it for it in keys
    ]
    wanted = listed([(number & _BITS) << 2 | tag for number in numbers])
    query = f"SELECT DISTINCT file FROM graph.raw.holders WHERE key IN {wanted} LIMIT {_MAX_KEYS + 1}"
    files = [file for (file,) in connection.execute(query).fetchall()]
    return files if len(files) <= _MAX_KEYS else None
