"""Defines a segment, which holds what semantic search needs to know of a group of files, as numpy arrays.

The arrays hold the files' chunks, the names of their definitions, and an inverted index (postings) for each of the two.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.array_files import Arrays
from graphmind.retrieval.bm25 import Postings, PostingsBuilder
from graphmind.retrieval.tokenize import split_token
from graphmind.search.semantic.chunks import TYPE_KINDS, VALUE_KINDS, Symbol, cut_into_chunks, summary, title_of

# These are the row types of the arrays. Chunks and names are sorted by file and line.
# A `key` is the hash of a passage, which is the text that is embedded for a chunk or for a whole file.
FILE = np.dtype([("digest", "i8"), ("key", "i8"), ("chunks", "i4"), ("names", "i4")])
CHUNK = np.dtype([("key", "i8"), ("start", "i4"), ("line", "i4")])
# `owner` comes from `owner_key`, and `prior` from `_prior_of`.
NAME = np.dtype([("owner", "u4"), ("line", "i4"), ("lines", "i4"), ("prior", "f4")])


class Source(NamedTuple):
    path: str
    digest: int  # This hash of the text is 0 if the file has changed since it was indexed.
    text: str
    symbols: Sequence[Symbol]


class Segment:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.files, self.chunks, self.names = arrays["files"], arrays["chunks"], arrays["names"]
        self.version = arrays["version"].tobytes().decode()
        self.text_postings, self.name_postings = (
            Postings(*(arrays[f"{prefix}_{field}"] for field in Postings._fields)) for prefix in ("text", "name")
        )

    @cached_property
    def paths(self) -> list[str]:
        return self.arrays["paths"].tobytes().decode(errors="surrogatepass").split("\0")[:-1]

    @classmethod
    def build(cls, sources: Iterable[Source], version: str = "") -> Segment:
        text_postings, name_postings = PostingsBuilder(), PostingsBuilder(_name_terms)
        paths, files = [], []
        chunks: list[tuple[int, int, int]] = []
        names: list[tuple[int, int, int, float]] = []
        for path, digest, text, symbols in sources:
            title, file_chunks = title_of(path), cut_into_chunks(path, text, symbols)
            for chunk in file_chunks:
                text_postings.add(f"{title} {chunk.label} {chunk.text}")
            chunks += [(key_of(chunk.passage), chunk.start, chunk.line) for chunk in file_chunks]
            kinds = {symbol.id: symbol.kind if symbol.parent else "namespace" for symbol in symbols}
            defined = [symbol for symbol in symbols if symbol.parent and file_chunks]
            for symbol in defined:
                name_postings.add(symbol.name)
                owner = symbol.label.rpartition(".")[0].rpartition(".")[2] or title.rpartition(" ")[2]
                prior = _prior_of(symbol, kinds.get(symbol.parent))
                names.append((owner_key(owner), symbol.line, symbol.line_end - symbol.line_start + 1, prior))
            paths.append(f"{path}\0")
            files.append((digest, key_of(summary(path, symbols, file_chunks)), len(file_chunks), len(defined)))
        arrays = {
            "version": np.frombuffer(version.encode(), np.uint8),
            "paths": np.frombuffer("".join(paths).encode(errors="surrogatepass"), np.uint8),
            "files": np.array(files, FILE),
            "chunks": np.array(chunks, CHUNK),
            "names": np.array(names, NAME),
        }
        return cls(
            arrays | _postings_arrays("text", text_postings.finish()) | _postings_arrays("name", name_postings.finish())
        )

    @classmethod
    def join(cls, parts: Sequence[Segment]) -> Segment:
        arrays = {
            name: np.concatenate([part.arrays[name] for part in parts])
            for name in ("paths", "files", "chunks", "names")
        }
        arrays |= _postings_arrays("text", Postings.join(part.text_postings for part in parts))
        arrays |= _postings_arrays("name", Postings.join(part.name_postings for part in parts))
        return cls({**arrays, "version": parts[0].arrays["version"]})


def _postings_arrays(prefix: str, postings: Postings) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{field}": values for field, values in postings._asdict().items()}


def key_of(passage: str) -> int:
    return int.from_bytes(blake2b(passage.encode(errors="replace"), digest_size=8).digest(), signed=True)


def passages_of(source: Source) -> dict[int, str]:
    file_chunks = cut_into_chunks(source.path, source.text, source.symbols)
    passages = [summary(source.path, source.symbols, file_chunks), *(chunk.passage for chunk in file_chunks)]
    return {key_of(passage): passage for passage in passages}


def owner_key(owner: str) -> int:
    """Hash the name of the type or file that contains a definition."""
    return crc32(owner.casefold().encode(errors="replace"))


def whole_names(name: str) -> tuple[str, str]:
    """Return two search terms for a whole name: `Get_id` gives `Get_id=` and the looser `getid~`.

    The last character keeps the term from being stemmed.
    """
    return f"{name}=", f"{name.replace('_', '').casefold()}~"


def _name_terms(token: bytes) -> list[str]:
    name = token.decode()
    return [*split_token(name), *whole_names(name)]


def _prior_of(symbol: Symbol, parent_kind: str | None) -> float:
    """Estimate how likely it is that someone who uses this name means this definition."""
    if symbol.kind in ("heading", "namespace"):
        return 0.3
    if symbol.kind in TYPE_KINDS:
        prior = 1.0
    elif symbol.kind in VALUE_KINDS:
        prior = 0.5
    else:
        prior = 0.8
    return prior if parent_kind == "namespace" else prior * 0.6
