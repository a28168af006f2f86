"""Some files as arrays: their chunks, their definitions, and the postings of both."""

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
from graphmind.retrieval.tokenize import words_of
from graphmind.search.semantic.chunks import TYPE_KINDS, VALUE_KINDS, Symbol, cut, summary, title_of

# A `key` is that of the passage to embed. Chunks and names are in the order of their files and lines.
FILE = np.dtype([("digest", "i8"), ("key", "i8"), ("chunks", "i4"), ("names", "i4")])
CHUNK = np.dtype([("key", "i8"), ("start", "i4"), ("line", "i4")])
NAME = np.dtype([("owner", "u4"), ("line", "i4"), ("lines", "i4"), ("standing", "f4")])


class Source(NamedTuple):
    path: str
    digest: int  # 0 if the text is not the one that the index holds.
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
        texts, spellings = PostingsBuilder(), PostingsBuilder(_name_forms)
        paths, files = [], []
        chunks: list[tuple[int, int, int]] = []
        names: list[tuple[int, int, int, float]] = []
        for path, digest, text, symbols in sources:
            title, pieces = title_of(path), cut(path, text, symbols)
            for piece in pieces:
                texts.add(f"{title} {piece.label} {piece.text}")
            chunks += [(key_of(piece.passage), piece.start, piece.line) for piece in pieces]
            kinds = {symbol.id: symbol.kind if symbol.parent else "namespace" for symbol in symbols}
            defined = [symbol for symbol in symbols if symbol.parent and pieces]
            for it in defined:
                spellings.add(it.name)
                owner = it.label.rpartition(".")[0].rpartition(".")[2] or title.rpartition(" ")[2]
                standing = _standing(it, kinds.get(it.parent))
                names.append((owner_key(owner), it.line, it.line_end - it.line_start + 1, standing))
            paths.append(f"{path}\0")
            files.append((digest, key_of(summary(path, symbols, pieces)), len(pieces), len(defined)))
        arrays = {
            "version": np.frombuffer(version.encode(), np.uint8),
            "paths": np.frombuffer("".join(paths).encode(errors="surrogatepass"), np.uint8),
            "files": np.array(files, FILE),
            "chunks": np.array(chunks, CHUNK),
            "names": np.array(names, NAME),
        }
        return cls(arrays | _fields("text", texts.finish()) | _fields("name", spellings.finish()))

    @classmethod
    def join(cls, parts: Sequence[Segment]) -> Segment:
        arrays = {
            name: np.concatenate([it.arrays[name] for it in parts]) for name in ("paths", "files", "chunks", "names")
        }
        arrays |= _fields("text", Postings.join(it.text_postings for it in parts))
        arrays |= _fields("name", Postings.join(it.name_postings for it in parts))
        return cls({**arrays, "version": parts[0].arrays["version"]})


def _fields(prefix: str, postings: Postings) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{field}": values for field, values in postings._asdict().items()}


def key_of(passage: str) -> int:
    return int.from_bytes(blake2b(passage.encode(errors="replace"), digest_size=8).digest(), signed=True)


def passages_of(source: Source) -> dict[int, str]:
    pieces = cut(source.path, source.text, source.symbols)
    passages = [summary(source.path, source.symbols, pieces), *(piece.passage for piece in pieces)]
    return {key_of(passage): passage for passage in passages}


def owner_key(owner: str) -> int:
    """Of the name of the type or file that holds a definition."""
    return crc32(owner.casefold().encode(errors="replace"))


def whole_names(name: str) -> tuple[str, str]:
    """The terms for a name as it is spelt, and for it whatever its case and underscores. No stemmer cuts them."""
    return f"{name}=", f"{name.replace('_', '').casefold()}~"


def _name_forms(token: bytes) -> list[str]:
    name = token.decode()
    return [*words_of(name), *whole_names(name)]


def _standing(symbol: Symbol, inside: str | None) -> float:
    """How likely it is that someone who uses this name means this definition."""
    if symbol.kind in ("heading", "namespace"):
        return 0.3
    standing = 1.0 if symbol.kind in TYPE_KINDS else 0.5 if symbol.kind in VALUE_KINDS else 0.8
    return standing if inside == "namespace" else standing * 0.6
