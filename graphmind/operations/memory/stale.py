"""Declares the operations that list the notes whose code has changed, and that mark such a note as still true."""

from __future__ import annotations

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.notes.stale import reaffirm_note, stale_notes
from graphmind.memory.views.records import (
    RecordList,
    WriteResult,
    record_list,
    record_list_lines,
    write_result,
    write_result_lines,
)
from graphmind.operations.memory.arguments import Id, Reason, Symbols, WriteRequest
from graphmind.operations.registry import Request, operation
from graphmind.render.budget import Items
from graphmind.render.results import single_result


@operation("memory.stale", Request, command="memory stale", text=record_list_lines)
def stale(context: Context, request: Request) -> Items[RecordList]:
    """List the notes that need review. Their code is gone or has changed, or their review date has come."""
    return record_list(context, stale_notes(context, request.project_id), whole=request.all)


class ReaffirmRequest(WriteRequest):
    chunk_id: Id
    symbols: Symbols = field(default_factory=list)
    reason: Reason = ""


@operation(
    "memory.reaffirm",
    ReaffirmRequest,
    command="memory reaffirm",
    positional=("chunk_id",),
    text=write_result_lines,
    writes=True,
)
def reaffirm(context: Context, request: ReaffirmRequest) -> Items[WriteResult]:
    """Mark a note as still true of its changed code, or move it to other symbols. Ties to deleted code are dropped."""
    note = reaffirm_note(context, request.author, request.chunk_id, request.symbols, request.reason)
    return single_result(write_result(context, note))
