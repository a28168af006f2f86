"""Serves the requests of `json_protocol.py` over HTTP on loopback, for `serve --http` and `mpg --serve-http`."""

from __future__ import annotations

import asyncio
import hmac
import re
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

import uvicorn
import webencodings
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from graphmind.base.cancellation import cancellable
from graphmind.base.errors import UsageError
from graphmind.base.text import MARK_UNDECODABLE
from graphmind.frontends.json_protocol import MAX_REQUEST_BYTES, TOO_LARGE, Handler, health, reply
from graphmind.render.budget import as_json

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]+)?", re.IGNORECASE)
_STATUS_BY_ERROR_CODE = {"BAD_PARAMS": 400, "UNKNOWN_METHOD": 404, "NOT_FOUND": 404, "BUSY": 503, "UPGRADED": 503}


class Service(NamedTuple):
    answer: Callable[[str], tuple[dict[str, Any], int]]  # This returns a request's reply and HTTP status.
    health: Callable[[], dict[str, Any]]
    token: str | None  # If this is None, any local process is answered. Requests from web pages are still refused.


def authenticated_service(handle: Handler, token: str) -> Service:
    def answer(text: str) -> tuple[dict[str, Any], int]:
        body, failure = reply(handle, text)
        return body, _STATUS_BY_ERROR_CODE.get(failure.code, 500) if failure else 200

    return Service(answer, health, token)


def _json_response(body: Any, status: int = 200, **headers: str) -> Response:
    dashed_headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(as_json(body), status, {"cache-control": "no-store", **dashed_headers}, "application/json")


def _error_response(status: int, code: str, message: str, **headers: str) -> Response:
    return _json_response({"error": {"code": code, "message": message}}, status, **headers)


class Application:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            response = self._early_response(request) or await self._answer(request)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    def _early_response(self, request: Request) -> Response | None:
        """Return an error for a refused request, or the answer to a health check. Return None for any other request."""
        # A web page can reach loopback too, by a cross-origin request or by DNS rebinding. The Origin header reveals a
        # cross-origin request, and the Host header reveals DNS rebinding.
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _LOOPBACK.fullmatch(host):
            return _error_response(403, "FORBIDDEN", "the Host header must be 127.0.0.1 or localhost")
        token = self._service.token
        if origin is not None and (token is None or origin.lower() != f"http://{host.lower()}"):
            return _error_response(403, "FORBIDDEN", "requests from another Origin are not allowed")
        if (request.method, request.scope["path"]) == ("GET", "/health"):
            return _json_response(self._service.health())
        if token is not None and not _has_token(request, token):
            return _error_response(
                401, "UNAUTHORIZED", "send the token as `Authorization: Bearer TOKEN`", www_authenticate="Bearer"
            )
        if (request.method, request.scope["path"]) != ("POST", "/"):
            return _error_response(404, "UNKNOWN_METHOD", "the routes are POST / and GET /health")
        return None

    async def _answer(self, request: Request) -> Response:
        body = bytearray()
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _error_response(413, "BAD_PARAMS", TOO_LARGE)
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                return _error_response(413, "BAD_PARAMS", TOO_LARGE)
        text = webencodings.decode(bytes(body), "utf-8", MARK_UNDECODABLE)[0]
        # Once the body has been read, the only message left to receive is that the client has gone.
        disconnection = asyncio.ensure_future(request.receive())
        try:
            with cancellable(disconnection.done):
                return _json_response(*await run_in_threadpool(self._service.answer, text))
        finally:
            disconnection.cancel()


def _has_token(request: Request, token: str) -> bool:
    scheme, _, sent_token = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(sent_token.strip().encode("latin-1"), token.encode())


def serve_http(service: Service, port: int, on_listening: Callable[[str], None]) -> None:
    """Serve until the process is stopped. `on_listening` is given the address once requests can be sent to it."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {error.strerror}; --port 0 takes a free one") from None
    # Without TCP_NODELAY, a reply's body is sent 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False, "timeout_graceful_shutdown": 2}
    config = uvicorn.Config(Application(service), log_level="error", access_log=False, **settings)
    on_listening(f"http://127.0.0.1:{listener.getsockname()[1]}")
    uvicorn.Server(config).run([listener])
