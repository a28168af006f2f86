import errno
import hashlib
import json
from unittest import mock

import pytest

from graphmind import GraphmindError, UsageError, Workspace
from graphmind.index.context import Caller
from graphmind.memory.maintenance import archive
from graphmind.memory.store import RecordStore
from graphmind.store.snapshots import Snapshots
from tests.upkeep.helpers import SERVER, add, answer, days_ago, get, stored, texts


@pytest.fixture
def aged(project):
    """A workspace, and the ids that a purge should take, the longest hidden first."""
    workspace = project("=== a.py\ndef fire(): ...")
    with days_ago(60):
        deleted, replaced, expired, recent, *_ = add(
            workspace,
            {"text": "Deleted, “naïve”.\r\n", "symbols": ["fire"], "tags": ["t"], "project_id": "p"},
            "Replaced.",
            {"text": "Expired.", "ttl": "20d"},
            "Deleted lately.",
            {"text": "Expired lately.", "ttl": "50d"},
            {"text": "History.", "tier": "history"},
            "Current.",
        )
        workspace.call("memory.delete", chunk_id=deleted)
        workspace.call("memory.reject", chunk_id=workspace.call("memory.propose", text="Rejected.")["chunk_id"])
        workspace.call("memory.delete", chunk_id=add(workspace, "Theirs.", tenant_id="t")[0], tenant_id="t")
    with days_ago(50):
        workspace.call("memory.supersede", old_chunk_id=replaced, new_text="Replacement.")
    workspace.call("memory.delete", chunk_id=recent)
    return workspace, [deleted, replaced, expired]


def test_a_dry_run_selects_and_changes_nothing(aged):
    workspace, due = aged
    before = stored(workspace)
    result = workspace.call("memory.purge", archive="out.json")
    assert (result["status"], result["candidate_ids"], result["hard_deleted_metadata_rows"]) == ("dry_run", due, 0)
    for arguments, count in [
        ({"limit": 2, "dry_run": True}, 2),
        ({"project_id": "p"}, 1),
        ({"older_than_days": 55}, 1),
        ({"older_than_days": 0}, 4),
        ({"older_than": "0"}, 5),
    ]:
        assert workspace.call("memory.purge", **arguments)["candidate_count"] == count, arguments
    (workspace.path / "taken.json").write_text("mine")
    for arguments, cause in [
        ({}, "needs --archive"),
        ({"archive": "taken.json"}, "never overwritten"),
        ({"archive": "out.json", "dry_run": True}, "not both"),
    ]:
        with pytest.raises(UsageError, match=cause):
            workspace.call("memory.purge", apply=True, **arguments)
    with pytest.raises(UsageError, match="outside the workspace"):
        answer(workspace, "memory.purge", SERVER, apply=True, archive="../out.json")
    with pytest.raises(GraphmindError, match="nothing was removed"):
        workspace.call("memory.purge", apply=True, archive="taken.json/out.json")
    assert stored(workspace) == before and not (workspace.path / "out.json").exists()
    assert (workspace.path / "taken.json").read_text() == "mine"


