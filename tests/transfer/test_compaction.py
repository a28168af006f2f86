import os

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.memory.store import RecordStore


@pytest.fixture
def store(project):
    store = RecordStore(IndexManager(project().path))
    yield store
    store.close()


def test_compaction_frees_space_and_keeps_who_did_what(store):
    with store.transaction("default", "ann") as change:
        records = [
            change.create("add", "chunk", "final", text=os.urandom(20_000).hex(), type="note") for _ in range(60)
        ]
    with store.transaction("default", "bob") as change:
        assert len(store.snapshot("purge").rows()[0]) == 60
        for record in records[:30]:
            change.erase("purge", record)
        for record in records[30:]:
            change.update("edit", record, status="deleted")
    held, log = dict(store.records), store.audit("default", None, 0, 1000)
    with Workspace(store.journal.root) as follower:
        before = follower.call("memory.stats")
        first, second = store.compact(), store.compact(drop_versions=True)
        assert first.before > first.after == second.before > second.after == store.journal.path.stat().st_size
        assert follower.call("memory.stats") == {**before, "disk_bytes": second.after}
        assert store.refresh().records == held and store.audit("default", None, 0, 1000) == log
        follower.memory_add("Afterwards.")
    assert len(store.refresh().records) == store.journal.backups.snapshots.running().mark().records == 31
    assert [backup.reason for backup in store.journal.backups.all()] == ["automatic", "purge"]
