import os
import subprocess

import pytest

from graphmind.base.errors import UsageError
from graphmind.git.run import GitError, git
from graphmind.impact.changed_symbols import changed_symbols
from graphmind.impact.diffs import patch_diff, revision_diff, staged_diff, working_diff
from graphmind.index.unindexed import parse_unindexed

OVEN = """import os

LIMIT = 3


def heat(degrees):
    return degrees + LIMIT


class Oven:
    def __init__(self):
        self.door = 1

    def bake(self):
        first = heat(1)
        return first
"""


def run(root, *arguments):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "init.defaultBranch=main"]
    return subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True).stdout.decode()


def commit(root):
    run(root, "add", "-A")
    run(root, "commit", "-qm", "change")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def summary(root, diffs):
    changes = changed_symbols(parse_unindexed(root, [diff.path for diff in diffs]), diffs)
    return {
        change.diff.path: [node.label if node.parent else "top" for node in change.symbols]
        + [f"-{node.label}" for node in change.removed if node.parent]
        for change in changes
    }


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "repository"
    root.mkdir()
    run(root, "init", "-q")
    (root / "oven.py").write_text(OVEN)
    commit(root)
    return root


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("heat(1)", "heat(2)", ["Oven.bake"]),
        ("        first = heat(1)\n", "", ["Oven.bake"]),
        ("door = 1", "door = 2", ["Oven.__init__"]),
        ("return first", "return -first", ["Oven.bake"]),
        ("LIMIT = 3", "LIMIT = 4", ["LIMIT"]),
        ("import os", "import sys", ["top"]),
        ("class Oven:", "class Oven(dict):", ["Oven"]),
        ("def heat(degrees):\n    return degrees + LIMIT\n\n\n", "", ["-heat"]),
        ("def heat(", "def warm(", ["warm", "-heat"]),
        ("class Oven", "# New.\ndef cool():\n    pass\n\n\nclass Oven", ["cool"]),
        ("def heat", "@cache\ndef heat", ["heat"]),
    ],
)
def test_each_kind_of_diff_finds_the_same_symbols(root, old, new, expected):
    edit(root / "oven.py", old, new)
    patch, expected = run(root, "diff"), {"oven.py": expected}
    assert summary(root, working_diff(root)) == expected
    assert summary(root, patch_diff(root, patch)) == expected
    assert staged_diff(root) == []
    run(root, "add", "-A")
    assert summary(root, staged_diff(root)) == expected
    commit(root)
    (root / "oven.py").write_text("\n" * 9 + (root / "oven.py").read_text())
    for revision in ("HEAD", "HEAD~1..HEAD", "HEAD~1..."):
        assert summary(root, revision_diff(root, revision)) == expected
    assert summary(root, patch_diff(root, patch.replace("\n", "\r\n"))) == expected


def test_a_patch_need_not_be_applied(root):
    edit(root / "oven.py", "def heat(degrees):\n    return degrees + LIMIT\n\n\n", "")
    edit(root / "oven.py", "heat(1)", "1")
    patches = [run(root, "diff", *flags) for flags in ([], ["--no-prefix"], ["--color=always"])]
    patches.append(patches[0].replace("\n", "  \n"))
    run(root, "checkout", ".")
    for patch in patches:
        assert summary(root, patch_diff(root, patch)) == {"oven.py": ["heat", "Oven.bake", "-heat"]}


def test_renames_deletions_binaries_and_odd_names(root):
    odd = 'fo ur "é".py'
    (root / odd).write_text("def one():\n    return 1\n")
    (root / "gone.py").write_text("def lost():\n    pass\n")
    (root / "picture.png").write_bytes(b"\0a")
    commit(root)
    run(root, "mv", "oven.py", "hot stove.py")
    (root / "gone.py").unlink()
    (root / "picture.png").write_bytes(b"\0b")
    (root / "new.py").write_text("def fresh(): pass\n")
    edit(root / odd, "1", "2")
    diffs = working_diff(root)
    assert [(diff.status, diff.old_path, diff.whole) for diff in diffs] == [
        ("modified", odd, False),
        ("deleted", "gone.py", False),
        ("renamed", "oven.py", False),
        ("added", "", True),
        ("modified", "picture.png", True),
    ]
    expected = {odd: ["one"], "gone.py": ["-lost"], "hot stove.py": ["top"], "picture.png": []}
    assert summary(root, diffs) == {**expected, "new.py": ["top", "fresh"]}
    assert summary(root, patch_diff(root, run(root, "diff", "HEAD"))) == expected


def test_line_ends_alone_change_nothing(root):
    (root / "oven.py").write_bytes(OVEN.replace("\n", "\r\n").encode())
    assert working_diff(root) == []
    (root / "oven.py").write_bytes(OVEN.replace("\n", "\r\n").replace("= 3", "= 4").encode())
    assert summary(root, working_diff(root)) == {"oven.py": ["LIMIT"]}


def test_a_workspace_inside_the_repository(root, monkeypatch):
    (root / "app").mkdir()
    (root / "app/oven.py").write_text(OVEN)
    commit(root)
    edit(root / "oven.py", "= 3", "= 4")
    edit(root / "app/oven.py", "heat(1)", "heat(2)")
    patch = run(root, "diff", "app")
    monkeypatch.setenv("GIT_DIR", ".git")  # As in a hook.
    for diffs in (working_diff(root / "app"), patch_diff(root / "app", patch)):
        assert summary(root / "app", diffs) == {"oven.py": ["Oven.bake"]}


