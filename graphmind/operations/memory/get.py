"""Declares `memory get`, which shows one record of any kind in full."""

from __future__ import annotations

from graphmind.base.errors import NotFoundError
from graphmind.memory.context import Context
from graphmind.memory.tasks.digests import find_digest
from graphmind.memory.views.details import RecordDetails, record_details, record_details_lines
from graphmind.operations.memory.arguments import Id, VisibilityRequest
from graphmind.operations.registry import operation
from graphmind.render.budget import Items
from graphmind.reports.map.derived_notes import derived_note


class GetRequest(VisibilityRequest):
    chunk_id: Id


@operation("memory.get", GetRequest, command="memory get", positional=("chunk_id",), text=record_details_lines)
def get(context: Context, request: GetRequest) -> Items[RecordDetails]:
    """Show one record in full, and where its code is now."""
    store, record_id = context.store, request.chunk_id
    # Derived notes (summaries of code) and digests (summaries of tasks) have ids, but are computed and not stored.
    record = (
        derived_note(context, record_id)
        or find_digest(store, context.tenant, record_id)
        or store.find(context.tenant, record_id)
    )
    if record is None or record.status == "deleted":
        return Items(0, lambda start, stop: {"found": False}, exit_code=NotFoundError.exit_code)
    return record_details(context, record, request.visibility)
