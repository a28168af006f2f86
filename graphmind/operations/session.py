"""Runs operations on one workspace, one at a time. Every door comes through here."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from graphmind.errors import GraphmindError, UsageError
from graphmind.index.keeper import Keeper
from graphmind.memory.recovery import Recovery
from graphmind.operations.context import Caller, Context
from graphmind.operations.limits import limit
from graphmind.operations.memory.annotations import annotated
from graphmind.operations.tools import dispatch
from graphmind.operations.transfer.notices import with_notice
from graphmind.operations.usage import record_call
from graphmind.render.budget import Answer, as_json, fit
from graphmind.store.database import DamagedIndexError, OvertakenError
from graphmind.store.schema import Node

_LATE_IMPORTS = ("re2", "pyroaring", "arro3.core", "graphmind.index.update", "graphmind.resolve.edges")


class Session:
    def __init__(self, root: str, *, resident: bool = False) -> None:
        """A resident session watches the files and keeps the index in memory."""
        self.keeper = Keeper(Path(root), resident=resident)
        self.has_stderr = False  # If so, its owner prints `notice`. If not, that comes once, as an aside.
        self._lock = threading.RLock()

    def notice(self) -> str:
        """That a snapshot holds what the memory has lost, if one does."""
        with self._lock:
            return self.keeper.kept(Recovery).notice()

    def close(self) -> None:
        with self._lock:
            self.keeper.close()

    def is_free(self, seconds: float) -> bool:
        """Whether the question in hand, if there is one, ends within this time."""
        if free := self._lock.acquire(timeout=seconds):
            self._lock.release()
        return free

    def load(self) -> None:
        """Do now what would make the first questions slow."""
        with self._lock:
            self.keeper.refresh()
            with self.keeper.graph() as graph:
                graph.prepare()
            self.keeper.stand_by()
        for module in _LATE_IMPORTS:
            import_module(module)
        # The index holds no cycles, and searching it for some would stall an answer now and then.
        gc.freeze()

    def load_in_background(self) -> threading.Thread:
        def attempt() -> None:
            # The first question meets the same failure, and can report it.
            with suppress(Exception):
                self.load()

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        return thread

    def names(self, prefix: str) -> list[str]:
        """Symbols that start so. For completion, which cannot wait for the index to be brought up to date."""
        if not self.keeper.database.path.exists():
            return []
        with self._lock, self.keeper.graph() as graph:
            return sorted(
                it for it in graph.distinct(Node, "label" if "." in prefix else "name") if it.startswith(prefix)
            )

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Answer:
        """Answer a program, always in JSON. A format meant for a reader comes as `{"text": ...}`."""
        return self.answer(name, arguments, caller, program=True)

    def answer(self, name: str, arguments: Mapping[str, Any], caller: Caller, *, program: bool = False) -> Answer:
        """Answer a reader, in the operation's first format unless `arguments` names another."""
        started = time.perf_counter()
        operation, arguments = dispatch(name, arguments)
        format_ = arguments.get("format") or ("json" if program else next(iter(operation.formats)))
        if not isinstance(format_, str) or format_ not in operation.formats:
            raise UsageError(f"{operation.name} has no format {format_!r:.80}; it has {', '.join(operation.formats)}")
        request = operation.parse({key: value for key, value in arguments.items() if key != "format"})
        plain, wrapped = operation.formats[format_], program and not format_.endswith("json")
        render = (lambda result: as_json({"text": plain(result) + "\n"})) if wrapped else plain

        def attempt() -> Answer:
            with Context(self.keeper, caller, request.tenant_id, request.project_id) as context:
                limit(context, operation, request)
                items = annotated(context, operation, request)
                items = items if self.has_stderr else with_notice(context, items)
                # What a write says is never cut, since asking for the rest would write again.
                whole = request.all or operation.writes_for(request)
                answer = fit(items, render, offset=request.offset, tokens=request.max_tokens, whole=whole)
                record_call(context, operation, request, answer, time.perf_counter() - started)
                return answer

        with self._lock:
            try:
                try:
                    return attempt()
                except DamagedIndexError:
                    self.keeper.discard()
                    return attempt()
                except OvertakenError:
                    return attempt()
            except OSError as error:
                raise GraphmindError(f"{error.filename or 'the system refused'}: {error.strerror or error}") from error
