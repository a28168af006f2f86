"""A process that outlives an upgrade answers with the new code, and never writes the index with the old."""

import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import psutil
import pytest

import graphmind
from graphmind.base import installation
from graphmind.index.manager import IndexManager
from graphmind.index.pool import Pool
from graphmind.syntax.grammars import GRAMMARS
from tests.frontends.doors import mcp_client, piped
from tests.frontends.test_cancellation import SETTLE_SECONDS, memory_locked, notes
from tests.processes import is_gone, run, wait_until

KILN = "=== kiln.py\ndef fire(): ...\nfire()"
DEFINITION = {"method": "code.find_definition", "params": {"name": "fire"}}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A copy of the package, which the processes of a test run."""
    package = shutil.copytree(Path(graphmind.__file__).parent, tmp_path / "site/graphmind")
    shutil.copytree(GRAMMARS, package / "grammars", dirs_exist_ok=True)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    return package


def append(path, line):
    with path.open("a") as file:
        file.write(f"{line}\n")


def upgrade(package, mark):
    """The new version builds another index, and lists an operation whose description is the mark."""
    for name in ("__init__.py", "index/manager.py"):
        append(package / name, f"# {mark}")
    append(package / "operations/describe.py", f"describe.function.__doc__ = {mark!r}")


def test_an_mcp_client_carries_on_through_two_upgrades(project, installed):
    workspace = project(KILN)
    root = workspace.path

    async def session():
        async with mcp_client(root, mode="legacy") as client:

            async def said(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            await said("remember", text="Kept", symbols=["fire"])
            for mark in ("Second version", "Third version"):
                upgrade(installed, mark)
                assert mark in await said("call")
            (root / "shop.py").write_text("import kiln\nkiln.fire()\n")
            assert "shop.py:2" in await said("callers", name="fire")
            assert "outside the workspace" in await said("seek", pattern="x", paths=[".."])
            with memory_locked(workspace):
                with anyio.move_on_after(SETTLE_SECONDS):
                    await said("remember", text="Cancelled")
                await anyio.sleep(SETTLE_SECONDS)
            await said("remember", text="Later")

    anyio.run(session)
    assert " 0 parsed" in run(root, "index").stdout
    assert notes(workspace) == ["Kept", "Later"]


def test_a_server_says_so_while_the_new_version_cannot_run(project, installed):
    with piped(project(KILN).path, "serve") as (server, exchange):
        assert exchange(DEFINITION)["result"]["total"] == 1
        upgrade(installed, "Second version")
        (installed / "base/errors.py").rename(installed / "away")
        assert exchange(DEFINITION)["error"]["code"] == "UPGRADED"
        assert exchange({"method": "health"})["result"]["upgraded"]
        (installed / "away").rename(installed / "base/errors.py")
        assert exchange(DEFINITION)["result"]["total"] == 1
        [child] = psutil.Process(server.pid).children()
    wait_until(lambda: is_gone(child.pid))


PROGRAM = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
import graphmind
with graphmind.Workspace(sys.argv[2]) as workspace:
    workspace.find_definition("fire")
    with open(f"{sys.argv[1]}/graphmind/operations/describe.py", "a") as file:
        file.write("describe.function.__doc__ = 'Second version'")
    (workspace.path / "kiln.py").write_text("def burn(): ...")
    print(workspace.call("seek", pattern="burn", paths=[pathlib.Path("kiln.py")])["total"], workspace.call("describe"))
    try:
        workspace.call("memory.delete", chunk_id="nothing-at-all", nonsense=1)
    except graphmind.UsageError:
        print("refused")
"""


def test_a_python_program_carries_on_with_its_own_install_and_not_another(project, installed, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    words = [sys.executable, "-P", "-c", PROGRAM, installed.parent, project(KILN).path]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.stdout.startswith("1 ") and "Second version" in done.stdout and "refused" in done.stdout, done.stderr


def test_two_installs_in_turn_each_answer_from_an_index_of_their_own(project, installed):
    workspace = project(KILN, watch=True)
    append(installed / "index/manager.py", "# Another version")
    with piped(workspace.path, "serve") as (_, exchange):
        for turn in range(1, 3):
            append(workspace.path / "kiln.py", f"\ndef ours{turn}(): fire()")
            assert workspace.find_callers("fire")["total"] == 2 * turn
            append(workspace.path / "kiln.py", f"def theirs{turn}(): fire()")
            assert exchange({"method": "callers", "params": {"name": "fire"}})["result"]["total"] == 2 * turn + 1


def test_old_code_neither_writes_the_index_nor_starts_a_child(project, monkeypatch):
    index_manager = IndexManager(project(KILN).path)
    index_manager.refresh()
    before, pool = index_manager.database.stamp(), Pool(1)
    (index_manager.root / "kiln.py").write_text("def burn(): ...")
    monkeypatch.setattr(installation._loaded_files, "_replaced", True)
    for attempt in (
        index_manager.refresh,
        lambda: index_manager.refresh(rebuild=True),
        index_manager.discard,
        lambda: pool.run(abs, 1),
    ):
        with pytest.raises(installation.UpgradedError):
            attempt()
    assert index_manager.database.stamp() == before


def test_calls_in_quick_succession_look_at_one_file_each(monkeypatch):
    looked_at, stamp = [], installation._stamp
    monkeypatch.setattr(installation, "_FULL_CHECK_SECONDS", 10**9)
    monkeypatch.setattr(installation, "_stamp", lambda path: looked_at.append(path) or stamp(path))
    assert not installation.was_upgraded() and len(looked_at) == 1
