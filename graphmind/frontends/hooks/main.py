"""Runs `graphmind hook`, which reads one JSON payload from an agent or editor (the host) and may print a reply.

Whatever happens, the hook exits with code 0 before the host's timeout.
"""

from __future__ import annotations

import _thread
import json
import os
import sys
import time
from itertools import pairwise

from graphmind.frontends.hooks.events import propose_last_commit, respond

# A payload can hold a tool's whole output.
MAX_PAYLOAD_BYTES = 64 * 2**20
# The hook exits if the payload has not arrived within this time.
INPUT_SECONDS = 3
# The whole run may take this long. The hosts are told to wait for ten seconds.
DEADLINE_SECONDS = 8

_USAGE = """\
Usage: graphmind hook [--host HOST]

  Handle one event from an agent or editor. It reads a JSON object on stdin, and always exits 0.
  `graphmind install HOST` sets it up. GRAPHMIND_DEBUG=1 shows why a hook said nothing.
"""


class _Progress:
    """Tells the thread that enforces the deadline how far the hook has got."""

    has_input = False
    has_reply = False


def main(argv: list[str], directory: str | None) -> int:
    progress = _Progress()
    try:
        words = [part for word in argv for part in word.lower().split("=")]
        host = dict(pairwise(words)).get("--host", "")
        _thread.start_new_thread(_enforce_deadline, (progress,))
        if "--help" in words or "-h" in words:
            _write(_USAGE)
        elif host == "git":
            progress.has_input = True
            propose_last_commit(directory, user="--user" in words)
        elif os.isatty(0):
            sys.stderr.write(_USAGE)
        else:
            payload = _read_payload()
            progress.has_input = True
            reply = respond(payload, host, directory, user="--user" in words) if isinstance(payload, dict) else ""
            # This gives the hook one more second, so that the deadline does not cut the reply short.
            progress.has_reply = True
            _write(reply)
    except BaseException as error:
        if os.environ.get("GRAPHMIND_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
    return 0


def _enforce_deadline(progress: _Progress) -> None:
    """End the process when its time is up. Exiting at any moment is safe, because writes to the memory are atomic."""
    time.sleep(INPUT_SECONDS)
    if progress.has_input:
        time.sleep(DEADLINE_SECONDS - INPUT_SECONDS)
    if progress.has_reply:
        time.sleep(1)
    os._exit(0)


def _read_payload() -> object:
    """Read JSON from stdin. Reading stops at the end of the object, since a host may keep the pipe open."""
    data = bytearray()
    while len(data) <= MAX_PAYLOAD_BYTES and (chunk := os.read(0, 2**20)):
        data += chunk
        if chunk.rstrip(b"\0 \t\r\n").endswith(b"}"):
            try:
                return _parse(data)
            except ValueError:
                continue
    return _parse(data) if len(data) <= MAX_PAYLOAD_BYTES else None


def _parse(data: bytearray) -> object:
    return json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)


def _write(text: str) -> None:
    """Write to stdout without buffering. If the host has gone, text left in a buffer would cause an error at exit."""
    data = text.encode(errors="replace")
    # If stdout was closed from the start, descriptor 1 may by now belong to some other file.
    while data and sys.stdout:
        data = data[os.write(1, data) :]
