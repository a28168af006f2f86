"""Runs the MCP server, which offers the tools of `dispatch/tools.py` over stdin and stdout."""

from __future__ import annotations

import asyncio
import os
import re
import threading
import time
from typing import Any, TextIO

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from graphmind import __version__
from graphmind.base.cancellation import cancellable
from graphmind.base.errors import BusyError, UsageError
from graphmind.base.text import MARK_UNDECODABLE
from graphmind.dispatch.checkouts import CHECKOUT, CHECKOUT_SCHEMA, Route, route, sibling_checkouts
from graphmind.dispatch.session import Session
from graphmind.dispatch.tools import INSTRUCTIONS, tools
from graphmind.frontends.json_protocol import MAX_REQUEST_BYTES, TOO_LARGE, as_graphmind_error
from graphmind.index.context import Caller
from graphmind.render.budget import as_json

# A slow call reports its progress this often.
_PROGRESS_SECONDS = 0.5
# Each open checkout holds an index in memory and watches its folders, so only a few stay open at once.
_MAX_OTHER_CHECKOUTS = 4
_NOT_JSON = re.compile(r"Invalid JSON: [^\[]*\w")


class _Checkout:
    """Holds the session of one git checkout, and starts to load its index at once."""

    def __init__(self, session: Session) -> None:
        self.session, self.stage = session, "starting"
        session.index_manager.progress = self._record_progress
        self._loader = session.load_in_background()

    def _record_progress(self, stage: str, done: int, total: int) -> None:
        self.stage = f"{stage}, {done:,} of {total:,}" if total > 1 else stage

    def wait_until_loaded(self, seconds: float) -> None:
        """Wait for the first indexing to finish. If it takes too long, raise an error that reports the progress.

        The wait is limited because MCP clients give up on a call after a minute.
        """
        self._loader.join(seconds)
        if self._loader.is_alive():
            raise BusyError(f"No answer yet: the workspace is still being indexed ({self.stage}). Ask again shortly.")
        self.stage = "working"


class ToolHandlers:
    def __init__(self, session: Session, caller: Caller, wait_seconds: float) -> None:
        self._session, self._caller, self._wait_seconds = session, caller, wait_seconds
        self._own_checkout: _Checkout | None = None
        self._other_checkouts: dict[str, _Checkout] = {}  # The most recently used comes last.

    def _checkout(self, root: str) -> _Checkout:
        """Return a checkout, and open it if needed.

        Call this only after the MCP handshake, because opening a checkout would delay the handshake.
        """
        if root == self._session.root:
            self._own_checkout = self._own_checkout or _Checkout(self._session)
            return self._own_checkout
        checkout = self._other_checkouts.pop(root, None) or _Checkout(Session(root, resident=True))
        self._other_checkouts[root] = checkout
        if len(self._other_checkouts) > _MAX_OTHER_CHECKOUTS:
            oldest = self._other_checkouts.pop(next(iter(self._other_checkouts)))
            # Closing waits for any call that is still running, so it is done in a thread.
            threading.Thread(target=oldest.session.close, daemon=True).start()
        return checkout

    async def list_tools(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        root = self._session.root
        self._checkout(root)  # This starts the indexing.
        # Every tool accepts the argument `checkout`. To save tokens, it is listed only if other checkouts exist.
        extra = {CHECKOUT: CHECKOUT_SCHEMA} if sibling_checkouts(root) else {}
        listed = []
        for name, description, schema, read_only in tools():
            # With --allow-commands, `seek` and `call` can run any shell command.
            is_read_only = read_only and not (name in ("seek", "call") and self._caller.allow_commands)
            hints = types.ToolAnnotations(read_only_hint=is_read_only, open_world_hint=self._caller.allow_urls)
            schema = {**schema, "properties": schema["properties"] | extra}
            listed.append(types.Tool(name=name, description=description, input_schema=schema, annotations=hints))
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        remark = ""
        try:
            if len(msgspec.json.encode(params.arguments)) > MAX_REQUEST_BYTES:
                raise UsageError(TOO_LARGE)
            call = route(self._session.root, params.name, params.arguments or {})
            remark = call.aside  # This says which checkout answers.
            text = await self._answer(context, call)
        except Exception as error:
            return _result(f"{as_graphmind_error(error)}\n{remark}".rstrip(), is_error=True)
        # Some formats, such as a list of commands, have no place for a remark. The remark is then sent separately.
        is_in_text = remark in text or as_json(remark)[1:-1] in text
        return _result(text) if is_in_text else _result(text, remark)

    async def _answer(self, context: ServerRequestContext[Any], call: Route) -> str:
        checkout, abandoned = self._checkout(call.root), threading.Event()

        def answer() -> str:
            checkout.wait_until_loaded(self._wait_seconds)
            with cancellable(abandoned.is_set):
                return checkout.session.answer(call.name, call.arguments, self._caller, aside=call.aside).text

        reporting = asyncio.ensure_future(_report_progress(context, checkout))
        try:
            return await anyio.to_thread.run_sync(answer, abandon_on_cancel=True)
        finally:
            # If the client cancelled the call or left, the call's thread is still running, and this tells it to stop.
            abandoned.set()
            reporting.cancel()


def _result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts], is_error=is_error
    )


async def _report_progress(context: ServerRequestContext[Any], checkout: _Checkout) -> None:
    """Report progress until cancelled. MCP needs a number that only rises, so the elapsed seconds are sent."""
    started = time.monotonic()
    while True:
        await anyio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(round(time.monotonic() - started, 1), None, checkout.stage)


def _take_stdin() -> TextIO:
    """Return the client's messages as a stream in which bytes that are not UTF-8 are marked.

    A line with such a mark is refused later. The MCP SDK's own reader would silently replace those bytes, and a damaged
    note could be stored.
    """
    descriptor = os.dup(0)
    # A shell command started by a call inherits stdin, and must not be able to read the client's messages.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return open(descriptor, encoding="utf-8", errors=MARK_UNDECODABLE, closefd=False)


def serve_mcp(session: Session, caller: Caller, wait_seconds: float) -> None:
    """Serve until the client closes the connection or exits."""
    handlers = ToolHandlers(session, caller, wait_seconds)
    server: Server[Any] = Server(
        "graphmind",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )

    async def run() -> None:
        valid_messages, messages = anyio.create_memory_object_stream[SessionMessage | Exception]()

        async def relay() -> None:
            """Pass messages on, but answer a line that is not JSON with an error. The SDK would ignore it."""
            async with valid_messages:
                async for message in incoming:
                    if isinstance(message, Exception) and (cause := _NOT_JSON.search(str(message))):
                        error = types.ErrorData(code=types.PARSE_ERROR, message=cause[0])
                        await outgoing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error)))
                    else:
                        await valid_messages.send(message)

        async with (
            stdio_server(anyio.wrap_file(_take_stdin())) as (incoming, outgoing),
            anyio.create_task_group() as group,
        ):
            group.start_soon(relay)
            await server.run(messages, outgoing, server.create_initialization_options())

    anyio.run(run)
