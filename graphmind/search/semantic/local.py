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
from graphmind.search.semantic.models import ModelError

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# Time grows with length, and a passage says what it is about at its start.
_MAX_TOKENS = 64
_CONNECT_SECONDS = 3


class LocalModel:
    def __init__(self, name: str) -> None:
        with _failing(f"the model {name} could not be fetched"):
            self.files = files = _in_folder(name) or _in_cache(name) or _download(name)
        with _failing(f"the model in {files[0].parent} could not be loaded"):
            import onnxruntime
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


def _in_cache(name: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, _TOKENIZER)
    for each in _WEIGHTS:
        if isinstance(tokenizer, str) and isinstance(weights := try_to_load_from_cache(name, each), str):
            return Path(tokenizer), Path(weights)
    return None


def _download(name: str) -> tuple[Path, Path]:
    import httpx2
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    patience = httpx2.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)
    for each in _WEIGHTS:
        try:
            # This fails at once without a network, where a download would keep trying.
            get_hf_file_metadata(hf_hub_url(name, each), timeout=patience)  # type: ignore[arg-type]
        except EntryNotFoundError:
            continue
        return Path(hf_hub_download(name, _TOKENIZER)), Path(hf_hub_download(name, each))
    raise ModelError("it has no ONNX weights")
