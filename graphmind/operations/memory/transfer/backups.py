"""Snapshots of the memory: taking, listing and restoring them."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Annotated, NotRequired, TypedDict

from msgspec import field

from graphmind.base.errors import MemoryFileError, NotFoundError, UsageError
from graphmind.memory.context import Context
from graphmind.memory.maintenance.recovery import Recovery, bring_back, go_back
from graphmind.memory.store import RecordStore
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.transfer.files import for_a_person, found, unselected, unselected_text
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.store.snapshots import AUTOMATIC, Snapshot


class SnapshotView(TypedDict):
    id: str
    reason: str
    last_change_ms: int
    records: int
    bytes: int
    path: str
    workspace: NotRequired[str]  # Where it was taken, if that was another folder or another project.


class Listed(Paged):
    snapshots: list[SnapshotView]


def _view(context: Context, snapshot: Snapshot) -> SnapshotView:
    mark, store = snapshot.mark(), context.index_manager.kept(RecordStore)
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


def _line(view: SnapshotView) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(view["last_change_ms"] // 1000))
    holds = f"{pluralize(view['records'], 'record')} as of {when}" if view["last_change_ms"] else "damaged"
    whose = f", of the project then at {view['workspace']}" if "workspace" in view else ""
    return f"{view['id']} {view['reason']}: {holds}{whose}"


def _listed_text(result: Listed) -> list[str]:
    return [_line(it) for it in result["snapshots"]] or ["no snapshots"] * (not result["total"])


def _known(context: Context, *, everywhere: bool) -> list[Snapshot]:
    """The newest first, and this folder's before any other's."""
    backups = context.index_manager.kept(RecordStore).journal.backups
    others = (
        backups.snapshots.elsewhere(of_any_project=True) if everywhere else context.index_manager.kept(Recovery).kin()
    )
    return [*others, *backups.all()][::-1]


class ListSnapshots(Request, kw_only=True):
    everywhere: Annotated[bool, about("Also the latest of every other project.")] = False


@operation("memory.snapshots", ListSnapshots, command="memory snapshots", text=_listed_text)
def snapshots(context: Context, request: ListSnapshots) -> Items[Listed]:
    """The snapshots that `restore` can bring back, the newest first."""
    if request.everywhere:
        for_a_person(context, "looking at other projects")
    known = _known(context, everywhere=request.everywhere)
    return Items(len(known), lambda start, stop: {"snapshots": [_view(context, it) for it in known[start:stop]]})


class Backup(Request):
    reason: Annotated[str, about("A word or two for its name.", max_length=200)] = "manual"


@operation("memory.backup", Backup, command="memory backup", positional=("reason",), text=_listed_text, writes=True)
def backup(context: Context, request: Backup) -> Items[Listed]:
    """Keep a snapshot of the memory as it is now. The latest state is kept anyway."""
    taken = context.store.snapshot("manual" if AUTOMATIC in request.reason.lower() else request.reason)
    return Items(int(bool(taken)), lambda start, stop: {"snapshots": [_view(context, taken)] if taken else []})


class Restore(WriteRequest):
    snapshot: Annotated[str, about("Its id or its file; by default, whichever has been lost.", max_length=4096)] = ""
    list_: Annotated[bool, about("Only list the snapshots.")] = field(default=False, name="list")
    dismiss: Annotated[bool, about("Restore nothing, and stop saying that a snapshot exists.")] = False
    replace: Annotated[bool, about("Go back to that snapshot, rather than add it to the memory.")] = False


class Restored(Listed):
    status: str  # restored, dismissed, listed or nothing_lost.
    restored: int  # How many records came back or changed.
    warnings: list[str]


def _restored_text(result: Restored) -> list[str]:
    said = {
        "restored": f"restored {pluralize(result['restored'], 'record')} from",
        "dismissed": "dismissed; until it is rotated away, it can still be restored by its id",
        "nothing_lost": "nothing has been lost; `restore --list` shows the earlier snapshots",
    }
    if result["status"] not in said:
        return _listed_text(result)
    return [said[result["status"]], *(f"  {_line(it)}" for it in result["snapshots"]), *result["warnings"]]


def _named(context: Context, name: str) -> Snapshot:
    known = _known(context, everywhere=context.caller.outside)
    if named := next((it for it in known if name.strip() in (it.id, it.path.name, it.path.stem)), None):
        if not context.index_manager.kept(Recovery).is_ours(named):
            for_a_person(context, "restoring another project's snapshot")
        return named
    if not (path := found(context, name)).is_file():
        raise NotFoundError(f"no snapshot has the id {name[:80]}; `restore --list` shows them")
    for_a_person(context, "restoring from a file")
    return Snapshot(path, path.stem, "file")


@operation(
    "memory.restore",
    Restore,
    alias="restore",
    command="memory restore",
    positional=("snapshot",),
    text=_restored_text,
    writes=True,
)
def restore(context: Context, request: Restore) -> Items[Restored]:
    """Bring back a memory that is missing or damaged, or an earlier snapshot. What has been written since is kept."""
    recovery = context.index_manager.kept(Recovery)

    def answer(status: str, shown: list[Snapshot]) -> Restored:
        return {"status": status, "restored": 0, "snapshots": [_view(context, it) for it in shown], "warnings": []}

    if request.list_:
        listed = answer("listed", _known(context, everywhere=False))
        return Items(len(listed["snapshots"]), lambda start, stop: listed)
    if request.dismiss or request.replace:
        for_a_person(context, "dismissing a snapshot" if request.dismiss else "going back to a snapshot")
    if request.replace and not request.snapshot:
        raise UsageError("--replace needs the id of a snapshot; `restore --list` shows them")
    chosen = [_named(context, request.snapshot)] if request.snapshot else recovery.waiting() or recovery.strays()
    if not chosen and not _known(context, everywhere=False):
        raise NotFoundError("this workspace has no snapshot; `memory snapshots --everywhere` lists those of others")
    if request.dismiss:
        recovery.settle(chosen)
        return single_result(answer("dismissed" if chosen else "nothing_lost", chosen))
    ours = [it for it in chosen if request.snapshot or recovery.is_ours(it)]
    if chosen and not ours:
        raise UsageError(
            f"snapshot {chosen[-1].id} was taken at this path, but the project then seems to have been another one; "
            f"`graphmind restore {chosen[-1].id}` restores it anyway, and `graphmind restore --dismiss` leaves it"
        )
    result = answer("restored" if ours else "nothing_lost", ours)
    _restore(context, request, ours, result)
    if result["restored"]:
        result["warnings"] += unselected_text(unselected(context, context.store.records.values()))
    return single_result(result)


def _restore(context: Context, request: Restore, chosen: list[Snapshot], result: Restored) -> None:
    store, recovery, warnings = (
        context.index_manager.kept(RecordStore),
        context.index_manager.kept(Recovery),
        result["warnings"],
    )
    # All are read first: a write starts another snapshot, and may rotate one of these away.
    read = [(it, recovery.read(it)) for it in chosen]
    if aside := store.set_aside_if_damaged():
        warnings.append(f"the damaged file is now {aside}")
        if not chosen:
            # The damage lay where no question had yet looked.
            chosen = recovery.waiting() or store.journal.backups.all()[-1:]
            read = [(it, recovery.read(it)) for it in chosen]
            result.update({"status": "restored", "snapshots": [_view(context, it) for it in chosen]})
    for snapshot, contents in read:
        with context.transaction(request.author) as transaction:
            if request.replace:
                if before := store.snapshot("restore"):
                    warnings.append(f"the memory as it was is snapshot {before.id}")
                count = go_back(store, transaction, contents, snapshot.id)
            else:
                count, renamed = bring_back(store, transaction, contents, snapshot.id, revive=bool(request.snapshot))
                warnings += [f"two stashes had one name, so the older is now {name}" for name in renamed]
        result["restored"] += count
        if contents.damaged:
            where = ", ".join(contents.damaged[:5])
            warnings.append(f"{snapshot.path} is damaged at {where}; an earlier snapshot may have what was there")
        with suppress(OSError):
            recovery.settle([it for it in (*recovery.waiting(), *recovery.kin()) if it.path == snapshot.path])
