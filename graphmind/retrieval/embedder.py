"""The configured model and its vectors, kept open for a session."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from graphmind.index.manager import IndexManager
from graphmind.retrieval.models import ModelError, Settings, open_model
from graphmind.retrieval.vectors import Vectors

# After a failure, questions are answered without the model for this long, rather than each wait for it.
REST_SECONDS = 60


class Embedder:
    def __init__(self, index_manager: IndexManager) -> None:
        self._database = index_manager.database
        self._settings: Settings | None = None
        self._vectors: Vectors | None = None
        self._failure: tuple[float, str] | None = None

    @contextmanager
    def vectors(self, *, insist: bool = False) -> Iterator[Vectors]:
        """Raises `ModelError`. With `insist`, a model that has just failed is tried again."""
        settings = Settings.from_environment()
        if settings != self._settings:
            self.close()
            self._settings = settings
        if self._failure and not insist and time.monotonic() < self._failure[0]:
            raise ModelError(self._failure[1])
        try:
            if self._vectors is None:
                self._vectors = Vectors(open_model(settings), self._database)
            self._vectors.follow()
            yield self._vectors
        except ModelError as error:
            self._failure = time.monotonic() + REST_SECONDS, str(error)
            raise
        self._failure = None

    def close(self) -> None:
        if self._vectors is not None:
            self._vectors.model.close()
        self._vectors = self._failure = None