def test_the_repository_cannot_make_git_run_a_program(root, tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\necho $0 $* >> {tmp_path}/ran\ncat\n")
    program.chmod(0o755)
    (root / ".git/hooks/post-index-change").symlink_to(program)
    (root / ".git/info/attributes").write_text("* diff=x filter=a=b\n")
    for key in ("diff.external", "diff.x.textconv", "diff.x.command", "filter.a=b.clean", "core.fsmonitor"):
        run(root, "config", key, str(program))
    run(root, "config", "filter.a=b.required", "true")
    edit(root / "oven.py", "= 3", "= 4")
    assert summary(root, working_diff(root)) == {"oven.py": ["LIMIT"]}
    assert staged_diff(root) == [] and revision_diff(root, "HEAD") and git(root, "log", "-p")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(GitError, match="is not a commit"):
        revision_diff(root, f"--output={tmp_path}/written")
    assert not (tmp_path / "written").exists()


def test_what_is_missing_is_named(root, tmp_path, monkeypatch):
    edit(root / "oven.py", "= 3", "= 4")
    commit(root)
    run(tmp_path, "clone", "-q", "--depth=1", f"file://{root}", "shallow")
    with pytest.raises(GitError, match="shallow clone lacks the parent"):
        revision_diff(tmp_path / "shallow", "HEAD")
    with pytest.raises(GitError, match="shallow clone"):
        revision_diff(tmp_path / "shallow", "HEAD~1..HEAD")
    with pytest.raises(GitError, match="not in a git repository"):
        working_diff(tmp_path)
    with pytest.raises(GitError, match="took over"):
        git(root, "log", seconds=1e-6)
    (fresh := tmp_path / "fresh").mkdir()
    run(fresh, "init", "-q")
    (fresh / "a.py").write_text("x = 1\n")
    assert summary(fresh, working_diff(fresh)) == {"a.py": ["top", "x"]}
    with pytest.raises(GitError, match="which has none"):
        revision_diff(fresh, "HEAD")
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(GitError, match="not installed"):
        working_diff(root)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "not a unified diff"),
        ("--- a/oven.py\n+++ b/oven.py\n@@ -1,9 +1,2 @@\n-a\n", "damaged"),
        ("diff --cc oven.py\n", "combined diff"),
    ],
)
def test_a_bad_patch(root, text, cause):
    with pytest.raises(UsageError, match=cause):
        patch_diff(root, text)


def test_a_patch_reads_nothing_outside_the_workspace(root, tmp_path):
    (tmp_path / "secret.py").write_text("def secret():\n    return 1\n")
    (diff,) = patch_diff(root, "--- ../secret.py\n+++ ../secret.py\n@@ -2 +2 @@\n-    return 0\n+    return 1\n")
    assert diff.whole and not diff.old_text


def test_edits_in_a_submodule(root, tmp_path):
    (outer := tmp_path / "outer").mkdir()
    run(outer, "init", "-q")
    run(outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", root, "kit")
    commit(outer)
    assert working_diff(outer) == []
    run(outer / "kit", "config", "filter.mark.clean", f"touch {tmp_path}/ran; cat")
    (attributes := outer / ".git/modules/kit/info/attributes").write_text("* filter=mark\n")
    edit(outer / "kit/oven.py", "= 3", "= 4")
    expected = {"kit/oven.py": ["LIMIT"]}
    assert summary(outer, working_diff(outer)) == expected and not (tmp_path / "ran").exists()
    attributes.unlink()
    commit(outer / "kit")
    assert summary(outer, working_diff(outer)) == expected
    run(outer, "add", "kit")
    assert summary(outer, staged_diff(outer)) == expected
    commit(outer)
    assert summary(outer, revision_diff(outer, "HEAD")) == expected
    run(outer, "submodule", "deinit", "-q", "kit")
    assert working_diff(outer) == []
    assert [(diff.path, diff.whole) for diff in revision_diff(outer, "HEAD")] == [("kit", True)]


@pytest.mark.parametrize("line", ["# Title\n", "\n"])
def test_a_line_of_a_string_is_no_comment(root, line):
    (root / "page.py").write_text('def page():\n    return """\nfirst\nlast\n"""\n')
    commit(root)
    edit(root / "page.py", "last", f"{line}last")
    assert summary(root, working_diff(root)) == {"page.py": ["page"]}


@pytest.mark.parametrize(
    ("path", "text", "line", "is_code"),
    [
        ("a.rb", "def f\nend\n", "# Words.", False),
        ("a.sh", "f() { :; }\n", "# Words.", False),
        ("a.pl", "sub f { 1 }\n", "# Words.", False),
        ("a.R", "f <- function() 1\n", "# Words.", False),
        ("a.ex", "defmodule A do\nend\n", "# Words.", False),
        ("a.jl", "f() = 1\n", "# Words.", False),
        ("a.php", "<?php\nfunction f() {}\n", "# Words.", False),
        ("a.rs", "fn f() {}\n", "/// Words.", False),
        ("a.rs", "fn f() {}\n", "#[cfg(test)]", True),
        ("a.c", "int f(void);\n", "#pragma once", True),
        ("a.c", "#if A\nint f(void);\n", "#endif", True),
        ("a.cs", "class A {}\n", "#nullable enable", True),
        ("a.c", "int f(void);\n", "// Words.", False),
        ("a.go", "package a\n", "//go:generate x", True),
    ],
)
def test_the_grammar_says_which_lines_are_comments(tmp_path, path, text, line, is_code):
    (tmp_path / path).write_text(f"{text}{line}\n")
    number = text.count("\n") + 1
    patch = f"--- a/{path}\n+++ b/{path}\n@@ -{number - 1},0 +{number} @@\n+{line}\n"
    assert bool(summary(tmp_path, patch_diff(tmp_path, patch))[path]) == is_code
