"""Runs an embedding model on this machine with ONNX Runtime. The model comes from a folder or from Hugging Face."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import blake2b, file_digest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphmind.index.pool import worker_count
from graphmind.retrieval.models import DEFAULT_LOCAL_MODEL, ModelError

# These variables turn telemetry off. Otherwise ONNX Runtime stores a device id and uploads events, and Hugging Face's
# client reports which coding agent it runs under. Both libraries read the variables on import, and only this module
# imports them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# The default model is pinned to a commit, so that every user gets the version that was benchmarked.
_PINNED_REVISIONS = {DEFAULT_LOCAL_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_TOKENIZER_FILE = "tokenizer.json"
_WEIGHTS_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# Texts are cut to this many tokens. Longer texts are slower, and the start of a passage says what it is about.
_MAX_TOKENS = 64
# Connecting times out this soon, so that without a network a search quickly falls back to matching words.
_CONNECT_SECONDS = 3


class LocalModel:
    is_remote = False

    def __init__(self, name: str) -> None:
        # The runtime is imported first, so that no model is downloaded on a machine that cannot run it.
        with _as_model_error(
            "the local model needs ONNX Runtime, which is not available for every Python and platform"
        ):
            import onnxruntime
        with _as_model_error(f"the model {name} could not be fetched"):
            self.files = files = _files_in_folder(name) or _files_from_hub(name)
        with _as_model_error(f"the model in {files[0].parent} could not be loaded"):
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(files[0]))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_MAX_TOKENS)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(str(files[1]), options, ["CPUExecutionProvider"])
            self._inputs = [model_input.name for model_input in self._session.get_inputs()]
            self.identity = f"onnx {_MAX_TOKENS} {' '.join(map(_digest, files))}"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with _as_model_error("the model failed"):
            if len(texts) == 1:
                return self._embed_one(texts[0])[None]
            with ThreadPoolExecutor(worker_count()) as pool:
                return np.stack(list(pool.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        # A batch is no faster, and with a quantised model each vector would depend on the other texts in the batch.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return vector

    def close(self) -> None:
        """Do nothing, since the model holds no resource but memory."""


@contextmanager
def _as_model_error(context: str) -> Iterator[None]:
    """Turn any exception into a `ModelError`. The model's libraries raise errors that have no common base class."""
    try:
        yield
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0][:160]
        raise ModelError(f"{context}: {first_line or type(error).__name__}") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, blake2b).hexdigest()[:16]


def _files_in_folder(name: str) -> tuple[Path, Path] | None:
    """Return the tokenizer and weights in a folder, or None if the name is not an absolute path."""
    # A relative name is never treated as a folder, because a repository could hold a folder named like a model.
    folder = Path(os.path.expanduser(name))
    if not folder.is_absolute():
        if name.startswith("."):
            raise ModelError("a folder must be given by its full path")
        return None
    weights = [folder / name for name in _WEIGHTS_FILES if (folder / name).is_file()]
    if not weights or not (folder / _TOKENIZER_FILE).is_file():
        raise ModelError(f"it must be a folder with {_TOKENIZER_FILE} and model.onnx or onnx/model.onnx")
    return folder / _TOKENIZER_FILE, weights[0]


def _files_from_hub(name: str) -> tuple[Path, Path]:
    repository, _, revision = name.partition("@")
    revision = revision or _PINNED_REVISIONS.get(repository, "main")
    return _files_in_cache(repository, revision) or _download(repository, revision)


def _files_in_cache(repository: str, revision: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(repository, _TOKENIZER_FILE, revision=revision)
    for name in _WEIGHTS_FILES:
        weights = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(tokenizer, str) and isinstance(weights, str):
            return Path(tokenizer), Path(weights)
    return None


def _download(repository: str, revision: str) -> tuple[Path, Path]:
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    # No token is sent for the default model. It is public, and a token would tell the hub who runs graphmind.
    token = False if repository == DEFAULT_LOCAL_MODEL else None
    timeout = httpx2.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)
    for name in _WEIGHTS_FILES:
        url = hf_hub_url(repository, name, revision=revision)
        try:
            # Without a network, this request fails at once, whereas a download would keep retrying.
            get_hf_file_metadata(url, token=token, timeout=timeout)  # type: ignore[arg-type]
        except EntryNotFoundError:
            continue
        tokenizer = hf_hub_download(repository, _TOKENIZER_FILE, revision=revision, token=token)
        return Path(tokenizer), Path(hf_hub_download(repository, name, revision=revision, token=token))
    raise ModelError("it has no ONNX weights")
