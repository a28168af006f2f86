"""A session that watches the files and holds the index in memory answers as a cold one does."""

import shutil

from graphmind import Workspace
from tests.processes import write_many


def names(workspace):
    return sorted(
        (node["path"], node["match_text"]) for node in workspace.seek("^def ", all=True, effort="scan")["nodes"]
    )


def test_every_kind_of_change_shows_in_the_very_next_answer(project):
    workspace = project("=== a/one.py\ndef one(): ...", watch=True)
    root = workspace.path
    assert names(workspace) == [("a/one.py", "def one(): ...")]
    for number in range(5):
        (root / "a/one.py").write_text(f"def on{number}(): ...\n")
        assert workspace.find_definition(f"on{number}")["total"] == 1
    (root / "a/.swap").write_text("def two(): ...\n")
    (root / "a/.swap").replace(root / "a/one.py")
    assert workspace.find_definition("two")["total"] == 1
    (root / "b/c").mkdir(parents=True)
    assert len(names(workspace)) == 1
    (root / "b/c/new.py").write_text("def new(): ...\n")
    assert len(names(workspace)) == 2
    (root / "b").rename(root / "d")
    assert names(workspace)[1][0] == "d/c/new.py"
    (root / "d/c/new.py").write_text("def newer(): ...\n")
    assert names(workspace)[1] == ("d/c/new.py", "def newer(): ...")
    shutil.rmtree(root / "a")
    (root / "a").mkdir()
    assert len(names(workspace)) == 1
    (root / "a/one.py").write_text("def back(): ...\n")
    assert workspace.find_definition("back")["total"] == 1
    (root / ".graphmind/index.duckdb").unlink()
    assert len(names(workspace)) == 2
    shutil.rmtree(root / ".graphmind")
    assert len(names(workspace)) == 2
    (root / "linked.py").hardlink_to(root / "a/one.py")
    assert len(names(workspace)) == 3
    (root / "linked.py").write_text("def both(): ...\n")
    assert workspace.find_definition("both")["total"] == 2


def test_rules_outside_the_watched_folders_count(project):
    workspace = project("=== .git/info/exclude\n=== a.py\ndef a(): ...", watch=True)
    assert len(names(workspace)) == 1
    (workspace.path / ".git/info/exclude").write_text("a.py\n")
    assert names(workspace) == []


def test_memory_follows_updates_by_this_process_and_by_others(project):
    workspace = project(watch=True)
    root = workspace.path
    write_many(root, 120)
    workspace.index()
    with Workspace(root) as cold:
        for step, first in enumerate([workspace, cold, cold, workspace]):
            (root / f"m{step + 10}.py").unlink()
            (root / f"extra{step}.py").write_text("import m50\ndef extra():\n    m50.f50_0()\n")
            first.index()
            for name, arguments in (
                ("callers", {"name": "f50_0"}),
                ("callers", {"name": "f10_0"}),
                ("seek", {"pattern": "f50_0"}),
            ):
                assert workspace.call(name, **arguments) == cold.call(name, **arguments)
        assert workspace.find_callers("f50_0")["total"] == 5


def test_many_changed_files_get_postings_again(project):
    workspace = project("=== first.txt\nneedle", watch=True)
    workspace.index()
    for round_ in range(3):
        for number in range(110):
            (workspace.path / f"{round_}-{number}.txt").write_text(f"needle{round_}x{number}\n")
        assert workspace.seek("needle", all=True)["total"] == 1 + 110 * (round_ + 1)
    assert workspace.seek("needle0x7$")["total"] == 1
    assert workspace.sql("SELECT count(*) AS n FROM raw.files WHERE segment = 0")["rows"] == [{"n": 110}]
