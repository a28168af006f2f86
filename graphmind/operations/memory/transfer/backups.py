"""Declares the operations that take, list and restore snapshots of the memory."""

from __future__ import annotations

from typing import Annotated

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats.access import require_person
from graphmind.memory.maintenance.restore import (
    RestoreResult,
    SnapshotList,
    dismiss_snapshots,
    list_snapshots,
    restore_result,
    restore_snapshots,
    restore_text,
    snapshot_view,
    snapshots_text,
)
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.results import single_result
from graphmind.store.snapshots import AUTOMATIC


class ListSnapshots(Request, kw_only=True):
    everywhere: Annotated[bool, about("Also list the latest snapshot of every other project.")] = False


@operation("memory.snapshots", ListSnapshots, command="memory snapshots", text=snapshots_text)
def snapshots(context: Context, request: ListSnapshots) -> Items[SnapshotList]:
    """List the snapshots that `restore` can bring back, the newest first."""
    if request.everywhere:
        require_person(context, "looking at other projects")
    available = list_snapshots(context, everywhere=request.everywhere)
    return Items(
        len(available),
        lambda start, stop: {"snapshots": [snapshot_view(context, snapshot) for snapshot in available[start:stop]]},
    )


class Backup(Request):
    reason: Annotated[str, about("A word or two for the snapshot's name.", max_length=200)] = "manual"


@operation("memory.backup", Backup, command="memory backup", positional=("reason",), text=snapshots_text, writes=True)
def backup(context: Context, request: Backup) -> Items[SnapshotList]:
    """Take a snapshot of the memory as it is now. The latest state is also backed up automatically."""
    # The reason "automatic" is reserved, because graphmind finds its own snapshot by that reason.
    snapshot = context.store.snapshot("manual" if AUTOMATIC in request.reason.lower() else request.reason)
    views = [snapshot_view(context, snapshot)] if snapshot else []
    return Items(len(views), lambda start, stop: {"snapshots": views})


class Restore(WriteRequest):
    snapshot: Annotated[
        str, about("A snapshot's id or file; by default, the snapshots that hold lost records.", max_length=4096)
    ] = ""
    list_: Annotated[bool, about("Only list the snapshots.")] = field(default=False, name="list")
    dismiss: Annotated[bool, about("Restore nothing, and stop saying that a snapshot exists.")] = False
    replace: Annotated[bool, about("Go back to that snapshot, rather than add it to the memory.")] = False


@operation(
    "memory.restore",
    Restore,
    alias="restore",
    command="memory restore",
    positional=("snapshot",),
    text=restore_text,
    writes=True,
)
def restore(context: Context, request: Restore) -> Items[RestoreResult]:
    """Restore a memory that is missing or damaged, or an earlier snapshot. What has been written since is kept."""
    if request.list_ + request.dismiss + request.replace > 1:
        raise UsageError("give only one of --list, --dismiss and --replace")
    if request.list_:
        if request.snapshot:
            raise UsageError("--list shows every snapshot, and takes no id")
        result = restore_result(context, "listed", list_snapshots(context, everywhere=False))
        return Items(len(result["snapshots"]), lambda start, stop: result)
    if request.dismiss:
        return single_result(dismiss_snapshots(context, request.snapshot))
    return single_result(restore_snapshots(context, request.snapshot, request.author, revert=request.replace))
