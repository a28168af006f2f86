import os
import shutil
import subprocess
from pathlib import Path

import pytest

from graphmind import MemoryFileError, NotFoundError, UsageError
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from graphmind.store import journal, snapshots
from tests.processes import run


def git(root, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *map(str, words)], cwd=root, check=True, capture_output=True)


def repository(checkout, text="=== a.py\ndef fire(): ...", name=None):
    workspace = checkout(text, name)
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(workspace.path, *words)
    return workspace


def clean(workspace):
    shutil.rmtree(workspace.path / ".graphmind")


def listed(workspace, **arguments):
    return workspace.call("memory.snapshots", all=True, **arguments)["snapshots"]


def notice(workspace):
    session = Session(str(workspace.path))
    try:
        return session.notice()
    finally:
        session.close()


def test_after_git_clean_the_next_command_says_so_and_restore_brings_everything_back(checkout):
    workspace = repository(checkout)
    workspace.memory_add("Hot.", symbols=["fire"])
    workspace.memory_confirm(workspace.memory_propose("Never water it.")["chunk_id"], reason="seen it")
    workspace.call("memory.add", text="Another's.", tenant_id="other")
    records, log = workspace.records(), workspace.log()
    assert not notice(workspace)
    assert run(workspace.path, "warm", "start").returncode == 0
    try:
        git(workspace.path, "clean", "-xfd")
        asked = run(workspace.path, "--warm", "required", "def", "fire")
        assert "a snapshot of 3 records exists" in asked.stderr and "snapshot" not in asked.stdout
        restored = run(workspace.path, "restore")
        assert restored.stdout.startswith("restored 3 records") and not restored.stderr
    finally:
        run(workspace.path, "warm", "stop")
    assert (workspace.records(), workspace.log()) == (records, log)
    assert workspace.call("restore")["status"] == "nothing_lost"


def test_a_program_is_told_once_and_can_dismiss_it(checkout):
    workspace = checkout()
    workspace.memory_add("Hot.")
    clean(workspace)
    assert "snapshot of 1 record exists" in workspace.memory_list()["aside"]
    assert "aside" not in workspace.memory_list() and notice(workspace)
    (dismissed,) = workspace.call("restore", dismiss=True)["snapshots"]
    workspace.memory_add("New.")
    assert not notice(workspace) and workspace.texts() == ["New."]
    workspace.call("restore", snapshot=dismissed["id"])
    assert workspace.texts() == ["Hot.", "New."]


def test_notes_written_before_restoring_neither_rotate_the_old_away_nor_are_lost(checkout, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_SNAPSHOTS", 2)
    workspace = checkout()
    for text in ("First life.", "Second life."):
        workspace.memory_add(text)
        clean(workspace)
    for number in range(4):
        workspace.memory_add(f"New {number}.")
        workspace.call("memory.backup")
    assert "2 records" in notice(workspace)
    assert workspace.call("restore")["restored"] == 2 and not notice(workspace)
    assert [result["text"] for result in workspace.memory_list()["results"]][3:] == [
        "New 0.",
        "Second life.",
        "First life.",
    ]
    workspace.call("memory.backup")
    assert len(listed(workspace)) <= 3
    clean(workspace)
    assert workspace.call("restore")["restored"] == 6


@pytest.mark.parametrize("damage", ["garbage", "middle", "older copy", "only the log"])
def test_a_damaged_file_is_set_aside(checkout, damage):
    workspace = checkout()
    workspace.memory_add("One.")
    path = workspace.path / ".graphmind/memory.duckdb"
    older = path.read_bytes()
    workspace.memory_add("Two.")
    bad = {"middle": older[:20_000] + bytes(range(256)) * 3000, "older copy": older}.get(damage, b"garbage")
    if damage == "only the log":
        path = path.rename(path.with_suffix(".duckdb.wal"))
    path.write_bytes(bad)
    assert "snapshot of 2 records" in notice(workspace)
    workspace.call("restore")
    assert workspace.texts() == ["One.", "Two."] and not notice(workspace)
    assert [damaged_file.read_bytes() for damaged_file in path.parent.glob("memory.damaged-*")] == [bad] * (
        damage != "older copy"
    )


def test_a_torn_or_damaged_snapshot_gives_all_its_whole_changes(checkout):
    workspace = checkout()
    for text in ("One.", "Two.", "Three."):
        workspace.memory_add(text)
    workspace.call("memory.add_batch", chunks=[{"text": "Half."}, {"text": "Other half."}])
    path = Path(listed(workspace)[0]["path"])
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.index(b"Other half")].replace(b"[2,", b"[\0\0"))
    clean(workspace)
    assert "damaged at line 4" in workspace.call("restore")["warnings"][0]
    assert workspace.texts() == ["One.", "Three."]


def test_an_unwritable_data_folder_fails_no_write_and_is_caught_up_with(checkout, tmp_path):
    workspace = checkout()
    workspace.memory_add("One.")
    (tmp_path / "data").rename(tmp_path / "away")
    (tmp_path / "data").write_text("not a folder")
    workspace.memory_add("Two.")
    assert ".graphmind/backups" in workspace.call("memory.backup")["snapshots"][0]["path"]
    (tmp_path / "data").unlink()
    (tmp_path / "away").rename(tmp_path / "data")
    workspace.memory_add("Three.")
    clean(workspace)
    assert workspace.call("restore")["restored"] == 3


