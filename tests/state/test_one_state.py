"""However a repository is reached, it has one memory, one tenant and one capture setting."""

import os
import shutil

import pytest

from graphmind.frontends.hooks.events import respond
from graphmind.state import settings
from graphmind.state.session_log import SessionLog
from graphmind.state.settings import setting
from graphmind.state.workspace_root import find_workspace
from tests.state.conftest import Repository


def test_a_host_that_starts_in_a_subfolder_gets_the_repository(repository, monkeypatch):
    (repository.path / "pkg").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repository.path / "pkg"))
    assert find_workspace() == str(repository.path)
    assert find_workspace(str(repository.path / "pkg")) == str(repository.path / "pkg")


def test_a_home_folder_in_git_claims_no_project(repository, monkeypatch):
    (repository.path / "project").mkdir()
    monkeypatch.setenv("HOME", str(repository.path))
    monkeypatch.chdir(repository.path / "project")
    assert find_workspace() == str(repository.path / "project")


@pytest.mark.parametrize("layout", ["sibling", "nested", "moved", "nested and moved", "separate git folder"])
def test_a_worktree_shares_the_memory_and_the_settings(repository, tmp_path, files_holding, layout):
    if layout == "separate git folder":
        repository.git("init", "-q", "--separate-git-dir", tmp_path / "elsewhere.git")
    repository.choose(tenant="acme", capture=False)
    repository.add("from main")
    worktree = repository.worktree(repository.path / ".trees/fix" if "nested" in layout else tmp_path / "fix")
    if layout == "moved":
        worktree.move(tmp_path / "renamed")
    if layout == "nested and moved":
        repository.move(tmp_path / "renamed")
        worktree = Repository(repository.path / ".trees/fix")

    worktree.add("from the worktree")
    worktree.prompt("PRIVATE plans")

    assert worktree.notes() == repository.notes() == ["from main", "from the worktree"]
    assert setting(str(worktree.path), "tenant") == "acme"
    assert files_holding("PRIVATE") == []


def test_notes_of_a_worktree_that_was_cut_off_join_the_memory(repository, tmp_path):
    repository.add("from main")
    worktree = repository.worktree(tmp_path / "fix")
    repository.move(tmp_path / "renamed")
    worktree.add("written while cut off")
    repository.git("worktree", "repair")

    assert repository.notes() == worktree.notes() == ["from main", "written while cut off"]
    assert not (worktree.path / ".graphmind/memory.duckdb").exists()
    assert repository.call("memory.restore")["status"] == "nothing_lost"


def test_a_git_file_that_names_another_worktree_gets_none_of_its_memory(repository, tmp_path):
    repository.add("from main")
    unpacked = Repository(shutil.copytree(repository.worktree(tmp_path / "fix").path, tmp_path / "unpacked"))
    assert unpacked.notes() == []


def test_settings_outlast_git_clean_and_a_move_but_not_their_deletion(repository, tmp_path, files_holding):
    repository.choose(tenant="acme", capture="off")
    repository.call("status")
    repository.move(tmp_path / "renamed")
    repository.git("clean", "-xfdq")

    repository.prompt("PRIVATE plans")
    assert files_holding("PRIVATE") == []
    assert setting(str(repository.path), "tenant") == "acme"
    assert setting(str(repository.clone(tmp_path / "clone").path), "tenant") == ""

    (repository.path / ".graphmind/settings.json").unlink()
    assert setting(str(repository.path), "tenant") == ""
    repository.git("clean", "-xfdq")
    assert setting(str(repository.path), "tenant") == ""


def test_capture_that_is_off_stays_off_in_a_workspace_within_the_repository(repository, files_holding):
    repository.choose(capture="off")
    (repository.path / "pkg").mkdir()
    Repository(repository.path / "pkg").call("seek", pattern="PRIVATE")
    assert files_holding("PRIVATE") == []


@pytest.mark.parametrize("name", ["why?", "back\\slash", "it's #1 [x] 100%", os.fsdecode(b"caf\xe9")])
def test_an_odd_path_changes_nothing(repository, tmp_path, files_holding, name):
    repository.add("before the move")
    repository.move(tmp_path / name)
    repository.add("after the move", symbols=["total"])
    repository.call("memory.forget", chunk_id=repository.add("ZEBRA"))

    assert repository.call("code.find_definition", name="total")["definitions"][0]["file_path"] == "cart.py"
    assert files_holding("ZEBRA") == []
    repository.move(tmp_path / "plain")
    assert repository.notes() == ["after the move", "before the move"]


@pytest.mark.parametrize("told_by", ["cwd", "the edited file"])
def test_a_hook_follows_the_agent_into_a_worktree(repository, monkeypatch, told_by):
    repository.add("Never round here.", symbols=["total"])
    repository.prompt("make total round")
    worktree = repository.worktree(repository.path / ".claude/worktrees/fix")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repository.path))
    monkeypatch.setenv("GRAPHMIND_LOCK_TIMEOUT", "2")
    (worktree.path / "cart.py").write_text("def total(x):\n    return round(x)\n")
    edit = {"file_path": str(worktree.path / "cart.py"), "old_string": "return x", "new_string": "return round(x)"}
    payload = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Edit", "tool_input": edit}

    reply = respond({**payload, "cwd": str((worktree if told_by == "cwd" else repository).path)}, "claude", None)

    assert "Never round here." in reply
    events = SessionLog(str(repository.path)).events("s")
    assert [event.get("text") or event["paths"] for event in events[:2]] == ["make total round", ["cart.py"]]


def test_settings_that_another_process_restores_meanwhile_are_kept(repository, monkeypatch):
    root = str(repository.path)
    repository.choose(tenant="acme")
    assert settings.setting(root, "tenant") == "acme"
    repository.git("clean", "-xfdq")
    read = settings._read

    def read_then_let_another_restore(path):
        content = read(path)
        monkeypatch.setattr(settings, "_read", read)
        settings.stored_settings(root)
        return content

    monkeypatch.setattr(settings, "_read", read_then_let_another_restore)
    assert settings.setting(root, "tenant") == "acme"
