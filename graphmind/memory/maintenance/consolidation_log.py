"""Which notes a consolidation has already seen. Losing this costs one more run, so it is not kept in the memory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from graphmind.memory.maintenance.lessons import LESSON
from graphmind.memory.records import Record

_Place = tuple[int, str]  # A record's time and id, which put all in one order.
_Spans = dict[str, list[tuple[_Place, _Place]]]


def _place(record: Record) -> _Place:
    return record.created_ms, record.id


class Runs:
    """Those of one scope."""

    def __init__(self, folder: Path, *scope: object) -> None:
        self._path, self._scope = folder / "consolidated.json", msgspec.json.encode(scope).decode()

    def _read(self) -> _Spans:
        with suppress(OSError, ValueError):
            return msgspec.json.decode(self._path.read_bytes(), type=_Spans)
        return {}

    def unseen(self, records: Iterable[Record], *, again: bool = False) -> list[Record]:
        """The newest first, without lessons."""
        spans = [] if again else self._read().get(self._scope, [])
        notes = (it for it in records if LESSON not in it.tags)
        unseen = [it for it in notes if not any(first <= _place(it) <= last for first, last in spans)]
        return sorted(unseen, key=_place, reverse=True)

    def saw(self, region: list[Record], *, all_older: bool) -> None:
        """The region is the beginning of what `unseen` gave."""
        if region:
            spans, first, last = self._read(), (0, "") if all_older else _place(region[-1]), _place(region[0])
            outside = [span for span in spans.get(self._scope, ()) if span[0] < first or span[1] > last]
            draft = self._path.parent / "tmp" / f"consolidated-{os.urandom(4).hex()}"
            with suppress(OSError):
                draft.write_bytes(msgspec.json.encode({**spans, self._scope: [*outside, (first, last)]}))
                draft.replace(self._path)
