"""Keeps copies of the memory in the user's data folder, where `git clean` cannot delete them.

A snapshot is a file of JSON lines: a heading, the rows of the journal (the memory's one table), and a mark after each
complete change. The newest automatic snapshot is called the running snapshot, and every write is appended to it.
Nothing is appended to the other snapshots.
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
# A running snapshot is flagged LOST when the memory file no longer holds its last row, as after the file was deleted.
# It is flagged SETTLED once the user has restored or dismissed it. A flag is an empty file beside the snapshot.
LOST, SETTLED = "lost", "settled"
# Every unfinished snapshot has this name, so the next one overwrites whatever a killed process left.
DRAFT = "draft"
# Past either limit, the oldest snapshots of a checkout are deleted.
MAX_SNAPSHOTS, MAX_TOTAL_BYTES = 10, 500_000_000
# A new running snapshot is begun each day, so that earlier states can be restored too.
RUNNING_SNAPSHOT_MS = 86_400_000

# This folder lists the checkouts of each repository, so that finding them reads no other project's snapshots.
_REPOSITORIES = "by-repository"
_NAME = re.compile(r"(\d{8}-\d{6}-\d{3})-([a-z0-9-]+)\.jsonl")
_encode_lines = msgspec.json.Encoder().encode_lines

Row = tuple[int, int, str, str, str, str, str, str]
# A position is a row's number, time and record id. Together they tell the row from any row of another journal.
Position = tuple[int, int, str]
_ROW = msgspec.json.Decoder(Row)


class Heading(Struct, tag="graphmind snapshot", tag_field="format"):
    """The first line of a snapshot."""

    version: int  # This is the journal's format version.
    origin: Origin


class Mark(Struct):
    """The line that ends each complete change."""

    last: Position  # This identifies the last row of the change.
    version: int
    records: int
    file: tuple[int, int] = (0, 0)  # This is the memory file's size and modification time after the change.


class Snapshot(NamedTuple):
    path: Path
    id: str  # This is the time at which the snapshot was begun, in UTC.
    reason: str

    def heading(self) -> Heading:
        with self.path.open("rb") as file:
            try:
                return msgspec.json.decode(file.readline(1_000_000), type=Heading)
            except ValueError as error:
                raise MemoryFileError(f"{self.path}:1: not a snapshot: {error}") from None

    def mark(self, *, at_end: bool = False) -> Mark | None:
        """Return the last mark. With `at_end`, return None if a killed writer left rows after it."""
        with suppress(OSError, ValueError), self._mapped() as data:
            stop = data.rfind(b"}\n")
            if not at_end or stop == len(data) - 2:
                return msgspec.json.decode(data[data.rfind(b"\n", 0, stop) + 1 : stop + 1], type=Mark)
        return None

    def rows(self) -> tuple[list[Row], list[int]]:
        """Return the rows of all complete changes, and the numbers of the damaged lines."""
        rows: list[Row] = []
        damaged, committed_rows = [], 0
        with self.path.open("rb") as file:
            file.readline()
            for number, line in enumerate(file, 2):
                if line.startswith(b'{"last"'):
                    committed_rows = len(rows)
                elif line.endswith(b"\n"):
                    try:
                        rows.append(_ROW.decode(line))
                    except ValueError:
                        damaged.append(number)
        return rows[:committed_rows], damaged

    def scrub(self, ids: Sequence[str]) -> None:
        """Blank the content of these records in every row."""
        quoted = [msgspec.json.encode(id_) for id_ in ids]
        if not self.path.stat().st_size:
            return
        with self._mapped() as data:
            if all(data.find(id_) < 0 for id_ in quoted):
                return
        with _writing_draft(self.path) as draft, self.path.open("rb") as file:
            for line in file:
                if line.startswith(b"[") and any(id_ in line for id_ in quoted):
                    try:
                        row = _ROW.decode(line)
                    except ValueError:
                        continue
                    line = _encode_lines([(*row[:6], "", "")]) if row[5] in ids else line
                draft.write(line)

    @contextmanager
    def _mapped(self) -> Iterator[mmap.mmap]:
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


class Snapshots:
    """The snapshots of one checkout. Changing them needs the memory's write lock."""

    def __init__(self, root: Path, folder: Path | None = None) -> None:
        self.root, self._folder = root, folder

    @cached_property
    def folder(self) -> Path:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.root.name)[:40]
        return self._folder or backups_folder() / f"{name}-{hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]}"

    def all(self) -> list[Snapshot]:
        """Return the snapshots, oldest first."""
        try:
            names = sorted(os.listdir(self.folder))
        except OSError:
            return []
        return [Snapshot(self.folder / name, *match.groups()) for name in names if (match := _NAME.fullmatch(name))]

    def running(self) -> Snapshot | None:
        return next(
            (snapshot for snapshot in reversed(self.all()) if snapshot.reason == AUTOMATIC and snapshot.mark()), None
        )

    def elsewhere(self, *, of_any_project: bool) -> list[Snapshot]:
        """Return the running snapshots of this repository's other checkouts, or of every project, oldest first."""
        listings = (
            [backups_folder()]
            if of_any_project
            else [backups_folder() / _REPOSITORIES / mark for mark in repository_marks(self.root)]
        )
        names = {path.name for listing in listings for path in listing.glob("*")} - {self.folder.name}
        running = (Snapshots(self.root, backups_folder() / name).running() for name in names)
        return sorted(filter(None, running), key=lambda snapshot: snapshot.id)

    def abandoned(self) -> list[Snapshot]:
        """Return the snapshots of other workspace paths whose memory file is gone or was replaced, as after a move."""
        abandoned = []
        for folder in backups_folder().glob("*"):
            other = Snapshots(self.root, folder)
            newest_lost_id = max((snapshot.id for snapshot in other.all() if other.has(snapshot, LOST)), default="")
            for snapshot in other.all() if folder != self.folder else ():
                with suppress(MemoryFileError, OSError):
                    if snapshot.id <= newest_lost_id or not snapshot.heading().origin.has_memory():
                        abandoned.append(snapshot)
        return abandoned

    def extend(self, after: Position, rows: Sequence[Row], mark: Mark) -> bool:
        """Append rows to the running snapshot. Return False if it is too old, or does not end with the row `after`."""
        running = self.running()
        if running is None or running.id < _id_at(_now() - RUNNING_SNAPSHOT_MS) or self.has(running, SETTLED):
            return False
        end = running.mark(at_end=True)
        if end is None or (end.last, end.version) != (after, mark.version):
            return False
        if end != mark:
            with running.path.open("ab") as file:
                file.writelines(_encode_lines(rows[start : start + 2048]) for start in range(0, len(rows), 2048))
                file.write(_encode_lines([mark]))
        return True

    def take(self, reason: str, batches: Iterable[Sequence[Row]], mark: Mark) -> Snapshot:
        self._prepare()
        # Ids must increase even if the clock has been put back.
        id_ = max([_id_at(_now()), *(_next_id(newest.id) for newest in self.all()[-1:])])
        reason = re.sub(r"[^a-z0-9]+", "-", reason.lower())[:40].strip("-") or "manual"
        snapshot = Snapshot(self.folder / f"{id_}-{reason}.jsonl", id_, reason)
        origin = origin_of(self.root)
        with _writing_draft(snapshot.path) as file:
            file.write(_encode_lines([Heading(mark.version, origin)]))
            file.writelines(map(_encode_lines, batches))
            file.write(_encode_lines([mark]))
        if self._folder is None:
            for repository in origin.repository:
                (backups_folder() / _REPOSITORIES / repository).mkdir(parents=True, exist_ok=True)
                (backups_folder() / _REPOSITORIES / repository / self.folder.name).touch()
        self._delete_oldest(snapshot)
        return snapshot

    def _delete_oldest(self, newest: Snapshot) -> None:
        """Delete the oldest snapshots past the limits.

        A LOST snapshot, and every snapshot older than it, is kept until the user has restored or dismissed it.
        """
        newest_lost_id, running = max((snapshot.id for snapshot in self.lost()), default=""), self.running()
        size = 0
        for count, snapshot in enumerate(
            reversed([snapshot for snapshot in self.all() if snapshot.id > newest_lost_id]), 1
        ):
            size += snapshot.path.stat().st_size
            # The size limit spares the newest three, so that the snapshot from before a purge survives at any size.
            if snapshot not in (newest, running) and (count > MAX_SNAPSHOTS or (size > MAX_TOTAL_BYTES and count > 3)):
                for path in self.folder.glob(f"{snapshot.id}*"):
                    path.unlink()

    def lost(self) -> list[Snapshot]:
        """Return the LOST snapshots that the user has not yet restored or dismissed."""
        return [snapshot for snapshot in self.all() if self.has(snapshot, LOST) and not self.has(snapshot, SETTLED)]

    def has(self, snapshot: Snapshot, flag: str) -> bool:
        return os.path.exists(os.path.join(self.folder, f"{snapshot.id}.{flag}"))

    def flag(self, snapshot: Snapshot, flag: str) -> None:
        self._prepare()
        (self.folder / f"{snapshot.id}.{flag}").touch(0o600)

    def _prepare(self) -> None:
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(0o700, exist_ok=True)


def backups_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("graphmind", appauthor=False) / "backups"


@contextmanager
def _writing_draft(path: Path) -> Iterator[BinaryIO]:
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


def _id_at(ms: int) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(ms // 1000))}-{ms % 1000:03}"


def _next_id(id_: str) -> str:
    """Return the smallest id that sorts after this one."""
    digits = f"{int(id_.replace('-', '')) + 1:017}"
    return f"{digits[:8]}-{digits[8:14]}-{digits[14:]}"
