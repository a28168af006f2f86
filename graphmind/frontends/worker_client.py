"""Sends requests to the warm worker, the background process that keeps a workspace loaded.

When the worker answers, starting Python is most of a command's time, so this module imports almost nothing.
"""

from __future__ import annotations

import _socket
import marshal
import os
import stat
import sys
import zlib

from graphmind.base.environment import VARIABLES

# These are the outcomes of a request. RUN_COLD tells the client to run the command itself. OUTDATED means that the
# worker is exiting, because it runs another version or was told to stop.
ANSWERED, RUN_COLD, OUTDATED = range(3)
# A worker answers in milliseconds unless it is indexing. While it works, it sends a NUL byte this often, to show
# that it is alive.
HEARTBEAT_SECONDS = 1

# A worker that has sent nothing for this long counts as dead.
_TIMEOUT_SECONDS = 10
# Depending on the system, a socket's path may have at most 104 to 108 bytes.
_MAX_SOCKET_PATH = 100
# These environment variables can change an answer, so they must be the same for the worker and its client.
_SETTING_PREFIXES = ("GRAPHMIND_", "HF_", "OLLAMA_", "OPENAI_")
# HOME sets the default folders, TZ says what a bare date means, and git sets GIT_INDEX_FILE for its hooks.
_SETTINGS = frozenset((*VARIABLES, "HOME", "TZ", "GIT_INDEX_FILE"))


def socket_path(root: str, *, create: bool = False) -> str | None:
    """Return the path of a workspace's socket, in a folder that only this user can enter.

    Return None on Windows, or if there is no such folder.
    """
    if sys.platform == "win32":
        return None
    data, user = os.fsencode(root), os.getuid()
    for base in (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR"), "/tmp"):
        folder = f"{base}/graphmind-{user}"
        path = f"{folder}/{zlib.crc32(data):08x}{zlib.adler32(data):08x}.sock"
        if not base or len(os.fsencode(path)) > _MAX_SOCKET_PATH or not os.access(base, os.W_OK):
            continue
        try:
            if create:
                os.makedirs(folder, 0o700, exist_ok=True)
            status = os.lstat(folder)
        except OSError:
            return None
        is_private = stat.S_ISDIR(status.st_mode) and status.st_uid == user and not status.st_mode & 0o077
        return path if is_private else None
    return None


def identity(root: str) -> tuple[str, str, list[tuple[str, str]]]:
    """Return this process's workspace, installation folder and settings.

    A worker answers a client only if both have the same identity.
    """
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if (name in _SETTINGS or name.startswith(_SETTING_PREFIXES)) and name != "GRAPHMIND_WORKSPACE"
    )
    return root, os.path.dirname(os.path.dirname(os.path.abspath(__file__))), settings


def ask(root: str, action: str, *details: list[str] | str | bool) -> tuple[int, int, bytes] | None:
    """Send a request, and return the outcome, the exit code and the output. Return None if no worker answers."""
    path = socket_path(root)
    if path is None:
        return None
    try:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(_TIMEOUT_SECONDS)
            connection.connect(path)
            connection.sendall(marshal.dumps((action, identity(root), details)))
            connection.shutdown(_socket.SHUT_WR)
            reply = b"".join(iter(lambda: connection.recv(2**20), b""))
        finally:
            connection.close()
        answer: tuple[int, int, bytes] = marshal.loads(reply.lstrip(b"\0"))
    except (OSError, EOFError, ValueError):
        return None
    return answer
