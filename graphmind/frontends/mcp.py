"""`mcp`: the tools of `dispatch/tools.py`, over stdio."""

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
from graphmind.dispatch.checkouts import CHECKOUT, CHECKOUT_SCHEMA, Route, route, worktrees_beside
from graphmind.dispatch.session import Session
from graphmind.dispatch.tools import INSTRUCTIONS, tools
from graphmind.frontends.json_protocol import MAX_REQUEST_BYTES, TOO_LARGE, as_failure
from graphmind.index.context import Caller
from graphmind.render.budget import as_json

_PROGRESS_SECONDS = 0.5
# Each holds an index in memory, and watches its folders. One that was let go is loaded again when it is asked about.
_MAX_OTHER_CHECKOUTS = 4
_NOT_JSON = re.compile(r"Invalid JSON: [^\[]*\w")


class _Checkout:
    """One checkout's session, which starts to load at once."""

    def __init__(self, session: Session) -> None:
        self.session, self.stage = session, "starting"
        session.index_manager.progress = self._note
        self._loader = session.load_in_background()

    def _note(self, stage: str, done: int, total: int) -> None:
        self.stage = f"{stage}, {done:,} of {total:,}" if total > 1 else stage

    def wait_until_loaded(self, seconds: float) -> None:
        """Hosts give up on a call after a minute, so before that the model is told how far the first index has got."""
        self._loader.join(seconds)
        if self._loader.is_alive():
            raise BusyError(f"No answer yet: the workspace is still being indexed ({self.stage}). Ask again shortly.")
        self.stage = "working"


class Tools:
    def __init__(self, session: Session, caller: Caller, wait_seconds: float) -> None:
        self._session, self._caller, self._wait_seconds = session, caller, wait_seconds
        self._own: _Checkout | None = None
        self._others: dict[str, _Checkout] = {}  # The one that was used last comes last.

    def _checkout(self, root: str) -> _Checkout:
        """Only after the handshake, which indexing must never delay."""
        if root == self._session.root:
            self._own = self._own or _Checkout(self._session)
            return self._own
        self._others[root] = self._others.pop(root) if root in self._others else _Checkout(Session(root, resident=True))
        if len(self._others) > _MAX_OTHER_CHECKOUTS:
            oldest = self._others.pop(next(iter(self._others)))
            # Closing waits for the call that it may still be answering.
            threading.Thread(target=oldest.session.close, daemon=True).start()
        return self._others[root]

    async def listed(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        self._checkout(root := self._session.root)
        # Every tool always takes it. It is worth its tokens only where there is another checkout to name.
        extra = {CHECKOUT: CHECKOUT_SCHEMA} if worktrees_beside(root) else {}
        listed = []
        for name, description, schema, read_only in tools():
            # `call` reaches whatever the server's flags allow.
            harmless = read_only and not (name in ("seek", "call") and self._caller.commands)
            hints = types.ToolAnnotations(read_only_hint=harmless, open_world_hint=self._caller.urls)
            schema = {**schema, "properties": schema["properties"] | extra}
            listed.append(types.Tool(name=name, description=description, input_schema=schema, annotations=hints))
        return types.ListToolsResult(tools=listed)

    async def called(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        aside = ""
        try:
            if len(msgspec.json.encode(params.arguments)) > MAX_REQUEST_BYTES:
                raise UsageError(TOO_LARGE)
            routed = route(self._session.root, params.name, params.arguments or {})
            aside = routed.aside
            text = await self._answer(context, routed)
        except Exception as error:
            return _result(f"{as_failure(error)}\n{aside}".rstrip(), is_error=True)
        # A format such as a list of commands has no place for a remark.
        is_said = aside in text or as_json(aside)[1:-1] in text
        return _result(text) if is_said else _result(text, aside)

    async def _answer(self, context: ServerRequestContext[Any], routed: Route) -> str:
        checkout, abandoned = self._checkout(routed.root), threading.Event()

        def answer() -> str:
            checkout.wait_until_loaded(self._wait_seconds)
            with cancellable(abandoned.is_set):
                return checkout.session.answer(routed.name, routed.arguments, self._caller, aside=routed.aside).text

        reporting = asyncio.ensure_future(_report_progress(context, checkout))
        try:
            return await anyio.to_thread.run_sync(answer, abandon_on_cancel=True)
        finally:
            # If the client cancelled the call or left, its thread is still running.
            abandoned.set()
            reporting.cancel()


def _result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts], is_error=is_error
    )


async def _report_progress(context: ServerRequestContext[Any], checkout: _Checkout) -> None:
    """Progress must only ever rise, so it counts seconds and the message says the rest."""
    started = time.monotonic()
    while True:
        await anyio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(round(time.monotonic() - started, 1), None, checkout.stage)


def _take_stdin() -> TextIO:
    """The SDK would replace bytes that are not UTF-8, and a note would be stored so. Marked, their line is refused."""
    wire = os.dup(0)
    # A command that a call runs must not read the client's messages.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return open(wire, encoding="utf-8", errors=MARK_UNDECODABLE, closefd=False)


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

        async with (
            stdio_server(anyio.wrap_file(_take_stdin())) as (incoming, outgoing),
            anyio.create_task_group() as group,
        ):
            group.start_soon(relay)
            await server.run(messages, outgoing, server.create_initialization_options())

    anyio.run(run)
