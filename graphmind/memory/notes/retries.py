"""Recognises a retried write, so that a caller who lost the reply and sends it again does not store a duplicate.

The new record is compared with its author's recent ones, so the caller does not have to send a key.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import takewhile
from typing import Any

from graphmind.memory.records import Anchor, Record
from graphmind.memory.store import RecordStore, Transaction

# A repeated write counts as a retry for this long. A host gives up on a call after about a minute, and the model may
# take a few more minutes to try again.
RETRY_MS = 10 * 60_000


def is_recent(record: Record, now: int) -> bool:
    return now - record.created_ms <= RETRY_MS


class RecentWrites:
    """Holds the records of one kind that a transaction's author wrote recently, if their text is in `texts`."""

    def __init__(self, store: RecordStore, transaction: Transaction, kind: str, texts: Container[str]) -> None:
        self._now = transaction.now
        self._by_content: dict[object, list[Record]] = defaultdict(list)
        for record in takewhile(
            lambda record: is_recent(record, transaction.now), store.newest_first(transaction.tenant, kind)
        ):
            if record.text in texts and record.author == transaction.author:
                self._by_content[_content_key(record)].append(record)

    def take(self, new: Record, *, ignoring: Container[str] = ()) -> Record | None:
        """Return the record that an earlier attempt at the same write stored, or None.

        Each record is returned only once. `ignoring` names the generated fields, which differ between attempts.
        """
        candidates = self._by_content.get(_content_key(new), [])
        for index in reversed(range(len(candidates))):
            earlier = candidates[index]
            has_same_fields = _without(earlier.fields, ignoring) == _without(new.fields, ignoring)
            if has_same_fields and self._is_equivalent(earlier, new):
                return candidates.pop(index)
        return None

    def _is_equivalent(self, earlier: Record, new: Record) -> bool:
        """Return whether the earlier record is still valid, and expires as the new record asks."""
        if earlier.status not in ("final", "proposed", "confirmed"):
            return False
        if earlier.expires_ms == new.expires_ms or earlier.expires_ms is None or new.expires_ms is None:
            return earlier.expires_ms == new.expires_ms
        same_lifetime = earlier.expires_ms - earlier.created_ms == new.expires_ms - new.created_ms
        return same_lifetime and earlier.expires_ms > self._now


def _content_key(record: Record) -> object:
    return record.text, record.type, record.project, frozenset(record.tags), record.review_ms, _code_key(record.anchors)


def _code_key(anchors: Iterable[Anchor]) -> object:
    """Return a key for the anchored code. It includes the code's content, so a write after an edit is not a retry."""
    captures = (anchor.original for anchor in anchors)
    return frozenset(
        (capture.path, capture.label, capture.fingerprint, capture.text, 0 if capture.kind else capture.line)
        for capture in captures
    )


def _without(fields: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
