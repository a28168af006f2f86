"""Selects records by their status, project, type, tags and time of creation."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.records import CHUNK, DOCUMENT, FACT, Record

END_OF_TIME_MS = 2**62


class Visibility(NamedTuple):
    """Says which records to show although they are no longer current."""

    superseded: bool = False
    expired: bool = False
    history: bool = False  # This shows the records that were moved to the `history` tier.

    def reason_hidden(self, record: Record, now: int) -> str | None:
        """Return why a record is left out, or None if it is shown."""
        status = record.status_at(now)
        if (
            status == "deleted"
            or (status == "superseded" and not self.superseded)
            or (status == "expired" and not self.expired)
        ):
            return status
        if record.fields.get("tier") == "history" and not self.history:
            return "history"
        return None


class RecordFilter(NamedTuple):
    """Holds the conditions of a search or a listing. A record must meet all that are set."""

    now: int
    visibility: Visibility = Visibility()
    include_proposed: bool = False
    status: str | None = None  # If a status is given, `visibility` and `include_proposed` are ignored.
    project: str | None = None
    types: frozenset[str] = frozenset()
    tags: Sequence[str] = ()
    episode_id: str | None = None
    first_ms: int = 0
    last_ms: int = END_OF_TIME_MS
    excluded_ids: Container[str] = ()

    def accepts(self, record: Record) -> bool:
        return (
            self._accepts_status(record)
            and record.id not in self.excluded_ids
            and self.project in (None, record.project)
            and (not self.types or record.type in self.types)
            and self.episode_id in (None, record.fields.get("episode_id"))
            and self.first_ms <= record.created_ms <= self.last_ms
            and (not self.tags or has_tags(record, self.tags))
        )

    def _accepts_status(self, record: Record) -> bool:
        if self.status:
            return record.status_at(self.now) == self.status
        if record.status == "rejected" or (record.status == "proposed" and not self.include_proposed):
            return False
        return not self.visibility.reason_hidden(record, self.now)


def records_in_project(context: Context, project: str | None, *kinds: str) -> list[Record]:
    """Return the tenant's records of some kinds in a project, or in every project if `project` is None."""
    return [record for record in context.store.of_kind(context.tenant, *kinds) if project in (None, record.project)]


def notes_in_project(context: Context, project: str | None, *other_kinds: str) -> list[Record]:
    """Return a project's chunks, facts and documents, and its records of `other_kinds`."""
    return records_in_project(context, project, CHUNK, FACT, DOCUMENT, *other_kinds)
