"""Runs an operation for a hook: in the background worker, in the hook's own process, or in a detached process."""

from __future__ import annotations

import json
import os
import sys

from graphmind.frontends import worker_client as client

# If another process has locked the memory, a hook waits only this long before it gives up.
_LOCK_SECONDS = "2"


def run_operation(root: str, operation: str, **arguments: object) -> str:
    """Return an operation's answer as text, or "" if it found nothing. The background worker is asked first."""
    arguments["format"] = "text"
    reply = client.ask(root, "answer", operation, json.dumps(arguments))
    outcome, exit_code, output = reply or (None, 0, b"")
    if outcome == client.ANSWERED:
        return "" if exit_code else output.decode().strip()
    if outcome == client.OUTDATED:
        # The worker ran another version of graphmind and is exiting, so start a new worker.
        run_detached(root, 0, "warm", "start")
    from graphmind.dispatch.session import Session
    from graphmind.index.context import Caller

    os.environ["GRAPHMIND_LOCK_TIMEOUT"] = _LOCK_SECONDS
    session = Session(root)
    answer = session.answer(operation, arguments, Caller(root, allow_commands=False, allow_urls=False))
    return "" if answer.exit_code else f"{session.notice()}\n{answer.text}".strip()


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
