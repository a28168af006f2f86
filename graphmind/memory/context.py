"""Defines the context that every operation runs in. It gives access to the code and to one tenant's memory.

A tenant is the owner of a separate set of records within a repository's memory.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property

from graphmind.index.context import Caller, CodeContext
from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.code import Code, SourceCache
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.memory.store import RecordStore, Transaction
from graphmind.state.session_log import SessionLog
from graphmind.state.settings import setting


class Context(CodeContext):
    def __init__(
        self, index_manager: IndexManager, caller: Caller, tenant: str | None = None, project: str | None = None
    ) -> None:
        super().__init__(index_manager, caller)
        self.activity = SessionLog(str(self.root))
        self._tenant, self._project = tenant, project

    @cached_property
    def tenant(self) -> str:
        return self._tenant or setting(str(self.root), "tenant") or "default"

    @cached_property
    def project(self) -> str:
        """Return the project that new records belong to. A search is limited to a project only if it names one."""
        return setting(str(self.root), "project") if self._project is None else self._project

    @property
    def store(self) -> RecordStore:
        """Return the record store, brought up to date."""
        return self.index_manager.cached(RecordStore).refresh()

    @cached_property
    def locator(self) -> AnchorLocator:
        locator = AnchorLocator(
            Code(self.graph.whole, self.index_manager.cached(SourceCache)), self.index_manager.cached(RecordStore)
        )
        self.callback(locator.save)
        return locator

    def locator_without_index(self, paths: Iterable[str]) -> AnchorLocator:
        """Return a locator that parses only these files, for a caller that cannot wait for the index.

        If anchored code has moved to any other file, the locator reports that code as gone.
        """
        from graphmind.index.unindexed import parse_unindexed

        return AnchorLocator(
            Code(parse_unindexed(self.root, paths), SourceCache()), self.index_manager.cached(RecordStore)
        )

    def transaction(self, author: str | None) -> AbstractContextManager[Transaction]:
        """Begin a transaction. Read any code before calling this, so that the lock is not held while indexing."""
        author = author or os.environ.get("GRAPHMIND_AUTHOR") or ("user" if self.caller.allow_outside else "agent")
        return self.index_manager.cached(RecordStore).transaction(self.tenant, author)

    def unlock_index(self) -> None:
        super().unlock_index()
        vars(self).pop("locator", None)
