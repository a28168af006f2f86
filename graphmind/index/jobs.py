"""Cuts an update's work into jobs, and runs them: in this process, on all cores, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphmind.base.errors import GraphmindError
from graphmind.index.extraction import ExtractedFile, FileRequest, LoadedFile, analyse_files, load_files, read_files
from graphmind.index.facts_source import StoredSources
from graphmind.index.pool import Pool
from graphmind.index.resolution import Linked, Unlinked, link_files, link_spooled
from graphmind.index.resume import BuildLog
from graphmind.store.schema import File

if TYPE_CHECKING:
    from graphmind.index.cluster import Cluster

# Below this many files, starting processes costs more than it saves.
MIN_POOLED = 100

_BATCH = 32
# A job's result takes many times the memory of its files, and several results may be waiting.
_READ_BYTES = 2**20
_LINK_BYTES = 4 * 2**20
# Each job costs a query and a row of inputs, which a smaller one would not repay.
_MIN_LINK_BYTES = 2**17

T = TypeVar("T")
Job = TypeVar("Job")


class Jobs:
    def __init__(self, root: Path, scratch: Path, cores: int, cluster: Cluster | None, log: BuildLog | None) -> None:
        self._root, self._scratch, self._cores, self._cluster, self._log = root, scratch, cores, cluster, log
        self._pool: Pool | None = None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    def _pool_for(self, files: int) -> Pool:
        self._pool = self._pool or Pool(max(1, min(self._cores, files // _BATCH)))
        return self._pool

    def _results(
        self, type_: Any, jobs: Iterable[Job], run: Callable[[Iterable[Job]], Iterator[T]]
    ) -> Iterator[tuple[T, bool]]:
        return self._log.results(type_, jobs, run) if self._log else ((it, False) for it in run(jobs))

    def reads(self, wanted: list[FileRequest], sizes: Mapping[str, int]) -> Iterator[tuple[list[ExtractedFile], bool]]:
        """In order, each with whether an interrupted build had already done it."""
        root = str(self._root)

        def carefully(batch: list[FileRequest]) -> list[ExtractedFile]:
            """A file at a time, since one of them has crashed its process."""
            pool, reads = self._pool_for(len(wanted)), []
            for each in batch:
                try:
                    reads += pool.run(read_files, (root, [each]))
                except ChildProcessError:
                    reads += pool.run(read_files, (root, [each._replace(parse=False)]))
            return reads

        def instead(files: list[LoadedFile]) -> list[ExtractedFile]:
            return carefully([file.request for file in files])

        def run(batches: Iterable[list[FileRequest]]) -> Iterator[list[ExtractedFile]]:
            jobs = ((root, batch) for batch in batches)
            if self._cluster is not None:
                return self._cluster.map(analyse_files, (list(load_files(job)) for job in jobs), instead)
            if len(wanted) < MIN_POOLED:
                return map(read_files, jobs)
            return self._pool_for(len(wanted)).map(read_files, jobs, lambda job: carefully(job[1]))

        return self._results(list[ExtractedFile], batches(wanted, _BATCH, _READ_BYTES, lambda it: sizes[it.path]), run)

    def links(self, sources: StoredSources, files: Sequence[File], generation: int) -> Iterator[Linked]:
        def with_uses(groups: Iterable[list[File]]) -> Iterator[list[Unlinked]]:
            for group in groups:
                uses = sources.uses(group)
                yield [Unlinked(it.file, it.path, it.language, uses[it.file]) for it in group]

        def retry(job: tuple[str, int, list[Unlinked]]) -> Linked:
            try:
                return self._pool_for(len(files)).run(link_spooled, job)
            except ChildProcessError as error:
                raise GraphmindError(f"could not resolve {job[2][0].path} and its neighbours: {error}") from None

        def run(groups: Iterable[list[File]]) -> Iterator[Linked]:
            if len(files) >= MIN_POOLED:
                sources.spool(spool := self._scratch / "update-facts")
                jobs = ((str(spool), generation, batch) for batch in with_uses(groups))
                return self._pool_for(len(files)).map(link_spooled, jobs, retry)
            from graphmind.languages.resolver import Resolver

            resolver = Resolver(sources)
            return (link_files(resolver, generation, batch) for batch in with_uses(groups))

        # Neighbours need the same modules, which each process that gets one of them must load.
        size = min(max(_BATCH, len(files) // (10 * self._cores)), 8 * _BATCH)
        # The other cores are idle while the last job runs, so a few large files may not make one job long.
        room = min(max(_MIN_LINK_BYTES, sum(file.size for file in files) // (10 * self._cores)), _LINK_BYTES)
        groups = batches(sorted(files), size, room, lambda file: file.size)
        return (linked for linked, _ in self._results(Linked, groups, run))


def batches(items: Iterable[T], most: int, room: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    used = 0
    for item in items:
        if batch and (len(batch) == most or used + size_of(item) > room):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size_of(item)
    if batch:
        yield batch
