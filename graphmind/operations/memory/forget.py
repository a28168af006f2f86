"""Declares `memory forget`, which erases a record and everything else that holds its text."""

from __future__ import annotations

from typing import Annotated, NotRequired

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.erase import forget_record
from graphmind.memory.search.passages import passage_spans
from graphmind.memory.tasks.digests import find_digest
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.chunks import DeleteResult
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.render.results import key_value_lines, single_result
from graphmind.reports.map.derived_notes import derived_note


class ForgetRequest(WriteRequest):
    chunk_id: Annotated[str, about("A record's id, its last 8 characters, or a passage's id.", max_length=300)]


class ForgetResult(DeleteResult):
    also_erased: NotRequired[
        list[str]
    ]  # These are the ids of the merged notes, copies and versions that held the text.


@operation(
    "memory.forget",
    ForgetRequest,
    alias="memory.rag_delete",
    command="memory forget",
    positional=("chunk_id",),
    text=key_value_lines,
    writes=True,
)
def forget(context: Context, request: ForgetRequest) -> Items[ForgetResult]:
    """Erase a record of any kind, with all its versions and copies. The audit log still shows that it existed."""
    record_id = request.chunk_id.strip("[] ")
    # Digests (summaries of tasks) and derived notes (summaries of code) have ids, but are never stored.
    if find_digest(context.store, context.tenant, record_id) or derived_note(context, record_id):
        raise UsageError(f"{record_id[:80]} is computed on each read, and is not stored; forget or edit its sources")
    record, copy_ids = forget_record(context, request.author, record_id)
    result: ForgetResult = {"chunk_id": record.id, "deleted": True}
    if copy_ids:
        result["also_erased"] = copy_ids
    passage_number, passage_count = record_id.partition("#")[2], len(passage_spans(record.text))
    if passage_number and passage_count > 1:
        result["aside"] = f"the whole document was erased: {pluralize(passage_count, 'passage')}"
    return single_result(result)
