"""`serve --http`: the requests of `wire.py` over loopback, for a client that holds the token."""

from __future__ import annotations

import hmac
import re
import socket
import sys
from typing import Any

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from graphmind.errors import UsageError
from graphmind.frontends.wire import MAX_REQUEST_BYTES, TOO_LARGE, health, reply
from graphmind.operations.context import Caller
from graphmind.operations.session import Session
from graphmind.render.budget import as_json
from graphmind.syntax.text import decode

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]+)?", re.IGNORECASE)
_STATUS = {"BAD_PARAMS": 400, "UNKNOWN_METHOD": 404, "NOT_FOUND": 404, "BUSY": 503}


def _json(body: Any, status: int = 200, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(as_json(body), status, {"cache-control": "no-store", **named}, "application/json")


def _refusal(status: int, code: str, message: str, **headers: str) -> Response:
    return _json({"error": {"code": code, "message": message}}, status, **headers)


class Application:
    def __init__(self, session: Session, caller: Caller, token: str) -> None:
        self._session, self._caller, self._token = session, caller, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = self._guard(request) or await self._answer(request)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    def _guard(self, request: Request) -> Response | None:
        # A web page can reach loopback too, by a request from its own origin or by pointing its own name here.
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _LOOPBACK.fullmatch(host):
            return _refusal(403, "FORBIDDEN", "the Host header must be 127.0.0.1 or localhost")
        if origin is not None and origin.lower() != f"http://{host.lower()}":
            return _refusal(403, "FORBIDDEN", "requests from another Origin are not allowed")
        if (request.method, request.scope["path"]) == ("GET", "/health"):
            return _json(health())
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode("latin-1"), self._token):
            return _refusal(
                401, "UNAUTHORIZED", "send the token as `Authorization: Bearer TOKEN`", www_authenticate="Bearer"
            )
        if (request.method, request.scope["path"]) != ("POST", "/"):
            return _refusal(404, "UNKNOWN_METHOD", "the routes are POST / and GET /health")
        return None

    async def _answer(self, request: Request) -> Response:
        body = bytearray()
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _refusal(413, "BAD_PARAMS", TOO_LARGE)
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                return _refusal(413, "BAD_PARAMS", TOO_LARGE)
        answer = await run_in_threadpool(reply, self._session, self._caller, decode(bytes(body)))
        return _json(answer, _STATUS.get(answer["error"]["code"], 500) if "error" in answer else 200)


def serve_http(session: Session, caller: Caller, port: int, token: str, *, show_token: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {error.strerror}; --port 0 takes a free one") from None
    # Otherwise a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(f"graphmind: serving {address}" + f" with token {token}" * show_token, file=sys.stderr, flush=True)
    settings: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False, "timeout_graceful_shutdown": 2}
    config = uvicorn.Config(Application(session, caller, token), log_level="error", access_log=False, **settings)
    session.load_in_background()
    uvicorn.Server(config).run([listener])
