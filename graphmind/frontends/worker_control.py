"""Starts, inspects and stops the warm worker, the background process that keeps a workspace loaded."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from graphmind.frontends import worker_client as client
from graphmind.index.pool import python_command

# A new worker is killed if it has not answered within this time. Starting usually takes under a second.
_START_SECONDS = 60


def status(root: str) -> dict[str, Any]:
    reply = client.ask(root, "status")
    outcome, _, output = reply or (None, 0, b"")
    return json.loads(output) if outcome == client.ANSWERED else {"running": False, "workspace": root}


def spawn(root: str, idle_seconds: float | None = None) -> bool:
    """Start a worker if none is running, and say whether a worker is running afterwards.

    If several workers start at once, all but one exit.
    """
    if client.socket_path(root, create=True) is None:
        return False
    if status(root)["running"]:
        return True
    command = [*python_command("graphmind.frontends.worker"), root, str(idle_seconds or "")]
    null = subprocess.DEVNULL
    # Inside a git hook, GIT_INDEX_FILE names git's index for the commit in progress. The worker outlives that commit,
    # so it must not inherit the variable.
    environment = {name: value for name, value in os.environ.items() if name != "GIT_INDEX_FILE"}
    child = subprocess.Popen(
        command, stdin=null, stdout=null, stderr=null, cwd="/", env=environment, start_new_session=True
    )
    deadline = time.monotonic() + _START_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        if status(root)["running"]:
            return True
        time.sleep(0.02)
    child.kill()
    return bool(status(root)["running"])


def stop(root: str) -> bool:
    """Stop the worker, and wait up to a second for it to exit. Return False if no worker was running."""
    reply = client.ask(root, "stop")
    if reply is None or sys.platform == "win32":
        return False
    _, _, output = reply
    pid = json.loads(output)["pid"]
    # Signal 0 only checks that the process exists, and raises once the process has gone.
    with suppress(OSError):
        for _ in range(100):
            os.kill(pid, 0)
            time.sleep(0.01)
    return True
