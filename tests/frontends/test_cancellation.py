"""A call whose client has cancelled it, or has gone, writes nothing."""

import json
import re
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import anyio
import psutil
import pytest
from filelock import FileLock, ReadWriteLock

from graphmind.base.cancellation import CancelledCallError, cancellable
from graphmind.memory.store import Transaction
from tests.frontends.doors import mcp_client, piped, worker
from tests.processes import command, result, wait_until

# Long enough for a request to reach the lock, or for its cancellation to reach the server.
SETTLE_SECONDS = 0.4


@pytest.fixture
def workspace(project):
    workspace = project("=== kiln.py\ndef fire(): ...")
    workspace.call("memory.add", text="Kept", symbols=["fire"])
    return workspace


def notes(workspace):
    return sorted(note["text"] for note in workspace.call("memory.list")["results"])


@contextmanager
def memory_locked(workspace):
    with closing(ReadWriteLock(workspace.path / ".graphmind/memory.lock", is_singleton=False)) as lock:
        # A reader lets a call get as far as its write.
        lock.acquire_read()
        yield


@contextmanager
def index_being_updated(workspace):
    with FileLock(workspace.path / ".graphmind/update.lock"):
        with (workspace.path / "kiln.py").open("a") as file:
            file.write("\ndef cool(): ...\n")
        yield


def test_a_call_that_is_cancelled_in_its_transaction_is_rolled_back(workspace, monkeypatch):
    written, put = [], Transaction.put
    monkeypatch.setattr(Transaction, "put", lambda *arguments: written.append(1) or put(*arguments))
    with cancellable(lambda: bool(written)), pytest.raises(CancelledCallError):
        workspace.call("memory.add", text="Cancelled")
    workspace.call("memory.add", text="Later")
    assert notes(workspace) == ["Kept", "Later"]


def test_mcp_cancellation_stops_a_write_wherever_it_waits(workspace):
    async def session():
        async with mcp_client(workspace.path) as client:
            await client.call_tool("definition", {"name": "fire"})
            for obstacle in (memory_locked, index_being_updated):
                with obstacle(workspace):
                    with anyio.move_on_after(SETTLE_SECONDS) as scope:
                        async with anyio.create_task_group() as group:
                            # One waits for the lock, and the other behind it.
                            for text in ("The glaze cracks", "Shelves sag"):
                                group.start_soon(client.call_tool, "remember", {"text": text, "symbols": ["fire"]})
                    assert scope.cancelled_caught
                    await anyio.sleep(SETTLE_SECONDS)
                assert not (await client.call_tool("definition", {"name": "fire"})).is_error
            assert not (await client.call_tool("remember", {"text": "Later"})).is_error

    anyio.run(session)
    assert notes(workspace) == ["Kept", "Later"]


def test_an_http_client_that_hangs_up_writes_nothing(workspace):
    words = command(workspace.path, "serve", "--http", "--port", "0", "--token", "t")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        port = int(re.search(r":(\d+)", server.stderr.readline())[1])

        def add(text):
            body = json.dumps({"method": "memory.add", "params": {"text": text}})
            head = f"POST / HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer t\r\nContent-Length: {len(body)}"
            connection = socket.create_connection(("127.0.0.1", port), 60)
            connection.sendall(f"{head}\r\n\r\n{body}".encode())
            return connection

        try:
            with add("First") as connection:
                assert b"200 OK" in connection.recv(100)
            with memory_locked(workspace):
                with add("Cancelled"):
                    time.sleep(SETTLE_SECONDS)
                time.sleep(SETTLE_SECONDS)
            with add("Later") as connection:
                assert b"200 OK" in connection.recv(100)
        finally:
            server.kill()
    assert notes(workspace) == ["First", "Kept", "Later"]


def test_a_line_server_whose_reader_has_gone_writes_nothing(workspace):
    with piped(workspace.path, "serve") as (server, exchange):
        assert "result" in exchange({"method": "memory.list"})
        with memory_locked(workspace):
            exchange({"method": "memory.add", "params": {"text": "Cancelled"}}, reply=False)
            time.sleep(SETTLE_SECONDS)
            server.stdout.close()
        server.wait(60)
    assert notes(workspace) == ["Kept"]


def test_ctrl_c_on_a_warm_command_writes_nothing(workspace):
    root = workspace.path
    with worker(root):
        with memory_locked(workspace):
            words = command(root, "--warm", "required", "memory", "add", "Cancelled")
            restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
            with subprocess.Popen(words, preexec_fn=restore_ctrl_c) as client:
                wait_until(lambda: psutil.Process(client.pid).net_connections("unix"))
                time.sleep(SETTLE_SECONDS)
                client.send_signal(signal.SIGINT)
            assert client.returncode == 130
        result(root, "memory", "add", "Later")
    assert notes(workspace) == ["Kept", "Later"]
