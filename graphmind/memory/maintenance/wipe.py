"""Removes a forgotten record's text from every file that graphmind keeps.

Blanking its rows is not enough: DuckDB keeps old blocks in the file, and snapshots, logs and caches hold copies.
The ids are written down before the change is committed, so if the process is killed, the next write finishes the job.
"""

from __future__ import annotations

import json
import mmap
import shutil
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from graphmind.base.atomic import PRIVATE, atomic_write
from graphmind.base.errors import GraphmindError
from graphmind.git.folders import other_checkouts
from graphmind.state.session_log import SESSIONS, forget_in_logs
from graphmind.store.database import Database
from graphmind.store.journal import Journal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

FORGET = "forget"

_PENDING = "memory.forgetting"
# So many bytes of a record are enough to find it by in a damaged file.
_SEED_BYTES = 32
# Far less than a block of the file, so that every run in the middle of a record holds a seed.
_SEED_SPACING = 4096


def begin_wipe(journal: Journal, connection: Connection, ids: Sequence[str]) -> None:
    """Call in the transaction that erases the records. Does the part that needs their text."""
    with atomic_write(journal.path.with_name(_PENDING), mode=PRIVATE) as file:
        file.write("\n".join([*_pending(journal), *ids]).encode())
    rows = "WHERE record_id IN (SELECT unnest(?))"
    query = f"SELECT record_id, record FROM journal.entries {rows} AND record != ''"
    versions: list[tuple[str, str]] = connection.execute(query, [list(ids)]).fetchall()
    connection.execute(f"UPDATE journal.entries SET reason = '' {rows}", [list(ids)])
    records = [json.loads(version) for _, version in versions]
    texts = {text for record in records for text in (record.get("text", ""), *_strings(record.get("fields"))) if text}
    for folder in _state_folders(journal):
        forget_in_logs(str(folder / SESSIONS), texts)
        for damaged in folder.glob("memory.damaged-*"):
            _blank_in_damaged_file(damaged, versions)


def finish_wipe(journal: Journal, kept: Container[str]) -> None:
    """Call after any commit, with the write lock still held. An id that is `kept` is of a change that was undone."""
    if not (pending := _pending(journal)):
        return
    try:
        if ids := [id_ for id_ in pending if id_ not in kept]:
            journal.backups.scrub(ids)
            journal.rewrite()
            for folder in _state_folders(journal):
                _remove_copies(folder)
    except (OSError, GraphmindError) as error:
        raise GraphmindError(
            f"a forgotten record's text is still on disk, and the next write will try again to remove it: {error}"
        ) from error
    journal.path.with_name(_PENDING).unlink()


def _pending(journal: Journal) -> list[str]:
    try:
        return journal.path.with_name(_PENDING).read_text("utf-8", "replace").split()
    except FileNotFoundError:
        return []


def _state_folders(journal: Journal) -> set[Path]:
    folders = set()
    for checkout in (journal.root, *map(Path, other_checkouts(str(journal.root)))):
        with suppress(GraphmindError):
            database = Database(checkout)
            folders |= {database.home, database.folder}
    return folders


def _remove_copies(folder: Path) -> None:
    """All of these are made again when they are needed."""
    if (folder / "snippets").is_dir():
        shutil.rmtree(folder / "snippets")
    for path in (folder / "view.html", *folder.glob("tmp/memory*.duckdb*")):
        path.unlink(missing_ok=True)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _blank_in_damaged_file(path: Path, versions: Sequence[tuple[str, str]]) -> None:
    """DuckDB cannot open the file, and it may hold the only copy of other records, so it is edited as bytes."""
    if not path.stat().st_size:
        return
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for id_, version in versions:
            if data.find(id_.encode()) >= 0:
                _blank(data, version.encode())


def _blank(data: mmap.mmap, record: bytes) -> None:
    """The file's blocks cut a long record into runs. Each run is found by a seed, and blanked as far as it matches."""
    from rapidfuzz.distance import Postfix, Prefix

    start, last = 0, len(record) - _SEED_BYTES
    while start <= last:
        seed, lengths = record[start : start + _SEED_BYTES], []
        while seed.strip() and (position := data.find(seed, 0)) >= 0:
            lengths.append(Prefix.similarity(record[start:], data[position : position + len(record) - start]))
            first = position - Postfix.similarity(record[:start], data[max(0, position - start) : position])
            data[first : position + lengths[-1]] = b" " * (position + lengths[-1] - first)
        if start == last or start + min(lengths, default=0) == len(record):
            return
        start = min(start + min(lengths, default=_SEED_SPACING), last)
