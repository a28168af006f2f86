"""Removes a forgotten record's text from every file that graphmind keeps.

Blanking the record's rows is not enough: DuckDB keeps old blocks in the file, and snapshots, logs and caches hold
copies. The ids are saved in a file before the change is committed. If the process is killed, the next write finds these
pending ids and finishes the wipe.
"""

from __future__ import annotations

import json
import mmap
import shutil
from collections.abc import Callable, Container, Iterator, Sequence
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

_PENDING_FILE = "memory.forgetting"
# To find a record in a damaged file, short slices of it, called seeds, are searched for. A seed of this many bytes is
# long enough to be unique.
_SEED_BYTES = 32
# Seeds lie much closer together than the file's block size, so that every block of a record contains one.
_SEED_SPACING = 4096


def begin_wipe(
    journal: Journal, connection: Connection, ids: Sequence[str], reveals_text: Callable[[str], bool]
) -> None:
    """Save the ids as pending, and wipe the session logs and damaged files while the records' text is still known.

    Call this in the transaction that erases the records. `reveals_text` returns whether a logged line reveals part of
    their text.
    """
    with atomic_write(journal.path.with_name(_PENDING_FILE), mode=PRIVATE) as file:
        file.write("\n".join([*_pending_ids(journal), *ids]).encode())
    rows = "WHERE record_id IN (SELECT unnest(?))"
    query = f"SELECT record_id, record FROM journal.entries {rows} AND record != ''"
    versions: list[tuple[str, str]] = connection.execute(query, [list(ids)]).fetchall()
    connection.execute(f"UPDATE journal.entries SET reason = '' {rows}", [list(ids)])
    records = [json.loads(version) for _, version in versions]
    texts = {text for record in records for text in _strings([record.get("text"), record.get("fields")])} - {""}
    for folder in _state_folders(journal):
        forget_in_logs(str(folder / SESSIONS), texts, reveals_text)
        for damaged in folder.glob("memory.damaged-*"):
            _blank_in_damaged_file(damaged, versions)


def finish_wipe(journal: Journal, live_ids: Container[str]) -> None:
    """Remove the pending records from snapshots, DuckDB's old blocks and caches.

    Call this after every commit, while holding the memory's lock. A pending id that is among `live_ids` belongs to a
    transaction that was rolled back, and is skipped.
    """
    if not (pending := _pending_ids(journal)):
        return
    try:
        if ids := [record_id for record_id in pending if record_id not in live_ids]:
            journal.backups.scrub(ids)
            journal.rewrite()
            for folder in _state_folders(journal):
                _remove_copies(folder)
    except (OSError, GraphmindError) as error:
        raise GraphmindError(
            f"a forgotten record's text is still on disk, and the next write will try again to remove it: {error}"
        ) from error
    journal.path.with_name(_PENDING_FILE).unlink()


def _pending_ids(journal: Journal) -> list[str]:
    try:
        return journal.path.with_name(_PENDING_FILE).read_text("utf-8", "replace").split()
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
    """Delete the derived files that can quote records. They are built again when they are needed."""
    if (folder / "snippets").is_dir():
        shutil.rmtree(folder / "snippets")
    for path in (folder / "view.html", *folder.glob("tmp/memory*.duckdb*")):
        path.unlink(missing_ok=True)


def _strings(value: object) -> Iterator[str]:
    """Yield all the strings in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _blank_in_damaged_file(path: Path, versions: Sequence[tuple[str, str]]) -> None:
    """Overwrite these record versions with spaces, in a memory file that DuckDB cannot open.

    The file is not deleted, because it may hold the only copy of other records.
    """
    if not path.stat().st_size:
        return
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for record_id, version in versions:
            if data.find(record_id.encode()) >= 0:
                _blank(data, version.encode())


def _blank(data: mmap.mmap, record: bytes) -> None:
    """Overwrite every copy of a record with spaces.

    The file's blocks split a long record into pieces. Each piece is found by searching for a seed, and is then blanked
    in both directions for as long as its bytes match the record.
    """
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
