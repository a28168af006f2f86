"""`KILLS=40` kills each job at that many moments."""

import os
import signal
import subprocess
import sys

import pytest

KILLS = int(os.environ.get("KILLS", "3"))

# Forks, so that each attempt costs no start-up. It prints what each left, as a later process finds it.
_ATTEMPTS = """
import os, pathlib, resource, shutil, signal, sys, time
import arro3.core, duckdb, numpy, filelock, graphmind, graphmind.operations.session
from graphmind.index.keeper import Keeper
from graphmind.memory.book import Book

root, job, kills = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
folders = [root / ".graphmind", pathlib.Path(os.environ["XDG_DATA_HOME"])]

def work():
    if job == "compact":
        return Book(Keeper(root)).compact(drop_versions=True)
    graphmind.Workspace(root).call(*job.split(), **{"file": "memory.jsonl"} if job == "memory.import" else {})

def count():
    return len(Book(Keeper(root)).follow().records)

def child(function):
    if (pid := os.fork()) == 0:
        try:
            function()
        except Exception as error:
            print("error", error, flush=True)
        os._exit(0)
    return pid

def on_full_disk(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    work()

def attempt(function, seconds=None):
    for folder in folders:
        shutil.rmtree(folder)
        shutil.copytree(f"{folder}.first", folder)
    pid, started = child(function), time.monotonic()
    if seconds is not None:
        time.sleep(seconds)
        os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    took = time.monotonic() - started
    os.waitpid(child(lambda: print("left", count(), "then", (work(), count())[1], flush=True)), 0)
    return took

for folder in folders:
    shutil.copytree(folder, f"{folder}.first")
whole = attempt(work)
for number in range(kills):
    attempt(work, whole * (number + 1) / (kills + 1))
for size in (4_000, 600_000):
    attempt(lambda: on_full_disk(size))
"""


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs fork and a limit on a file's size")
@pytest.mark.parametrize(
    ("job", "states"), [("memory.import", (1, 301)), ("restore", (0, 300)), ("compact", (300, 300))]
)
def test_a_kill_or_a_full_disk_leaves_all_or_nothing_and_the_job_can_be_done_again(checkout, job, states):
    workspace = checkout()
    workspace.call("memory.add_batch", chunks=[{"text": os.urandom(1500).hex()} for _ in range(300)])
    if job == "memory.import":
        exported, workspace = workspace.export(), checkout()
        exported.rename(workspace.path / exported.name)
        workspace.memory_add("Already here.")
    elif job == "restore":
        (workspace.path / ".graphmind/memory.duckdb").unlink()
    arguments = [sys.executable, "-BPc", _ATTEMPTS, workspace.path, job, str(KILLS)]
    lines = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.splitlines()
    errors, left = ([it for it in lines if it.startswith(word)] for word in ("error", "left"))
    assert errors and all("too large" in it and "damaged" not in it for it in errors), errors
    assert len(left) == KILLS + 3 and set(left) == {f"left {it} then {states[1]}" for it in states}, lines


def test_a_write_that_reaches_the_log_but_not_the_file_stands_and_is_backed_up(checkout):
    workspace = checkout()
    workspace.memory_add("One.")
    limited = (
        "import graphmind, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2);"
        "graphmind.Workspace(sys.argv[1]).memory_add('Two.')"
    )
    subprocess.run([sys.executable, "-BPc", limited, workspace.path], check=True)
    assert workspace.texts() == ["One.", "Two."]
    assert workspace.call("memory.snapshots")["snapshots"][0]["records"] == 2
