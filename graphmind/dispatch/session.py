"""Runs operations on one workspace, one at a time. Every door comes through here."""

from __future__ import annotations

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from graphmind.base.cancellation import raise_if_cancelled
from graphmind.base.errors import GraphmindError, NotFoundError, UsageError
from graphmind.base.installation import UpgradedError, was_upgraded
from graphmind.dispatch.annotations import annotated
from graphmind.dispatch.notices import with_notice
from graphmind.dispatch.successor import Call, NotBegunError, Successor, serve
from graphmind.dispatch.tools import resolve_call
from graphmind.dispatch.usage_log import record_call
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.memory.context import Context
from graphmind.memory.maintenance.recovery import Recovery
from graphmind.memory.store import RecordStore
from graphmind.operations.common_arguments import apply_common_arguments
from graphmind.render.budget import Answer, as_json, fit_to_budget, with_remark
from graphmind.render.formats import implied_arguments
from graphmind.store.database import DamagedIndexError, IndexChangedError
from graphmind.store.schema import Node

_UPGRADED_IN_A_WRITE = "graphmind was upgraded in the middle of this call; if it did not take effect, ask again"
_LATE_IMPORTS = ("re2", "pyroaring", "arro3.core", "graphmind.index.update", "graphmind.languages.resolver")


class Session:
    def __init__(self, root: str, *, resident: bool = False, named: str | None = None) -> None:
        """A resident session watches the files and keeps the index in memory.

        `named` is the workspace as the user wrote it. A symbolic link in that is followed afresh for each call.
        """
        named = os.path.abspath(os.path.expanduser(named or root))
        self._named_root = named if os.path.realpath(named) == root else root
        self.index_manager = IndexManager(Path(root), resident=resident)
        self.has_stderr = False  # If so, its owner prints `notice`. If not, that comes once, as an aside.
        self._resident = resident
        self._lock = threading.RLock()
        self._successor: Successor | None = None

    @property
    def root(self) -> str:
        """The folder that the next call will be answered from."""
        return os.path.realpath(self._named_root)

    def _follow_named_root(self) -> None:
        with self._lock:
            if (root := self.root) != str(self.index_manager.root):
                if not os.path.isdir(root):
                    raise UsageError(f"the workspace {self._named_root} is no longer a folder")
                self.close()
                self._successor = None
                self._replace_keeper(Path(root), resident=self._resident)

    def _follow_state(self) -> None:
        """A pull can bring files into the state folder, and the user's own then move aside."""
        if self.index_manager.database.has_moved() or self.index_manager.kept(RecordStore).journal.has_moved():
            self._replace_keeper(self.index_manager.root, resident=self._resident)
        self.index_manager.kept(Recovery)  # Making it takes in any memory that a worktree began by itself.

    def _replace_keeper(self, root: Path, *, resident: bool) -> None:
        old, self.index_manager = self.index_manager, IndexManager(root, resident=resident)
        self.index_manager.progress = old.progress
        old.close()

    def notice(self) -> str:
        """That a snapshot holds what the memory has lost, if one does."""
        with self._lock:
            return self.index_manager.kept(Recovery).notice()

    def close(self) -> None:
        with self._lock:
            self.index_manager.close()
            if self._successor is not None:
                self._successor.close()

    def is_free(self, seconds: float) -> bool:
        """Whether the question in hand, if there is one, ends within this time."""
        if free := self._lock.acquire(timeout=seconds):
            self._lock.release()
        return free

    def load(self) -> None:
        """Do now what would make the first questions slow."""
        with self._lock:
            if was_upgraded():
                return
            self.index_manager.refresh()
            with self.index_manager.graph() as graph:
                graph.prepare()
            self.index_manager.stand_by()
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
        if not self.index_manager.database.path.exists():
            return []
        with self._lock, self.index_manager.graph() as graph:
            return sorted(
                it for it in graph.distinct(Node, "label" if "." in prefix else "name") if it.startswith(prefix)
            )

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Answer:
        """Answer a program, always in JSON. A format meant for a reader comes as `{"text": ...}`."""
        return self.answer(name, arguments, caller, program=True)

    def answer(
        self, name: str, arguments: Mapping[str, Any], caller: Caller, *, program: bool = False, aside: str = ""
    ) -> Answer:
        """Answer a reader, in the operation's first format unless `arguments` names another."""
        call = Call(name=name, arguments=dict(arguments), program=program, aside=aside)
        self._follow_named_root()
        try:
            return self.answer_here(call, caller)
        except NotBegunError:
            # A single command is simply run again. Its stdin could not be passed on.
            if caller.stdin is not None:
                raise
        with self._lock:
            return self._handed_over().answer(call, caller)

    def _handed_over(self) -> Successor:
        """The new code takes over for good, so the index in memory and the watches are let go."""
        if self._successor is None:
            logging.getLogger("graphmind").warning("graphmind was upgraded; a process of the new version now answers")
            self._successor = Successor(str(self.index_manager.root), resident=self._resident)
            self._replace_keeper(self.index_manager.root, resident=False)
            gc.unfreeze()
        return self._successor

    def answer_here(self, call: Call, caller: Caller) -> Answer:
        """Answer with the code of this process, or raise `UpgradedError` if that is no longer what is installed."""
        started, program = time.perf_counter(), call["program"]
        if was_upgraded():
            raise NotBegunError
        operation, arguments = resolve_call(call["name"], call["arguments"])
        format_ = arguments.get("format") or ("json" if program else next(iter(operation.formats)))
        if not isinstance(format_, str) or format_ not in operation.formats:
            raise UsageError(f"{operation.name} has no format {format_!r:.80}; it has {', '.join(operation.formats)}")
        given = {key: value for key, value in arguments.items() if key != "format"}
        request = operation.parse({**given, **implied_arguments(operation.formats[format_])})
        plain, wrapped = operation.formats[format_], program and not format_.endswith("json")
        render = (lambda result: as_json({"text": plain(result) + "\n"})) if wrapped else plain

        def attempt() -> Answer:
            with Context(self.index_manager, caller, request.tenant_id, request.project_id) as context:
                apply_common_arguments(context, operation, request)
                items = annotated(context, operation, request)
                items = items if self.has_stderr else with_notice(context, items)
                items = with_remark(items, call["aside"]) if call["aside"] else items
                # What a write says is never cut, since asking for the rest would write again.
                whole = request.all or operation.writes_for(request)
                answer = fit_to_budget(items, render, offset=request.offset, tokens=request.max_tokens, whole=whole)
                record_call(context, operation, request, answer, time.perf_counter() - started)
                return answer

        with self._lock:
            # Either may have happened while the call waited for its turn.
            raise_if_cancelled()
            if was_upgraded():
                raise NotBegunError
            try:
                return self._with_one_retry(attempt)
            except (UsageError, NotFoundError):
                raise
            except Exception as error:
                # A mixture of two versions can fail in any way.
                if not was_upgraded(thorough=True):
                    raise
                if operation.writes_for(request):
                    raise UpgradedError(_UPGRADED_IN_A_WRITE) from error
                raise NotBegunError from error

    def _with_one_retry(self, attempt: Callable[[], Answer]) -> Answer:
        try:
            self._follow_state()
            try:
                return attempt()
            except DamagedIndexError:
                self.index_manager.discard()
                return attempt()
            except IndexChangedError:
                return attempt()
        except OSError as error:
            raise GraphmindError(f"{error.filename or 'the system refused'}: {error.strerror or error}") from error


def main() -> None:
    """Runs in the child of an older version's process: see `successor.py`."""
    root, resident = sys.argv[1:3]
    serve(Session(root, resident=bool(resident)).answer_here)
