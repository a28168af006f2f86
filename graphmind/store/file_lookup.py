"""Finds the files that hold a name or an id, in an index that is too large to scan for each request.

The lookup table `holders` maps a key, made from a name or an id, to the files that hold it. The other tables are sorted
by file, so DuckDB can then skip the rows of all other files. An update never deletes rows from `holders`, since an
outdated row only costs a little time.
"""

from __future__ import annotations

from collections.abc import Collection
from hashlib import md5
from typing import TYPE_CHECKING, Any

from graphmind.store.schema import TABLES, Edge, Node
from graphmind.store.tables import COLUMNS, sql_list

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

# An index with fewer edges than this is scanned quickly enough, and gets no lookup table.
MIN_EDGES = 1_000_000
# With more keys or files than this, a lookup would read nearly the whole table anyway.
_MAX_KEYS = 200

# The last two bits of each key are a tag that says which column the key came from. A node's id and an edge's source
# share a tag, because the edges that leave a definition are nearly always in the definition's own file.
_TAGS: dict[tuple[type[Any], str], int] = {
    (Node, "id"): 0,
    (Edge, "source"): 0,
    (Edge, "target"): 1,
    (Node, "name"): 2,
    (Edge, "name"): 3,
}
# Keys are cut to 36 bits, which is nine hexadecimal digits of an MD5 hash.
_KEY_MASK = 2**36 - 1


def holders_query(database: str) -> str:
    """Return the SQL that computes the lookup table's rows for a database."""
    parts = []
    for (row_type, column), tag in _TAGS.items():
        # MD5 is used because DuckDB's own hash function may change between versions.
        number = column if COLUMNS[row_type][column] is int else f"('0x' || md5({column})[:9])::BIGINT"
        rows = f"SELECT DISTINCT {column}, file FROM {database}.raw.{TABLES[row_type]}"
        parts.append(f"SELECT ({number} & {_KEY_MASK}) << 2 | {tag} AS key, file FROM ({rows})")
    return f"SELECT DISTINCT * FROM ({' UNION ALL '.join(parts)}) ORDER BY key"


def files_holding(
    connection: Connection, row_type: type[Any], column: str, keys: Collection[int | str]
) -> list[int] | None:
    """Return the files that may hold one of the keys, or None if scanning the table is faster."""
    if (tag := _TAGS.get((row_type, column))) is None or len(keys) > _MAX_KEYS:
        return None
    numbers = [_hash_of(key) if isinstance(key, str) else key for key in keys]
    wanted = sql_list([(number & _KEY_MASK) << 2 | tag for number in numbers])
    query = f"SELECT DISTINCT file FROM graph.raw.holders WHERE key IN {wanted} LIMIT {_MAX_KEYS + 1}"
    files = [file for (file,) in connection.execute(query).fetchall()]
    return files if len(files) <= _MAX_KEYS else None


def _hash_of(name: str) -> int:
    return int(md5(name.encode(), usedforsecurity=False).hexdigest()[:9], 16)
