"""`memory forget`: erases a record, and whatever else holds its text."""

from __future__ import annotations

from typing import Annotated, NotRequired

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.maintenance import forget as forgetting
from graphmind.memory.maintenance.disk_space import memory_vectors, sweep_vectors, vector_files
from graphmind.memory.records import CHUNK, DOCUMENT, SHORT_ID, Record
from graphmind.memory.search.passages import passages
from graphmind.memory.store import Transaction, normalize_id
from graphmind.memory.tasks.digests import find_digest
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.chunks import Deleted
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.render.results import key_value_lines, single_result
from graphmind.reports.map.derived_notes import derived_note


class Forget(WriteRequest):
    chunk_id: Annotated[str, about("A record's id, its last 8 characters, or a passage's id.", max_length=300)]


class Forgotten(Deleted):
    also_erased: NotRequired[list[str]]  # Lessons, copies and earlier versions that held its text.


@operation(
    "memory.forget",
    Forget,
    alias="memory.rag_delete",
    command="memory forget",
    positional=("chunk_id",),
    text=key_value_lines,
    writes=True,
)
def forget(context: Context, request: Forget) -> Items[Forgotten]:
    """Erase a document, or any other record, with all its versions and copies. The audit log keeps that it existed."""
    written = request.chunk_id.strip("[] ")
    if find_digest(context.store, context.tenant, written) or derived_note(context, written):
        raise UsageError(
            f"{written[:80]} is worked out on each read, and not stored; forget or edit what it comes from"
        )
    with context.transaction(request.author) as transaction:
        record = context.store.find(context.tenant, written) or _already_erased(context, transaction, written)
        count = len(passages(record.text))
        number = written.partition("#")[2]
        if number and record.kind == DOCUMENT and number not in map(str, range(1, count + 1)):
            raise NotFoundError(f"that document has passages 1 to {count}")
        erased = forgetting.forget(transaction, context.store, record)
    _clear_caches(context)
    result: Forgotten = {"chunk_id": record.id, "deleted": True}
    if copies := [copy.id for copy in erased if copy.id != record.id]:
        result["also_erased"] = copies
    if number and count > 1:
        result["aside"] = f"the whole document was erased: {pluralize(count, 'passage')}"
    return single_result(result)


def _already_erased(context: Context, transaction: Transaction, written: str) -> Record:
    """A stand-in for a record that was purged or pruned, whose text snapshots still hold."""
    ending = normalize_id(written)
    erased = [entry for entry in context.store.erased_entries().values() if entry.tenant == context.tenant]
    entries = [entry for entry in erased if len(ending) >= SHORT_ID and entry.record_id.endswith(ending)]
    if len(entries) != 1:
        raise NotFoundError(f"no record has the id {written[:80]}")
    if entries[0].action == "forget":
        raise NotFoundError(f"{written[:80]} has been forgotten already")
    return Record(
        entries[0].record_id, CHUNK, context.tenant, transaction.author, transaction.now, transaction.now, "deleted"
    )


def _clear_caches(context: Context) -> None:
    """A vector says much of its text, and a background consolidation logs the first lines of its lessons."""
    context.store.journal.path.with_name("consolidate.log").unlink(missing_ok=True)
    if vector_files(database := memory_vectors(context.index_manager.database)):
        from graphmind.memory.search.index import vector_keys

        sweep_vectors(database, vector_keys(context.store.records.values()), dry_run=False)
