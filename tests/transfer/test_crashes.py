import os
import subprocess
import sys

import pytest

from tests.crashes import aftermaths, forks


@forks
@pytest.mark.parametrize(("name", "arguments"), [("memory.import", {"file": "memory.jsonl"}), ("restore", {})])
def test_a_kill_or_a_full_disk_leaves_all_or_nothing_and_the_job_can_be_done_again(checkout, tmp_path, name, arguments):
    workspace = checkout()
    workspace.call("memory.add_batch", chunks=[{"text": os.urandom(1500).hex()} for _ in range(100)])
    coming = workspace.records()
    if name == "restore":
        (workspace.path / ".graphmind/memory.duckdb").unlink()
    else:
        exported, workspace = workspace.export(), checkout()
        exported.rename(workspace.path / exported.name)
        workspace.memory_add("Already here.")
    before, outcomes = workspace.records(), set()
    for attempt in aftermaths(workspace.path, tmp_path / "data", name, **arguments):
        with checkout(name=workspace.path.name) as after:
            left = after.records()
            assert left in (before, before | coming), attempt
            outcomes.add(left == before)
            after.call(name, **arguments)
            assert after.records() == before | coming, attempt
    assert outcomes == {True, False}


def test_a_write_that_reaches_the_log_but_not_the_file_stands_and_is_backed_up(checkout):
    workspace = checkout()
    workspace.memory_add("One.")
    limited = (
        "import graphmind, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2);"
        "graphmind.Workspace(sys.argv[1]).memory_add('Two.')"
    )
    subprocess.run([sys.executable, "-Pc", limited, workspace.path], check=True)
    assert workspace.texts() == ["One.", "Two."]
    assert workspace.call("memory.snapshots")["snapshots"][0]["records"] == 2
