"""Works out which manifest keys an edit has changed, among the keys that the resolver has read.

A manifest is a file such as `package.json`. An input is the id of something that edges depend on, here one key.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from graphmind.languages.registry import parse_manifest
from graphmind.resolve.manifests import KeyRead, has_same_answer, load_document
from graphmind.store.schema import File, ManifestKey
from graphmind.store.tables import sql_list

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection


def recheck_keys(
    connection: Connection,
    root: Path,
    old_files: Mapping[int, File],
    replaced: Collection[int],
    current_files: Mapping[str, File],
) -> tuple[set[int], list[ManifestKey]]:
    """Check the keys that were read in the replaced files.

    Return the inputs of the keys whose values have changed, and the rows of the keys whose values have not.
    """
    query = f"SELECT DISTINCT * FROM graph.raw.manifest_keys WHERE file IN {sql_list([*replaced])} ORDER BY file"
    load_manifest = lru_cache(1)(partial(load_document, str(root), parse=parse_manifest))
    changed, unchanged = set(), []
    for row in map(ManifestKey._make, connection.execute(query).fetchall()):
        key_read = KeyRead(old_files[row.file].path, row.key, row.digest)
        if key_read.path in current_files and has_same_answer(key_read, load_manifest(key_read.path)):
            unchanged.append(row)
        else:
            changed.add(key_read.input)
    return changed, unchanged
