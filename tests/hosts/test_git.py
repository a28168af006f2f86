import sys

import pytest

from graphmind import UsageError
from graphmind.frontends.hooks import events
from tests.hosts.documented import CART, NEW, OLD, git, tree
from tests.processes import wait_until

KEY = "zq8Xv3LmP0aR7tYb2NcK9wEd4HsJ6uFg"


def commit(root, message, *words, **files):
    for name, text in files.items():
        (root / f"{name}.py").write_text(text)
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", message, *words)


@pytest.fixture
def stand_in(tmp_path):
    """A program that only notes how it was run."""
    (program := tmp_path / "stand in").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/ran\nexit 1\n')
    program.chmod(0o755)
    return str(program)


@pytest.mark.parametrize(
    ("earlier", "mode", "linked"),
    [
        ("#!/usr/bin/env bash\nset -e\necho > {}\nexit 0", 0o755, False),
        (f"#!{sys.executable}\nopen('{{}}', 'w')\n", 0o755, False),
        ("#!/bin/sh\necho > {}\n", 0o755, True),
        ("echo > {}\n", 0o755, False),
        ("#!/bin/sh\necho > {}\n", 0o644, False),
    ],
)
def test_an_earlier_hook_runs_as_it_did(root, graphmind, tmp_path, stand_in, earlier, mode, linked):
    hook = root / ".git/hooks/post-commit"
    (script := tmp_path / "script" if linked else hook).write_text(earlier.format(tmp_path / "earlier"))
    script.chmod(mode)
    if linked:
        hook.symlink_to("../../../script")
    before = tree(hook.parent)
    for _ in range(2):
        graphmind("install", "git", "--command", stand_in)
    commit(root, "First")
    assert (tmp_path / "ran").read_text() == "-C . hook --host git --project\n"
    assert (tmp_path / "earlier").exists() == (mode == 0o755)
    graphmind("uninstall", "git")
    assert tree(hook.parent) == before


def test_the_hook_goes_where_git_looks(root, graphmind, tmp_path, home, stand_in):
    with pytest.raises(UsageError, match="not in a git repository"):
        graphmind("install", "git", folder=tmp_path)
    with pytest.raises(UsageError, match="hooksPath"):
        graphmind("install", "git", "--user")
    git(root, "config", "--global", "core.hooksPath", "~/hooks")
    with pytest.raises(UsageError, match="add --user"):
        graphmind("install", "git")
    graphmind("install", "git", "--user", "--command", stand_in)
    commit(root, "First")
    git(root, "config", "core.hooksPath", ".githooks")
    (root / "app").mkdir()
    graphmind("install", "git", "--command", stand_in, folder=root / "app")
    commit(root, "Second")
    assert (root / ".githooks/post-commit").exists()
    assert (tmp_path / "ran").read_text() == "-C . hook --host git --user\n-C app/ hook --host git --project\n"


def test_a_commit_in_a_worktree_is_proposed(root, graphmind, project, tmp_path):
    commit(root, "First", cart=CART)
    git(root, "worktree", "add", "-q", other := tmp_path / "other")
    graphmind("install", "git", folder=other)
    commit(other, "Fix the rounding\n\nSigned-off-by: test", cart=CART.replace(OLD, NEW))
    workspace = project()
    (fact,) = wait_until(lambda: workspace.call("memory.list", status="proposed")["results"])
    assert (fact["text"], fact["chunk_type"]) == ("Fix the rounding\n\nChanged: total", "fix")
    assert [anchor["symbol"] for anchor in fact["anchors"]] == ["total"]
    assert not (other / ".graphmind/index.duckdb").exists()


def test_what_a_commit_becomes(root, project):
    def proposed(*words, **files):
        commit(root, *words, **files)
        result = workspace.call("memory.propose_commit")
        return result["chunk_id"], [anchor["symbol"] for anchor in result["anchors"]]

    workspace = project()
    assert proposed("First", cart=CART + "class Bag:\n    def add(self): pass\n")[1] == ["total", "weight", "Bag"]
    first = proposed(f"Use token={KEY}", keys=f"def key():\n    return '{KEY}'\n")
    assert first[1] == ["key"] and proposed(f"Use token={KEY}", "--amend") == first
    assert KEY.encode() not in (root / ".graphmind/memory.duckdb").read_bytes()
    assert proposed("Nothing") == proposed("fixup! First", cart=CART) == (None, [])
    (root / "notes.txt").write_text("words")
    assert proposed("Add notes")[1] == ["notes.txt"]
    workspace.call("memory.policy", authors=["git"])
    commit(root, "Drop the keys", keys="")
    assert workspace.call("memory.propose_commit")["status"] == "confirmed"


def test_nothing_is_proposed_in_a_rebase_or_with_capture_off(root, monkeypatch):
    started = []
    monkeypatch.setattr(events, "run_detached", lambda *words: started.append(words[-1]))
    commit(root, "First")
    events.propose_last_commit(str(root))
    (root / ".git/rebase-merge").mkdir()
    events.propose_last_commit(str(root))
    (root / ".git/rebase-merge").rmdir()
    monkeypatch.setenv("GRAPHMIND_CAPTURE", "off")
    events.propose_last_commit(str(root))
    assert started == git(root, "rev-parse", "HEAD").split()
