"""Resolves the uses of names in a batch of files to edges. This is the step of an update that follows parsing."""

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


class UnresolvedFile(NamedTuple):
    file: int
    path: str
    language: str
    uses: bytes  # This is a `Uses` record, as compressed MessagePack.


class ResolvedBatch(NamedTuple):
    files: int  # This is the number of files in the batch.
    edges: bytes  # These are lines of JSON, which the parent process passes on to DuckDB unread.
    imports: list[tuple[Any, ...]]
    consulted: list[Consulted]  # These rows record the inputs that each file's edges depend on.
    problems: dict[int, str]
    key_reads: list[KeyRead]  # These are the manifest keys that the resolver read.


def resolve_files(resolver: Resolver, generation: int, files: Iterable[UnresolvedFile]) -> ResolvedBatch:
    """Resolve each file's uses, and record its inputs, which are the things that its edges depend on."""
    lines, imports, inputs, problems = [], [], {}, {}

    @cache
    def unpack(packed_inputs: bytes) -> NDArray[np.uint32]:
        return np.frombuffer(packed_inputs, np.uint32)

    for file, path, language, packed in files:
        try:
            resolved = resolver.resolve(file, path, languages()[language], _USES.decode(zlib.decompress(packed)))
        except Exception as error:
            problems[file] = f"not resolved: {describe_error(error)}"
        else:
            lines.append(_JSON.encode_lines(resolved.edges))
            imports += resolved.imports
            if resolved.problem:
                problems[file] = resolved.problem
        own_inputs, shared_inputs = resolver.last_file_inputs()
        inputs[file] = [np.fromiter(own_inputs, np.uint32), *map(unpack, shared_inputs)]
    consulted = consulted_rows(generation, inputs)
    return ResolvedBatch(len(inputs), b"".join(lines), imports, consulted, problems, resolver.take_key_reads())


def resolve_spooled(job: tuple[str, int, list[UnresolvedFile]]) -> ResolvedBatch:
    """Resolve a batch in a worker process.

    The job holds the path of a spool (a temporary file with the facts parsed from all files), the index's generation
    number, and the files to resolve.
    """
    return resolve_files(_spooled_resolver(job[0]), *job[1:])


@lru_cache(1)
def _spooled_resolver(path: str) -> Resolver:
    from graphmind.languages.resolver import Resolver

    return Resolver(SpooledSources(Path(path)))
