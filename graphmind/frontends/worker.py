"""Runs the warm worker: a background process that keeps a workspace loaded and answers `worker_client.py`.

The worker only makes commands faster. Whenever it cannot answer, the client runs the command itself ("cold").
"""

from __future__ import annotations

import marshal
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from graphmind import __version__
from graphmind.base.cancellation import cancellable
from graphmind.base.installation import was_upgraded
from graphmind.dispatch.session import Session
from graphmind.dispatch.tools import parse_json_object
from graphmind.frontends import cli
from graphmind.frontends import worker_client as client
from graphmind.frontends.invocation import Invocation
from graphmind.frontends.json_protocol import MAX_REQUEST_BYTES
from graphmind.index.context import Caller
from graphmind.render.budget import as_json

# By default, the worker exits when it has not been asked anything for this long.
IDLE_SECONDS = 1800
# A request waits this long for a busy worker, and then runs cold. The action `run` is a command line. The action
# `answer` comes from a hook, which needs no index and so waits a shorter time.
_BUSY_SECONDS = {"run": 1, "answer": 0.1}


class Worker:
    def __init__(self, root: str, socket_path: str, idle_seconds: float) -> None:
        self._root, self._socket_path, self._idle_seconds = root, socket_path, idle_seconds
        self._identity = client.identity(root)
        self._session = Session(root, resident=True)
        self._started = self._last_asked = time.monotonic()
        self._answered = 0
        self._connections: set[socket.socket] = set()
        self._connections_lock = threading.Lock()

    def serve(self) -> NoReturn:
        Path(self._socket_path).unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self._socket_path)
        os.chmod(self._socket_path, 0o600)
        listener.listen(128)
        signal.signal(signal.SIGTERM, lambda *_: self._exit())
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        while True:
            threading.Thread(target=self._handle, args=(listener.accept()[0],), daemon=True).start()

    def _exit(self) -> NoReturn:
        """Exit at once. An interrupted update leaves the index unchanged, and waiting clients then run cold."""
        Path(self._socket_path).unlink(missing_ok=True)
        os._exit(0)

    def _send_heartbeats(self) -> None:
        """Tell waiting clients that the worker is alive, and exit when the worker is idle or its workspace is gone."""
        while True:
            time.sleep(min(client.HEARTBEAT_SECONDS, self._idle_seconds))
            with self._connections_lock:
                for connection in self._connections:
                    with suppress(OSError):
                        connection.send(b"\0", socket.MSG_DONTWAIT)
                idle = not self._connections and time.monotonic() - self._last_asked > self._idle_seconds
            if idle or not (os.path.isdir(self._root) and os.path.exists(self._socket_path)):
                self._exit()

    def _handle(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, EOFError, ValueError, TypeError):
            connection.settimeout(30)
            with connection.makefile("rb") as incoming:
                action, identity, details = marshal.loads(incoming.read(MAX_REQUEST_BYTES))
            client_root, client_installation, _ = identity
            if client_root != self._root:
                return
            _, own_installation, _ = self._identity
            outdated = client_installation != own_installation or was_upgraded()
            if outdated or action == "stop":
                # The socket is removed first, so that the client does not find this worker again.
                Path(self._socket_path).unlink(missing_ok=True)
                with suppress(OSError):
                    connection.sendall(marshal.dumps((client.OUTDATED, 0, self._status())))
                os._exit(0)
            with self._connections_lock:
                self._connections.add(connection)
            try:
                with cancellable(lambda: _has_disconnected(connection)):
                    reply = self._reply(action, identity, details)
            finally:
                with self._connections_lock:
                    self._connections.remove(connection)
            connection.sendall(marshal.dumps(reply))

    def _reply(self, action: str, identity: object, details: tuple[Any, ...]) -> tuple[int, int, bytes]:
        if action == "status":
            return client.ANSWERED, 0, self._status()
        if action in _BUSY_SECONDS and (identity != self._identity or not self._session.is_free(_BUSY_SECONDS[action])):
            return client.RUN_COLD, 0, b""
        try:
            if action == "load":
                cli.build_cli()
                self._session.load()
                return client.ANSWERED, 0, b""
            # A command fails here if it is invalid, or if it needs the client's own stdin or environment. The client
            # then runs it cold, so every error message comes from one place.
            text, code = self._run_command(*details) if action == "run" else self._answer_hook(*details)
        except Exception:
            return client.RUN_COLD, 0, b""
        finally:
            self._last_asked = time.monotonic()
        self._answered += 1
        return client.ANSWERED, code, text.encode(errors="replace")

    def _run_command(self, argv: list[str], folder: str, color: bool) -> tuple[str, int]:
        output: list[str] = []
        caller = Caller(folder, allow_commands=False, allow_urls=False)
        code = cli.execute(argv, Invocation(caller, output.append, color, session=self._session))
        return "".join(output), code

    def _answer_hook(self, operation: str, arguments: str) -> tuple[str, int]:
        """Run an operation for a hook, which has no command line to parse."""
        caller = Caller(self._root, allow_commands=False, allow_urls=False)
        answer = self._session.answer(operation, parse_json_object(arguments, "arguments"), caller)
        return f"{self._session.notice()}\n{answer.text}", answer.exit_code

    def _status(self) -> bytes:
        status = {
            "running": True,
            "workspace": self._root,
            "pid": os.getpid(),
            "version": __version__,
            "socket": self._socket_path,
            "watching": self._session.index_manager.watcher is not None,
            "answered": self._answered,
            "uptime_seconds": round(time.monotonic() - self._started),
            "idle_limit_seconds": self._idle_seconds,
        }
        return as_json(status).encode()


def _has_disconnected(connection: socket.socket) -> bool:
    """Say whether a client has gone, by trying to send it a byte.

    Reading from the socket would not show this, because a client closes its sending side after its request.
    """
    try:
        connection.send(b"\0", socket.MSG_DONTWAIT)
    except OSError:
        return True
    return False


def main() -> None:
    root, idle_seconds = sys.argv[1:]
    path = client.socket_path(root, create=True)
    assert path is not None
    # The lock ensures that only one worker runs. The socket cannot do that, because a killed worker leaves it behind.
    with suppress(Timeout), FileLock(path + ".lock", timeout=3, mode=0o600):
        Worker(root, path, float(idle_seconds or IDLE_SECONDS)).serve()
