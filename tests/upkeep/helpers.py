import time
from contextlib import contextmanager
from unittest import mock

from graphmind.index.context import Caller

SERVER = Caller("", allow_outside=False, allow_commands=False, allow_urls=False)


def add(workspace, *chunks, **scope):
    chunks = [{"text": chunk} if isinstance(chunk, str) else chunk for chunk in chunks]
    return workspace.call("memory.add_batch", chunks=chunks, **scope)["chunk_ids"]


def get(workspace, id_, **scope):
    return workspace.call("memory.get", chunk_id=id_, include_superseded=True, include_expired=True, **scope)


def listed(workspace, **arguments):
    return workspace.call("memory.list", all=True, **arguments)["results"]


def texts(workspace, **arguments):
    return sorted(chunk["text"] for chunk in listed(workspace, **arguments))


def stored(workspace):
    """Every record of every tenant, whole."""
    from graphmind.memory.store import RecordStore

    return dict(workspace._session.index_manager.cached(RecordStore).refresh().records)


def answer(workspace, name, caller=None, **arguments):
    return workspace._session.answer(name, arguments, caller or Caller()).text


@contextmanager
def days_ago(days):
    real = time.time_ns
    with mock.patch("graphmind.memory.records.time", mock.Mock(time_ns=lambda: real() - days * 86_400 * 10**9)):
        yield
