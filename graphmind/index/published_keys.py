"""Finds the files that publish a key, so that the resolver can find a definition in any file.

A file publishes a key, such as a qualified name, for each definition that other files may look up. A large C project
has millions of keys, so they are held as sorted hashes.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import blake2b

# Many files ask for the same keys, so this many lookups are cached.
_CACHED_LOOKUPS = 100_000


def key_hash(key: str) -> bytes:
    """Hash a key to 64 bits, which is wide enough that two keys never share a hash in practice."""
    return blake2b(key.encode(), digest_size=8).digest()


class Publishers:
    """Maps a key to the paths of the files that publish it, through `of(key)`.

    `keys` holds the sorted hashes, and `files` holds the file id for the hash at the same position.
    """

    def __init__(self, keys: Sequence[int], files: Sequence[int], path_of: Callable[[int], str]) -> None:
        self._keys, self._files, self._path_of = keys, files, path_of
        self.of = lru_cache(_CACHED_LOOKUPS)(self._of)

    def _of(self, key: str) -> Sequence[str]:
        hashed, keys = int.from_bytes(key_hash(key), "little", signed=True), self._keys
        start = end = bisect_left(keys, hashed)
        while end < len(keys) and keys[end] == hashed:
            end += 1
        return sorted(map(self._path_of, self._files[start:end]))
