"""Frees disk space, by compacting the memory file (the journal) and removing unused vectors and scratch files."""

from __future__ import annotations

from typing import NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.maintenance.disk_space import (
    Reclaimed,
    memory_vectors,
    remove_leftovers,
    remove_unused_vectors,
    size_on_disk,
    vector_files,
)
from graphmind.memory.maintenance.report_output import format_size
from graphmind.memory.maintenance.retention import size_of
from graphmind.render.budget import Paged, pluralize


class FreedSpace(TypedDict):
    count: int
    freed_bytes: int


class JournalSizes(TypedDict):
    before_bytes: int
    after_bytes: int | None  # This is None in a dry run, because the size is known only after compacting.


class MaintenanceResult(Paged):
    status: str  # It is dry_run or completed.
    freed_bytes: int
    journal: JournalSizes
    vectors: FreedSpace
    leftovers: FreedSpace
    snapshot: NotRequired[str]
    snapshots_bytes: int  # The snapshots are in the user's data folder.


def journal_line(sizes: JournalSizes) -> str:
    after = sizes["after_bytes"]
    outcome = ", before it is compacted" if after is None else f" -> {format_size(after)}"
    return f"memory file: {format_size(sizes['before_bytes'])}{outcome}"


def maintenance_text(result: MaintenanceResult) -> list[str]:
    vectors, leftovers = result["vectors"], result["leftovers"]
    return [
        f"{'would free at least' if result['status'] == 'dry_run' else 'freed'}: {format_size(result['freed_bytes'])}",
        journal_line(result["journal"]),
        f"unused vectors: {vectors['count']:,}, {format_size(vectors['freed_bytes'])}",
        f"leftovers: {pluralize(leftovers['count'], 'file')}, {format_size(leftovers['freed_bytes'])}",
        f"snapshots, which rotate by themselves: {format_size(result['snapshots_bytes'])}",
    ]


# This is the size of an empty memory file. A file is worth compacting once it is larger than this size plus twice the
# size of its records.
_EMPTY_FILE_BYTES = 2**21


def free_space(context: Context, *, dry_run: bool, aggressive: bool) -> MaintenanceResult:
    """Free what can be freed. `aggressive` also drops records' earlier versions, and the vectors of deleted code."""
    store, database = context.store, context.index_manager.database
    # Files are removed first, because compacting needs room for a copy of the memory file.
    leftovers = remove_leftovers(database, memory_vectors(database).folder, dry_run=dry_run)
    vectors = remove_memory_vectors(context, dry_run=dry_run)
    if aggressive:
        code_vectors = _remove_code_vectors(context, dry_run=dry_run)
        vectors = Reclaimed(vectors.items + code_vectors.items, vectors.size + code_vectors.size)
    snapshot = store.snapshot("maintenance") if aggressive and not dry_run else None
    journal = compact_journal(context, dry_run=dry_run, drop_versions=aggressive)
    result: MaintenanceResult = {
        "status": "dry_run" if dry_run else "completed",
        "freed_bytes": leftovers.size + vectors.size + bytes_freed(journal),
        "journal": journal,
        "vectors": {"count": vectors.items, "freed_bytes": vectors.size},
        "leftovers": {"count": leftovers.items, "freed_bytes": leftovers.size},
        "snapshots_bytes": size_on_disk(store.journal.backups.snapshots.folder),
    }
    return {**result, "snapshot": snapshot.id} if snapshot else result


def bytes_freed(journal: JournalSizes) -> int:
    return 0 if journal["after_bytes"] is None else journal["before_bytes"] - journal["after_bytes"]


def is_worth_compacting(context: Context) -> bool:
    records_size = size_of(context.store.records.values())
    return size_on_disk(context.store.journal.path) > 2 * records_size + _EMPTY_FILE_BYTES


def compact_journal(context: Context, *, dry_run: bool, drop_versions: bool = False) -> JournalSizes:
    if dry_run:
        return {"before_bytes": size_on_disk(context.store.journal.path), "after_bytes": None}
    before, after = context.store.compact(drop_versions=drop_versions)
    return {"before_bytes": before, "after_bytes": after}


def remove_memory_vectors(context: Context, *, dry_run: bool) -> Reclaimed:
    """Remove the vectors that no record needs. All tenants share the vector files, so every record counts."""
    if not vector_files(database := memory_vectors(context.index_manager.database)):
        return Reclaimed()
    from graphmind.memory.search.index import vector_keys

    return remove_unused_vectors(database, vector_keys(context.store.records.values()), dry_run=dry_run)


def _remove_code_vectors(context: Context, *, dry_run: bool) -> Reclaimed:
    if not vector_files(context.index_manager.database):
        return Reclaimed()
    from graphmind.search.hits import Scope
    from graphmind.search.semantic.scope import SemanticScope

    context.index_manager.refresh()
    return remove_unused_vectors(
        context.index_manager.database, SemanticScope(context.index_manager, Scope()).corpus.keys, dry_run=dry_run
    )
