"""Defines the interface of an embedding model, which turns texts into vectors, and the settings that choose a model.

The settings come only from the environment. They are never read from a file, because a cloned repository could include
such a file.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from graphmind.base.errors import GraphmindError, UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"

_DEFAULT_MODELS = {
    "local": DEFAULT_LOCAL_MODEL,
    "ollama": "all-minilm",
    "openai": "text-embedding-3-small",
    "off": "",
}
_DEFAULT_URLS = {"ollama": "http://127.0.0.1:11434", "openai": "https://api.openai.com/v1"}


class ModelError(GraphmindError):
    """The model cannot be used at the moment. A search goes on without vectors."""

    code = "MODEL_UNAVAILABLE"
    exit_code = 1


class Model(Protocol):
    identity: str  # Two models with the same identity give the same vectors.
    is_remote: bool  # If true, texts are sent to a server, and so must be redacted first.

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one vector for each text. The vectors need not have length 1."""

    def close(self) -> None: ...


class ModelSettings(NamedTuple):
    provider: str
    model: str
    url: str  # This is empty unless the provider is a server.
    key: str  # This is the server's API key.

    @classmethod
    def from_environment(cls) -> ModelSettings:
        names = ("EMBED", "EMBED_MODEL", "EMBED_URL", "EMBED_KEY")
        provider, model, url, key = (os.environ.get(f"GRAPHMIND_{name}", "").strip() for name in names)
        if not provider and url:
            raise UsageError(
                "GRAPHMIND_EMBED_URL is set, so GRAPHMIND_EMBED must say which API it has: ollama or openai"
            )
        provider = provider.lower() or "local"
        if provider not in _DEFAULT_MODELS:
            raise UsageError(f"GRAPHMIND_EMBED must be one of {', '.join(_DEFAULT_MODELS)}, not {provider!r:.80}")
        if provider == "openai" and not url:
            # OpenAI's two variables are read as a pair, so OPENAI_API_KEY is never sent to GRAPHMIND_EMBED_URL.
            url = os.environ.get("OPENAI_BASE_URL", "").strip()
            key = key or os.environ.get("OPENAI_API_KEY", "").strip()
        url = (url or _DEFAULT_URLS[provider]) if provider in _DEFAULT_URLS else ""
        return cls(provider, model or _DEFAULT_MODELS[provider], url, key)
