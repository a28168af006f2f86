"""Stops a call whose client has cancelled it or gone away, before the call writes anything.

A server runs each call inside `cancellable`. Code that is about to write for the user, or that waits for a lock, calls
`raise_if_cancelled`. An update of the index that has begun is never stopped, because the next call needs it too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from graphmind.base.errors import GraphmindError

_client_has_left: ContextVar[Callable[[], bool]] = ContextVar("client_has_left", default=lambda: False)


class CancelledCallError(GraphmindError):
    """The client is no longer waiting for the answer."""

    code = "CANCELLED"


@contextmanager
def cancellable(client_has_left: Callable[[], bool]) -> Iterator[None]:
    """Make the block cancellable, in the current thread or task and in the threads that anyio runs for it."""
    token = _client_has_left.set(client_has_left)
    try:
        yield
    finally:
        _client_has_left.reset(token)


def is_cancelled() -> bool:
    return _client_has_left.get()()


def raise_if_cancelled() -> None:
    if is_cancelled():
        raise CancelledCallError("the call was cancelled")
