"""The local model, run on a cluster. Its files are sent along, since a worker may have no way to fetch them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from graphmind.index.cluster import Cluster
from graphmind.retrieval.local_model import LocalModel

_TEXTS_IN_A_JOB = 64

# On a worker, by identity.
_MODELS: dict[str, LocalModel] = {}


class SpreadModel:
    is_remote = False  # The cluster is the user's, and must give the vectors that this machine would.

    def __init__(self, local: LocalModel, cluster: Cluster) -> None:
        self._local, self._cluster, self.identity = local, cluster, local.identity
        cluster.on_every_worker(load_model, [path.read_bytes() for path in local.files])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        jobs = [(self.identity, texts[at : at + _TEXTS_IN_A_JOB]) for at in range(0, len(texts), _TEXTS_IN_A_JOB)]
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
    """A text at a time, which keeps to the one core that a worker has."""
    return np.concatenate([_MODELS[job[0]].embed([text]) for text in job[1]])
