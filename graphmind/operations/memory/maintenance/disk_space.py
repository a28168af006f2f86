"""Giving disk space back."""

from __future__ import annotations

from typing import Annotated, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.maintenance.disk_space import (
    Swept,
    memory_vectors,
    size_on_disk,
    sweep_leftovers,
    sweep_vectors,
    vector_files,
)
from graphmind.operations.memory.arguments import DryRun
from graphmind.operations.memory.maintenance.common import amount
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result


class Maintenance(Request, kw_only=True):
    dry_run: DryRun = False
    aggressive: Annotated[bool, about("Also drop records' earlier versions, and vectors of code that is gone.")] = False


class Part(TypedDict):
    count: int
    freed_bytes: int


class JournalSizes(TypedDict):
    before_bytes: int
    after_bytes: int | None  # Only copying the file tells, so a dry run does not know.


class Maintained(Paged):
    status: str  # dry_run or completed.
    freed_bytes: int
    journal: JournalSizes
    vectors: Part
    leftovers: Part
    snapshot: NotRequired[str]
    snapshots_bytes: int  # In the user's data folder.


def journal_line(sizes: JournalSizes) -> str:
    after = sizes["after_bytes"]
    outcome = ", before it is compacted" if after is None else f" -> {amount(after)}"
    return f"memory file: {amount(sizes['before_bytes'])}{outcome}"


def _text(result: Maintained) -> list[str]:
    vectors, leftovers = result["vectors"], result["leftovers"]
    return [
        f"{'would free at least' if result['status'] == 'dry_run' else 'freed'}: {amount(result['freed_bytes'])}",
        journal_line(result["journal"]),
        f"unused vectors: {vectors['count']:,}, {amount(vectors['freed_bytes'])}",
        f"leftovers: {pluralize(leftovers['count'], 'file')}, {amount(leftovers['freed_bytes'])}",
        f"snapshots, which rotate by themselves: {amount(result['snapshots_bytes'])}",
    ]


def compacted(context: Context, *, dry_run: bool, drop_versions: bool = False) -> JournalSizes:
    if dry_run:
        return {"before_bytes": size_on_disk(context.store.journal.path), "after_bytes": None}
    before, after = context.store.compact(drop_versions=drop_versions)
    return {"before_bytes": before, "after_bytes": after}


def unused_vectors(context: Context, *, dry_run: bool) -> Swept:
    """Those of every tenant, which share the files."""
    if not vector_files(database := memory_vectors(context.index_manager.database)):
        return Swept()
    from graphmind.memory.search.index import vector_keys

    return sweep_vectors(database, vector_keys(context.store.records.values()), dry_run=dry_run)


def _unused_code_vectors(context: Context, *, dry_run: bool) -> Swept:
    if not vector_files(context.index_manager.database):
        return Swept()
    from graphmind.search.hits import Scope
    from graphmind.search.semantic.scope import SemanticScope

    context.index_manager.refresh()
    return sweep_vectors(
        context.index_manager.database, SemanticScope(context.index_manager, Scope()).corpus.keys, dry_run=dry_run
    )


@operation("memory.maintenance", Maintenance, command="memory maintenance", text=_text, writes=True)
def maintenance(context: Context, request: Maintenance) -> Items[Maintained]:
    """Free disk space: the memory file's free blocks, unused vectors, and what killed processes left behind."""
    dry_run, store = request.dry_run, context.store
    # These come first, to make room for the copy of the memory file.
    leftovers = sweep_leftovers(
        context.index_manager.database, memory_vectors(context.index_manager.database).folder, dry_run=dry_run
    )
    swept = [unused_vectors(context, dry_run=dry_run)]
    swept += [_unused_code_vectors(context, dry_run=dry_run)] if request.aggressive else []
    vectors = Swept(*map(sum, zip(*swept, strict=True)))
    snapshot = store.snapshot("maintenance") if request.aggressive and not dry_run else None
    journal = compacted(context, dry_run=dry_run, drop_versions=request.aggressive)
    shrunk = 0 if journal["after_bytes"] is None else journal["before_bytes"] - journal["after_bytes"]
    result: Maintained = {
        "status": "dry_run" if dry_run else "completed",
        "freed_bytes": leftovers.size + vectors.size + shrunk,
        "journal": journal,
        "vectors": {"count": vectors.items, "freed_bytes": vectors.size},
        "leftovers": {"count": leftovers.items, "freed_bytes": leftovers.size},
        "snapshots_bytes": size_on_disk(store.journal.backups.snapshots.folder),
    }
    return single_result({**result, "snapshot": snapshot.id} if snapshot else result)
