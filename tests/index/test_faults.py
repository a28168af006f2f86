"""Whatever goes wrong around a build, the next answer is that of a fresh index."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from tests.index.test_updates import contents, rebuilt
from tests.processes import command, run

FILES = 130

# Kills itself the second time that it reaches a stage, or else at one of two calls inside the final write.
_DYING = """
import os, pathlib, signal, sys
from graphmind.index import commit, manager
from graphmind.store.database import Database

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

stage, seen = sys.argv[2], []
if stage == "renaming":
    Database.replace = die
if stage == "merging":
    commit.insert = die
it = manager.IndexManager(pathlib.Path(sys.argv[1]))
it.progress = lambda now, *_: (seen.append(now), seen.count(stage) > (stage != "writing") and die())
it.refresh()
"""


def write_chain(root):
    root.mkdir()
    for number in range(FILES):
        before = max(number - 1, 0)
        (root / f"m{number}.py").write_text(f"import m{before}\ndef f{number}():\n    return m{before}.f{before}()\n")
    return root


def refreshed(root):
    index_manager = IndexManager(root)
    try:
        return index_manager.refresh(), contents(index_manager)
    finally:
        index_manager.close()


def change(root):
    (root / "m3.py").write_text("def renamed(): ...\n")
    (root / "m7.py").unlink()
    (root / "added.py").write_text("import m3\nm3.renamed()\n")


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    root = write_chain(tmp_path_factory.mktemp("faults") / "chain")
    change(root)
    return rebuilt(root, root.parent / "scratch")


@pytest.mark.parametrize("stage", ["reading", "resolving", "writing", "renaming", "merging"])
def test_a_build_that_is_killed_is_resumed(tmp_path, changed, stage):
    root = write_chain(tmp_path / "chain")
    if stage == "merging":
        refreshed(root)
        (root / "m3.py").write_text("def other(): ...\n")
    assert subprocess.run([sys.executable, "-P", "-c", _DYING, root, stage]).returncode == -9
    if stage == "resolving":
        with (root / ".graphmind/tmp/build.log").open("r+b") as log:
            log.truncate(log.seek(-5, os.SEEK_END))
    change(root)
    outcome, found = refreshed(root)
    assert found == changed and not list((root / ".graphmind/tmp").iterdir())
    assert outcome.resumed == {"reading": 64, "merging": 0}.get(stage, FILES)
    assert outcome.parsed <= 2 + (FILES - 64) * (stage == "reading")


@pytest.mark.parametrize("stage", ["reading", "resolving"])
def test_files_that_change_during_a_build(tmp_path, changed, stage):
    index_manager = IndexManager(root := write_chain(tmp_path / "chain"))
    index_manager.progress = lambda now, *_: now == stage and (root / "m7.py").exists() and change(root)
    index_manager.refresh()
    assert contents(index_manager) == changed
    index_manager.close()


@pytest.mark.parametrize("room", [2000, 300_000])
@pytest.mark.parametrize("first", [True, False])
def test_a_full_disk_is_named_and_loses_nothing(tmp_path, changed, room, first):
    root = write_chain(tmp_path / "chain")
    if not first:
        refreshed(root)
    change(root)
    # Python would leave its own bytecode cut short.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = run(
        root, "index", env=environment, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    # An update is done once it is in DuckDB's own log, which may fit.
    if first or done.returncode:
        assert done.returncode and "too large" in done.stderr and "unexpected" not in done.stderr
    assert refreshed(root)[1] == changed


def test_a_read_only_checkout_is_indexed_in_the_cache(project, tmp_path):
    workspace = project("=== a.py\ndef heat(): heat()")
    workspace.memory_add("Mind the kiln.", symbols=["heat"])
    (workspace.path / "b.py").write_text("from a import heat\nheat()")
    # Permissions bind root only without this capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)

    def ask(*words):
        environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return subprocess.run(
            [*unprivileged, *command(workspace.path, *words)], capture_output=True, text=True, env=environment
        )

    subprocess.run(["chmod", "-R", "a-w", workspace.path], check=True)
    try:
        callers, adding = ask("callers", "heat", "--json"), ask("memory", "add", "More.")
    finally:
        subprocess.run(["chmod", "-R", "u+w", workspace.path], check=True)
    answer = json.loads(callers.stdout)
    assert answer["total"] == 2 and answer["notes"][0]["text"] == "Mind the kiln."
    assert adding.returncode and "Permission denied" in adding.stderr and "unexpected" not in adding.stderr


@pytest.mark.parametrize("jump", [-86_400, 86_400])
@pytest.mark.parametrize("watch", [False, True])
def test_a_clock_that_jumps_hides_no_edit(project, monkeypatch, jump, watch):
    workspace, real = project("=== a.py\ndef aaa(): ...", watch=watch), time.time_ns
    path = workspace.path / "a.py"
    before = path.stat()
    monkeypatch.setattr(time, "time_ns", lambda: real() + jump * 10**9)
    for name in ("bbb", "ccc", "ddd", "eee"):
        # The same size and the same time of change, as fast as it can be done.
        path.write_text(f"def {name}(): ...\n")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert workspace.find_definition(name)["total"] == 1


def test_a_worktree_parses_only_what_differs(tmp_path):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], cwd=main, check=True)

    main, other = tmp_path / "kiln", tmp_path / "oven"
    main.mkdir()
    texts = {"__init__": "", "fire": "def heat(): ...", "a": "from kiln.fire import heat\nheat()", "b": "x = 1"}
    for name, text in texts.items():
        (main / f"{name}.py").write_text(text)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"], ["worktree", "add", "-q", other]):
        git(*words)
    with Workspace(main) as workspace:
        assert workspace.find_callers("heat")["callers"][0]["resolution"] == "resolved"
    (other / "b.py").write_text("y = 2")
    outcome, found = refreshed(other)
    # The package is no longer called `kiln` there, so `a.py` has to be resolved again.
    assert outcome.parsed == 1 and found == rebuilt(other, tmp_path / "scratch")


def test_a_renamed_workspace_keeps_its_parses(tmp_path):
    refreshed(write_chain(tmp_path / "chain"))
    shutil.move(tmp_path / "chain", tmp_path / "rope")
    assert refreshed(tmp_path / "rope")[0].parsed == 0


def test_an_ignore_file_that_leaves_nothing_counts_only_in_a_repository(project):
    workspace = project("=== .gitignore\n/*\n!/debian/\n=== src/a.py\nx = 1")
    assert workspace.index()["files"] == 1
    (workspace.path / ".git").mkdir()
    assert workspace.index()["files"] == 0
