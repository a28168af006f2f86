"""What is forgotten is in none of graphmind's files, and a memory that is at risk says so."""

import os
import stat
import struct

import duckdb
import pytest

from graphmind import GraphmindError, Workspace
from graphmind.store.journal_backups import Backups
from tests.processes import run

PADDING = " and so on" * 30


def test_forgotten_text_is_in_no_file(repository, tmp_path, files_holding):
    ids = [repository.add(f"the password is ZEBRA{number}{PADDING}") for number in range(3)]
    repository.prompt(f"please remember that the password is ZEBRA1{PADDING}")
    repository.prompt("something else")
    repository.call("memory.backup")
    repository.move(tmp_path / "renamed")
    repository.worktree(tmp_path / "fix").call("memory.search", query="ZEBRA1")

    repository.call("memory.forget", chunk_id=ids[1])

    assert files_holding("ZEBRA1") == []
    assert files_holding("something else") and len(repository.notes()) == 2


def test_a_forgotten_code_chunk_leaves_no_copy(repository, files_holding):
    source = {"path": "elsewhere/zebra.py"}
    chunk = repository.add("def stripes():\n    return 'ZEBRA'", type="code", source=source)
    assert repository.call("code.find_definition", name="stripes")["definitions"]
    repository.call("memory.forget", chunk_id=chunk)
    assert files_holding("ZEBRA") == []


def test_forgotten_text_is_blanked_in_a_damaged_file(repository, files_holding):
    chunk = repository.add("ZEBRA " * 100_000)
    repository.add("another note")
    with (repository.path / ".graphmind/memory.duckdb").open("r+b") as file:
        file.write(b"\xff" * 64)
    repository.call("memory.restore")
    repository.call("memory.forget", chunk_id=chunk)
    assert files_holding("ZEBRA") == []
    assert any("damaged" in name for name in files_holding("another note"))


def test_the_next_write_finishes_a_forget_that_was_cut_short(repository, files_holding, monkeypatch):
    chunk = repository.add(f"ZEBRA{PADDING}")

    def fail(backups, ids):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Backups, "scrub", fail)
        with pytest.raises(GraphmindError, match="still on disk"):
            repository.call("memory.forget", chunk_id=chunk)
        repository.add("this write stands")
    assert files_holding("ZEBRA")
    repository.add("another")
    assert files_holding("ZEBRA") == []
    assert repository.notes() == ["another", "this write stands"]


def test_another_clone_keeps_its_own_backup_of_a_shared_record(repository, tmp_path):
    chunk = repository.add("shared")
    repository.call("memory.export", file=str(tmp_path / "memory.jsonl"))
    clone = repository.clone(tmp_path / "clone")
    clone.call("memory.import", file=str(tmp_path / "memory.jsonl"))
    repository.call("memory.forget", chunk_id=chunk)
    clone.git("clean", "-xfdq")
    clone.call("memory.restore")
    assert clone.notes() == ["shared"]


def test_only_its_owner_can_enter_the_state_folder(repository):
    (repository.path / ".graphmind").mkdir(0o755)
    repository.add("private")
    assert stat.S_IMODE((repository.path / ".graphmind").stat().st_mode) == 0o700


def test_a_failing_backup_is_reported_by_the_write_and_by_doctor(repository, tmp_path):
    (tmp_path / "data").write_text("not a folder")
    assert "not backed up" in repository.call("memory.add", text="one")["aside"]
    done = run(repository.path, "memory", "add", "two")
    assert (done.returncode, "not backed up" in done.stderr) == (0, True)

    def backups():
        return next(check for check in repository.call("doctor")["checks"] if check["name"] == "backups")

    assert not backups()["ok"]
    (tmp_path / "data").unlink()
    assert backups()["ok"]
    repository.git("clean", "-xfdq")
    repository.call("memory.restore")
    assert repository.notes() == ["one", "two"]


def newer_format(path):
    with duckdb.connect(path) as file:
        file.execute("UPDATE format SET version = 99; ALTER TABLE entries RENAME TO something_new")


def newer_duckdb(path):
    """Each of the three headers is a block of 4,096 bytes that starts with its checksum, and holds the version."""
    data = bytearray(path.read_bytes())
    for block, offset in ((0, 12), (4096, 56), (8192, 56)):
        struct.pack_into("<Q", data, block + offset, 200)
        checksum = 5381
        for word in struct.unpack_from("<511Q", data, block + 8):
            checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
        struct.pack_into("<Q", data, block, checksum)
    path.write_bytes(data)


@pytest.mark.parametrize("make_newer", [newer_format, newer_duckdb])
@pytest.mark.parametrize("operation", ["memory.list", "memory.restore", "memory.compact"])
def test_a_newer_memory_is_called_newer_and_left_alone(repository, make_newer, operation):
    repository.add("from the future")
    make_newer(path := repository.path / ".graphmind/memory.duckdb")
    before = path.read_bytes()
    with pytest.raises(GraphmindError, match="newer graphmind") as raised:
        repository.call(operation)
    assert "damaged" not in str(raised.value) and path.read_bytes() == before


def test_every_write_through_a_server_reports_a_failing_backup(repository, tmp_path):
    (tmp_path / "data").write_text("not a folder")
    with Workspace(repository.path) as workspace:
        for text in ("one", "two"):
            assert "not backed up" in workspace.call("memory.add", text=text)["aside"]
        assert "aside" not in workspace.call("memory.list")


def test_a_prompt_that_holds_only_the_secret_loses_it(repository, files_holding):
    repository.add("Deploys go to staging first")
    chunk = repository.add("The staging password is ZEBRA77")
    repository.prompt("log in with ZEBRA77 and look around")
    repository.prompt("is staging up")
    repository.call("memory.forget", chunk_id=chunk)
    assert files_holding("ZEBRA77") == []
    assert files_holding("is staging up")


def test_text_is_forgotten_in_the_data_folder_of_another_environment(repository, tmp_path, files_holding, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path / "other-data"))
        chunk = repository.add("The password is ZEBRA77")
    repository.call("memory.forget", chunk_id=chunk)
    assert files_holding("ZEBRA77") == []


def test_a_forget_fails_while_the_snapshots_cannot_be_listed(repository, tmp_path, files_holding, monkeypatch):
    chunk = repository.add("The password is ZEBRA77")
    listdir = os.listdir

    def refuse(path):
        if str(path).startswith(str(tmp_path / "data")):
            raise PermissionError(13, "Permission denied")
        return listdir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", refuse)
        with pytest.raises(GraphmindError, match="still on disk"):
            repository.call("memory.forget", chunk_id=chunk)
    repository.add("another")
    assert files_holding("ZEBRA77") == []
