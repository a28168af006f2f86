import os

import pytest

from graphmind import Workspace
from graphmind.index.keeper import Keeper
from graphmind.memory.book import Book


@pytest.fixture
def book(project):
    book = Book(Keeper(project().path))
    yield book
    book.close()


def test_compaction_frees_space_and_keeps_who_did_what(book):
    with book.changing("default", "ann") as change:
        records = [
            change.create("add", "chunk", "final", text=os.urandom(20_000).hex(), type="note") for _ in range(60)
        ]
    with book.changing("default", "bob") as change:
        assert len(book.snapshot("purge").rows()[0]) == 60
        for record in records[:30]:
            change.erase("purge", record)
        for record in records[30:]:
            change.update("edit", record, status="deleted")
    held, log = dict(book.records), book.audit("default", None, 0, 1000)
    with Workspace(book.journal.root) as follower:
        before = follower.call("memory.stats")
        first, second = book.compact(), book.compact(drop_versions=True)
        assert first.before > first.after == second.before > second.after == book.journal.path.stat().st_size
        assert follower.call("memory.stats") == {**before, "disk_bytes": second.after}
        assert book.follow().records == held and book.audit("default", None, 0, 1000) == log
        follower.memory_add("Afterwards.")
    assert len(book.follow().records) == book.journal.backups.snapshots.running().mark().records == 31
    assert [it.reason for it in book.journal.backups.all()] == ["automatic", "purge"]
