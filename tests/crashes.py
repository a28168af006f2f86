"""Cuts an operation short, by SIGKILL or by a full disk. `CRASHES=1000` tries every step."""

import json
import os
import shutil
import subprocess
import sys

import pytest

CRASHES = int(os.environ.get("CRASHES", "3"))

forks = pytest.mark.skipif(sys.platform != "linux", reason="it forks")

# Each attempt is a fork, so that it costs no start-up. It is killed before a numbered step that touches the disk, or
# has no room for a file over a size. What it leaves is moved aside.
_ATTEMPTS = """
import json, os, resource, shutil, signal, sys
import arro3.core, duckdb, filelock, graphmind.workspace
import graphmind.memory.formats.importer, graphmind.memory.maintenance.archive
root, data, kept, name = sys.argv[1:5]
arguments, count = json.loads(sys.argv[5]), int(sys.argv[6])

def cut_short(step, room):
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
        graphmind.Workspace(root).call(name, **arguments)
    except graphmind.GraphmindError as error:
        print(error, flush=True)
        os._exit(0)
    os._exit(steps)

def attempt(label, step=0, room=None):
    for folder in (root, data):
        shutil.copytree(f"{folder}.first", folder)
    pid = os.fork() or cut_short(step, room)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    os.renames(root, f"{kept}/{label}/root"), os.rename(data, f"{kept}/{label}/data")
    return code

for folder in (root, data):
    os.rename(folder, f"{folder}.first")
steps = attempt("whole")
for step in sorted({1 + (at + 1) * steps // (count + 1) for at in range(count)}):
    assert attempt(f"kill-{step}", step=step) == -signal.SIGKILL
count = min(count, 30)
for at in range(count):
    assert attempt(f"full-{at}", room=int(20_000 * 30 ** (at / (count - 1)))) == 0
"""


def aftermaths(root, data, name, **arguments):
    """Yields once for each attempt, with the workspace and the user's data folder as that attempt left them."""
    kept = root.parent / "attempts"
    words = [root, data, kept, name, json.dumps(arguments), str(CRASHES)]
    done = subprocess.run([sys.executable, "-Pc", _ATTEMPTS, *words], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    errors = done.stdout.splitlines()
    assert errors and all("too large" in error and "damaged" not in error for error in errors), errors
    for attempt in kept.iterdir():
        (attempt / "root").rename(root), (attempt / "data").rename(data)
        yield attempt.name
        shutil.rmtree(root), shutil.rmtree(data)
