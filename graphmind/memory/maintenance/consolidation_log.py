"""Remembers which notes have already been through consolidation, which merges similar notes into lessons.

If this log is lost, the next run merely considers old notes again. The log is therefore a plain file beside the memory.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from graphmind.base.atomic import atomic_write
from graphmind.memory.maintenance.lessons import LESSON
from graphmind.memory.records import Record

_Position = tuple[int, str]  # This is a record's creation time and id, which together order all records.
_Spans = dict[str, list[tuple[_Position, _Position]]]


def _position(record: Record) -> _Position:
    return record.created_ms, record.id


class ConsolidationLog:
    """Records which notes of one scope, such as a tenant and a project, earlier runs have seen.

    The notes are stored as spans, each from a first to a last position in order of creation.
    """

    def __init__(self, folder: Path, *scope: object) -> None:
        self._path, self._scope = folder / "consolidated.json", msgspec.json.encode(scope).decode()

    def _read(self) -> _Spans:
        with suppress(OSError, ValueError):
            return msgspec.json.decode(self._path.read_bytes(), type=_Spans)
        return {}

    def unseen(self, records: Iterable[Record], *, include_seen: bool = False) -> list[Record]:
        """Return the notes that no run has seen, newest first. Lessons are left out.

        With `include_seen`, the notes that earlier runs saw are returned too.
        """
        spans = [] if include_seen else self._read().get(self._scope, [])
        notes = (record for record in records if LESSON not in record.tags)
        unseen = [note for note in notes if not any(first <= _position(note) <= last for first, last in spans)]
        return sorted(unseen, key=_position, reverse=True)

    def mark_seen(self, notes: list[Record], *, all_older: bool) -> None:
        """Record that a run saw `notes`, which must be a prefix of the list that `unseen` returned.

        With `all_older`, every older note is marked as seen too.
        """
        if not notes:
            return
        spans, last = self._read(), _position(notes[0])
        first = (0, "") if all_older else _position(notes[-1])
        others = [span for span in spans.get(self._scope, ()) if span[0] < first or span[1] > last]
        with suppress(OSError), atomic_write(self._path, durable=False) as file:
            file.write(msgspec.json.encode({**spans, self._scope: [*others, (first, last)]}))
