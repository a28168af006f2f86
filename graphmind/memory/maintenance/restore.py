"""Lists the memory's snapshots (its backups), and restores a snapshot by merging it in or by reverting to it."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import NotRequired, TypedDict

from graphmind.base.errors import MemoryFileError, NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.access import larger_tenant_warnings, larger_tenants, require_person
from graphmind.memory.formats.files import input_path
from graphmind.memory.maintenance.recovery import Recovery, merge_snapshot, revert_to_snapshot
from graphmind.memory.store import RecordStore
from graphmind.render.budget import Paged, pluralize
from graphmind.store.snapshots import Snapshot


class SnapshotView(TypedDict):
    id: str
    reason: str
    last_change_ms: int
    records: int
    bytes: int
    path: str
    workspace: NotRequired[str]  # This is the snapshot's origin, if it is from another folder or project.


class SnapshotList(Paged):
    snapshots: list[SnapshotView]


class RestoreResult(SnapshotList):
    status: str  # It is restored, dismissed, listed or nothing_lost.
    restored: int  # This counts the records that came back or changed.
    warnings: list[str]


def snapshot_view(context: Context, snapshot: Snapshot) -> SnapshotView:
    mark, store = snapshot.mark(), context.index_manager.cached(RecordStore)
    view: SnapshotView = {
        "id": snapshot.id,
        "reason": snapshot.reason,
        "last_change_ms": mark.last[1] if mark else 0,
        "records": mark.records if mark else 0,
        "bytes": snapshot.path.stat().st_size,
        "path": str(snapshot.path),
    }
    with suppress(MemoryFileError):
        origin = snapshot.heading().origin
        if origin.path != str(store.journal.root) or not origin.is_at(store.journal.root):
            view["workspace"] = origin.path
    return view


def list_snapshots(context: Context, *, everywhere: bool) -> list[Snapshot]:
    """Return the snapshots, the newest first. This workspace's snapshots come before those taken elsewhere."""
    backups = context.index_manager.cached(RecordStore).journal.backups
    if everywhere:
        others = backups.snapshots.elsewhere(of_any_project=True)
    else:
        others = context.index_manager.cached(Recovery).other_checkout_snapshots()
    return [*others, *backups.all()][::-1]


def restore_result(context: Context, status: str, snapshots: list[Snapshot]) -> RestoreResult:
    views = [snapshot_view(context, snapshot) for snapshot in snapshots]
    return {"status": status, "restored": 0, "snapshots": views, "warnings": []}


def dismiss_snapshots(context: Context, name: str) -> RestoreResult:
    """Stop offering to restore the named snapshot. Without a name, dismiss the snapshots that hold lost records."""
    require_person(context, "dismissing a snapshot")
    snapshots = _choose_snapshots(context, name)
    context.index_manager.cached(Recovery).mark_settled(snapshots)
    return restore_result(context, "dismissed" if snapshots else "nothing_lost", snapshots)


def restore_snapshots(context: Context, name: str, author: str | None, *, revert: bool) -> RestoreResult:
    """Restore the named snapshot. Without a name, restore the snapshots that hold lost records."""
    if revert:
        require_person(context, "going back to a snapshot")
        if not name:
            raise UsageError("--replace needs the id of a snapshot; `restore --list` shows them")
    recovery, chosen = context.index_manager.cached(Recovery), _choose_snapshots(context, name)
    snapshots = [snapshot for snapshot in chosen if name or recovery.is_this_project(snapshot)]
    if chosen and not snapshots:
        raise UsageError(
            f"snapshot {chosen[-1].id} was taken at this path, but the project then seems to have been another one; "
            f"`graphmind restore {chosen[-1].id}` restores it anyway, and `graphmind restore --dismiss` leaves it"
        )
    result = _apply_snapshots(context, snapshots, author, revert=revert, revive=bool(name))
    if result["restored"]:
        result["warnings"] += larger_tenant_warnings(larger_tenants(context, context.store.records.values()))
    return result


