"""`mcp`: the tools of `operations/tools.py`, over stdio."""

from __future__ import annotations

import re
import threading
import time
from functools import partial
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from graphmind import __version__
from graphmind.errors import BusyError, UsageError
from graphmind.frontends.wire import MAX_REQUEST_BYTES, TOO_LARGE, as_failure
from graphmind.operations.context import Caller
from graphmind.operations.session import Session
from graphmind.operations.tools import INSTRUCTIONS, tools

_PROGRESS_SECONDS = 0.5
_NOT_JSON = re.compile(r"Invalid JSON: [^\[]*\w")


class Tools:
    def __init__(self, session: Session, caller: Caller, wait_seconds: float) -> None:
        self._session, self._caller, self._wait_seconds = session, caller, wait_seconds
        self._loader: threading.Thread | None = None
        self._stage = "starting"
        session.keeper.progress = self._note

    def _note(self, stage: str, done: int, total: int) -> None:
        self._stage = f"{stage}, {done:,} of {total:,}" if total > 1 else stage

    def _begin(self) -> None:
        """Only after the handshake, which indexing must never delay."""
        self._loader = self._loader or self._session.load_in_background()

    async def listed(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        self._begin()
        listed = []
        for name, description, schema, read_only in tools():
            # `call` reaches whatever the server's flags allow.
            harmless = read_only and not (name in ("seek", "call") and self._caller.commands)
            hints = types.ToolAnnotations(read_only_hint=harmless, open_world_hint=self._caller.urls)
            listed.append(types.Tool(name=name, description=description, input_schema=schema, annotations=hints))
        return types.ListToolsResult(tools=listed)

    async def called(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        self._begin()
        async with anyio.create_task_group() as group:
            group.start_soon(self._report, context)
            try:
                text, failed = (
                    await anyio.to_thread.run_sync(partial(self._answer, params), abandon_on_cancel=True),
                    False,
                )
            except Exception as error:
                text, failed = str(as_failure(error)), True
            group.cancel_scope.cancel()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _answer(self, params: types.CallToolRequestParams) -> str:
        if len(msgspec.json.encode(params.arguments)) > MAX_REQUEST_BYTES:
            raise UsageError(TOO_LARGE)
        assert self._loader is not None
        # Hosts give up on a call after a minute, so before that the model is told how far the first index has got.
        self._loader.join(self._wait_seconds)
        if self._loader.is_alive():
            raise BusyError(f"No answer yet: the workspace is still being indexed ({self._stage}). Ask again shortly.")
        self._stage = "working"
        return self._session.answer(params.name, params.arguments or {}, self._caller).text

    async def _report(self, context: ServerRequestContext[Any]) -> None:
        """Progress must only ever rise, so it counts seconds and the message says the rest."""
        started = time.monotonic()
        while True:
            await anyio.sleep(_PROGRESS_SECONDS)
            await context.session.report_progress(round(time.monotonic() - started, 1), None, self._stage)


def serve_mcp(session: Session, caller: Caller, wait_seconds: float) -> None:
    """Returns when the client closes its end, however it ends."""
    handlers = Tools(session, caller, wait_seconds)
    server: Server[Any] = Server(
        "graphmind",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.listed,
        on_call_tool=handlers.called,
    )

    async def run() -> None:
        checked, messages = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def relay() -> None:
            """The SDK passes over a line that is not JSON in silence."""
            async with checked:
                async for message in incoming:
                    if isinstance(message, Exception) and (cause := _NOT_JSON.search(str(message))):
                        error = types.ErrorData(code=types.PARSE_ERROR, message=cause[0])
                        await outgoing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error)))
                    else:
                        await checked.send(message)

        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as group:
            group.start_soon(relay)
            await server.run(messages, outgoing, server.create_initialization_options())

    anyio.run(run)
