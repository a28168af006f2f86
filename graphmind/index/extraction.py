"""Reads files from disk and turns each into rows for the index. This is an update's first stage, done file by file."""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from graphmind.base.text import decode, open_regular
from graphmind.index.postings import slots_in
from graphmind.index.published_keys import key_hash
from graphmind.index.rank import UNRANKED
from graphmind.index.roles import role_of
from graphmind.index.stamps import has_reliable_timestamps, stamp_of
from graphmind.store.schema import NO_SEGMENT, File, Parse
from graphmind.syntax.facts import wildcard_imports_of
from graphmind.syntax.grammars import Language, LanguageError, language_of

# A larger file gets no postings (entries in the trigram index), so every search scans it.
MAX_INDEXED_BYTES = 32 * 2**20

# This many bytes are read first. Most files are smaller, and it is enough to tell whether a file is binary.
_FIRST_READ_BYTES = 2**16
_UNREADABLE = 1  # This value stands in for the digest (content hash) of an unreadable file.


class FileRequest(NamedTuple):
    """Asks for one file to be read."""

    file: int
    path: str
    digest: int = 0  # This is the digest of the text that the index holds.
    wants_postings: bool = False  # The file's trigrams are wanted, for the postings.
    has_postings: bool = False  # The stored version of the file is already in the trigram index.
    parse: bool = True  # This is false for a file that has crashed the parser.


class LoadedFile(NamedTuple):
    """Holds a file's bytes. The rest of extraction needs nothing else, so it can run on any machine."""

    request: FileRequest
    row: File
    data: bytes


class ExtractedFile(NamedTuple):
    """Holds what the index stores for one file."""

    row: File
    unchanged: bool = False
    slots: bytes | None = None  # These are the hashes of the file's trigrams, which are their slots in the postings.
    parse: Parse | None = None
    nodes: tuple[tuple[Any, ...], ...] = ()
    published: bytes = b""  # These are the hashes of the lookup keys that the file exports.


def read_files(job: tuple[str, list[FileRequest]]) -> list[ExtractedFile]:
    return list(map(_analyse_file, load_files(job)))


def analyse_files(files: list[LoadedFile]) -> list[ExtractedFile]:
    return list(map(_analyse_file, files))


def load_files(job: tuple[str, list[FileRequest]]) -> Iterator[LoadedFile]:
    """Reads the bytes of a job's files, and leaves out any that has vanished."""
    root, requests = job
    return filter(None, (_load_file(root, request) for request in requests))


def _load_file(root: str, request: FileRequest) -> LoadedFile | None:
    row = File(request.file, request.path, "", "", role_of(request.path, ""), 0, 0, False, "", 0, 0, NO_SEGMENT, 0, 0.0)
    try:
        with open_regular(os.path.join(root, request.path)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return None
            row = row._replace(size=status.st_size, stamp=stamp_of(status) if has_reliable_timestamps(status) else 0)
            data = file.read(_FIRST_READ_BYTES)
            # Asking for the rest allocates a large buffer, even if nothing is left to read.
            has_more = len(data) == _FIRST_READ_BYTES and status.st_size <= MAX_INDEXED_BYTES
            if has_more and "\0" not in decode(data[:1024]):
                data += file.read(MAX_INDEXED_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return LoadedFile(request, row._replace(problem=f"not read: {error.strerror}", digest=_UNREADABLE), b"")
    return LoadedFile(request, row, data)


def _analyse_file(loaded: LoadedFile) -> ExtractedFile:
    request, row, data = loaded
    row = row._replace(digest=row.digest or digest_of(data, row.size))
    if row.digest == _UNREADABLE or (
        row.digest == request.digest and (request.has_postings or not request.wants_postings)
    ):
        return ExtractedFile(row, unchanged=row.digest == request.digest)
    is_whole = row.size <= MAX_INDEXED_BYTES
    text = decode(data)
    language = language_of(request.path, text)
    if "\0" in text:
        problem = "not parsed: binary, since it holds a NUL byte" if language else ""
        return ExtractedFile(row._replace(problem=problem), unchanged=row.digest == request.digest)
    slots = slots_in(text) if request.wants_postings and is_whole else None
    if row.digest == request.digest:
        return ExtractedFile(row, unchanged=True, slots=slots)
    lines = _count_lines(text) if is_whole else 0
    row = row._replace(searchable=True, lines=lines, role=role_of(request.path, text))
    if language is None:
        return ExtractedFile(row, slots=slots)
    problem = ""
    if not is_whole:
        problem = f"not parsed: larger than {MAX_INDEXED_BYTES >> 20} MB"
    elif not request.parse:
        problem = "not parsed: the parser crashed"
    row = row._replace(language=language.name, family=language.family, problem=problem)
    return _parse_file(row, "" if problem else text, language)._replace(slots=slots)


def _count_lines(text: str) -> int:
    lacks_final_newline = bool(text) and not text.endswith("\n")
    return text.count("\n") + (1 if lacks_final_newline else 0)


def digest_of(data: bytes, size: int) -> int:
    """Returns a file's digest. The values 0 (not indexed yet) and 1 (unreadable) are reserved, and never returned."""
    return int.from_bytes(blake2b(data, digest_size=7).digest()) + size + 2


def _parse_file(row: File, text: str, language: Language) -> ExtractedFile:
    from graphmind.languages.extract import extract

    try:
        facts, uses, outlines, problem = extract(row.path, text, language, row.role)
    except Exception as error:
        # One file that a walker cannot handle must not stop the others.
        return ExtractedFile(row._replace(problem=f"not parsed: {describe_error(error)}"))
    wildcard_imports = wildcard_imports_of(facts)
    parse = Parse(
        row.file,
        msgspec.msgpack.encode(wildcard_imports) if wildcard_imports else b"",
        *(zlib.compress(msgspec.msgpack.encode(part), 1) for part in (facts, uses)),
    )
    nodes = tuple([(row.file, *msgspec.structs.astuple(outline), UNRANKED) for outline in outlines])
    published = b"".join(map(key_hash, facts.published))
    return ExtractedFile(row._replace(problem=row.problem or problem or ""), False, None, parse, nodes, published)


def describe_error(error: Exception) -> str:
    """Returns a message for an unexpected error, naming the function that raised it.

    If `GRAPHMIND_DEBUG` is set, the error is raised instead.
    """
    import traceback

    if isinstance(error, LanguageError):
        return str(error)
    if os.environ.get("GRAPHMIND_DEBUG"):
        error.add_note("".join(traceback.format_tb(error.__traceback__, -8)))
        raise error
    frame = traceback.extract_tb(error.__traceback__, -1)[0]
    return f"internal error ({type(error).__name__} in {frame.name}: {str(error)[:100]})"
