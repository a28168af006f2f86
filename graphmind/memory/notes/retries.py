"""Recognises a write that has only just been made. A caller whose reply was lost sends it again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import takewhile
from typing import Any

from graphmind.memory.records import Anchor, Record
from graphmind.memory.store import RecordStore, Transaction

# Hosts give up on a call after a minute or so, and a model may take some more before it tries again.
RETRY_MS = 10 * 60_000


def is_recent(record: Record, now: int) -> bool:
    return now - record.created_ms <= RETRY_MS


class RecentWrites:
    """The records of one kind, and with one of some texts, that the author of a change wrote a moment ago."""

    def __init__(self, store: RecordStore, transaction: Transaction, kind: str, texts: Container[str]) -> None:
        self._now = transaction.now
        self._by_content: dict[object, list[Record]] = defaultdict(list)
        for record in takewhile(
            lambda record: is_recent(record, transaction.now), store.newest_first(transaction.tenant, kind)
        ):
            if record.text in texts and record.author == transaction.author:
                self._by_content[_content(record)].append(record)

    def take(self, new: Record, *, ignoring: Container[str] = ()) -> Record | None:
        """The record that an earlier try at the same write stored, if it stands. Each answers for one write only.

        `ignoring` names the fields that the write makes up as it goes.
        """
        candidates = self._by_content.get(_content(new), [])
        for at in reversed(range(len(candidates))):
            earlier = candidates[at]
            if self._stands_for(earlier, new) and _without(earlier.fields, ignoring) == _without(new.fields, ignoring):
                return candidates.pop(at)
        return None

    def _stands_for(self, earlier: Record, new: Record) -> bool:
        if earlier.status not in ("final", "proposed", "confirmed"):
            return False
        if earlier.expires_ms == new.expires_ms or earlier.expires_ms is None or new.expires_ms is None:
            return earlier.expires_ms == new.expires_ms
        same_lifetime = earlier.expires_ms - earlier.created_ms == new.expires_ms - new.created_ms
        return same_lifetime and earlier.expires_ms > self._now


def _content(record: Record) -> object:
    return record.text, record.type, record.project, frozenset(record.tags), record.review_ms, _code(record.anchors)


def _code(anchors: Iterable[Anchor]) -> object:
    """The same words about code that has changed meanwhile are a new note."""
    sightings = (anchor.original for anchor in anchors)
    return frozenset(
        (seen.path, seen.label, seen.fingerprint, seen.text, 0 if seen.kind else seen.line) for seen in sightings
    )


def _without(fields: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
