"""Reads indexed files and builds a segment from them, which holds their chunks and word counts for semantic search.

A large build is spread over all cores.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from graphmind.base.text import decode, open_regular
from graphmind.index.extraction import digest_of
from graphmind.index.pool import Pool, worker_count
from graphmind.search.semantic.chunks import Symbol
from graphmind.search.semantic.segment import Segment, Source
from graphmind.store.schema import File, Node

if TYPE_CHECKING:
    from graphmind.index.manager import IndexManager

# A file larger than this is almost certainly data, and would crowd the code out of the results.
MAX_FILE_BYTES = 4 * 2**20
# A job smaller than this is not worth a separate process.
MIN_JOB_BYTES = 3 * 2**20
# Jobs are kept large, because each one must stem its own vocabulary from scratch.
_MAX_JOB_BYTES = 32 * 2**20
# Symbols are fetched for this many files in one query.
_FILES_AT_ONCE = 500


class _Job(NamedTuple):
    root: str
    # Each file has its path, the hash of its text (digest) and its symbols, as plain tuples that a worker can receive.
    files: list[tuple[str, int, list[tuple[Any, ...]]]]
    version: str = ""


def build_segment(index_manager: IndexManager, files: Sequence[File], version: str) -> Segment:
    size = sum(file.size for file in files)
    job_count = max(min(worker_count(), size // MIN_JOB_BYTES), size // _MAX_JOB_BYTES + 1)
    if job_count == 1:
        return _run(_make_job(index_manager, files, version))
    cumulative_sizes = zip(accumulate(file.size for file in files), files, strict=True)
    batches = [
        [file for _, file in batch]
        for _, batch in groupby(cumulative_sizes, lambda size_and_file: size_and_file[0] * job_count // (size + 1))
    ]
    parts: list[Segment] = []
    with closing(Pool(min(worker_count(), job_count))) as pool:
        index_manager.progress("counting words", 0, len(batches))
        for part in pool.map(_run, (_make_job(index_manager, batch, version) for batch in batches), _run):
            parts.append(part)
            index_manager.progress("counting words", len(parts), len(batches))
    return Segment.join(parts)


def indexed_sources(index_manager: IndexManager, files: Sequence[File]) -> Iterator[Source]:
    for start in range(0, len(files), _FILES_AT_ONCE):
        yield from _sources(_make_job(index_manager, files[start : start + _FILES_AT_ONCE]))


def _make_job(index_manager: IndexManager, files: Sequence[File], version: str = "") -> _Job:
    """Return the job for some files. The index's read lock is held only while their symbols are fetched."""
    with index_manager.graph() as graph:
        nodes, current_files = graph.rows(Node, "file", [file.file for file in files if file.language]), graph.files
    symbols = defaultdict(list)
    for node in nodes:
        symbols[node.file].append(tuple(Symbol.of(node)))
    # If another process has just updated the index, the symbols may belong to a newer text. The digest is then 0.
    job_files = []
    for file in files:
        is_current = file.file in current_files and current_files[file.file].digest == file.digest
        job_files.append((file.path, file.digest if is_current else 0, symbols[file.file]))
    return _Job(str(index_manager.root), job_files, version)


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