def test_what_is_purged_can_be_brought_back(aged):
    workspace, due = aged
    before, path = stored(workspace), workspace.path / "new/folder/out.json"
    result = workspace.call("memory.purge", apply=True, archive=path, rewrite_segments=True)
    assert result["hard_deleted_metadata_rows"] == 3 and stored(workspace).keys() == before.keys() - set(due)
    assert result["archive_verification"]["archive_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert b"Replaced." not in (workspace.path / ".graphmind/memory.duckdb").read_bytes()
    [snapshot] = [
        backup
        for backup in workspace._session.index_manager.cached(RecordStore).journal.backups.snapshots.all()
        if backup.reason == "purge"
    ]
    assert snapshot.id == result["snapshot"] and "Replaced." in snapshot.path.read_text()

    with pytest.raises(UsageError, match="--tenant-id"):
        workspace.call("memory.unpurge", archive=path, tenant_id="t")
    assert workspace.call("memory.unpurge", archive=path)["restored"] == 3 and stored(workspace) == before
    assert workspace.call("memory.unpurge", archive=path)["already_present"] == 3
    assert workspace.call("memory.unpurge", archive=path, revive=True, chunk_ids=[due[0][-8:]])["restored"] == 1
    assert get(workspace, due[0])["chunk"]["anchors"][0]["symbol"] == "fire" and "Replaced." not in texts(workspace)


def test_a_record_that_changes_meanwhile_stays(aged, monkeypatch):
    workspace, due = aged
    write = archive.write

    def write_and_renew(*arguments):
        with Workspace(workspace.path) as other:
            other.call("memory.set_expiry", chunk_id=due[2], ttl="1d")
        return write(*arguments)

    monkeypatch.setattr(archive, "write", write_and_renew)
    result = workspace.call("memory.purge", apply=True, archive="out.json")
    assert result["hard_deleted_metadata_rows"] == 2 and "Expired." in texts(workspace)


def test_an_archive_is_verified(aged):
    workspace, _ = aged
    path = workspace.path / "out.json"
    workspace.call("memory.purge", apply=True, archive=path)
    good = path.read_text("utf-8")
    for data in (good.encode("utf-16"), good.replace("\n", "\r\n").encode("utf-8-sig")):
        path.write_bytes(data)
        result = workspace.call("memory.purge_archive", archive=path, expect_tenant_id="default", min_records=3)
        assert (result["status"], result["reasons"]) == ("verified", {"hidden_retention_candidate": 3})
    for arguments in ({"expect_tenant_id": "t"}, {"expect_project_id": "p"}, {"min_records": 4}):
        with pytest.raises(archive.ArchiveError, match="fails verification"):
            workspace.call("memory.purge_archive", archive=path, **arguments)
    faults = {
        "its format": lambda archive: archive.update(archive_format="v2"),
        "record_count": lambda archive: archive["records"].pop(),
        "another tenant": lambda archive: archive.update(tenant_id="t"),
        "another project": lambda archive: archive.update(project_id="p"),
        "id of another": lambda archive: archive.update(records=[archive["records"][0]] * 3),
        "reason": lambda archive: archive["records"][1].pop("reason"),
        "contradicts": lambda archive: archive["records"][1].update(payload=None),
        "hash": lambda archive: archive["records"][1]["payload"].update(text="Edited."),
        "anchors": lambda archive: archive["records"][0]["record"].update(anchors=[1]),
    }
    for cause, damage in faults.items():
        damage(document := json.loads(good))
        path.write_text(json.dumps(document))
        for name in ("memory.purge_archive", "memory.unpurge"):
            with pytest.raises(archive.ArchiveError, match=cause):
                workspace.call(name, archive=path)
    for forged in ({"status": "final"}, {"kind": "policy"}, {"kind": "fact"}):
        (document := json.loads(good))["records"][1]["record"].update(forged)
        path.write_text(json.dumps(document))
        with pytest.raises(archive.ArchiveError, match="nothing was restored"):
            workspace.call("memory.unpurge", archive=path)
    for text in (good[:-20], '{"records": [{"record": {"fields": {"a": ' + "[" * 10**6):
        path.write_text(text, "utf-8")
        with pytest.raises(archive.ArchiveError, match="damaged or is not a purge archive"):
            workspace.call("memory.purge_archive", archive=path)


def test_an_archive_from_memd_is_read(project):
    workspace = project()

    def row(id_, payload, text):
        metadata = {"chunk_id": id_ * 8, "tenant_id": "default", "chunk_type": "Doc", "canonical_text": text}
        reason = "hidden_retention_candidate"
        return {"reason": reason, "metadata": metadata, "payload_available": bool(payload), "payload": payload}

    records = [row("a", {"text": "Whole.", "tags": ["t"]}, "whole"), row("b", None, "lowered"), row("c", None, None)]
    document = {"archive_format": archive.FORMAT, "tenant_id": "default", "record_count": 3, "records": records}
    (workspace.path / "memd.json").write_text(json.dumps(document))
    assert workspace.call("memory.purge_archive", archive="memd.json")["payload_missing_count"] == 2
    assert workspace.call("memory.unpurge", archive="memd.json", revive=True)["without_text"] == 1
    assert texts(workspace) == ["Whole.", "lowered"]


def test_a_stash_that_comes_back_does_not_hide_a_newer_one_of_its_name(project):
    workspace = project("=== a.py\nold = 1\nnew = 2")
    with days_ago(60):
        workspace.call("palace.stash", name="todo", note="Old.", pattern="old", ttl="1d")
    workspace.call("memory.purge", apply=True, archive="out.json")
    workspace.call("palace.stash", name="todo", note="New.", pattern="new")
    assert workspace.call("memory.unpurge", archive="out.json", revive=True)["restored"] == 1
    stashes = workspace.call("palace.list")["stashes"]
    assert {stash["name"][:5]: stash["note"] for stash in stashes} == {"todo": "New.", "todo~": "Old."}


def test_without_room_for_the_snapshot_nothing_is_removed_and_the_same_command_works_later(aged, monkeypatch):
    workspace, _ = aged
    before = stored(workspace)
    with monkeypatch.context() as patch, pytest.raises(GraphmindError, match="No space left; nothing was removed"):
        patch.setattr(Snapshots, "take", mock.Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        workspace.call("memory.purge", apply=True, archive="out.json")
    assert stored(workspace) == before
    assert workspace.call("memory.purge", apply=True, archive="out.json")["hard_deleted_metadata_rows"] == 3


def test_files_are_named_from_the_current_folder(aged):
    workspace, _ = aged
    (folder := workspace.path / "sub").mkdir()
    answer(workspace, "memory.purge", Caller(str(folder)), apply=True, archive="out.json")
    answer(workspace, "memory.purge_archive", Caller(str(folder)), archive="out.json", output="report.md")
    assert sorted(path.name for path in folder.iterdir()) == ["out.json", "report.md"]
