"""Logs the progress of a first build, so that an interrupted one can be resumed.

A build is a fixed series of jobs whose results come in order, so resuming means replaying the results that were logged.
The resumed build covers the files as they were first listed. An ordinary update then picks up any later changes.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

Job = TypeVar("Job")
Result = TypeVar("Result")

_ENTRY_HEADER = struct.Struct("<QI")  # Each entry starts with its length and checksum.


class BuildPlan(NamedTuple):
    """Holds everything that decides what a build's jobs are."""

    version: str
    name: str  # This is the name of the workspace's folder.
    cores: int
    sizes: dict[str, int]  # This maps each file's path to its size.


class BuildLog:
    def __init__(self, path: Path, plan: BuildPlan) -> None:
        """Open the log. If it holds an interrupted build with the same version and name, keep that build's plan."""
        self._path, self._file = path, path.open("r+b" if path.is_file() and not path.is_symlink() else "xb+")
        self._size = path.stat().st_size
        logged_plan = self._read(BuildPlan)
        self.resumed = logged_plan is not None and logged_plan[:2] == plan[:2]
        self.plan: BuildPlan = logged_plan if self.resumed else plan
        if not self.resumed:
            self._truncate(0)
            self._write(plan)

    def close(self) -> None:
        self._file.close()

    def results(
        self, type_: Any, jobs: Iterable[Job], run: Callable[[Iterable[Job]], Iterator[Result]]
    ) -> Iterator[tuple[Result, bool]]:
        """Yield each job's result, and whether it came from the log."""
        jobs = iter(jobs)
        for job in jobs:
            if (logged := self._read(type_)) is None:
                for result in run(chain([job], jobs)):
                    self._write(result)
                    yield result, False
                return
            yield logged, True

    def _read(self, type_: Any) -> Any:
        """Return the next logged result, or None if there is none.

        If a crash damaged the next entry, that entry and all later entries are dropped.
        """
        start, header = self._file.tell(), self._file.read(_ENTRY_HEADER.size)
        length, checksum = _ENTRY_HEADER.unpack(header) if len(header) == _ENTRY_HEADER.size else (0, 1)
        if start + length <= self._size and zlib.crc32(data := self._file.read(length)) == checksum:
            try:
                return msgspec.msgpack.decode(data, type=type_)
            except msgspec.DecodeError:
                pass
        self._truncate(start)
        return None

    def _truncate(self, size: int) -> None:
        self._file.seek(size)
        self._size = self._file.truncate()

    def _write(self, result: object) -> None:
        data = msgspec.msgpack.encode(result)
        self._file.write(_ENTRY_HEADER.pack(len(data), zlib.crc32(data)))
        self._file.write(data)
        self._file.flush()