def test_snapshots_are_private_bounded_and_can_be_switched_off(checkout, monkeypatch):
    monkeypatch.setattr(snapshots, "RUNNING_SNAPSHOT_MS", -1000)
    workspace = checkout()
    for number in range(snapshots.MAX_SNAPSHOTS + 2):
        workspace.memory_add(f"Note {number}.")
    assert [backup["records"] for backup in listed(workspace)] == list(range(12, 2, -1))
    path = Path(listed(workspace)[0]["path"])
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    monkeypatch.setattr(snapshots, "MAX_TOTAL_BYTES", 1)
    workspace.memory_add("Too much.")
    assert [backup["records"] for backup in listed(workspace)] == [13, 12, 11]
    monkeypatch.setenv("GRAPHMIND_BACKUPS", "off")
    workspace.memory_add("Private.")
    assert listed(workspace)[0]["records"] == 13 and not notice(workspace)


def test_forgetting_reaches_the_snapshots_and_pruning_can_be_undone(checkout, tmp_path):
    workspace = checkout()
    secret = workspace.memory_add("The key is hunter2.")["chunk_id"]
    workspace.memory_propose("Perhaps.")
    workspace.call("memory.backup")
    workspace.call("memory.forget", chunk_id=secret)
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "data").rglob("*.jsonl"))
    workspace.memory_add("Kept.")
    workspace.call("memory.prune")
    clean(workspace)
    workspace.call("restore")
    assert workspace.texts() == ["Kept."]
    workspace.call("restore", snapshot=listed(workspace)[-1]["id"])
    assert workspace.texts() == ["Kept.", "Perhaps."]


def test_going_back_can_itself_be_undone(checkout):
    workspace = checkout()
    note = workspace.memory_add("Good.")["chunk_id"]
    before, good = workspace.records(), workspace.call("memory.backup", reason="Before ../trying")["snapshots"][0]
    workspace.memory_delete(note)
    workspace.memory_add("Bad.")
    after = workspace.records()
    workspace.call("restore", snapshot=good["path"], replace=True)
    assert good["reason"] == "before-trying" and workspace.records() == before
    workspace.call("restore", snapshot=listed(workspace)[0]["id"], replace=True)
    assert workspace.records() == after


def test_another_project_at_the_same_path_is_not_restored_unasked(checkout):
    for make in (lambda text: repository(checkout, text, "with"), lambda text: checkout(text, "without")):
        old = make("=== old.py\nx = 1")
        old.memory_add("Of the old project.")
        shutil.rmtree(old.path)
        new = make("=== new.py\ny = 1")
        assert "another project's" in notice(new)
        with pytest.raises(UsageError, match="seems to have been another"):
            new.call("restore")
        assert new.call("restore", snapshot=listed(new)[0]["id"])["restored"] == 1 and not notice(new)


def test_snapshots_are_found_from_a_moved_folder_and_a_fresh_clone(checkout, tmp_path):
    upstream = repository(checkout)
    git(tmp_path, "clone", upstream.path, "first")
    checkout(name="first").memory_add("Hot.")
    git(tmp_path, "clone", upstream.path, "second")
    second = checkout(name="second")
    assert not notice(second) and listed(second)[0]["workspace"] == str(tmp_path / "first")
    os.rename(tmp_path / "first", tmp_path / "moved")
    moved = checkout(name="moved")
    git(moved.path, "remote", "remove", "origin")
    clean(moved)
    for workspace in (moved, second):
        assert "snapshot of 1 record" in notice(workspace)
        workspace.call("restore")
        assert workspace.texts() == ["Hot."] and not notice(workspace)
    with pytest.raises(NotFoundError, match="--everywhere"):
        upstream.call("restore")
    assert len(listed(upstream, everywhere=True)) == 3


def test_a_snapshot_of_an_older_format_is_migrated_and_a_newer_refused(checkout, monkeypatch):
    workspace = checkout()
    workspace.memory_add("Hot.")
    clean(workspace)

    def shout(connection):
        connection.execute("UPDATE journal.entries SET record = replace(record, 'Hot', 'HOT')")

    with monkeypatch.context() as patch:
        patch.setattr(journal, "MIGRATIONS", [*journal.MIGRATIONS, shout])
        workspace.call("restore")
        assert workspace.texts() == ["HOT."]
    with pytest.raises(MemoryFileError, match="newer graphmind"):
        workspace.call("restore", snapshot=listed(workspace)[-1]["id"])
    assert not list((workspace.path / ".graphmind").glob("memory.damaged-*"))
    clean(workspace)
    with pytest.raises(MemoryFileError, match="newer graphmind"):
        workspace.call("restore")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("restore", {"dismiss": True}),
        ("restore", {"snapshot": "x", "replace": True}),
        ("memory.snapshots", {"everywhere": True}),
        ("memory.export", {"file": "a.py", "force": True}),
        ("memory.export", {"file": ".git/hooks/x"}),
        ("memory.export", {"file": "x", "all_tenants": True}),
    ],
)
def test_what_could_lose_or_leak_is_not_for_a_server(checkout, name, arguments):
    session = Session(str(checkout().path))
    with pytest.raises(UsageError, match="for a person"):
        session.call(name, arguments, Caller(allow_outside=False))
    session.close()
