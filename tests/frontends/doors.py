"""Clients for the servers."""

import http.client
import json
import os
import re
import subprocess
from contextlib import contextmanager

from mcp import Client, StdioServerParameters

from tests.processes import command, run


def mcp_client(root, *flags, **options):
    program, *words = command(root, "mcp", *flags)
    return Client(StdioServerParameters(command=program, args=words, env=dict(os.environ)), **options)


@contextmanager
def piped(root, *words):
    """Yields the process, and a function that sends it a line and reads one back."""
    with subprocess.Popen(
        command(root, *words), stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:

        def exchange(request, *, reply=True):
            server.stdin.write((request if isinstance(request, str) else json.dumps(request)) + "\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline()) if reply else None

        try:
            yield server, exchange
        finally:
            server.kill()


@contextmanager
def raw_mcp(root):
    with piped(root, "mcp") as (server, exchange):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        assert "result" in exchange({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        exchange({"jsonrpc": "2.0", "method": "notifications/initialized"}, reply=False)
        yield server, exchange


def tool_call(name, /, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@contextmanager
def http_server(root, *flags):
    """Yields a function that makes a request, with the token unless told otherwise."""
    with subprocess.Popen(
        command(root, "serve", "--http", "--port", "0", *flags), stderr=subprocess.PIPE, text=True
    ) as server:
        port, token = re.search(r"127\.0\.0\.1:(\d+) with token (\S+)", server.stderr.readline()).groups()

        def request(body=None, method="POST", path="/", **headers):
            connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=60)
            headers = {"Authorization": f"Bearer {token}"} | {
                name.replace("_", "-"): header_value for name, header_value in headers.items()
            }
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            with connection.getresponse() as response:
                answer = response.status, json.load(response)
            connection.close()
            return answer

        try:
            yield request
        finally:
            server.kill()


@contextmanager
def worker(root, *flags):
    started = run(root, "warm", "start", "--json", *flags)
    try:
        assert started.returncode == 0, started
        yield json.loads(started.stdout)
    finally:
        run(root, "warm", "stop")
