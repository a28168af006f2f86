"""Builds a segment of the word index from indexed files. A large job is spread over all cores."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from graphmind.base.text import decode, open_regular
from graphmind.index.extraction import digest_of
from graphmind.index.pool import Pool, cores
from graphmind.search.semantic.chunks import Symbol
from graphmind.search.semantic.segment import Segment, Source
from graphmind.store.schema import File, Node

if TYPE_CHECKING:
    from graphmind.index.manager import IndexManager

# A larger file is almost certainly data, and would crowd out the code.
MAX_FILE_BYTES = 4 * 2**20
# A job smaller than this is not worth a separate process.
MIN_JOB_BYTES = 3 * 2**20
# Jobs are kept large, because each one must stem its own vocabulary from scratch.
_MAX_JOB_BYTES = 32 * 2**20
# Symbols are fetched for this many files in one query.
_FILES_AT_ONCE = 500


class _Job(NamedTuple):
    root: str
    files: list[tuple[str, int, list[tuple[Any, ...]]]]  # A path, its digest and its symbols, as plain tuples to send.
    version: str = ""


def build_segment(index_manager: IndexManager, files: Sequence[File], version: str) -> Segment:
    size = sum(file.size for file in files)
    count = max(min(cores(), size // MIN_JOB_BYTES), size // _MAX_JOB_BYTES + 1)
    if count == 1:
        return _run(_job(index_manager, files, version))
    ends = zip(accumulate(file.size for file in files), files, strict=True)
    batches = [
        [file for _, file in batch]
        for _, batch in groupby(ends, lambda end_and_file: end_and_file[0] * count // (size + 1))
    ]
    parts: list[Segment] = []
    with closing(Pool(min(cores(), count))) as pool:
        index_manager.progress("counting words", 0, len(batches))
        for part in pool.map(_run, (_job(index_manager, batch, version) for batch in batches), _run):
            parts.append(part)
            index_manager.progress("counting words", len(parts), len(batches))
    return Segment.join(parts)


def indexed_sources(index_manager: IndexManager, files: Sequence[File]) -> Iterator[Source]:
    for start in range(0, len(files), _FILES_AT_ONCE):
        yield from _sources(_job(index_manager, files[start : start + _FILES_AT_ONCE]))


def _job(index_manager: IndexManager, files: Sequence[File], version: str = "") -> _Job:
    """Describe the work for some files. The index's read lock is held only while their symbols are fetched."""
    with index_manager.graph() as graph:
        nodes, current = graph.rows(Node, "file", [file.file for file in files if file.language]), graph.files
    symbols = defaultdict(list)
    for node in nodes:
        symbols[node.file].append(tuple(Symbol.of(node)))
    # If another process has just updated the index, the symbols may belong to a newer text. A digest of 0 says so.
    listed = []
    for file in files:
        is_current = file.file in current and current[file.file].digest == file.digest
        listed.append((file.path, file.digest if is_current else 0, symbols[file.file]))
    return _Job(str(index_manager.root), listed, version)


def _run(job: _Job) -> Segment:
    return Segment.build(_sources(job), job.version)


def _sources(job: _Job) -> Iterator[Source]:
    for path, digest, symbols in job.files:
        try:
            with open_regular(os.path.join(job.root, path)) as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES)) or b""
        except OSError:
            data = b""
        unchanged = digest == digest_of(data, len(data))
        yield Source(path, digest if unchanged else 0, decode(data), sorted(map(Symbol._make, symbols)))
