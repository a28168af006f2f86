"""How a hook has an operation run."""

from __future__ import annotations

import json
import os
import sys

from graphmind.frontends import worker_client as client

# A hook would sooner say nothing than wait for the memory.
_LOCK_SECONDS = "2"


def ask(root: str, operation: str, **arguments: object) -> str:
    """The answer as text, from the worker if it is free and otherwise from this process. Empty if there is none."""
    arguments["format"] = "text"
    reply = client.ask(root, "answer", operation, json.dumps(arguments))
    if reply and reply[0] == client.ANSWERED:
        return "" if reply[1] else reply[2].decode().strip()
    if reply and reply[0] == client.OUTDATED:
        detach(root, 0, "warm", "start")
    from graphmind.dispatch.session import Session
    from graphmind.index.context import Caller

    os.environ["GRAPHMIND_LOCK_TIMEOUT"] = _LOCK_SECONDS
    session = Session(root)
    answer = session.answer(operation, arguments, Caller(root, commands=False, urls=False))
    return "" if answer.code else f"{session.notice()}\n{answer.text}".strip()


def detach(root: str, seconds: float, *words: str) -> None:
    """Run a command, and wait only so long. It goes on even if the host then kills the hook."""
    import subprocess
    from contextlib import suppress

    command, null = [sys.executable, "-P", "-m", "graphmind", "-C", root, *words], subprocess.DEVNULL
    # On Windows a console of its own does what a new session does elsewhere.
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    child = subprocess.Popen(
        command, stdin=null, stdout=null, stderr=null, cwd=root, start_new_session=True, creationflags=flags
    )
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
