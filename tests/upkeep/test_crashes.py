"""A purge and maintenance, cut short by SIGKILL or by a full disk. `CRASHES=1000` tries every step."""

import json
import os
import subprocess
import sys

import pytest

from graphmind import Workspace
from graphmind.memory import archive
from tests.upkeep.helpers import add, stored

CRASHES = int(os.environ.get("CRASHES", "3"))

# Each attempt is a fork, on a copy of the workspace. It is killed before a numbered step that touches the disk, or
# has no room for a file over a size.
_ATTEMPTS = """
import json, os, resource, shutil, signal, sys
import arro3.core, duckdb, filelock, graphmind.workspace, graphmind.memory.archive
root, name, arguments, count = sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), int(sys.argv[4])

def attempt(label, step=0, room=None):
    copy = shutil.copytree(root, f"{root}-{label}")
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    steps = 0
    def watch(frame, event, function):
        nonlocal steps
        if event == "c_call" and (function.__name__ in ("fsync", "unlink", "flush") or function is os.replace):
            steps += 1
        steps += event == "return" and frame.f_code.co_name in ("attach", "append", "_attached", "writing")
        if steps == step > 0:
            os.kill(os.getpid(), signal.SIGKILL)
    if room is None:
        sys.setprofile(watch)
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        graphmind.Workspace(copy).call(name, **arguments)
    except graphmind.GraphmindError as error:
        print(error, flush=True)
        os._exit(0)
    os._exit(steps)

steps = attempt("whole")
for step in sorted({1 + (at + 1) * steps // (count + 1) for at in range(count)}):
    assert attempt(f"kill-{step}", step=step) == -signal.SIGKILL
count = min(count, 30)
for at in range(count):
    assert attempt(f"full-{at}", room=int(20_000 * 30 ** (at / (count - 1)))) == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("memory.purge", {"apply": True, "archive": "out.json", "vacuum_metadata": True}),
        ("memory.maintenance", {"aggressive": True}),
    ],
    ids=["purge", "maintenance"],
)
def test_nothing_is_lost(project, name, arguments):
    workspace = project()
    ids = add(workspace, *({"text": f"{at} " * 200, "expires_at_ms": 1 if at % 2 else None} for at in range(40)))
    before = stored(workspace)
    words = [workspace.path, name, json.dumps(arguments), str(CRASHES)]
    done = subprocess.run([sys.executable, "-Pc", _ATTEMPTS, *words], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    errors = done.stdout.splitlines()
    assert errors and all("too large" in it for it in errors), errors
    outcomes = set()
    for copy in workspace.path.parent.glob("project-*"):
        with Workspace(copy) as after:
            left = stored(after)
            outcomes.add(len(left))
            if left != before:
                assert list(left) == ids[::2]
                purged = [it.restored() for it in archive.verify(copy / "out.json").archive.records]
                assert left | {it.id: it for it in purged} == before
            add(after, "It can still be written to.")
    print(name, len(list(workspace.path.parent.glob("project-*"))) - 1, "crashes")
    assert outcomes == ({20, 40} if name == "memory.purge" else {40})
