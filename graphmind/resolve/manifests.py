"""Reads manifests, such as `package.json` and `Cargo.toml`, one key at a time.

The index stores a hash (digest) of the value of each key that the resolver reads, even of a key that is missing.
When a manifest is edited, those keys are looked up again, and only files that read a changed key become stale.
"""

from __future__ import annotations

import json
import weakref
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from graphmind.base.text import decode
from graphmind.resolve.inputs import MANIFEST_KEY, input_of
from graphmind.resolve.memo import Memo

# This is far larger than any manifest that people write. The rest of a larger file is not read.
MAX_MANIFEST_BYTES = 2**21

# A parser takes a manifest's path and text, and raises `ValueError` if the text is malformed.
ParseManifest = Callable[[str, str], object]

_MISSING = object()

# A query asks for a key's value, for whether the key exists, or for the names of the keys inside it. A file that asked
# only for `exists` or `names` does not become stale when the value changes in some other way.
_QUERIES: dict[str, Callable[[Any], Any]] = {
    "value": lambda value: None if value is _MISSING else value,
    "exists": lambda value: value is not _MISSING,
    "names": lambda value: list(value) if isinstance(value, dict) else [],
}


class KeyRead(NamedTuple):
    """Records one query about a key of a manifest, with a digest of the answer."""

    path: str
    key: str  # This is a JSON list of the query's name and the nested keys.
    digest: int

    @property
    def input(self) -> int:
        return input_of(f"{self.path}\0{self.key}", MANIFEST_KEY)


class Manifest:
    """Holds a parsed manifest, and records every key that is read. `get("a", "b")` reads the key `b` inside `a`."""

    def __init__(self, path: str, document: object, memo: Memo, reads: list[KeyRead]) -> None:
        self._path, self._document, self._reads = path, document, reads
        # The memo holds this object, so a strong reference back to it would make a cycle that is never collected.
        self._memo: Memo = weakref.proxy(memo)
        self._answers: dict[tuple[str, ...], tuple[Any, int]] = {}

    def get(self, *keys: str) -> Any:
        """Returns the value under nested keys, or None. Any change within the value makes the asking file stale."""
        return self._read("value", *keys)

    def text(self, *keys: str) -> str:
        value = self.get(*keys)
        return value if isinstance(value, str) else ""

    def strings(self, *keys: str) -> list[str]:
        """Returns the strings in the list under nested keys. A lone string counts as a list of one."""
        return strings(self.get(*keys))

    def names(self, *keys: str) -> list[str]:
        """Returns the keys of a table."""
        names: list[str] = self._read("names", *keys)
        return names

    def has(self, *keys: str) -> bool:
        return bool(self._read("exists", *keys))

    @property
    def is_broken(self) -> bool:
        """Says whether the file is there but cannot be parsed."""
        return not self.has()

    def _read(self, *query: str) -> Any:
        if query not in self._answers:
            answer = _answer(self._document, *query)
            read = KeyRead(self._path, json.dumps(query), _digest(answer))
            self._reads.append(read)
            self._answers[query] = answer, read.input
        answer, input_ = self._answers[query]
        self._memo.current.consulted.add(input_)
        return answer


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def load_document(root: str, path: str, parse: ParseManifest) -> object:
    """Reads and parses a manifest. An unreadable or malformed file gives a document without keys."""
    try:
        with Path(root, path).open("rb") as file:
            return parse(path, decode(file.read(MAX_MANIFEST_BYTES)))
    except (OSError, ValueError, RecursionError):
        return _MISSING


def has_same_answer(read: KeyRead, document: object) -> bool:
    """Says whether a recorded query gives the same answer in a newer version of the manifest."""
    return _digest(_answer(document, *json.loads(read.key))) == read.digest


def _answer(document: object, query: str, *keys: str) -> Any:
    value = document
    for key in keys:
        value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
    return _QUERIES[query](value)


def _digest(answer: object) -> int:
    """Hashes an answer. The order of keys affects the hash, because it matters in `exports` of `package.json`."""
    try:
        text = ascii(answer)
    except (ValueError, RecursionError):
        text = "too large"
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())
