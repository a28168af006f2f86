"""Models behind a server: Ollama's API, and OpenAI's as many servers offer it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import sleep
from typing import Any, ClassVar

import httpx2
import msgspec
import numpy as np
from numpy.typing import NDArray

from graphmind.errors import UsageError
from graphmind.search.semantic.models import ModelError, Settings

BATCH = 64
ATTEMPTS = 4
# A server may have to load the model before its first answer.
TIMEOUT = httpx2.Timeout(60, connect=3)
FIRST_PAUSE_SECONDS = 0.25
# Rather than wait longer than this, a search answers without vectors.
MAX_PAUSE_SECONDS = 10

_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504})


class _Server(ABC):
    route: ClassVar[str]
    options: ClassVar[dict[str, Any]]

    def __init__(self, settings: Settings) -> None:
        try:
            base = httpx2.URL(settings.url if "://" in settings.url else f"http://{settings.url}")
        except httpx2.InvalidURL as error:
            raise UsageError(f"GRAPHMIND_EMBED_URL is not a URL: {error}") from None
        if base.scheme not in ("http", "https") or not base.host:
            raise UsageError("GRAPHMIND_EMBED_URL must be an http or https URL")
        if not (settings.key.isascii() and settings.key.isprintable()):
            raise UsageError("the embedding key holds a character that cannot be sent in a header")
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(self.route) + self.route)
        self._shown = str(self._url.copy_with(userinfo=b"", query=None))
        self._model, self._key = settings.model, settings.key
        self.identity = f"{self._shown} {settings.model}"
        headers = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        # A proxy is for other machines: text meant for this one must not pass through it.
        nearby = base.host in ("localhost", "::1") or base.host.startswith("127.")
        self._client = httpx2.Client(headers=headers, timeout=TIMEOUT, trust_env=not nearby)

    @abstractmethod
    def _vectors(self, body: bytes) -> list[list[float]]: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        batches = []
        for start in range(0, len(texts), BATCH):
            batch = list(texts[start : start + BATCH])
            try:
                vectors = self._vectors(self._post(batch))
            except msgspec.DecodeError as error:
                raise ModelError(f"{self._shown} did not answer with embeddings: {error}") from None
            if len(vectors) != len(batch):
                raise ModelError(f"{self._shown} gave {len(vectors)} vectors for {len(batch)} texts")
            batches.append(vectors)
        lengths = {len(vector) for vectors in batches for vector in vectors}
        if len(lengths) != 1 or 0 in lengths:
            raise ModelError(f"{self._shown} gave empty vectors, or vectors of different lengths")
        return np.concatenate([np.array(vectors, np.float32) for vectors in batches])

    def _post(self, texts: list[str]) -> bytes:
        attempt = 0
        while True:
            pause, attempt = FIRST_PAUSE_SECONDS * 2**attempt, attempt + 1
            try:
                response = self._client.post(self._url, json={"model": self._model, "input": texts, **self.options})
            except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                problem, passing = "closed the connection", True
            except httpx2.HTTPError as error:
                problem, passing = f"did not answer: {error or type(error).__name__}", False
            else:
                if response.is_success:
                    return response.content
                problem = f"answered {response.status_code}: {self._reason(response)}"
                # An empty account answers 429 too, and waiting does not fill it.
                passing = response.status_code in _PASSING and "insufficient_quota" not in response.text
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = int(asked)
            if not passing or attempt == ATTEMPTS or pause > MAX_PAUSE_SECONDS:
                raise ModelError(f"{self._shown} {problem}")
            sleep(pause)

    def _reason(self, response: httpx2.Response) -> str:
        try:
            error = msgspec.json.decode(response.content, type=_Failure).error
        except msgspec.DecodeError:
            return response.reason_phrase
        reason = error if isinstance(error, str) else error.message
        return " ".join((reason.replace(self._key, "…") if self._key else reason).split())[:160]

    def close(self) -> None:
        self._client.close()


class _Message(msgspec.Struct):
    message: str


class _Failure(msgspec.Struct):
    error: str | _Message


class _OllamaAnswer(msgspec.Struct):
    embeddings: list[list[float]]


class Ollama(_Server):
    route = "/api/embed"
    options: ClassVar[dict[str, Any]] = {"truncate": True}

    def _vectors(self, body: bytes) -> list[list[float]]:
        return msgspec.json.decode(body, type=_OllamaAnswer).embeddings


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _OpenAIAnswer(msgspec.Struct):
    data: list[_Embedding]


class OpenAI(_Server):
    route = "/embeddings"
    options: ClassVar[dict[str, Any]] = {"encoding_format": "float"}

    def _vectors(self, body: bytes) -> list[list[float]]:
        data = msgspec.json.decode(body, type=_OpenAIAnswer).data
        return [each.embedding for each in sorted(data, key=lambda each: each.index)]
