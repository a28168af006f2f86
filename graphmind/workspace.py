"""The Python API."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, Self

import msgspec

from graphmind.operations import definitions, doctor, indexing, relations, seek, sql, tools, uses
from graphmind.operations.context import Caller
from graphmind.operations.registry import AnyResult, Arguments, Operation
from graphmind.operations.session import Session
from graphmind.places import find_workspace


def _method(operation: Operation[Arguments, AnyResult]) -> Callable[Concatenate[Workspace, Arguments], AnyResult]:
    """A method that takes what the operation's request does."""

    def method(self: Workspace, /, *values: Any, **arguments: Any) -> Any:
        fields = operation.request.__match_args__
        if len(values) > len(fields) or not arguments.keys().isdisjoint(fields[: len(values)]):
            raise TypeError(f"{operation.name} takes ({', '.join(fields)}) by position, each at most once")
        return self.call(operation.name, **dict(zip(fields, values, strict=False)), **arguments)

    method.__doc__ = operation.description
    return method


class Workspace:
    """A folder of code and its graph. Every call sees the files as they are at that moment.

    Without a path, the workspace is found as the command line finds it. With `watch`, it follows the files and keeps
    the index in memory until `close`, which suits a program that asks many questions. Threads may share one.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, watch: bool = False) -> None:
        self.path = Path(find_workspace(None if path is None else os.fspath(path) or "."))
        self._session = Session(str(self.path), resident=watch)

    def call(self, operation: str, /, **arguments: Any) -> dict[str, Any]:
        """Run any operation by name. Bad arguments raise `UsageError`."""
        result: dict[str, Any] = msgspec.json.decode(self._session.call(operation, arguments, Caller()).text)
        return result

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    find_definition = _method(definitions.find_definition)
    show = _method(definitions.show)
    outline = _method(definitions.outline)
    find_callers = _method(uses.find_callers)
    find_references = _method(uses.find_references)
    find_callees = _method(relations.find_callees)
    find_imports = _method(relations.find_imports)
    find_implementations = _method(relations.find_implementations)
    hierarchy = _method(relations.hierarchy)
    seek = _method(seek.seek)
    index = _method(indexing.index)
    status = _method(indexing.status)
    sql = _method(sql.sql)
    doctor = _method(doctor.doctor)
    describe = _method(tools.describe)
