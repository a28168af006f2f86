"""Stores the inputs that each file's resolution consulted, and finds the files that a change makes stale.

An input is the hash of something that a file's edges depend on (see resolve/inputs.py). Neighbouring files have mostly
the same inputs, so up to 64 files share a row. A row holds each input once, with a mask that has a bit set for each
file that consulted the input. A row's id is called its block.

A file that is resolved again gets a bit in a new row, and its bit in the old row is ignored. To tell the rows apart,
each row and each file has a generation, which is the number of the update that wrote it. A file's current row has the
same generation as the file.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphmind.index.update_cache import UpdateCache
from graphmind.store.schema import Consulted, File
from graphmind.store.tables import sql_list

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from numpy.typing import NDArray

# Each file takes one bit of a 64-bit mask.
_FILES_IN_A_ROW = 64


def consulted_rows(generation: int, inputs: Mapping[int, Sequence[NDArray[np.uint32]]]) -> list[Consulted]:
    """Pack each file's arrays of inputs into rows. An array that several files of a row share is read only once."""
    files, rows = list(inputs), []
    for start in range(0, len(files), _FILES_IN_A_ROW):
        row_files = files[start : start + _FILES_IN_A_ROW]
        arrays: dict[int, NDArray[np.uint32]] = {}
        masks: dict[int, int] = defaultdict(int)
        for position, file in enumerate(row_files):
            for array in inputs[file]:
                arrays[id(array)] = array
                masks[id(array)] |= 1 << position
        all_inputs = np.concatenate([*arrays.values()])
        bits = np.repeat(np.array([*masks.values()], np.uint64), [len(array) for array in arrays.values()])
        order = all_inputs.argsort()
        all_inputs, bits = all_inputs[order], bits[order]
        run_starts = np.flatnonzero(np.diff(all_inputs.astype(np.int64), prepend=-1))
        rows.append(_pack_row(generation, row_files, all_inputs[run_starts], np.bitwise_or.reduceat(bits, run_starts)))
    return rows


def _pack_row(generation: int, files: Sequence[int], inputs: NDArray[np.uint32], bits: NDArray[np.uint64]) -> Consulted:
    """Pack one row. Its id is made of its generation and its first file."""
    packed = np.array(files, "<i8").tobytes(), inputs.astype("<u4").tobytes(), bits.astype("<u8").tobytes()
    return Consulted(generation << 32 | files[0], *packed)


def _live_files(block: int, files: bytes, catalog: Mapping[int, File]) -> dict[int, int]:
    """Map each bit of a row to its file's id. Files that have since moved to a newer row are left out."""
    ids = enumerate(np.frombuffer(files, "<i8").tolist())
    return {
        1 << position: id_ for position, id_ in ids if (file := catalog.get(id_)) and file.generation == block >> 32
    }


def find_dependent_files(
    connection: Connection, catalog: Mapping[int, File], changed: Collection[int], update_cache: UpdateCache
) -> set[int]:
    """Return the files that consulted any of the changed inputs."""
    wanted = np.array(sorted(changed), np.uint32)

    def positions_in(inputs: NDArray[np.uint32]) -> NDArray[np.intp]:
        positions = inputs.searchsorted(wanted).clip(max=len(inputs) - 1)
        return positions[inputs[positions] == wanted] if len(inputs) else positions[:0]

    stale: set[int] = set()
    hits = [block for block, inputs in update_cache.inputs(connection).items() if len(positions_in(inputs))]
    for block, files, inputs, bits in _read_rows(connection, hits):
        mask = int(np.bitwise_or.reduce(np.frombuffer(bits, "<u8")[positions_in(np.frombuffer(inputs, "<u4"))]))
        stale.update(file for bit, file in _live_files(block, files, catalog).items() if bit & mask)
    return stale


def compact_rows(
    connection: Connection, before: Mapping[int, File], outdated: Collection[int]
) -> tuple[list[int], list[Consulted]]:
    """Return the ids of the rows in which at least half the files are outdated, and smaller rows to replace them.

    `before` holds the files as they were before this update, and `outdated` holds the files that the update replaces or
    resolves again. Compacting keeps the table from growing.
    """
    live_by_block = {}
    for block, files in connection.execute("SELECT block, files FROM graph.raw.consulted").fetchall():
        ids = np.frombuffer(files, "<i8").tolist()
        if any(map(outdated.__contains__, ids)):
            live = {bit: file for bit, file in _live_files(block, files, before).items() if file not in outdated}
            if 2 * len(live) <= len(ids):
                live_by_block[block] = live
    replacements = []
    blocks_to_rewrite = [block for block, live in live_by_block.items() if live]
    for block, _, packed, bits in _read_rows(connection, blocks_to_rewrite):
        inputs, masks = np.frombuffer(packed, "<u4"), np.frombuffer(bits, "<u8")
        inputs_by_file = {file: [inputs[masks & np.uint64(bit) > 0]] for bit, file in live_by_block[block].items()}
        replacements += consulted_rows(block >> 32, inputs_by_file)
    return list(live_by_block), replacements


def _read_rows(connection: Connection, blocks: list[int]) -> Iterator[Consulted]:
    cursor = connection.execute(f"FROM graph.raw.consulted WHERE block IN {sql_list(blocks)}")
    while rows := cursor.fetchmany(64):
        yield from map(Consulted._make, rows)
