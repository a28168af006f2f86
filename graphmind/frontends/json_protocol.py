"""Reads requests and writes replies as JSON, for `serve`, `batch` and `mpg --serve`."""

from __future__ import annotations

import io
import select
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, get_args

import msgspec
import webencodings

from graphmind import __version__
from graphmind.base.cancellation import cancellable
from graphmind.base.errors import GraphmindError, UsageError
from graphmind.base.installation import UpgradedError, was_upgraded
from graphmind.base.text import MARK_UNDECODABLE
from graphmind.dispatch.session import Session
from graphmind.dispatch.tools import Provider, parse_json_object, tool_spec
from graphmind.index.context import Caller
from graphmind.render.budget import as_json

# This is far more than any note or document that is sent in one request.
MAX_REQUEST_BYTES = 8 * 2**20
TOO_LARGE = f"the request is larger than {MAX_REQUEST_BYTES >> 20} MB"

# A handler takes a request and returns its result.
Handler = Callable[[dict[str, Any]], Any]


class MalformedRequestError(UsageError):
    """The request is not JSON, or names no method."""


def read_lines(stream: io.BufferedIOBase) -> Iterator[str | None]:
    """Yield each line as soon as it arrives. For a line that is too long, yield None without holding it in memory."""
    decoder, size = webencodings.IncrementalDecoder("utf-8", MARK_UNDECODABLE), 0
    parts: list[str] = []
    while True:
        data = stream.read1(2**16)
        text = decoder.decode(data) if data else decoder.decode(b"", final=True) + "\n"
        *line_ends, rest = text.split("\n")
        for end in line_ends:
            yield "".join([*parts, end]) if size + len(end) <= MAX_REQUEST_BYTES else None
            parts, size = [], 0
        if not data:
            return
        size += len(rest)
        if size <= MAX_REQUEST_BYTES:
            parts.append(rest)


def as_graphmind_error(error: Exception) -> GraphmindError:
    if isinstance(error, GraphmindError):
        return error
    if was_upgraded(thorough=True):
        return UpgradedError()
    return GraphmindError(f"unexpected {type(error).__name__}: {error}")


def _parse_request(text: str | None) -> dict[str, Any]:
    if text is None:
        raise MalformedRequestError(TOO_LARGE)
    try:
        return parse_json_object(text, "the request")
    except UsageError as error:
        raise MalformedRequestError(error) from None


def read_call(request: dict[str, Any], name_key: str, arguments_key: str) -> tuple[str, dict[str, Any]]:
    """Return the name of the operation that a request asks for, and its arguments."""
    name, arguments = request.get(name_key), request.get(arguments_key)
    if not isinstance(name, str):
        raise MalformedRequestError(f'the request needs "{name_key}", the name of an operation')
    if arguments is None:
        return name, {}
    if not isinstance(arguments, dict):
        raise UsageError(f'"{arguments_key}" must be a JSON object')
    return name, arguments


def session_handler(session: Session, caller: Caller) -> Handler:
    return lambda request: _handle(session, caller, request, "method", "params")


def _handle(session: Session, caller: Caller, request: dict[str, Any], name_key: str, arguments_key: str) -> Any:
    name, arguments = read_call(request, name_key, arguments_key)
    if unknown := sorted(request.keys() - {name_key, arguments_key, "id", "jsonrpc"}):
        raise UsageError(f'the request has an unknown key {unknown[0]!r:.80}; arguments go under "{arguments_key}"')
    if name == "health":
        return health()
    if name == "tool_spec":
        if (provider := arguments.get("format", "anthropic")) not in get_args(Provider):
            raise UsageError(f"format must be one of {', '.join(get_args(Provider))}")
        return tool_spec(provider)
    return msgspec.Raw(session.call(name, arguments, caller).text.rstrip("\n").encode())


def health() -> dict[str, Any]:
    """Report the version that the server was started with, and whether graphmind has been upgraded since."""
    status = {"ok": True, "version": __version__}
    return {**status, "upgraded": True} if was_upgraded() else status


def reply(handle: Handler, text: str | None) -> tuple[dict[str, Any], GraphmindError | None]:
    """Answer a `{id, method, params}` request. Return `{id, result}` and None, or `{id, error}` and the exception."""
    request: dict[str, Any] = {}
    try:
        request = _parse_request(text)
        return {"id": request.get("id"), "result": handle(request)}, None
    except Exception as error:
        failure = as_graphmind_error(error)
        return {"id": request.get("id"), "error": {"code": failure.code, "message": str(failure)}}, failure


def serve_lines(handle: Handler, stream: io.BufferedIOBase, write: Callable[[str], None]) -> None:
    with cancellable(_stdout_has_no_reader):
        for line in read_lines(stream):
            if line is None or line.strip():
                write(as_json(reply(handle, line)[0]) + "\n")


def _stdout_has_no_reader() -> bool:
    """Say whether the client has gone. A closed stdin does not show that, since the client may still be reading."""
    if sys.platform == "win32":
        return False
    poller = select.poll()
    poller.register(1, select.POLLERR | select.POLLHUP)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))


def batch(session: Session, caller: Caller, stream: io.BufferedIOBase) -> Iterator[tuple[str, GraphmindError | None]]:
    """Run each `{tool, arguments}` row of a stream. For each row, yield the line to print and the error or None."""
    rows = ((number, line) for number, line in enumerate(read_lines(stream), 1) if line is None or line.strip())
    for index, (number, line) in enumerate(rows):
        row: dict[str, Any] = {"ok": True, "index": index, "line": number}
        started, failure = time.monotonic(), None
        try:
            request = _parse_request(line)
            row |= {key: request[key] for key in ("id", "tool") if key in request}
            row["result"] = _handle(session, caller, request, "tool", "arguments")
        except Exception as error:
            failure = as_graphmind_error(error)
            row |= {"ok": False, "error": str(failure), "code": failure.code}
        yield as_json(row | {"elapsed_ms": round((time.monotonic() - started) * 1000, 1)}) + "\n", failure
