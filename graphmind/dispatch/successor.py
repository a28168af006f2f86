"""Lets a running process keep answering after an upgrade, by passing its calls to a child that runs the new code.

The old process keeps its client's connection, so the client notices nothing. The two processes exchange lines of JSON.
They run different versions of graphmind, so `session.main` must never be moved or renamed. For the same reason, a
later version may add keys to a message, but must never remove a key.
"""

from __future__ import annotations

import dataclasses
import json
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn, TypedDict

import msgspec

from graphmind.base import errors
from graphmind.base.cancellation import CancelledCallError, cancellable, is_cancelled, raise_if_cancelled
from graphmind.base.errors import GraphmindError
from graphmind.base.installation import UpgradedError
from graphmind.index.context import Caller
from graphmind.index.pool import python_command
from graphmind.render.budget import Answer

# A client's cancellation reaches the child within this time.
_POLL_SECONDS = 0.01
_NO_ANSWER = "graphmind was upgraded or removed while this process was running, and the new version did not answer"
_ERROR_BY_CODE = {
    error_type.code: error_type
    for error_type in (*vars(errors).values(), CancelledCallError, UpgradedError)
    if isinstance(error_type, type) and issubclass(error_type, GraphmindError) and "code" in vars(error_type)
}


class UpgradedBeforeCallError(UpgradedError):
    """graphmind was upgraded before the call changed anything, so the new code can answer it instead."""


class Call(TypedDict):
    name: str
    arguments: dict[str, Any]
    program: bool  # True if the caller is a program, which wants JSON.
    aside: str  # This remark is added to the answer.


class Successor:
    """Starts the child process and passes calls to it, one at a time. This runs in the old process."""

    def __init__(self, root: str, *, resident: bool) -> None:
        self._command = [*python_command("graphmind.dispatch.session"), root, "resident" if resident else ""]
        self._child: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()

    def answer(self, call: Call, caller: Caller) -> Answer:
        permissions = {name: value for name, value in vars(caller).items() if name != "stdin"}
        request = {**call, "caller": permissions}
        reply = self._exchange(request)
        if reply.get("outdated"):
            # graphmind was upgraded again after the child started, so a new child is needed.
            self.close()
            reply = self._exchange(request)
        if "error" in reply:
            raise _ERROR_BY_CODE.get(reply["error"], GraphmindError)(reply["message"])
        return Answer(reply["text"], reply["code"], {})

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        """Send a request to the child and return its reply. Start the child first if it is not running."""
        raise_if_cancelled()
        try:
            if self._child is None or self._child.poll() is not None:
                self._start()
            self._send(request)
            if (reply := self._wait_for_reply()) is not None:
                return reply
        except OSError:
            pass
        except BaseException:
            # Stop the child after Ctrl-C. Otherwise its late reply would be mistaken for the reply to the next call.
            self.close()
            raise
        self.close()
        raise UpgradedError(f"{_NO_ANSWER}; restart this process")

    def _start(self) -> None:
        self.close()
        self._child = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_read_messages, args=(self._child.stdout, self._replies.put), daemon=True).start()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._child is not None and self._child.stdin is not None
        _write_message(self._child.stdin, message)

    def _wait_for_reply(self) -> dict[str, Any] | None:
        """Wait for the child's reply, passing on any cancellation. Return None if the child has ended."""
        while not is_cancelled():
            with suppress(queue.Empty):
                return self._replies.get(timeout=_POLL_SECONDS)
        self._send({"cancel": True})
        return self._replies.get()

    def close(self) -> None:
        if (child := self._child) is not None:
            self._child = None
            child.kill()
            child.wait()
            with suppress(OSError):
                assert child.stdin is not None
                child.stdin.close()


def _write_message(stream: IO[bytes], message: dict[str, Any]) -> None:
    stream.write(json.dumps(message, default=_as_json_value).encode() + b"\n")
    stream.flush()


def _as_json_value(value: Any) -> Any:
    """Convert an argument that only the Python API can be given, such as a path or a set."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    try:
        return msgspec.to_builtins(list(value) if isinstance(value, set | frozenset) else value)
    except TypeError:
        raise errors.UsageError(f"an argument cannot be of type {type(value).__name__}") from None


def _read_messages(stream: IO[bytes], deliver: Callable[[dict[str, Any] | None], None]) -> None:
    """Deliver each message of a stream, and then None when the stream ends."""
    with stream, suppress(OSError, ValueError):
        for line in stream:
            deliver(json.loads(line))
    deliver(None)


def serve(answer_here: Callable[[Call, Caller], Answer]) -> NoReturn:
    """Answer calls in the child process. The child exits when its input ends, even in the middle of a call."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes to the parent must carry only messages. They are moved off stdin and stdout, so that a stray print or a
    # shell command cannot use them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    cancelled = threading.Event()

    def receive(message: dict[str, Any] | None) -> None:
        if message is None:
            os._exit(0)
        if message.get("cancel"):
            cancelled.set()
        else:
            cancelled.clear()
            requests.put(message)

    threading.Thread(target=_read_messages, args=(incoming, receive), daemon=True).start()
    known_permissions = {field.name for field in dataclasses.fields(Caller)}
    while True:
        request = requests.get()
        call = Call(
            name=request["name"], arguments=request["arguments"], program=request["program"], aside=request["aside"]
        )
        caller = Caller(**{name: value for name, value in request["caller"].items() if name in known_permissions})
        reply: dict[str, Any]
        try:
            with cancellable(cancelled.is_set):
                answer = answer_here(call, caller)
            reply = {"text": answer.text, "code": answer.exit_code}
        except UpgradedBeforeCallError as error:
            reply = {"outdated": True, "error": error.code, "message": str(error)}
        except GraphmindError as error:
            reply = {"error": error.code, "message": str(error)}
        except Exception as error:
            reply = {"error": GraphmindError.code, "message": f"unexpected {type(error).__name__}: {error}"}
        _write_message(outgoing, reply)
