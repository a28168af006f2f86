"""Holds the state of one run of the command line, either in the user's process or in the background worker."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphmind.base.errors import UsageError
from graphmind.dispatch.session import Session
from graphmind.frontends.terminal import progress_bar
from graphmind.index.context import Caller
from graphmind.state.workspace_root import find_workspace


@dataclass
class Invocation:
    caller: Caller
    write: Callable[[str], None]
    color: bool
    directory: str | None = None
    session: Session | None = None  # Only the worker sets this.

    @property
    def root(self) -> str:
        return find_workspace(self.directory)

    def new_session(self, *, resident: bool) -> Session:
        return Session(self.root, resident=resident, named=self.directory or os.environ.get("GRAPHMIND_WORKSPACE"))

    @contextmanager
    def open_session(self, *, resident: bool = False) -> Iterator[Session]:
        """Yield the worker's session, or else a new one that shows its progress on stderr."""
        if self.session is not None:
            if self.session.notice():
                # Any error in the worker makes the client run the command itself, where the warning can be printed.
                raise UsageError("the warning about lost records needs stderr, which the worker does not have")
            yield self.session
            return
        session = self.new_session(resident=resident)
        session.has_stderr = not resident
        try:
            with progress_bar() as session.index_manager.progress:
                yield session
        finally:
            if not resident and (notice := session.notice()):
                print(f"graphmind: {notice}", file=sys.stderr)
        session.close()
