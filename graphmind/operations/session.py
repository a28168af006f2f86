"""Runs operations on one workspace, one at a time. Every door comes through here."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphmind.errors import GraphmindError, UsageError
from graphmind.index.keeper import Keeper
from graphmind.operations.context import Caller, Context
from graphmind.operations.registry import find_operation
from graphmind.render.budget import Answer, as_json, fit
from graphmind.store.database import DamagedIndexError


class Session:
    def __init__(self, root: str, *, resident: bool = False) -> None:
        """A resident session watches the files and keeps the index in memory."""
        self.keeper = Keeper(Path(root), resident=resident)
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            self.keeper.close()

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Answer:
        """Answer a program, always in JSON. A format meant for a reader comes as `{"text": ...}`."""
        format_ = arguments.get("format") or "json"
        return self.answer(name, {**arguments, "format": format_}, caller, wrapped=not str(format_).endswith("json"))

    def answer(self, name: str, arguments: Mapping[str, Any], caller: Caller, *, wrapped: bool = False) -> Answer:
        """Answer a reader, in the operation's first format unless `arguments` names another."""
        operation = find_operation(name)
        format_ = arguments.get("format") or next(iter(operation.formats))
        if not isinstance(format_, str) or format_ not in operation.formats:
            raise UsageError(f"{operation.name} has no format {format_!r:.80}; it has {', '.join(operation.formats)}")
        request = operation.parse({key: value for key, value in arguments.items() if key != "format"})
        plain = operation.formats[format_]
        render = (lambda result: as_json({"text": plain(result) + "\n"})) if wrapped else plain

        def attempt() -> Answer:
            with Context(self.keeper, caller) as context:
                items = operation.function(context, request)
                return fit(items, render, offset=request.offset, tokens=request.max_tokens, whole=request.all)

        with self._lock:
            try:
                try:
                    return attempt()
                except DamagedIndexError:
                    self.keeper.discard()
                    return attempt()
            except OSError as error:
                raise GraphmindError(f"{error.filename or 'the system refused'}: {error.strerror or error}") from error
