"""The second stage of an update: stored facts to edges, in this process or in others."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from graphmind.index.dependencies import consulted_rows
from graphmind.index.extraction import describe_error
from graphmind.index.facts_source import SpooledSources
from graphmind.resolve.manifests import KeyRead
from graphmind.store.schema import Consulted
from graphmind.syntax.facts import Uses
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from graphmind.languages.resolver import Resolver

_JSON = msgspec.json.Encoder()
_USES = msgspec.msgpack.Decoder(Uses)


class Unlinked(NamedTuple):
    file: int
    path: str
    language: str
    uses: bytes


class Linked(NamedTuple):
    files: int
    edges: bytes  # As lines of JSON, which the parent passes on to DuckDB unread.
    imports: list[tuple[Any, ...]]
    consulted: list[Consulted]
    problems: dict[int, str]
    key_reads: list[KeyRead]


def link_files(resolver: Resolver, generation: int, files: Iterable[Unlinked]) -> Linked:
    lines, imports, inputs, problems = [], [], {}, {}

    @cache
    def unpack(shared_inputs: bytes) -> NDArray[np.uint32]:
        return np.frombuffer(shared_inputs, np.uint32)

    for file, path, language, packed in files:
        try:
            found = resolver.resolve(file, path, languages()[language], _USES.decode(zlib.decompress(packed)))
        except Exception as error:
            problems[file] = f"not resolved: {describe_error(error)}"
        else:
            lines.append(_JSON.encode_lines(found.edges))
            imports += found.imports
            if found.problem:
                problems[file] = found.problem
        own, shared = resolver.consulted()
        inputs[file] = [np.fromiter(own, np.uint32), *map(unpack, shared)]
    consulted = consulted_rows(generation, inputs)
    return Linked(len(inputs), b"".join(lines), imports, consulted, problems, resolver.take_key_reads())


def link_spooled(job: tuple[str, int, list[Unlinked]]) -> Linked:
    return link_files(_spooled_resolver(job[0]), *job[1:])


@lru_cache(1)
def _spooled_resolver(path: str) -> Resolver:
    from graphmind.languages.resolver import Resolver

    return Resolver(SpooledSources(Path(path)))
