"""Runs an operation for a hook: in the warm worker, in the hook's own process, or in a detached one."""

from __future__ import annotations

import json
import os
import sys

from graphmind.frontends import worker_client as client

# A hook waits only this long for a locked memory, and then says nothing.
_LOCK_SECONDS = "2"


def run_operation(root: str, operation: str, **arguments: object) -> str:
    """Return the answer as text, or "" if nothing was found. The worker answers if it is free."""
    arguments["format"] = "text"
    reply = client.ask(root, "answer", operation, json.dumps(arguments))
    if reply and reply[0] == client.ANSWERED:
        _, exit_code, output = reply
        return "" if exit_code else output.decode().strip()
    if reply and reply[0] == client.OUTDATED:
        run_detached(root, 0, "warm", "start")
    from graphmind.dispatch.session import Session
    from graphmind.index.context import Caller

    os.environ["GRAPHMIND_LOCK_TIMEOUT"] = _LOCK_SECONDS
    session = Session(root)
    answer = session.answer(operation, arguments, Caller(root, allow_commands=False, allow_urls=False))
    return "" if answer.code else f"{session.notice()}\n{answer.text}".strip()


def run_detached(root: str, seconds: float, *words: str) -> None:
    """Start a graphmind command, and wait at most `seconds` for it. The command survives if the hook is killed."""
    import subprocess
    from contextlib import suppress

    command, null = [sys.executable, "-P", "-m", "graphmind", "-C", root, *words], subprocess.DEVNULL
    # Windows has no `start_new_session`. Giving the child its own hidden console has the same effect.
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    child = subprocess.Popen(
        command, stdin=null, stdout=null, stderr=null, cwd=root, start_new_session=True, creationflags=flags
    )
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
