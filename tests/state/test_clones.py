"""What a repository brings in `.graphmind/` reads nothing, writes nothing, and is not the user's."""

import shutil

import duckdb
import pytest

from graphmind import GraphmindError, Workspace
from graphmind.state.settings import is_on, setting
from tests.processes import run
from tests.state.conftest import Repository

LINKED = ["index.lock", "index.stamp", "index.duckdb", "memory.stamp", "memory.duckdb", "update.lock", "checked"]
LINKED += ["settings.json", ".gitignore", "tmp", "sessions", "sessions/s.jsonl", "local-1", "local-1/memory.stamp"]


@pytest.mark.parametrize("in_git", [True, False])
def test_no_link_is_followed(repository, tmp_path, in_git):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "mine").write_text("my only copy")
    for name in LINKED:
        link = repository.path / ".graphmind" / name
        if not any(other.startswith(f"{name}/") for other in LINKED):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(outside if name == "tmp" else outside / "mine")
    repository.commit(".graphmind")
    clone = repository.clone(tmp_path / "clone")
    if not in_git:
        shutil.rmtree(clone.path / ".git")

    clone.prompt("look at total")
    clone.add("Totals are in cents.", symbols=["total"])

    assert clone.notes() == ["Totals are in cents."]
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("mine", "my only copy")]
    assert not in_git or clone.git("status", "--porcelain") == ""


def test_a_state_folder_that_is_a_link_is_refused(repository, tmp_path):
    (tmp_path / "outside").mkdir()
    (repository.path / ".graphmind").symlink_to(tmp_path / "outside")
    done = run(repository.path, "memory", "add", "hello")
    assert (done.returncode, "is a symbolic link" in done.stderr) == (2, True)
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_committed_memory_stays_its_authors_and_is_no_one_elses(repository, tmp_path):
    repository.add("from the author")
    repository.commit(".graphmind")
    clone = repository.clone(tmp_path / "clone")

    repository.add("not yet published")
    clone.add("from the reader")

    assert repository.notes() == ["from the author", "not yet published"]
    assert clone.notes() == ["from the reader"]
    assert repository.git("status", "--porcelain") == clone.git("status", "--porcelain") == ""
    clone.call("memory.import", file=".graphmind/memory.duckdb")
    assert clone.notes() == ["from the author", "from the reader"]


def test_a_pull_that_overwrites_the_memory_is_noticed_by_a_running_server(repository, tmp_path):
    clone = repository.clone(tmp_path / "clone")
    repository.add("from a stranger")
    repository.commit(".graphmind/memory.duckdb")
    with Workspace(clone.path) as server:
        server.call("memory.add", text="my own")
        clone.git("pull", "-q")
        listed = server.call("memory.list")
        assert "stranger" not in str(listed) and "graphmind restore" in listed["aside"]
        server.call("memory.restore")
    assert clone.notes() == ["my own"]


def test_committed_settings_can_only_switch_capture_off(repository, tmp_path):
    clone = repository.clone(tmp_path / "clone")
    clone.add("my own")
    repository.choose(tenant="theirs", backups="off", capture="off")
    assert setting(str(repository.path), "tenant") == "theirs"
    repository.commit(".graphmind/settings.json")
    clone.git("pull", "-q")

    root = str(clone.path)
    assert (setting(root, "tenant"), is_on(root, "backups"), is_on(root, "capture")) == ("", True, False)
    assert clone.notes() == ["my own"]
    assert setting(str(repository.path), "tenant") == "theirs"
    clone.git("reset", "-q", "--hard", "HEAD~")
    assert clone.notes() == ["my own"]


def test_a_memory_and_settings_that_were_in_use_before_any_check_are_kept(repository):
    repository.choose(tenant="acme")
    repository.add("written long ago")
    for name in ("checked", "memory.written", "settings.json.copied"):
        (repository.path / ".graphmind" / name).unlink()
    shutil.rmtree(repository.path.parent / "data")
    repository.commit(".graphmind/memory.duckdb", ".graphmind/settings.json")
    assert repository.notes() == ["written long ago"]


def test_a_view_in_an_unpacked_memory_file_reads_no_other_file(repository, tmp_path):
    (tmp_path / "secret").write_text("OUTSIDE")
    repository.add("PLACEHOLDER")
    with duckdb.connect(repository.path / ".graphmind/memory.duckdb") as file:
        text = f"(SELECT content FROM read_text('{tmp_path / 'secret'}'))"
        file.execute("ALTER TABLE entries RENAME TO old")
        file.execute(
            f"CREATE VIEW entries AS SELECT * REPLACE (replace(record, 'PLACEHOLDER', {text}) AS record) FROM old"
        )
    unpacked = Repository(shutil.copytree(repository.path, tmp_path / "unpacked", ignore=lambda *_: [".git"]))
    with pytest.raises(GraphmindError, match="damaged"):
        unpacked.call("memory.list")


@pytest.mark.parametrize("fault", ["missing", "refusing"])
def test_a_clone_is_not_trusted_where_git_does_not_work(repository, tmp_path, monkeypatch, fault):
    repository.add("from the author")
    repository.choose(tenant="theirs")
    repository.commit(".graphmind/memory.duckdb", ".graphmind/settings.json")
    clone = repository.clone(tmp_path / "clone")
    if fault == "missing":
        monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    else:
        clone.git("config", "core.repositoryformatversion", "99")

    assert setting(str(clone.path), "tenant") == ""
    assert clone.call("memory.list")["results"] == []


def test_the_users_memory_stays_where_git_does_not_work(repository, tmp_path, monkeypatch):
    repository.add("mine")
    (repository.path / "sample/.graphmind").mkdir(parents=True)
    (repository.path / "sample/.graphmind/memory.duckdb").touch()
    repository.commit("sample")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))

    assert [note["text"] for note in repository.call("memory.list")["results"]] == ["mine"]
    assert not (repository.path / ".graphmind/local-1").exists()
