"""Splits an update's work into jobs, and runs them in this process, in worker processes, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphmind.base.errors import GraphmindError
from graphmind.index.extraction import ExtractedFile, FileRequest, LoadedFile, analyse_files, load_files, read_files
from graphmind.index.facts_source import StoredSources
from graphmind.index.pool import Pool
from graphmind.index.resolution import ResolvedBatch, UnresolvedFile, resolve_files, resolve_spooled
from graphmind.index.resume import BuildLog
from graphmind.store.schema import File

if TYPE_CHECKING:
    from graphmind.index.cluster import Cluster

# Below this many files, starting processes costs more than it saves.
MIN_FILES_FOR_POOL = 100

# A job reads this many files: enough to be worth sending to a worker, and few enough to keep all workers busy.
_BATCH_FILES = 32
# A job covers at most this many bytes of source, because its result is many times larger and several results may be
# held in memory at once.
_MAX_READ_BYTES = 2**20
_MAX_RESOLVE_BYTES = 4 * 2**20
# Each resolving job has a fixed cost (a query and a row of the table `consulted`), so its size limit is at least this.
_MIN_RESOLVE_BYTES = 2**17

T = TypeVar("T")
Job = TypeVar("Job")


class JobRunner:
    def __init__(self, root: Path, scratch: Path, cores: int, cluster: Cluster | None, log: BuildLog | None) -> None:
        self._root, self._scratch, self._cores, self._cluster, self._log = root, scratch, cores, cluster, log
        self._pool: Pool | None = None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    def _pool_for(self, files: int) -> Pool:
        self._pool = self._pool or Pool(max(1, min(self._cores, files // _BATCH_FILES)))
        return self._pool

    def _results(
        self, type_: Any, jobs: Iterable[Job], run: Callable[[Iterable[Job]], Iterator[T]]
    ) -> Iterator[tuple[T, bool]]:
        """Yield each job's result, and whether it came from the log of an interrupted build."""
        return self._log.results(type_, jobs, run) if self._log else ((result, False) for result in run(jobs))

    def read_batches(
        self, requests: list[FileRequest], sizes: Mapping[str, int]
    ) -> Iterator[tuple[list[ExtractedFile], bool]]:
        """Read and parse files. Yield each batch in order, and whether an interrupted build had already done it."""
        root = str(self._root)

        def read_one_by_one(batch: list[FileRequest]) -> list[ExtractedFile]:
            """Read a batch one file at a time, to isolate a file that has crashed a worker."""
            pool, extracted = self._pool_for(len(requests)), []
            for file in batch:
                try:
                    extracted += pool.run(read_files, (root, [file]))
                except ChildProcessError:
                    extracted += pool.run(read_files, (root, [file._replace(parse=False)]))
            return extracted

        def read_locally(files: list[LoadedFile]) -> list[ExtractedFile]:
            return read_one_by_one([file.request for file in files])

        def run(batches: Iterable[list[FileRequest]]) -> Iterator[list[ExtractedFile]]:
            jobs = ((root, batch) for batch in batches)
            if self._cluster is not None:
                return self._cluster.map(analyse_files, (list(load_files(job)) for job in jobs), read_locally)
            if len(requests) < MIN_FILES_FOR_POOL:
                return map(read_files, jobs)
            return self._pool_for(len(requests)).map(read_files, jobs, lambda job: read_one_by_one(job[1]))

        return self._results(
            list[ExtractedFile],
            make_batches(requests, _BATCH_FILES, _MAX_READ_BYTES, lambda file: sizes[file.path]),
            run,
        )

    def resolve_batches(
        self, sources: StoredSources, files: Sequence[File], generation: int
    ) -> Iterator[ResolvedBatch]:
        def with_uses(groups: Iterable[list[File]]) -> Iterator[list[UnresolvedFile]]:
            for group in groups:
                uses = sources.uses(group)
                yield [UnresolvedFile(file.file, file.path, file.language, uses[file.file]) for file in group]

        def retry(job: tuple[str, int, list[UnresolvedFile]]) -> ResolvedBatch:
            try:
                return self._pool_for(len(files)).run(resolve_spooled, job)
            except ChildProcessError as error:
                raise GraphmindError(f"could not resolve {job[2][0].path} and its neighbours: {error}") from None

        def run(groups: Iterable[list[File]]) -> Iterator[ResolvedBatch]:
            if len(files) >= MIN_FILES_FOR_POOL:
                sources.spool(spool := self._scratch / "update-facts")
                jobs = ((str(spool), generation, batch) for batch in with_uses(groups))
                return self._pool_for(len(files)).map(resolve_spooled, jobs, retry)
            from graphmind.languages.resolver import Resolver

            resolver = Resolver(sources)
            return (resolve_files(resolver, generation, batch) for batch in with_uses(groups))

        # Neighbouring files import the same modules, so larger batches let fewer processes load each module.
        max_files = min(max(_BATCH_FILES, len(files) // (10 * self._cores)), 8 * _BATCH_FILES)
        # The other cores are idle while the last job runs, so a job's size in bytes is limited too.
        max_bytes = min(
            max(_MIN_RESOLVE_BYTES, sum(file.size for file in files) // (10 * self._cores)), _MAX_RESOLVE_BYTES
        )
        groups = make_batches(sorted(files), max_files, max_bytes, lambda file: file.size)
        return (batch for batch, _ in self._results(ResolvedBatch, groups, run))


def make_batches(items: Iterable[T], max_items: int, max_bytes: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Split items into consecutive batches within both limits. An item over `max_bytes` gets a batch to itself."""
    batch: list[T] = []
    batch_bytes = 0
    for item in items:
        if batch and (len(batch) == max_items or batch_bytes + size_of(item) > max_bytes):
            yield batch
            batch, batch_bytes = [], 0
        batch.append(item)
        batch_bytes += size_of(item)
    if batch:
        yield batch
