"""Runs the local embedding model on the workers of a cluster.

The model's files are sent to each worker, because a worker may be unable to download them.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from graphmind.index.cluster import Cluster
from graphmind.retrieval.local_model import LocalModel

# A job of this size is large enough to be worth sending, and small enough to spread evenly.
_TEXTS_PER_JOB = 64

# On a worker, this holds the loaded models by their identity.
_MODELS: dict[str, LocalModel] = {}


class ClusterModel:
    is_remote = False  # The cluster is the user's own, so texts need no redaction. Redacting would change vectors.

    def __init__(self, local: LocalModel, cluster: Cluster) -> None:
        self._local, self._cluster, self.identity = local, cluster, local.identity
        cluster.on_every_worker(load_model, [path.read_bytes() for path in local.files])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        jobs = [
            (self.identity, texts[start : start + _TEXTS_PER_JOB]) for start in range(0, len(texts), _TEXTS_PER_JOB)
        ]
        return np.concatenate(list(self._cluster.map(_embed, jobs, lambda job: self._local.embed(job[1]))))

    def close(self) -> None:
        self._local.close()


def load_model(files: list[bytes]) -> None:
    with TemporaryDirectory() as folder:
        for name, data in zip(("tokenizer.json", "model.onnx"), files, strict=True):
            Path(folder, name).write_bytes(data)
        model = LocalModel(folder)
    _MODELS[model.identity] = model


def _embed(job: tuple[str, Sequence[str]]) -> NDArray[np.float32]:
    """Embed a job's texts one at a time, so that the worker uses only its one core."""
    identity, texts = job
    return np.concatenate([_MODELS[identity].embed([text]) for text in texts])
