"""Models behind a server: Ollama's API, and OpenAI's as many servers offer it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import sleep
from typing import Any, ClassVar

import httpx2
import msgspec
import numpy as np
from numpy.typing import NDArray
from socksio import SOCKSError

from graphmind.base.errors import UsageError
from graphmind.retrieval.models import ModelError, Settings

BATCH = 64
ATTEMPTS = 4
# A server may have to load the model before its first answer.
TIMEOUT = httpx2.Timeout(60, connect=3)
FIRST_PAUSE_SECONDS = 0.25
# Rather than wait longer than this, a search answers without vectors.
MAX_PAUSE_SECONDS = 10

_PASSING = frozenset({408, 409, 429, 500, 502, 503, 504})
# The statuses with which servers refuse too many texts, or too long a one.
_REFUSING = frozenset({400, 413, 422})
# llama.cpp and Ollama report those as errors of their own, so only the words tell.
_LIMIT_WORDS = re.compile(r"too (?:large|long|many (?:inputs|texts))|batch size|context (?:length|size)", re.IGNORECASE)
# About the 8,000 tokens of the largest models. Only a question can be so long.
_MAX_CHARACTERS = 20_000
# No model takes less, so a server that refuses a text this short has some other reason.
_MIN_CHARACTERS = 32


class _TooLargeError(ModelError):
    """The server refused a request that may pass if it is smaller."""


class _Server(ABC):
    is_remote = True
    route: ClassVar[str]
    options: ClassVar[dict[str, Any]]

    def __init__(self, settings: Settings) -> None:
        variable = "GRAPHMIND_EMBED_URL or OPENAI_BASE_URL" if settings.provider == "openai" else "GRAPHMIND_EMBED_URL"
        try:
            base = httpx2.URL(settings.url if "://" in settings.url else f"http://{settings.url}")
        except httpx2.InvalidURL as error:
            raise UsageError(f"{variable} is not a URL: {error}") from None
        if base.scheme not in ("http", "https") or not base.host:
            raise UsageError(f"{variable} must be an http or https URL")
        if not (settings.key.isascii() and settings.key.isprintable()):
            raise UsageError("the embedding key holds a character that cannot be sent in a header")
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(self.route) + self.route)
        self._shown = str(self._url.copy_with(userinfo=b"", query=None))
        self._model, self._key = settings.model, settings.key
        self.identity = f"{self._shown} {settings.model}"
        headers = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        # A proxy is for other machines: text meant for this one must not pass through it.
        nearby = base.host in ("localhost", "::1") or base.host.startswith("127.")
        try:
            self._client = httpx2.Client(headers=headers, timeout=TIMEOUT, trust_env=not nearby)
        except (ValueError, httpx2.InvalidURL):
            # The error would show the proxy's password.
            problem = (
                "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must be http, https or socks5 URLs, and NO_PROXY host names"
            )
            raise ModelError(f"the proxy settings cannot be used: {problem}") from None
        except OSError as error:
            raise ModelError(f"the certificates in SSL_CERT_FILE cannot be read: {error}") from None
        self._batch_size, self._max_characters = BATCH, _MAX_CHARACTERS

    @abstractmethod
    def _vectors(self, body: bytes) -> list[list[float]]: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors: list[list[float]] = []
        while len(vectors) < len(texts):
            batch = [text[: self._max_characters] for text in texts[len(vectors) : len(vectors) + self._batch_size]]
            vectors += self._embed_within_limits(batch)
        lengths = {len(vector) for vector in vectors}
        if len(lengths) != 1 or 0 in lengths:
            raise ModelError(f"{self._shown} gave empty vectors, or vectors of different lengths")
        return np.array(vectors, np.float32)

    def _embed_within_limits(self, batch: list[str]) -> list[list[float]]:
        """The vectors of the first texts, as many as the server takes at once.

        Servers word their limits in many ways, so a refused request is halved until it passes: first the number of
        texts, then the length of the one that is left. What passed is the limit for later requests.
        """
        size, length = len(batch), len(batch[0])
        while True:
            try:
                vectors = self._request(batch)
                break
            except _TooLargeError:
                if len(batch) > 1:
                    batch = batch[: len(batch) // 2]
                elif len(batch[0]) >= 2 * _MIN_CHARACTERS:
                    batch = [batch[0][: len(batch[0]) // 2]]
                else:
                    raise
        if len(batch[0]) < length:
            # The fault lay in a text's length, so the smaller batches that led up to it prove no limit.
            self._max_characters, self._batch_size = len(batch[0]), BATCH
        elif len(batch) < size:
            self._batch_size = len(batch)
        return vectors

    def _request(self, batch: list[str]) -> list[list[float]]:
        try:
            vectors = self._vectors(self._post(batch))
        except msgspec.DecodeError as error:
            raise ModelError(f"{self._shown} did not answer with embeddings: {error}") from None
        if len(vectors) != len(batch):
            # Some servers drop what is past their limit without a word.
            failure = _TooLargeError if 0 < len(vectors) < len(batch) else ModelError
            raise failure(f"{self._shown} gave {len(vectors)} vectors for {len(batch)} texts")
        return vectors

    def _post(self, texts: list[str]) -> bytes:
        attempt = 0
        while True:
            pause, attempt = FIRST_PAUSE_SECONDS * 2**attempt, attempt + 1
            try:
                response = self._client.post(self._url, json={"model": self._model, "input": texts, **self.options})
            except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                problem, passing = "closed the connection", True
            except (httpx2.HTTPError, SOCKSError) as error:
                problem, passing = f"did not answer: {error or type(error).__name__}", False
            else:
                if response.is_success:
                    return response.content
                problem = f"answered {response.status_code}: {self._reason(response)}"
                if response.status_code in _REFUSING or (
                    response.is_server_error and _LIMIT_WORDS.search(response.text)
                ):
                    raise _TooLargeError(f"{self._shown} {problem}")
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
