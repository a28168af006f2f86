"""Stores one model's vectors of passages (short pieces of text), and compares the vectors with a question.

Each vector is stored under a key, which is the hash of its passage.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmind.base.redaction import without_secrets
from graphmind.retrieval.array_files import ArrayFiles
from graphmind.retrieval.bm25 import Floats, Indices
from graphmind.retrieval.models import Model, ModelError
from graphmind.retrieval.tokenize import model_input
from graphmind.store.database import Database

Keys = NDArray[np.int64]
Rows = NDArray[np.int8]

# Increase this whenever `model_input` changes its output, so that the stored vectors are computed again.
_FORMAT = 1
# Each call of `add` writes a file. Above this many files, the smallest are merged, so that loading stays quick.
_MAX_FILES = 16
# Vectors are converted to floats this many at a time, so that they fit in the processor's cache.
_ROWS_AT_ONCE = 256
# Some models find all texts fairly similar. Similarities are therefore rescaled, so that a question's mean similarity
# to these unrelated texts becomes zero.
_UNRELATED = (
    "Simmer the onions in butter until they are golden.",
    "The ferry to the islands does not sail in winter.",
    "She won the second set after a long rally.",
)


class _Block(NamedTuple):
    """Holds the vectors of one file."""

    keys: Keys
    rows: Rows
    norms: Floats

    @classmethod
    def of(cls, keys: Keys, rows: Rows) -> _Block:
        squares = [np.vecdot(part, part) for part in _as_floats(rows)]
        return cls(keys, rows, np.sqrt(np.concatenate(squares).astype(np.float64)).clip(min=1))


class VectorStore:
    """Holds one model's vectors. Each dimension is rounded to one byte, which changes a cosine by about 0.001."""

    def __init__(self, model: Model, database: Database) -> None:
        self.model = model
        model_digest = blake2b(f"{_FORMAT} {model.identity}".encode(), digest_size=6).hexdigest()
        self._files = ArrayFiles(database, f"vectors-{model_digest}")
        self._blocks: dict[str, _Block] = {}
        self._unrelated: Rows | None = None
        self._last_lookup: tuple[Keys, Indices] | None = None

    def refresh(self) -> None:
        """Load what other processes have written. A damaged file is removed, so that its vectors are computed again."""
        names = self._files.names()
        if names == list(self._blocks):
            return
        known, self._blocks, self._last_lookup = self._blocks, {}, None
        for name in names:
            if name in known:
                self._blocks[name] = known[name]
            elif arrays := self._files.read(name):
                self._blocks[name] = _Block.of(arrays["keys"], arrays["rows"])
            else:
                self._files.remove(name)

    def locate(self, keys: Keys) -> Indices:
        """Return the position of each key's vector among all the vectors, or -1 if it has none."""
        if self._last_lookup is None or self._last_lookup[0] is not keys:
            stored_keys = np.concatenate([np.empty(0, np.int64), *(block.keys for block in self._blocks.values())])
            order = stored_keys.argsort()
            # `searchsorted` points past the end for a key above all stored keys. The appended values cover that case.
            positions = np.append(order, -1)[stored_keys[order].searchsorted(keys)]
            self._last_lookup = keys, np.where(np.append(stored_keys, 0)[positions] == keys, positions, -1)
        return self._last_lookup[1]

    def add(self, passages: Mapping[int, str], *, saved: bool = True) -> None:
        """Embed passages, given by their keys. If `saved` is false, the vectors last until the next `refresh`."""
        if not passages:
            return
        keys, rows = np.array(list(passages), np.int64), self._embed(list(passages.values()))
        self._add_block(_Block.of(keys, rows), saved=saved)
        if saved and len(self._blocks) > _MAX_FILES:
            smallest_first = sorted(self._blocks, key=lambda name: len(self._blocks[name].keys))
            self._merge(smallest_first[: _MAX_FILES * 3 // 4])

    def keep_only(self, keys: Keys) -> None:
        """Remove every vector whose key is not in `keys`."""
        if len(self) > len(np.unique(keys)):
            self._merge(list(self._blocks), keys)

    def __len__(self) -> int:
        return sum(len(block.keys) for block in self._blocks.values())

    def similarities(self, question: str, keys: Keys) -> Floats:
        """Return each passage's similarity to the question. An unrelated passage, or one without a vector, gets 0."""
        if self._unrelated is None:
            self._unrelated = self._embed(_UNRELATED)
        question_vector = self._embed([question])[0].astype(np.float32)
        unrelated = _Block.of(np.empty(0, np.int64), self._unrelated)
        baseline = max(0.0, float(_cosines(unrelated, question_vector).mean()))
        # A key without a vector has the position -1, which selects the baseline that is appended here.
        cosines = np.concatenate([*(_cosines(block, question_vector) for block in self._blocks.values()), [baseline]])
        rescaled: Floats = (cosines[self.locate(keys)] - baseline) / max(1 - baseline, 1e-6)
        return rescaled

    def _embed(self, texts: Sequence[str]) -> Rows:
        if self.model.is_remote:
            # Redact before `model_input`, which drops the punctuation by which a secret is recognised.
            texts = [without_secrets(text) for text in texts]
        vectors = self.model.embed([model_input(text) or "nothing" for text in texts])  # Servers refuse an empty text.
        if not np.isfinite(vectors).all():
            raise ModelError("the model gave a vector that is not made of numbers")
        if stale := [name for name, block in self._blocks.items() if block.rows.shape[1] != vectors.shape[1]]:
            self._drop(stale)
            self._unrelated = None
            raise ModelError("the model now gives vectors of another length, so its old ones were dropped")
        scale = 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-30)
        rows: Rows = np.rint(vectors * scale).astype(np.int8)
        return rows

    def _add_block(self, block: _Block, *, saved: bool = True) -> None:
        name = os.urandom(6).hex()
        if saved:
            self._files.write(name, {"keys": block.keys, "rows": block.rows})
        self._blocks, self._last_lookup = dict(sorted({**self._blocks, name: block}.items())), None

    def _drop(self, names: Sequence[str]) -> None:
        self._last_lookup = None
        for name in names:
            self._files.remove(name)
            del self._blocks[name]

    def _merge(self, names: Sequence[str], wanted: Keys | None = None) -> None:
        """Merge the named files into one file without duplicates. If `wanted` is given, keep only the keys in it."""
        blocks = [self._blocks[name] for name in names]
        keys, rows, norms = (np.concatenate(column) for column in zip(*blocks, strict=True))
        selected = np.unique(keys, return_index=True)[1]
        if wanted is not None:
            selected = selected[np.isin(keys[selected], wanted)]
        if len(selected):
            self._add_block(_Block(keys[selected], rows[selected], norms[selected]))
        self._drop(names)


def _as_floats(rows: Rows) -> Iterator[NDArray[np.float32]]:
    """Yield the rows as floats, a few at a time."""
    return (rows[start : start + _ROWS_AT_ONCE].astype(np.float32) for start in range(0, len(rows), _ROWS_AT_ONCE))


def _cosines(block: _Block, question_vector: NDArray[np.float32]) -> Floats:
    products = np.concatenate([np.vecdot(part, question_vector) for part in _as_floats(block.rows)])
    cosines: Floats = products / (block.norms * max(1.0, float(np.linalg.norm(question_vector))))
    return cosines
