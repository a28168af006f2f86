"""Gets embeddings from a server, through Ollama's API or through OpenAI's, which many other servers also offer."""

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
from graphmind.retrieval.models import ModelError, ModelSettings

# A request holds this many texts. The number is lowered if the server refuses that many.
BATCH_SIZE = 64
# A request that fails for a temporary reason is sent this many times, with pauses that double.
ATTEMPTS = 4
# The timeout is long, because a server may have to load the model before its first answer.
TIMEOUT = httpx2.Timeout(60, connect=3)
FIRST_PAUSE_SECONDS = 0.25
# Rather than wait longer than this, a search answers without vectors.
MAX_PAUSE_SECONDS = 10

_TEMPORARY_STATUSES = frozenset({408, 409, 429, 500, 502, 503, 504})
# Servers refuse too many texts, or too long a text, with these statuses.
_TOO_LARGE_STATUSES = frozenset({400, 413, 422})
# llama.cpp and Ollama report the same limits as server errors, which can be recognised only by their wording.
_LIMIT_WORDS = re.compile(r"too (?:large|long|many (?:inputs|texts))|batch size|context (?:length|size)", re.IGNORECASE)
# A text is cut at this length, which is about the 8,000 tokens that the largest models accept. Only a question can be
# that long.
_MAX_CHARACTERS = 20_000
# Every model accepts this many characters. If a server refuses a text this short, its length is not the reason.
_MIN_CHARACTERS = 32


class _TooLargeError(ModelError):
    """The server refused a request that may pass if it is smaller."""


class _RemoteModel(ABC):
    is_remote = True
    route: ClassVar[str]
    options: ClassVar[dict[str, Any]]

    def __init__(self, settings: ModelSettings) -> None:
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
        # Messages show the URL without credentials or a query.
        self._public_url = str(self._url.copy_with(userinfo=b"", query=None))
        self._model, self._key = settings.model, settings.key
        self.identity = f"{self._public_url} {settings.model}"
        headers = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        # Text for a server on this machine must not pass through a proxy, so the proxy settings are ignored for it.
        is_loopback = base.host in ("localhost", "::1") or base.host.startswith("127.")
        try:
            self._client = httpx2.Client(headers=headers, timeout=TIMEOUT, trust_env=not is_loopback)
        except (ValueError, httpx2.InvalidURL):
            # The original error is not quoted, because it would show the proxy's password.
            problem = (
                "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must be http, https or socks5 URLs, and NO_PROXY host names"
            )
            raise ModelError(f"the proxy settings cannot be used: {problem}") from None
        except OSError as error:
            raise ModelError(f"the certificates in SSL_CERT_FILE cannot be read: {error}") from None
        self._batch_size, self._max_characters = BATCH_SIZE, _MAX_CHARACTERS

    @abstractmethod
    def _parse_vectors(self, body: bytes) -> list[list[float]]: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors: list[list[float]] = []
        while len(vectors) < len(texts):
            batch = [text[: self._max_characters] for text in texts[len(vectors) : len(vectors) + self._batch_size]]
            vectors += self._embed_within_limits(batch)
        lengths = {len(vector) for vector in vectors}
        if len(lengths) != 1 or 0 in lengths:
            raise ModelError(f"{self._public_url} gave empty vectors, or vectors of different lengths")
        return np.array(vectors, np.float32)

    def _embed_within_limits(self, batch: list[str]) -> list[list[float]]:
        """Return the vectors of the batch's first texts, as many as the server accepts at once.

        Servers word their limits in many ways, so a refused request is halved until it succeeds. The number of texts is
        halved first, and then the length of the last remaining text. The size that succeeded becomes the limit for
        later requests.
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
            # A text was too long. The number of texts was not the problem, so the batch size is reset.
            self._max_characters, self._batch_size = len(batch[0]), BATCH_SIZE
        elif len(batch) < size:
            self._batch_size = len(batch)
        return vectors

    def _request(self, batch: list[str]) -> list[list[float]]:
        try:
            vectors = self._parse_vectors(self._post(batch))
        except msgspec.DecodeError as error:
            raise ModelError(f"{self._public_url} did not answer with embeddings: {error}") from None
        if len(vectors) != len(batch):
            # Some servers silently drop the texts beyond their limit.
            failure = _TooLargeError if 0 < len(vectors) < len(batch) else ModelError
            raise failure(f"{self._public_url} gave {len(vectors)} vectors for {len(batch)} texts")
        return vectors

    def _post(self, texts: list[str]) -> bytes:
        attempt = 0
        while True:
            pause, attempt = FIRST_PAUSE_SECONDS * 2**attempt, attempt + 1
            try:
                response = self._client.post(self._url, json={"model": self._model, "input": texts, **self.options})
            except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                problem, is_temporary = "closed the connection", True
            except (httpx2.HTTPError, SOCKSError) as error:
                problem, is_temporary = f"did not answer: {error or type(error).__name__}", False
            else:
                if response.is_success:
                    return response.content
                problem = f"answered {response.status_code}: {self._error_message(response)}"
                if response.status_code in _TOO_LARGE_STATUSES or (
                    response.is_server_error and _LIMIT_WORDS.search(response.text)
                ):
                    raise _TooLargeError(f"{self._public_url} {problem}")
                # An account without credit also gets a 429, and waiting does not help then.
                is_temporary = response.status_code in _TEMPORARY_STATUSES and "insufficient_quota" not in response.text
                if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
                    pause = int(retry_after)
            if not is_temporary or attempt == ATTEMPTS or pause > MAX_PAUSE_SECONDS:
                raise ModelError(f"{self._public_url} {problem}")
            sleep(pause)

    def _error_message(self, response: httpx2.Response) -> str:
        try:
            error = msgspec.json.decode(response.content, type=_ErrorAnswer).error
        except msgspec.DecodeError:
            return response.reason_phrase
        reason = error if isinstance(error, str) else error.message
        return " ".join((reason.replace(self._key, "…") if self._key else reason).split())[:160]

    def close(self) -> None:
        self._client.close()


class _ErrorDetail(msgspec.Struct):
    message: str


class _ErrorAnswer(msgspec.Struct):
    error: str | _ErrorDetail


class _OllamaAnswer(msgspec.Struct):
    embeddings: list[list[float]]


class Ollama(_RemoteModel):
    route = "/api/embed"
    options: ClassVar[dict[str, Any]] = {"truncate": True}

    def _parse_vectors(self, body: bytes) -> list[list[float]]:
        return msgspec.json.decode(body, type=_OllamaAnswer).embeddings


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _OpenAIAnswer(msgspec.Struct):
    data: list[_Embedding]


class OpenAI(_RemoteModel):
    route = "/embeddings"
    options: ClassVar[dict[str, Any]] = {"encoding_format": "float"}

    def _parse_vectors(self, body: bytes) -> list[list[float]]:
        data = msgspec.json.decode(body, type=_OpenAIAnswer).data
        return [item.embedding for item in sorted(data, key=lambda item: item.index)]
