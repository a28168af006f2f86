"""Reads one payload, prints one reply or none, and exits 0 in time, whatever happens."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time
from itertools import pairwise

from graphmind.frontends.hooks.events import committed, respond

MAX_PAYLOAD_BYTES = 64 * 2**20
INPUT_SECONDS = 3
# In all. The hosts are told to wait for ten.
DEADLINE_SECONDS = 8

_USAGE = """\
Usage: graphmind hook [--host HOST]

  Answer one event of an agent or editor. It reads a JSON object on stdin, and always exits 0.
  `graphmind install HOST` sets it up. GRAPHMIND_DEBUG=1 shows why a hook said nothing.
"""


def main(argv: list[str], directory: str | None) -> int:
    read: list[object] = []
    try:
        words = [part for word in argv for part in word.lower().split("=")]
        host = dict(pairwise(words)).get("--host", "")
        _thread.start_new_thread(_keep_time, (read,))
        if "--help" in words or "-h" in words:
            _write(_USAGE)
        elif host == "git":
            read.append(host)
            committed(directory, user="--user" in words)
        elif os.isatty(0):
            sys.stderr.write(_USAGE)
        else:
            read.append(payload := _read())
            reply = respond(payload, host, directory, user="--user" in words) if isinstance(payload, dict) else ""
            # From here the deadline must not cut the reply short.
            read.append(reply)
            _write(reply)
    except BaseException as error:
        if os.environ.get("GRAPHMIND_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
    return 0


def _keep_time(progress: list[object]) -> None:
    """Leaving at any moment is safe: a write to the memory applies whole or not at all."""
    time.sleep(INPUT_SECONDS)
    if progress:
        time.sleep(DEADLINE_SECONDS - INPUT_SECONDS)
    if len(progress) > 1:
        time.sleep(1)
    os._exit(0)


def _read() -> object:
    """Stops at the end of the object, since a host may keep the pipe open."""
    data = bytearray()
    while len(data) <= MAX_PAYLOAD_BYTES and (chunk := os.read(0, 2**20)):
        data += chunk
        if chunk.rstrip(b"\0 \t\r\n").endswith(b"}"):
            try:
                return _parsed(data)
            except ValueError:
                continue
    return _parsed(data) if len(data) <= MAX_PAYLOAD_BYTES else None


def _parsed(data: bytearray) -> object:
    return json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)


def _write(text: str) -> None:
    """Past Python's buffer, which would fail again at exit if the host has gone."""
    data = text.encode(errors="replace")
    # If it was closed from the start, its number may by now be some file's.
    while data and sys.stdout:
        data = data[os.write(1, data) :]
