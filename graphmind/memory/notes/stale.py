"""Finds the notes that need review because their code has changed, and reaffirms the ones that still hold."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for, renewed_anchors
from graphmind.memory.records import ARTIFACT, NOTE_KINDS, Record, now_ms
from graphmind.memory.search.filters import notes_in_project
from graphmind.memory.tasks import model as tasks


def stale_notes(context: Context, project: str | None) -> list[Record]:
    """Return the notes to review, in this order: their code is gone, their code has changed, or their date is due."""
    now = now_ms()
    gone, changed, due = [], [], []
    for record in notes_in_project(context, project, ARTIFACT):
        if not record.is_current(now) or _is_routine_step(record):
            continue
        locations = context.locator.locate_all(record) if record.anchors else []
        states = {location.state for location in locations}
        if GONE in states:
            gone.append(record)
        elif CHANGED in states:
            changed.append(record)
        elif record.review_ms is not None and record.review_ms <= now:
            due.append(record)
    return [*gone, *changed, *due]


def _is_routine_step(record: Record) -> bool:
    """Return whether a record is a task's step that only mentions the code being worked on.

    The task is expected to change that code, so a change does not make the step stale.
    """
    return (
        record.kind == ARTIFACT
        and record.type in (tasks.START, tasks.PROGRESS, tasks.RUN_START, tasks.RUN_FINISH)
        and record.review_ms is None
        and all(anchor.recognised for anchor in record.anchors)
        and not tasks.failure_summary(record)
    )


def reaffirm_note(context: Context, author: str | None, note_id: str, symbols: Sequence[str], reason: str) -> Record:
    """Record that a note still holds, and clear its review date if that has passed.

    The note is anchored to `symbols`. Without symbols, its anchors are renewed to match the code as it is now.
    """
    note = context.store.require(context.tenant, note_id, *NOTE_KINDS)
    anchors = anchors_for(context, "", symbols) if symbols else distinct_anchors(renewed_anchors(context, note))
    with context.transaction(author) as transaction:
        note = context.store.require(context.tenant, note.id)
        review_ms = note.review_ms if (note.review_ms or 0) > transaction.now else None
        return transaction.update("reaffirm", note, reason, anchors=anchors, review_ms=review_ms)