def _choose_snapshots(context: Context, name: str) -> list[Snapshot]:
    if name:
        return [_find_snapshot(context, name)]
    recovery = context.index_manager.cached(Recovery)
    snapshots = recovery.pending() or recovery.pending_elsewhere()
    if not snapshots and not list_snapshots(context, everywhere=False):
        raise NotFoundError("this workspace has no snapshot; `memory snapshots --everywhere` lists those of others")
    return snapshots


def _find_snapshot(context: Context, name: str) -> Snapshot:
    """Return the snapshot that `name` identifies, by its id or by its file."""
    known = list_snapshots(context, everywhere=context.caller.allow_outside)
    if snapshot := next(
        (candidate for candidate in known if name.strip() in (candidate.id, candidate.path.name, candidate.path.stem)),
        None,
    ):
        if not context.index_manager.cached(Recovery).is_this_project(snapshot):
            require_person(context, "restoring another project's snapshot")
        return snapshot
    if not (path := input_path(context, name)).is_file():
        raise NotFoundError(f"no snapshot has the id {name[:80]}; `restore --list` shows them")
    require_person(context, "restoring from a file")
    return Snapshot(path, path.stem, "file")


def _apply_snapshots(
    context: Context, snapshots: list[Snapshot], author: str | None, *, revert: bool, revive: bool
) -> RestoreResult:
    store, recovery = context.index_manager.cached(RecordStore), context.index_manager.cached(Recovery)
    result = restore_result(context, "restored" if snapshots else "nothing_lost", snapshots)
    warnings = result["warnings"]
    # All the snapshots are read first, because a write may start a new snapshot and delete an old snapshot to make
    # room.
    loaded = [(snapshot, recovery.read(snapshot)) for snapshot in snapshots]
    if damaged_file := store.rename_if_damaged():
        warnings.append(f"the damaged file is now {damaged_file}")
        if not snapshots:
            # The damage has only just been found, so the snapshots to restore are chosen now.
            snapshots = recovery.pending() or store.journal.backups.all()[-1:]
            loaded = [(snapshot, recovery.read(snapshot)) for snapshot in snapshots]
            result = {**restore_result(context, "restored", snapshots), "warnings": warnings}
    for snapshot, contents in loaded:
        with context.transaction(author) as transaction:
            if revert:
                if before := store.snapshot("restore"):
                    warnings.append(f"the memory as it was is snapshot {before.id}")
                count = revert_to_snapshot(store, transaction, contents, snapshot.id)
            else:
                count, renamed = merge_snapshot(store, transaction, contents, snapshot.id, revive=revive)
                warnings += [f"two stashes had one name, so the older is now {name}" for name in renamed]
        result["restored"] += count
        if contents.damaged:
            where = ", ".join(contents.damaged[:5])
            warnings.append(f"{snapshot.path} is damaged at {where}; an earlier snapshot may have what was there")
        with suppress(OSError):
            offered = (*recovery.pending(), *recovery.other_checkout_snapshots())
            recovery.mark_settled([other for other in offered if other.path == snapshot.path])
    return result


def _snapshot_line(view: SnapshotView) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(view["last_change_ms"] // 1000))
    contents = f"{pluralize(view['records'], 'record')} as of {when}" if view["last_change_ms"] else "damaged"
    origin = f", of the project then at {view['workspace']}" if "workspace" in view else ""
    return f"{view['id']} {view['reason']}: {contents}{origin}"


def snapshots_text(result: SnapshotList) -> list[str]:
    return list(map(_snapshot_line, result["snapshots"])) if result["total"] else ["no snapshots"]


def restore_text(result: RestoreResult) -> list[str]:
    headings = {
        "restored": f"restored {pluralize(result['restored'], 'record')} from",
        "dismissed": "dismissed; until it is rotated away, it can still be restored by its id",
        "nothing_lost": "nothing has been lost; `restore --list` shows the earlier snapshots",
    }
    if result["status"] not in headings:
        return snapshots_text(result)
    return [
        headings[result["status"]],
        *(f"  {_snapshot_line(view)}" for view in result["snapshots"]),
        *result["warnings"],
    ]
