"""Reads files of the index into a segment, on all cores when there are many."""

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

# A larger file is data, which would drown the code.
MAX_FILE_BYTES = 4 * 2**20
# Less than this is not worth a process of its own.
MIN_JOB_BYTES = 3 * 2**20
# Jobs are few and large, since each learns its vocabulary afresh.
_MAX_JOB_BYTES = 32 * 2**20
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
    shares = [[file for _, file in share] for _, share in groupby(ends, lambda it: it[0] * count // (size + 1))]
    parts: list[Segment] = []
    with closing(Pool(min(cores(), count))) as pool:
        index_manager.progress("counting words", 0, len(shares))
        for part in pool.map(_run, (_job(index_manager, share, version) for share in shares), _run):
            parts.append(part)
            index_manager.progress("counting words", len(parts), len(shares))
    return Segment.join(parts)


def indexed_sources(index_manager: IndexManager, files: Sequence[File]) -> Iterator[Source]:
    for start in range(0, len(files), _FILES_AT_ONCE):
        yield from _sources(_job(index_manager, files[start : start + _FILES_AT_ONCE]))


def _job(index_manager: IndexManager, files: Sequence[File], version: str = "") -> _Job:
    """The read lock is held only while symbols are fetched."""
    with index_manager.graph() as graph:
        nodes, current = graph.rows(Node, "file", [file.file for file in files if file.language]), graph.files
    symbols = defaultdict(list)
    for node in nodes:
        symbols[node.file].append(tuple(Symbol.of(node)))
    # If another process has updated the index meanwhile, these may be the symbols of another text.
    digests = [it.digest if it.file in current and current[it.file].digest == it.digest else 0 for it in files]
    listed = [(it.path, digest, symbols[it.file]) for it, digest in zip(files, digests, strict=True)]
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
