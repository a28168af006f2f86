"""Runs jobs on a Dask cluster. A job carries all its data, so the workers need no access to this machine's disk."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from graphmind.base.errors import UsageError
from graphmind.index.version import code_digest

# A scheduler that has not answered after this long is reported as absent.
CONNECT_SECONDS = 10
# If the cluster has no worker for this long, the remaining jobs run on this machine.
PATIENCE_SECONDS = 30

Job = TypeVar("Job")
Result = TypeVar("Result")

# A worker runs one task at a time. Python would run only one thread anyway, and the walkers are not thread-safe.
_TASK_LOCK = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask: install graphmind with its `cluster` extra") from None
        import logging

        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            connect: Any = distributed.Client
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address[:200]}: {str(error)[:200]}") from None
        self.jobs_done = 0
        self.abandoned = False  # Once this is true, the remaining jobs run on this machine.
        try:
            digests = self._client.run(code_digest, on_error="return")
        except Exception as error:
            digests = {"a worker": error}
        if mismatched := [worker for worker, digest in digests.items() if digest != code_digest()]:
            self.close()
            raise UsageError(
                f"{mismatched[0]} needs the same graphmind and the same minor version of Python as this machine"
            )

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=CONNECT_SECONDS)

    @property
    def workers(self) -> int:
        try:
            return 0 if self.abandoned or self._client.status != "running" else len(self._client.nthreads())
        except OSError:
            return 0

    def map(
        self, function: Callable[[Job], Result], jobs: Iterable[Job], run_locally: Callable[[Job], Result]
    ) -> Iterator[Result]:
        """Yield results in order. Dask reassigns a dead worker's jobs, and `run_locally` runs any job that fails."""
        pending: deque[tuple[Job, Any]] = deque()
        max_pending = 0
        for number, job in enumerate(jobs):
            # A few jobs are queued for each worker. Workers may come and go, so they are counted again now and then.
            if number % 64 == 0:
                max_pending = 4 * max(self.workers, 1)
            pending.append((job, self._submit(function, job)))
            while len(pending) > max_pending:
                yield self._result(*pending.popleft(), run_locally)
        while pending:
            yield self._result(*pending.popleft(), run_locally)

    def _submit(self, function: Callable[[Job], Result], job: Job) -> Any:
        with suppress(Exception):
            if not self.abandoned:
                return self._client.submit(_Task(code_digest(), function, job), pure=False)
        return None

    def _result(self, job: Job, future: Any, run_locally: Callable[[Job], Result]) -> Result:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while future is not None and not self.abandoned:
            try:
                result: Result = future.result(timeout=1)
            except TimeoutError:
                deadline = time.monotonic() + PATIENCE_SECONDS if self.workers else deadline
                self.abandoned = time.monotonic() > deadline
            except Exception:  # If the job itself is at fault, the local run will raise the error again.
                self.abandoned = not self.workers
                break
            else:
                self.jobs_done += 1
                return result
        return run_locally(job)

    def on_every_worker(self, function: Callable[[Job], object], job: Job) -> None:
        """Run a function on every worker now, and on each worker that joins later."""
        import distributed

        task = _Task(code_digest(), function, job)

        class SetupPlugin(distributed.WorkerPlugin):
            def setup(self, worker: Any) -> None:
                task()

        with suppress(Exception):
            self._client.register_plugin(SetupPlugin(), name=f"graphmind-{function.__name__}")


class _Task:
    """Hides a job's data from Dask, which would otherwise search the job's lists and tuples for tasks."""

    def __init__(self, digest: str, function: Callable[[Any], Any], job: Any) -> None:
        self._digest, self._function, self._job = digest, function, job

    def __call__(self) -> Any:
        if code_digest() != self._digest:
            raise RuntimeError("this worker has another version of graphmind")
        with _TASK_LOCK:
            return self._function(self._job)
