"""Defines the base class of `Workspace`, and the function that turns an operation into a typed method."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, Self

import msgspec

from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from graphmind.operations.registry import AnyResult, Arguments, Operation
from graphmind.state.workspace_root import find_workspace


class WorkspaceBase:
    def __init__(self, path: str | os.PathLike[str] | None = None, *, watch: bool = False) -> None:
        self.path = Path(find_workspace(None if path is None else os.fspath(path) or "."))
        self._session = Session(str(self.path), resident=watch, named=None if path is None else os.fspath(path))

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


def method(operation: Operation[Arguments, AnyResult]) -> Callable[Concatenate[WorkspaceBase, Arguments], AnyResult]:
    """Return a method that runs the operation, and takes the fields of its request as arguments."""

    def call(self: WorkspaceBase, /, *values: Any, **arguments: Any) -> Any:
        fields = operation.request.__match_args__
        if len(values) > len(fields) or not arguments.keys().isdisjoint(fields[: len(values)]):
            raise TypeError(f"{operation.name} takes ({', '.join(fields)}) by position, each at most once")
        return self.call(operation.name, **dict(zip(fields, values, strict=False)), **arguments)

    call.__doc__ = operation.description
    return call
