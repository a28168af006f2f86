"""The first stage of an update: one file on disk to its rows. It needs nothing but the file."""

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
from graphmind.index.stamps import is_settled, stamp_of
from graphmind.store.schema import UNPOSTED, File, Parse
from graphmind.syntax.facts import head_of
from graphmind.syntax.grammars import Language, LanguageError, language_of

# A larger file is not read now, and every search scans it.
MAX_POSTED_BYTES = 32 * 2**20

_SNIFFED_BYTES = 2**16
_UNREADABLE = 1  # In place of a digest.


class Wanted(NamedTuple):
    file: int
    path: str
    digest: int = 0  # Of the text that the index holds.
    post: bool = False
    posted: bool = False  # That text already has its postings.
    parse: bool = True


class Loaded(NamedTuple):
    """A file's bytes. What remains to be done is a pure function of this, so it can be done on any machine."""

    wanted: Wanted
    row: File
    data: bytes


class Read(NamedTuple):
    row: File
    unchanged: bool = False
    slots: bytes | None = None
    parse: Parse | None = None
    nodes: tuple[tuple[Any, ...], ...] = ()
    published: bytes = b""  # The hashes of its keys.


def read_files(job: tuple[str, list[Wanted]]) -> list[Read]:
    return [_analysed(each) for each in load_files(job)]


def analyse_files(files: list[Loaded]) -> list[Read]:
    return list(map(_analysed, files))


def load_files(job: tuple[str, list[Wanted]]) -> Iterator[Loaded]:
    """A file that has vanished is left out."""
    root, wanted = job
    return filter(None, (_load(root, each) for each in wanted))


def _load(root: str, wanted: Wanted) -> Loaded | None:
    row = File(wanted.file, wanted.path, "", "", role_of(wanted.path, ""), 0, 0, False, "", 0, 0, UNPOSTED, 0, 0.0)
    try:
        with open_regular(os.path.join(root, wanted.path)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return None
            row = row._replace(size=status.st_size, stamp=stamp_of(status) if is_settled(status) else 0)
            data = file.read(_SNIFFED_BYTES)
            # Asking for the rest sets a large buffer aside, even where there is none.
            more = len(data) == _SNIFFED_BYTES and status.st_size <= MAX_POSTED_BYTES
            if more and "\0" not in decode(data[:1024]):
                data += file.read(MAX_POSTED_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Loaded(wanted, row._replace(problem=f"not read: {error.strerror}", digest=_UNREADABLE), b"")
    return Loaded(wanted, row, data)


def _analysed(loaded: Loaded) -> Read:
    wanted, row, data = loaded
    row = row._replace(digest=row.digest or digest_of(data, row.size))
    if row.digest == _UNREADABLE or (row.digest == wanted.digest and (wanted.posted or not wanted.post)):
        return Read(row, unchanged=row.digest == wanted.digest)
    whole = row.size <= MAX_POSTED_BYTES
    text = decode(data)
    language = language_of(wanted.path, text)
    if "\0" in text:
        problem = "not parsed: binary, since it holds a NUL byte" if language else ""
        return Read(row._replace(problem=problem), unchanged=row.digest == wanted.digest)
    slots = slots_in(text) if wanted.post and whole else None
    if row.digest == wanted.digest:
        return Read(row, unchanged=True, slots=slots)
    lines = text.count("\n") + (text[-1:] not in ("", "\n")) if whole else 0
    row = row._replace(searchable=True, lines=lines, role=role_of(wanted.path, text))
    if language is None:
        return Read(row, slots=slots)
    problem = "" if whole else f"not parsed: larger than {MAX_POSTED_BYTES >> 20} MB"
    problem = problem or ("" if wanted.parse else "not parsed: the parser crashed")
    row = row._replace(language=language.name, family=language.family, problem=problem)
    return _parsed(row, "" if problem else text, language)._replace(slots=slots)


def digest_of(data: bytes, size: int) -> int:
    """Never 0, which stands for no text, nor 1, which stands for an unreadable file."""
    return int.from_bytes(blake2b(data, digest_size=7).digest()) + size + 2


def _parsed(row: File, text: str, language: Language) -> Read:
    from graphmind.languages.extract import extract

    try:
        facts, uses, outlines, problem = extract(row.path, text, language, row.role)
    except Exception as error:
        # One file that an adapter cannot handle must not stop the others.
        return Read(row._replace(problem=f"not parsed: {describe(error)}"))
    head = head_of(facts)
    parse = Parse(
        row.file,
        msgspec.msgpack.encode(head) if head else b"",
        *(zlib.compress(msgspec.msgpack.encode(each), 1) for each in (facts, uses)),
    )
    nodes = tuple([(row.file, *msgspec.structs.astuple(outline), UNRANKED) for outline in outlines])
    published = b"".join(map(key_hash, facts.published))
    return Read(row._replace(problem=row.problem or problem or ""), False, None, parse, nodes, published)


def describe(error: Exception) -> str:
    """An unexpected error, with where it arose. `GRAPHMIND_DEBUG` raises it instead."""
    import traceback

    if isinstance(error, LanguageError):
        return str(error)
    if os.environ.get("GRAPHMIND_DEBUG"):
        error.add_note("".join(traceback.format_tb(error.__traceback__, -8)))
        raise error
    frame = traceback.extract_tb(error.__traceback__, -1)[0]
    return f"internal error ({type(error).__name__} in {frame.name}: {str(error)[:100]})"
