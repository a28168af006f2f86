"""Copies of the journal in the user's data folder, where `git clean` cannot reach them.

A snapshot is a file of JSON lines: a heading, the journal's rows, and a mark after each whole change. The newest
automatic one is running: every write appends to it, so it holds all that has been acknowledged. The others stand still.
"""

from __future__ import annotations

import hashlib
import mmap
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from msgspec import Struct

from graphmind.base.atomic import sync_folder
from graphmind.base.errors import MemoryFileError
from graphmind.store.snapshot_origin import Origin, origin_of, repository_marks

AUTOMATIC = "automatic"
# Flags on a snapshot: its memory has been replaced by another; the user has restored or dismissed it.
LOST, SETTLED = "lost", "settled"
# One name for every unfinished snapshot, so that what a killed process leaves is written over.
DRAFT = "draft"
MOST, MOST_BYTES = 10, 500_000_000
RUNS_MS = 86_400_000

# Names the checkouts of each repository, so that finding them takes no look at any other project.
_REPOSITORIES = "by-repository"
_NAME = re.compile(r"(\d{8}-\d{6}-\d{3})-([a-z0-9-]+)\.jsonl")
_lines = msgspec.json.Encoder().encode_lines

Row = tuple[int, int, str, str, str, str, str, str]
Position = tuple[int, int, str]  # A row's number, time and record, which tell it from that of another journal.
_ROW = msgspec.json.Decoder(Row)


class Heading(Struct, tag="graphmind snapshot", tag_field="format"):
    version: int  # Of the journal.
    origin: Origin


class Mark(Struct):
    last: Position  # Of the row before it.
    version: int
    records: int
    file: tuple[int, int] = (0, 0)  # The memory file's size and time, once it held that row.


class Snapshot(NamedTuple):
    path: Path
    id: str  # When it was begun, in UTC.
    reason: str

    def heading(self) -> Heading:
        with self.path.open("rb") as file:
            try:
                return msgspec.json.decode(file.readline(1_000_000), type=Heading)
            except ValueError as error:
                raise MemoryFileError(f"{self.path}:1: not a snapshot: {error}") from None

    def mark(self, *, at_end: bool = False) -> Mark | None:
        """Its last mark. One is `at_end` unless a writer was cut short."""
        with suppress(OSError, ValueError), self._mapped() as data:
            stop = data.rfind(b"}\n")
            if not at_end or stop == len(data) - 2:
                return msgspec.json.decode(data[data.rfind(b"\n", 0, stop) + 1 : stop + 1], type=Mark)
        return None

    def rows(self) -> tuple[list[Row], list[int]]:
        """Those of its whole changes, and the numbers of the lines that are damaged."""
        rows: list[Row] = []
        damaged, whole = [], 0
        with self.path.open("rb") as file:
            file.readline()
            for number, line in enumerate(file, 2):
                if line.startswith(b'{"last"'):
                    whole = len(rows)
                elif line.endswith(b"\n"):
                    try:
                        rows.append(_ROW.decode(line))
                    except ValueError:
                        damaged.append(number)
        return rows[:whole], damaged

    def scrub(self, ids: Sequence[str]) -> None:
        """Blank what these records said."""
        quoted = [msgspec.json.encode(id_) for id_ in ids]
        if not self.path.stat().st_size:
            return
        with self._mapped() as data:
            if all(data.find(each) < 0 for each in quoted):
                return
        with _drafted(self.path) as draft, self.path.open("rb") as file:
            for line in file:
                if line.startswith(b"[") and any(each in line for each in quoted):
                    try:
                        row = _ROW.decode(line)
                    except ValueError:
                        continue
                    line = _lines([(*row[:6], "", "")]) if row[5] in ids else line
                draft.write(line)

    @contextmanager
    def _mapped(self) -> Iterator[mmap.mmap]:
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


