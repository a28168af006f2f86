"""Requests and replies as JSON, for `serve`, `batch` and `mpg --serve`."""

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

MAX_REQUEST_BYTES = 8 * 2**20
TOO_LARGE = f"the request is larger than {MAX_REQUEST_BYTES >> 20} MB"

Perform = Callable[[dict[str, Any]], Any]
"""From a request to its result."""


class MalformedError(UsageError):
    """The request is not JSON, or names no method."""


def read_lines(stream: io.BufferedIOBase) -> Iterator[str | None]:
    """Each line as soon as it has come. None stands for one that is too long, which is never held whole."""
    decoder, size = webencodings.IncrementalDecoder("utf-8", MARK_UNDECODABLE), 0
    parts: list[str] = []
    while True:
        data = stream.read1(2**16)
        *ends, rest = (decoder.decode(data, final=not data) + "\n" * (not data)).split("\n")
        for end in ends:
            yield "".join([*parts, end]) if size + len(end) <= MAX_REQUEST_BYTES else None
            parts, size = [], 0
        if not data:
            return
        size += len(rest)
        parts += [rest] * (size <= MAX_REQUEST_BYTES)


def as_failure(error: Exception) -> GraphmindError:
    if isinstance(error, GraphmindError):
        return error
    if was_upgraded(thorough=True):
        return UpgradedError()
    return GraphmindError(f"unexpected {type(error).__name__}: {error}")


def _request(text: str | None) -> dict[str, Any]:
    if text is None:
        raise MalformedError(TOO_LARGE)
    try:
        return parse_json_object(text, "the request")
    except UsageError as error:
        raise MalformedError(error) from None


def call_of(request: dict[str, Any], name_key: str, arguments_key: str) -> tuple[str, dict[str, Any]]:
    name, arguments = request.get(name_key), request.get(arguments_key)
    if not isinstance(name, str):
        raise MalformedError(f'the request needs "{name_key}", the name of an operation')
    if not isinstance(arguments := {} if arguments is None else arguments, dict):
        raise UsageError(f'"{arguments_key}" must be a JSON object')
    return name, arguments


def performer(session: Session, caller: Caller) -> Perform:
    return lambda request: _perform(session, caller, request, "method", "params")


def _perform(session: Session, caller: Caller, request: dict[str, Any], name_key: str, arguments_key: str) -> Any:
    name, arguments = call_of(request, name_key, arguments_key)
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
    """The version is that which the server was started with."""
    return {"ok": True, "version": __version__, **({"upgraded": True} if was_upgraded() else {})}


def reply(perform: Perform, text: str | None) -> tuple[dict[str, Any], GraphmindError | None]:
    """Answer `{id, method, params}` with `{id, result}`, or with `{id, error}` and the failure itself."""
    request: dict[str, Any] = {}
    try:
        request = _request(text)
        return {"id": request.get("id"), "result": perform(request)}, None
    except Exception as error:
        failure = as_failure(error)
        return {"id": request.get("id"), "error": {"code": failure.code, "message": str(failure)}}, failure


def serve_lines(perform: Perform, stream: io.BufferedIOBase, write: Callable[[str], None]) -> None:
    with cancellable(_stdout_has_no_reader):
        for line in read_lines(stream):
            if line is None or line.strip():
                write(as_json(reply(perform, line)[0]) + "\n")


def _stdout_has_no_reader() -> bool:
    """The end of stdin says nothing: a client may close that, and still wait for its answers."""
    if sys.platform == "win32":
        return False
    poller = select.poll()
    poller.register(1, select.POLLERR | select.POLLHUP)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0))


def batch(session: Session, caller: Caller, stream: io.BufferedIOBase) -> Iterator[tuple[str, GraphmindError | None]]:
    """For each `{tool, arguments}` row, the row to print and its failure, if any."""
    rows = ((number, line) for number, line in enumerate(read_lines(stream), 1) if line is None or line.strip())
    for index, (number, line) in enumerate(rows):
        row: dict[str, Any] = {"ok": True, "index": index, "line": number}
        started, failure = time.monotonic(), None
        try:
            request = _request(line)
            row |= {key: request[key] for key in ("id", "tool") if key in request}
            row["result"] = _perform(session, caller, request, "tool", "arguments")
        except Exception as error:
            failure = as_failure(error)
            row |= {"ok": False, "error": str(failure), "code": failure.code}
        yield as_json(row | {"elapsed_ms": round((time.monotonic() - started) * 1000, 1)}) + "\n", failure
