"""Runs operations on one workspace, one at a time. Every frontend sends its calls through a `Session`."""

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
from graphmind.dispatch.annotations import run_with_notes
from graphmind.dispatch.successor import Call, Successor, UpgradedBeforeCallError, serve
from graphmind.dispatch.tools import resolve_call
from graphmind.dispatch.usage_log import record_call
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.memory.context import Context
from graphmind.memory.maintenance.recovery import Recovery
from graphmind.memory.store import RecordStore
from graphmind.operations.catalog import all_operations
from graphmind.operations.common_arguments import apply_common_arguments, with_stored_accents
from graphmind.render.budget import Answer, Renderer, as_json, fit_to_budget, with_remark
from graphmind.render.formats import implied_arguments
from graphmind.store.database import DamagedIndexError, IndexChangedError
from graphmind.store.schema import Node

_UPGRADED_DURING_WRITE = "graphmind was upgraded in the middle of this call; if it did not take effect, ask again"
# These modules are slow to import, so they are normally imported on first use. `Session.load` imports them in advance.
_LATE_IMPORTS = ("re2", "pyroaring", "arro3.core", "graphmind.index.update", "graphmind.languages.resolver")


class Session:
    def __init__(self, root: str, *, resident: bool = False, named: str | None = None) -> None:
        """Open a workspace. A resident session, as a server uses, watches the files and keeps the index in memory.

        `named` is the workspace's path as the user wrote it. Any symbolic link in that path is resolved again for each
        call.
        """
        named = os.path.abspath(os.path.expanduser(named or root))
        self._named_root = named if os.path.realpath(named) == root else root
        self.index_manager = IndexManager(Path(root), resident=resident)
        # If this is true, the frontend prints `notice()` on stderr. Otherwise the notice is added to one answer.
        self.has_stderr = False
        self._resident = resident
        self._lock = threading.RLock()
        self._successor: Successor | None = None
        if resident:
            # Import every operation now. An import after an upgrade would mix two versions of the code.
            all_operations()

    @property
    def root(self) -> str:
        """Return the folder that the next call will be answered from."""
        return os.path.realpath(self._named_root)

    def _follow_named_root(self) -> None:
        """Switch to another folder if a symbolic link in the workspace's path now points there."""
        with self._lock:
            if (root := self.root) != str(self.index_manager.root):
                if not os.path.isdir(root):
                    raise UsageError(f"the workspace {self._named_root} is no longer a folder")
                self.close()
                self._successor = None
                self._replace_index_manager(Path(root), resident=self._resident)

    def _reopen_moved_state(self) -> None:
        """Reopen the index and the memory if the state folder that holds them has moved.

        The state folder moves when, for example, a pull brings tracked files into it.
        """
        if self.index_manager.database.has_moved() or self.index_manager.cached(RecordStore).journal.has_moved():
            self._replace_index_manager(self.index_manager.root, resident=self._resident)
        # If a git worktree has a memory file of its own, creating `Recovery` merges that file into the shared memory.
        self.index_manager.cached(Recovery)

    def _replace_index_manager(self, root: Path, *, resident: bool) -> None:
        old, self.index_manager = self.index_manager, IndexManager(root, resident=resident)
        self.index_manager.progress = old.progress
        old.close()

    def notice(self) -> str:
        """Return a warning if records are missing from the memory but still in a snapshot. Otherwise return ""."""
        with self._lock:
            return self.index_manager.cached(Recovery).notice()

    def close(self) -> None:
        with self._lock:
            self.index_manager.close()
            if self._successor is not None:
                self._successor.close()

    def is_free(self, seconds: float) -> bool:
        """Say whether the session is idle, or becomes idle within this time."""
        if free := self._lock.acquire(timeout=seconds):
            self._lock.release()
        return free

    def load(self) -> None:
        """Update and load the index now, so that the first calls are fast."""
        with self._lock:
            if was_upgraded():
                return
            self.index_manager.refresh()
            with self.index_manager.graph() as graph:
                graph.prepare()
            self.index_manager.warm_update_cache()
        for module in _LATE_IMPORTS:
            import_module(module)
        # The loaded index holds no reference cycles, and scanning it for garbage would stall an answer now and then.
        gc.freeze()

    def load_in_background(self) -> threading.Thread:
        def attempt() -> None:
            # The first call will meet the same failure, and can report it.
            with suppress(Exception):
                self.load()

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        return thread

    def names(self, prefix: str) -> list[str]:
        """Return the symbols that start with a prefix, for shell completion. The index is not updated first."""
        if not self.index_manager.database.path.exists():
            return []
        with self._lock, self.index_manager.graph() as graph:
            names = graph.distinct(Node, "label" if "." in prefix else "name")
            return sorted(name for name in names if name.startswith(prefix))

    def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Answer:
        """Answer a program, always in JSON. The output of a text format is wrapped as `{"text": ...}`."""
        return self.answer(name, arguments, caller, program=True)

    def answer(
        self, name: str, arguments: Mapping[str, Any], caller: Caller, *, program: bool = False, aside: str = ""
    ) -> Answer:
        """Answer a call, in the operation's default format unless `arguments` names another format.

        With `program`, the answer is JSON, as `call` describes. `aside` is a remark to add to the answer.
        """
        call = Call(name=name, arguments=dict(arguments), program=program, aside=aside)
        self._follow_named_root()
        try:
            return self.answer_here(call, caller)
        except UpgradedBeforeCallError:
            # graphmind was upgraded, so the call goes to a process of the new version. A one-off command is the
            # exception, because its stdin cannot be passed along. The user can run that command again.
            if caller.stdin is not None:
                raise
        with self._lock:
            return self._start_successor().answer(call, caller)

    def _start_successor(self) -> Successor:
        """Return the child process that answers after an upgrade, and start it if needed.

        The child answers all later calls, so this process unloads its index.
        """
        if self._successor is None:
            logging.getLogger("graphmind").warning("graphmind was upgraded; a process of the new version now answers")
            self._successor = Successor(str(self.index_manager.root), resident=self._resident)
            self._replace_index_manager(self.index_manager.root, resident=False)
            gc.unfreeze()
        return self._successor

    def answer_here(self, call: Call, caller: Caller) -> Answer:
        """Answer a call in this process. Raise `UpgradedError` if graphmind was upgraded since the process started."""
        started, program = time.perf_counter(), call["program"]
        if was_upgraded():
            raise UpgradedBeforeCallError
        operation, arguments = resolve_call(call["name"], call["arguments"])
        default_format = "json" if program else next(iter(operation.formats))
        format_ = arguments.get("format") or default_format
        if not isinstance(format_, str) or format_ not in operation.formats:
            raise UsageError(f"{operation.name} has no format {format_!r:.80}; it has {', '.join(operation.formats)}")
        without_format = {key: value for key, value in arguments.items() if key != "format"}
        parsed = operation.parse({**without_format, **implied_arguments(operation.formats[format_])})
        render = operation.formats[format_]
        if program and not format_.endswith("json"):
            render = _wrapped_in_json(render)

        def attempt() -> Answer:
            request = with_stored_accents(parsed, self.index_manager)
            with Context(self.index_manager, caller, request.tenant_id, request.project_id) as context:
                apply_common_arguments(context, operation, request)
                items = run_with_notes(context, operation, request)
                if not self.has_stderr and (notice := self.index_manager.cached(Recovery).new_notice()):
                    items = with_remark(items, notice)
                if call["aside"]:
                    items = with_remark(items, call["aside"])
                # The answer to a write is never cut, since asking for the rest would write again.
                whole = request.all or operation.writes_for(request)
                answer = fit_to_budget(items, render, offset=request.offset, tokens=request.max_tokens, whole=whole)
                record_call(context, operation, request, answer, time.perf_counter() - started)
                return answer

        with self._lock:
            # The call may have been cancelled, or graphmind upgraded, while it waited for the lock.
            raise_if_cancelled()
            if was_upgraded():
                raise UpgradedBeforeCallError
            try:
                return self._with_one_retry(attempt)
            except (UsageError, NotFoundError):
                raise
            except Exception as error:
                # After an upgrade, late imports mix two versions of the code, which can fail in any way.
                if not was_upgraded(thorough=True):
                    raise
                if operation.writes_for(parsed):
                    raise UpgradedError(_UPGRADED_DURING_WRITE) from error
                raise UpgradedBeforeCallError from error

    def _with_one_retry(self, attempt: Callable[[], Answer]) -> Answer:
        """Run `attempt`, and run it once more if the index was damaged or changed during the first run."""
        try:
            self._reopen_moved_state()
            try:
                return attempt()
            except DamagedIndexError:
                self.index_manager.discard()
                return attempt()
            except IndexChangedError:
                return attempt()
        except OSError as error:
            raise GraphmindError(f"{error.filename or 'the system refused'}: {error.strerror or error}") from error


def _wrapped_in_json(render: Renderer) -> Renderer:
    return lambda result: as_json({"text": render(result) + "\n"})


def main() -> None:
    """Run as the child of a process that predates an upgrade, and answer its calls. See `successor.py`."""
    root, resident = sys.argv[1:3]
    serve(Session(root, resident=bool(resident)).answer_here)