class Snapshots:
    """Those of one checkout. Only the holder of the memory's write lock may change them."""

    def __init__(self, root: Path, folder: Path | None = None) -> None:
        self.root, self._folder = root, folder

    @cached_property
    def folder(self) -> Path:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.root.name)[:40]
        return self._folder or home() / f"{name}-{hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]}"

    def all(self) -> list[Snapshot]:
        """The oldest first."""
        try:
            names = sorted(os.listdir(self.folder))
        except OSError:
            return []
        return [Snapshot(self.folder / name, *named.groups()) for name in names if (named := _NAME.fullmatch(name))]

    def running(self) -> Snapshot | None:
        return next((it for it in reversed(self.all()) if it.reason == AUTOMATIC and it.mark()), None)

    def elsewhere(self, *, of_any_project: bool) -> list[Snapshot]:
        """The running snapshots of this repository at other paths, the oldest first."""
        lists = [home()] if of_any_project else [home() / _REPOSITORIES / it for it in repository_marks(self.root)]
        names = {path.name for each in lists for path in each.glob("*")} - {self.folder.name}
        return sorted(filter(None, (Snapshots(self.root, home() / it).running() for it in names)), key=lambda it: it.id)

    def abandoned(self) -> list[Snapshot]:
        """Those at other paths whose memory is no longer there, as after this folder was moved."""
        found = []
        for folder in home().glob("*"):
            other = Snapshots(self.root, folder)
            replaced = max((snapshot.id for snapshot in other.all() if other.has(snapshot, LOST)), default="")
            for snapshot in other.all() if folder != self.folder else ():
                with suppress(MemoryFileError, OSError):
                    if snapshot.id <= replaced or not snapshot.heading().origin.has_memory():
                        found.append(snapshot)
        return found

    def extend(self, after: Position, rows: Sequence[Row], mark: Mark) -> bool:
        """Append to the running snapshot, if it is recent and ends with the row before these."""
        running = self.running()
        if running is None or running.id < _id(_now() - RUNS_MS) or self.has(running, SETTLED):
            return False
        end = running.mark(at_end=True)
        if end is None or (end.last, end.version) != (after, mark.version):
            return False
        if end != mark:
            with running.path.open("ab") as file:
                file.writelines(_lines(rows[at : at + 2048]) for at in range(0, len(rows), 2048))
                file.write(_lines([mark]))
        return True

    def take(self, reason: str, batches: Iterable[Sequence[Row]], mark: Mark) -> Snapshot:
        self._prepare()
        # Ids must rise even if the clock has been put back.
        id_ = max([_id(_now()), *(_after(it.id) for it in self.all()[-1:])])
        reason = re.sub(r"[^a-z0-9]+", "-", reason.lower())[:40].strip("-") or "manual"
        snapshot = Snapshot(self.folder / f"{id_}-{reason}.jsonl", id_, reason)
        origin = origin_of(self.root)
        with _drafted(snapshot.path) as file:
            file.write(_lines([Heading(mark.version, origin)]))
            file.writelines(map(_lines, batches))
            file.write(_lines([mark]))
        for each in origin.repository if self._folder is None else ():
            (home() / _REPOSITORIES / each).mkdir(parents=True, exist_ok=True)
            (home() / _REPOSITORIES / each / self.folder.name).touch()
        self._rotate(snapshot)
        return snapshot

    def _rotate(self, newest: Snapshot) -> None:
        """Nothing of a memory that has been lost goes, until the user has restored or dismissed it."""
        lost, running = max((it.id for it in self.lost()), default=""), self.running()
        size = 0
        for count, snapshot in enumerate(reversed([it for it in self.all() if it.id > lost]), 1):
            size += snapshot.path.stat().st_size
            # However large the memory, the copy from before a purge outlasts the purge.
            if snapshot not in (newest, running) and (count > MOST or (size > MOST_BYTES and count > 3)):
                for path in self.folder.glob(f"{snapshot.id}*"):
                    path.unlink()

    def lost(self) -> list[Snapshot]:
        """Those that were running when their memory was replaced by another."""
        return [it for it in self.all() if self.has(it, LOST) and not self.has(it, SETTLED)]

    def has(self, snapshot: Snapshot, flag: str) -> bool:
        return os.path.exists(os.path.join(self.folder, f"{snapshot.id}.{flag}"))

    def flag(self, snapshot: Snapshot, flag: str) -> None:
        self._prepare()
        (self.folder / f"{snapshot.id}.{flag}").touch(0o600)

    def _prepare(self) -> None:
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(0o700, exist_ok=True)


def home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("graphmind", appauthor=False) / "backups"


@contextmanager
def _drafted(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(DRAFT)
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def _now() -> int:
    return time.time_ns() // 1_000_000


def _id(ms: int) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(ms // 1000))}-{ms % 1000:03}"


def _after(id_: str) -> str:
    digits = f"{int(id_.replace('-', '')) + 1:017}"
    return f"{digits[:8]}-{digits[8:14]}-{digits[14:]}"
