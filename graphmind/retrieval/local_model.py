"""A sentence model run by ONNX Runtime, from a folder or from Hugging Face."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import blake2b, file_digest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphmind.index.pool import cores
from graphmind.retrieval.models import DEFAULT_LOCAL_MODEL, ModelError

# Both libraries read these as they are imported, which happens only in this module. Without them ONNX Runtime stores a
# device id and uploads events, and the hub's client reports which coding agent it runs under.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# A commit, so that every user gets the files that were measured, whatever is later pushed to the model's repository.
_PINNED_REVISIONS = {DEFAULT_LOCAL_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# Time grows with length, and a passage says what it is about at its start.
_MAX_TOKENS = 64
_CONNECT_SECONDS = 3


class LocalModel:
    is_remote = False

    def __init__(self, name: str) -> None:
        # First, so that nothing is downloaded where it could not be run.
        with _failing("the local model needs ONNX Runtime, which is not available for every Python and platform"):
            import onnxruntime
        with _failing(f"the model {name} could not be fetched"):
            self.files = files = _in_folder(name) or _from_hub(name)
        with _failing(f"the model in {files[0].parent} could not be loaded"):
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(files[0]))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_MAX_TOKENS)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(str(files[1]), options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.identity = f"onnx {_MAX_TOKENS} {' '.join(map(_digest, files))}"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with _failing("the model failed"):
            if len(texts) == 1:
                return self._embed_one(texts[0])[None]
            with ThreadPoolExecutor(cores()) as pool:
                return np.stack(list(pool.map(self._embed_one, texts)))

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        # A batch is no faster, and a quantised model would scale each text by its neighbours in it.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = output.mean(axis=0) if output.ndim == 2 else output
        return vector

    def close(self) -> None:
        """It holds nothing but memory."""


@contextmanager
def _failing(what: str) -> Iterator[None]:
    """These libraries raise errors with no common base, plain `Exception` among them."""
    try:
        yield
    except Exception as error:
        raise ModelError(f"{what}: {str(error).strip().partition(chr(10))[0][:160] or type(error).__name__}") from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, blake2b).hexdigest()[:16]


def _in_folder(name: str) -> tuple[Path, Path] | None:
    # A relative name is never a folder: a repository could hold one that is named like a model.
    folder = Path(os.path.expanduser(name))
    if not folder.is_absolute():
        if name.startswith("."):
            raise ModelError("a folder must be given by its full path")
        return None
    weights = [folder / each for each in _WEIGHTS if (folder / each).is_file()]
    if not weights or not (folder / _TOKENIZER).is_file():
        raise ModelError(f"it must be a folder with {_TOKENIZER} and model.onnx or onnx/model.onnx")
    return folder / _TOKENIZER, weights[0]


def _from_hub(name: str) -> tuple[Path, Path]:
    repository, _, revision = name.partition("@")
    revision = revision or _PINNED_REVISIONS.get(repository, "main")
    return _in_cache(repository, revision) or _download(repository, revision)


def _in_cache(repository: str, revision: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(repository, _TOKENIZER, revision=revision)
    for name in _WEIGHTS:
        weights = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(tokenizer, str) and isinstance(weights, str):
            return Path(tokenizer), Path(weights)
    return None


def _download(repository: str, revision: str) -> tuple[Path, Path]:
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    # The default model is public, and the user's token would tell the hub who runs graphmind.
    token = False if repository == DEFAULT_LOCAL_MODEL else None
    timeout = httpx2.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)
    for name in _WEIGHTS:
        url = hf_hub_url(repository, name, revision=revision)
        try:
            # This fails at once without a network, where a download would keep trying.
            get_hf_file_metadata(url, token=token, timeout=timeout)  # type: ignore[arg-type]
        except EntryNotFoundError:
            continue
        tokenizer = hf_hub_download(repository, _TOKENIZER, revision=revision, token=token)
        return Path(tokenizer), Path(hf_hub_download(repository, name, revision=revision, token=token))
    raise ModelError("it has no ONNX weights")
