"""Opens the configured embedding model and its stored vectors, and keeps them open from one question to the next."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from graphmind.index.manager import IndexManager
from graphmind.retrieval.models import Model, ModelError, ModelSettings
from graphmind.retrieval.vectors import VectorStore

# After the model fails, it is not tried again for this long, so that each question does not wait for another failure.
RETRY_DELAY_SECONDS = 60


def open_model(settings: ModelSettings) -> Model:
    if settings.provider == "off":
        raise ModelError("GRAPHMIND_EMBED is off")
    if settings.provider == "local":
        from graphmind.retrieval.local_model import LocalModel

        return LocalModel(settings.model)
    from graphmind.retrieval.remote_model import Ollama, OpenAI

    return Ollama(settings) if settings.provider == "ollama" else OpenAI(settings)


class Embedder:
    def __init__(self, index_manager: IndexManager) -> None:
        self._database = index_manager.database
        self._settings: ModelSettings | None = None
        self._vectors: VectorStore | None = None
        self._failure: str | None = None
        self._retry_time = 0.0

    @contextmanager
    def vectors(self, *, retry: bool = False) -> Iterator[VectorStore]:
        """Yield the vectors, or raise `ModelError`. With `retry`, a model that has just failed is tried again."""
        settings = ModelSettings.from_environment()
        if settings != self._settings:
            self.close()
            self._settings = settings
        if self._failure and not retry and time.monotonic() < self._retry_time:
            raise ModelError(self._failure)
        try:
            if self._vectors is None:
                self._vectors = VectorStore(open_model(settings), self._database)
            self._vectors.refresh()
            yield self._vectors
        except ModelError as error:
            self._failure, self._retry_time = str(error), time.monotonic() + RETRY_DELAY_SECONDS
            raise
        self._failure = None

    def close(self) -> None:
        if self._vectors is not None:
            self._vectors.model.close()
        self._vectors = self._failure = None
