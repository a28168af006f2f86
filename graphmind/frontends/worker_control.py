"""Starts, inspects and stops the warm worker."""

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

_START_SECONDS = 60


def status(root: str) -> dict[str, Any]:
    reply = client.ask(root, "status")
    return json.loads(reply[2]) if reply and reply[0] == client.ANSWERED else {"running": False, "workspace": root}


def spawn(root: str, idle_seconds: float | None = None) -> bool:
    """Have a worker of this version running. Of several that start at once, one stays."""
    if client.socket_path(root, create=True) is None:
        return False
    if status(root)["running"]:
        return True
    command = [*python_command("graphmind.frontends.worker"), root, str(idle_seconds or "")]
    null = subprocess.DEVNULL
    # Inside a git hook it names the index of one commit, which the worker outlives.
    environment = {name: value for name, value in os.environ.items() if name != "GIT_INDEX_FILE"}
    child = subprocess.Popen(
        command, stdin=null, stdout=null, stderr=null, cwd="/", env=environment, start_new_session=True
    )
    deadline = time.monotonic() + _START_SECONDS
    while not (running := bool(status(root)["running"])) and child.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)
    if not running:
        child.kill()
    return running or bool(status(root)["running"])


def stop(root: str) -> bool:
    """Return once the worker has gone, and say whether there was one."""
    reply = client.ask(root, "stop")
    if reply is None or sys.platform == "win32":
        return False
    with suppress(OSError):
        for _ in range(100):
            os.kill(json.loads(reply[2])["pid"], 0)
            time.sleep(0.01)
    return True
