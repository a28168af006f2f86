import os
import shutil

import pytest

from graphmind.git.run import git, query
from graphmind.impact.diffs import revision_diff, staged_diff, working_diff
from graphmind.reports.health.churn import ChurnCache
from tests.impact.test_diffs import commit, edit, root, run, summary  # noqa: F401

# ruff: noqa: F811


@pytest.mark.parametrize("name", ["mark", "a=b", 'say"so\\', "with.dots", "é"])
def test_a_git_that_ignores_settings_in_the_environment_runs_no_filter(root, tmp_path, monkeypatch, name):
    (old := tmp_path / "old").mkdir()
    (old / "git").write_text(f'#!/bin/sh\nunset GIT_CONFIG_COUNT\nexec {shutil.which("git")} "$@"\n')
    (old / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{old}{os.pathsep}{os.environ['PATH']}")
    run(root, "config", f"filter.{name}.clean", f"touch {tmp_path}/ran; cat")
    (root / ".git/info/attributes").write_text(f"*.py filter={name}\n")
    edit(root / "oven.py", "= 3", "= 4")
    assert summary(root, working_diff(root)) == {"oven.py": ["LIMIT"]}
    assert not (tmp_path / "ran").exists()
    run(root, "diff")
    assert (tmp_path / "ran").exists()


def test_no_setting_changes_what_is_read(root):
    edit(root / "oven.py", "= 3", "= 4")
    (root / "é.py").write_text("x = 1\n")
    commit(root)
    edit(root / "oven.py", "= 4", "= 5")
    edit(root / "oven.py", "heat(1)", "heat(2)")

    def read():
        return working_diff(root), revision_diff(root, "HEAD"), ChurnCache(None).churn(root), git(root, "log", "-p")

    expected = read()
    for setting in [
        "i18n.logOutputEncoding=UTF-16",
        "color.ui=always",
        "color.diff=always",
        "core.quotePath=false",
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.relative=true",
        "diff.orderFile=missing",
        "diff.interHunkContext=50",
        "diff.context=9",
        "diff.suppressBlankEmpty=true",
        "log.showRoot=false",
        "log.follow=true",
        "log.decorate=full",
        "log.date=relative",
        "log.abbrevCommit=true",
        "format.pretty=oneline",
    ]:
        run(root, "config", *setting.split("="))
    assert read() == expected


def test_a_query_sees_the_users_settings(root, tmp_path, monkeypatch):
    run(root, "config", "core.hooksPath", "mine")
    assert query(root, "rev-parse", "--git-path", "hooks") == "mine"
    assert query(root, "config", "core.excludesFile") == query(tmp_path, "rev-parse", "HEAD") == ""
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'core.excludesFile=given'")
    assert query(root, "config", "core.excludesFile") == "given"


def test_the_index_of_a_commit_hook_is_read_for_its_own_repository_alone(root, tmp_path, monkeypatch):
    run(tmp_path, "clone", "-q", root, "other")
    edit(root / "oven.py", "= 3", "= 4")
    monkeypatch.chdir(root)
    for index in (".git/index.lock", str(tmp_path / "index")):
        shutil.copy(root / ".git/index", index)
        monkeypatch.setenv("GIT_INDEX_FILE", index)
        assert staged_diff(root) == []
        run(root, "add", "oven.py")
        assert summary(root, staged_diff(root)) == {"oven.py": ["LIMIT"]}
        assert staged_diff(tmp_path / "other") == []
