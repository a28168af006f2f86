"""The vectors of one model, by the keys of their passages. Each model has packs of its own."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmind.base.redaction import without_secrets
from graphmind.retrieval.array_files import Packs
from graphmind.retrieval.bm25 import Floats, Places
from graphmind.retrieval.models import Model, ModelError
from graphmind.retrieval.tokenize import spoken
from graphmind.store.database import Database

Keys = NDArray[np.int64]
Rows = NDArray[np.int8]

# Raise it when `spoken` gives the model something else for the same text.
_FORMAT = 1
_MAX_PACKS = 16
_ROWS_AT_ONCE = 256
# Some models find all texts fairly alike. What a question shares with these is taken for no likeness at all.
_UNRELATED = (
    "Simmer the onions in butter until they are golden.",
    "The ferry to the islands does not sail in winter.",
    "She won the second set after a long rally.",
)


class _Block(NamedTuple):
    keys: Keys
    rows: Rows
    norms: Floats

    @classmethod
    def of(cls, keys: Keys, rows: Rows) -> _Block:
        squares = [np.vecdot(part, part) for part in _widened(rows)]
        return cls(keys, rows, np.sqrt(np.concatenate(squares).astype(np.float64)).clip(min=1))


class Vectors:
    """A vector is kept in one byte for each dimension, which changes a cosine by about 0.001."""

    def __init__(self, model: Model, database: Database) -> None:
        self.model = model
        self._packs = Packs(
            database, f"vectors-{blake2b(f'{_FORMAT} {model.identity}'.encode(), digest_size=6).hexdigest()}"
        )
        self._blocks: dict[str, _Block] = {}
        self._unrelated: Rows | None = None
        self._located: tuple[Keys, Places] | None = None

    def follow(self) -> None:
        """Take up what other processes have written. A damaged pack is dropped, so its vectors are computed again."""
        names = self._packs.names()
        if names == list(self._blocks):
            return
        known, self._blocks, self._located = self._blocks, {}, None
        for name in names:
            if name in known:
                self._blocks[name] = known[name]
            elif arrays := self._packs.read(name):
                self._blocks[name] = _Block.of(arrays["keys"], arrays["rows"])
            else:
                self._packs.remove(name)

    def locate(self, keys: Keys) -> Places:
        """The position of each key's vector among all, or -1."""
        if self._located is None or self._located[0] is not keys:
            held = np.concatenate([np.empty(0, np.int64), *(block.keys for block in self._blocks.values())])
            order = held.argsort()
            places = np.append(order, -1)[held[order].searchsorted(keys)]
            self._located = keys, np.where(np.append(held, 0)[places] == keys, places, -1)
        return self._located[1]

    def add(self, passages: Mapping[int, str], *, saved: bool = True) -> None:
        """What is not saved lasts until the next `follow`."""
        if passages:
            self._hold(_Block.of(np.array(list(passages), np.int64), self._embed(list(passages.values()))), saved=saved)
            if saved and len(self._blocks) > _MAX_PACKS:
                names = sorted(self._blocks, key=lambda name: len(self._blocks[name].keys))
                self._merge(names[: _MAX_PACKS * 3 // 4])

    def keep_only(self, keys: Keys) -> None:
        """Forget the vectors of passages that are gone."""
        if len(self) > len(np.unique(keys)):
            self._merge(list(self._blocks), keys)

    def __len__(self) -> int:
        return sum(len(block.keys) for block in self._blocks.values())

    def likeness(self, question: str, keys: Keys) -> Floats:
        """For each key, the cosine of its passage and the question, with 0 for unrelated or for no vector."""
        if self._unrelated is None:
            self._unrelated = self._embed(_UNRELATED)
        asked = self._embed([question])[0].astype(np.float32)
        floor = max(0.0, float(_cosines(_Block.of(np.empty(0, np.int64), self._unrelated), asked).mean()))
        cosines = np.concatenate([*(_cosines(block, asked) for block in self._blocks.values()), [floor]])
        likeness: Floats = (cosines[self.locate(keys)] - floor) / max(1 - floor, 1e-6)
        return likeness

    def _embed(self, texts: Sequence[str]) -> Rows:
        if self.model.is_remote:
            # Before `spoken`, which drops the punctuation by which a secret is known.
            texts = [without_secrets(text) for text in texts]
        vectors = self.model.embed([spoken(text) or "nothing" for text in texts])  # Servers refuse an empty text.
        if not np.isfinite(vectors).all():
            raise ModelError("the model gave a vector that is not made of numbers")
        if stale := [name for name, block in self._blocks.items() if block.rows.shape[1] != vectors.shape[1]]:
            self._drop(stale)
            self._unrelated = None
            raise ModelError("the model now gives vectors of another length, so its old ones were dropped")
        scale = 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-30)
        rows: Rows = np.rint(vectors * scale).astype(np.int8)
        return rows

    def _hold(self, block: _Block, *, saved: bool = True) -> None:
        name = os.urandom(6).hex()
        if saved:
            self._packs.write(name, {"keys": block.keys, "rows": block.rows})
        self._blocks, self._located = dict(sorted({**self._blocks, name: block}.items())), None

    def _drop(self, names: Sequence[str]) -> None:
        self._located = None
        for name in names:
            self._packs.remove(name)
            del self._blocks[name]

    def _merge(self, names: Sequence[str], wanted: Keys | None = None) -> None:
        keys, rows, norms = (np.concatenate(each) for each in zip(*(self._blocks[it] for it in names), strict=True))
        kept = np.unique(keys, return_index=True)[1]
        if wanted is not None:
            kept = kept[np.isin(keys[kept], wanted)]
        if len(kept):
            self._hold(_Block(keys[kept], rows[kept], norms[kept]))
        self._drop(names)


def _widened(rows: Rows) -> Iterator[NDArray[np.float32]]:
    """A few rows at a time, so that they stay in the processor's cache."""
    return (rows[start : start + _ROWS_AT_ONCE].astype(np.float32) for start in range(0, len(rows), _ROWS_AT_ONCE))


def _cosines(block: _Block, asked: NDArray[np.float32]) -> Floats:
    products = np.concatenate([np.vecdot(part, asked) for part in _widened(block.rows)])
    cosines: Floats = products / (block.norms * max(1.0, float(np.linalg.norm(asked))))
    return cosines
