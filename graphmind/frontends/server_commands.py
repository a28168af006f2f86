"""Defines the commands that keep a process running: `mcp`, `serve`, `batch` and `warm`."""

from __future__ import annotations

import io
import secrets
import sys
from contextlib import ExitStack
from typing import Annotated, Literal, cast

import typer

from graphmind.base.errors import UsageError
from graphmind.frontends import json_protocol
from graphmind.frontends import worker_client as client
from graphmind.frontends.invocation import Invocation
from graphmind.index.context import Caller
from graphmind.render.budget import as_json

AllowOutside = Annotated[bool, typer.Option("--allow-outside", help="Let requests name paths outside the workspace.")]
AllowCommands = Annotated[bool, typer.Option("--allow-commands", help="Let requests run shell commands.")]
AllowUrls = Annotated[bool, typer.Option("--allow-urls", help="Let requests fetch URLs.")]


def _stdin() -> io.BufferedIOBase:
    return cast(io.BufferedIOBase, sys.stdin.buffer)


def mcp(
    context: typer.Context,
    allow_outside: AllowOutside = False,
    allow_commands: AllowCommands = False,
    allow_urls: AllowUrls = False,
    wait: Annotated[
        float, typer.Option(min=0, max=86400, help="Let a call wait this many seconds for the first index.")
    ] = 45,
) -> None:
    """Run the MCP server for an agent, on stdin and stdout."""
    from graphmind.frontends.mcp import serve_mcp

    serve_mcp(context.obj.new_session(resident=True), Caller("", allow_outside, allow_commands, allow_urls), wait)


def serve(
    context: typer.Context,
    http: Annotated[bool, typer.Option("--http", help="Listen on 127.0.0.1 rather than on stdio.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Listen on this port; 0 takes a free port.")] = 17317,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="GRAPHMIND_TOKEN", help="Require this bearer token. By default, one is generated and printed."
        ),
    ] = None,
    allow_outside: AllowOutside = False,
    allow_commands: AllowCommands = False,
    allow_urls: AllowUrls = False,
) -> None:
    """Answer JSON requests from stdin or over HTTP. A request is one line of {"id", "method", "params"}."""
    invocation: Invocation = context.obj
    session, caller = invocation.new_session(resident=True), Caller("", allow_outside, allow_commands, allow_urls)
    if not http:
        json_protocol.serve_lines(json_protocol.session_handler(session, caller), _stdin(), invocation.write)
        return
    from graphmind.frontends.http import authenticated_service, serve_http

    given_token = (token or "").strip()
    secret = given_token or secrets.token_urlsafe(24)

    def listening(address: str) -> None:
        token_note = "" if given_token else f" with token {secret}"
        print(f"graphmind: serving {address}{token_note}", file=sys.stderr, flush=True)
        session.load_in_background()

    serve_http(authenticated_service(json_protocol.session_handler(session, caller), secret), port, listening)


def batch(
    context: typer.Context,
    jsonl: Annotated[str, typer.Option(metavar="FILE|-", help='Read rows of {"tool", "arguments"}.')],
    stream: Annotated[bool, typer.Option("--stream", help="Print each row as soon as it is answered.")] = False,
    continue_on_error: Annotated[bool, typer.Option("--continue-on-error", help="Go on after a row fails.")] = False,
) -> None:
    """Run many operations in one process."""
    invocation: Invocation = context.obj
    with ExitStack() as stack:
        try:
            rows = _stdin() if jsonl == "-" else stack.enter_context(open(jsonl, "rb"))
        except OSError as error:
            raise UsageError(f"{jsonl}: {error.strerror}") from None
        session = stack.enter_context(invocation.open_session(resident=True))
        for row, failure in json_protocol.batch(session, Caller(invocation.caller.folder), rows):
            if stream:
                invocation.write(row)
            else:
                sys.stdout.buffer.write(row.encode())
            if failure and not continue_on_error:
                print(f"graphmind: stopped at a failed row: {failure}", file=sys.stderr)
                raise typer.Exit(failure.exit_code)


def warm(
    context: typer.Context,
    action: Annotated[Literal["start", "status", "stop"], typer.Argument()],
    idle: Annotated[
        float | None, typer.Option(min=0.1, help="Exit after this many idle seconds; 1800 by default.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, like --format json.")] = False,
    format_: Annotated[
        Literal["text", "json"], typer.Option("--format", help="Print the answer in this format.")
    ] = "text",
) -> None:
    """Start or stop a background worker, which lets commands answer in milliseconds."""
    from graphmind.frontends import worker_control as worker

    invocation: Invocation = context.obj
    root, message = invocation.root, "no worker is running"
    if action == "start":
        # The index is built here rather than in the worker, so that the user sees the progress and any refusal.
        with invocation.open_session() as session:
            session.call("index", {}, invocation.caller)
        if worker.spawn(root, idle):
            client.ask(root, "load")
        else:
            message = "no private socket can be made here, so commands will run without a worker"
    elif action == "stop" and worker.stop(root):
        message = "stopped"
    status = worker.status(root)
    if status["running"]:
        message = (
            f"worker {status['pid']} serves {root}: {status['answered']:,} answered in {status['uptime_seconds']:,} s"
        )
    invocation.write((as_json(status) if json or format_ == "json" else message) + "\n")
    raise typer.Exit(0 if status["running"] or action == "stop" else 1)
