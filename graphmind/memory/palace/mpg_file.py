"""Reads and writes the palace file of the search tool mpg.

A palace is one JSON object of stashes. A stash is a named set of search results, and each result is called a node.

The file is held as plain dicts, so that fields which graphmind does not know survive a write.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict, cast

import msgspec

from graphmind.base.atomic import write_user_file
from graphmind.base.durations import timestamp_ms
from graphmind.base.errors import BusyError, MemoryFileError, UsageError
from graphmind.base.text import decode, decode_exactly, open_regular
from graphmind.memory.formats.json_input import check_nesting
from graphmind.memory.records import STASH, Link, Record

MAX_BYTES = 256 * 2**20
# As in mpg, a writer waits `LOCK_SECONDS` for the lock, and removes a lock that is older than `STALE_LOCK_SECONDS`.
LOCK_SECONDS = 2
STALE_LOCK_SECONDS = 30

_VERSION = 2  # Version 1 had no `source_mtime_ms` or `match_line_hash`.
_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MS = 253_402_300_799_999  # This is the end of the year 9999, the last time that can be written.
# mpg cuts text in UTF-16 units, which can leave half of a character: a lone surrogate.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")

LineNumber = Annotated[int, msgspec.Meta(ge=1, le=10**9)]


class MpgNode(TypedDict):
    source: str
    file_path: str | None
    source_type: str
    match_line: LineNumber
    start_line: int
    end_line: int
    context_before: list[str]
    match_text: str
    context_after: list[str]
    tokens: int
    source_mtime_ms: NotRequired[float | None]
    match_line_hash: NotRequired[str | None]


class Relation(TypedDict):
    target: str
    type: str
    note: str
    created_at: str


class MpgSearch(TypedDict):
    pattern: str
    effort: str
    sources_count: int


class MpgStash(TypedDict):
    name: str
    note: str
    tags: list[str]
    created_at: str
    updated_at: str
    expires_at: str | None
    search: MpgSearch
    sources: list[str]
    nodes: list[MpgNode]
    file_paths: list[str]
    relations: list[Relation]


class Palace(TypedDict):
    version: int
    stashes: dict[str, MpgStash]


class CorruptPalaceError(UsageError):
    """Raised when a file is readable but is not a valid palace."""


def empty_palace() -> Palace:
    return {"version": _VERSION, "stashes": {}}


def is_palace(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is meant to be a palace, even if it is damaged."""
    return bool(re.match(r'\s*\{\s*("version"\s*:\s*[0-9.]+\s*,\s*)?"stashes"\s*:', decode(start[:1000])))


def read_palace(path: Path) -> Palace:
    with open_regular(os.path.realpath(path)) as file:
        if not path.is_file():
            raise UsageError(f"{path} is not a regular file")
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES >> 20} MB")
        return parse_palace(decode_exactly(file.read(), str(path)), str(path))


def parse_palace(text: str, name: str) -> Palace:
    try:
        palace: Any = json.loads(check_nesting(text), parse_float=_parse_number) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise CorruptPalaceError(f"{name}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise CorruptPalaceError(f"{name}: it nests too deeply, or holds a number that is too long") from None
    if not isinstance(palace, dict) or ("stashes" not in palace and palace.keys() - {"version"}):
        raise CorruptPalaceError(f'{name}:1: not an mpg palace, which is an object with "stashes"')
    _fill_defaults(palace, version=1, stashes={})
    if not isinstance(palace["stashes"], dict):
        raise CorruptPalaceError(f'{name}:{_line_of("stashes", text)}: "stashes" must be an object, keyed by name')
    for key, stash in palace["stashes"].items():
        try:
            _complete_and_check(key, stash)
        except (msgspec.ValidationError, UsageError) as error:
            reason = str(error).replace("`$.", "`")
            raise CorruptPalaceError(f"{name}:{_line_of(key, text)}: stash {key!r:.80}: {reason}") from None
    return cast(Palace, palace)


def _parse_number(text: str) -> float:
    """Parse a JSON number as JavaScript does, for which 2.0 is the integer 2."""
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _line_of(key: str, text: str) -> int:
    """Return the number of the line on which a JSON key stands, for an error message."""
    spellings = "|".join(re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (False, True))
    match = re.compile(rf"(?:{spellings})\s*:\s*\{{").search(text) or re.search(rf"(?:{spellings})\s*:", text)
    return text.count("\n", 0, match.start()) + 1 if match else 1


def _fill_defaults(json_object: object, **defaults: object) -> None:
    """Add the missing fields to a JSON object. Files from earlier versions of mpg, or edited by hand, lack some."""
    if isinstance(json_object, dict):
        json_object.update({key: value for key, value in defaults.items() if json_object.get(key) is None})


def _objects_in(stash: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [item for item in stash[key] if isinstance(item, dict)] if isinstance(stash[key], list) else []


def _complete_and_check(name: str, stash: Any) -> None:
    """Fill in the missing fields of a stash, and raise if it is not valid."""
    if isinstance(stash, dict):
        default_time = stash.get("updated_at") or stash.get("created_at") or format_timestamp(0)
        _fill_defaults(
            stash, note="", tags=[], created_at=default_time, updated_at=default_time, expires_at=None, search={}
        )
        _fill_defaults(stash, sources=[], nodes=[], file_paths=[], relations=[])
        _fill_defaults(stash["search"], pattern="", effort="", sources_count=0)
        stash["name"] = name
        for node in _objects_in(stash, "nodes"):
            _fill_node_defaults(node)
        for relation in _objects_in(stash, "relations"):
            _fill_defaults(relation, type="related-to", note="", created_at=default_time)
    as_record(msgspec.convert(stash, MpgStash))


def _fill_node_defaults(node: dict[str, Any]) -> None:
    _fill_defaults(node, source=node.get("file_path"), match_text="", context_before=[], context_after=[], tokens=0)
    _fill_defaults(node, source_type=_source_type(str(node["source"])))
    _fill_defaults(node, start_line=node.get("match_line"), end_line=node.get("match_line"))
    _fill_defaults(node, file_path=node["source"] if node["source_type"] == "file" else None)


def _source_type(source: str) -> str:
    if source.startswith("cmd:"):
        return "command"
    if source.startswith(("http://", "https://")):
        return "url"
    return "stdin" if source == "stdin" else "file"


def matches_line(match_text: str, line: str) -> bool:
    """Return whether a node's text is the text of a line. mpg may have clipped the node's text at a `…`."""
    text = match_text.partition("\n")[0].strip()
    unmarked = text.removeprefix("…").removesuffix("…").strip()
    is_clipped = unmarked not in ("", text)
    return line.strip() == text or (is_clipped and unmarked in line)


def replace_lone_surrogates(value: Any) -> Any:
    """Return a copy of a JSON value that can be written as UTF-8."""
    return json.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def as_record(stash: MpgStash) -> Record:
    """Return a stash as a record, so that code written for records can handle it.

    The record's id is the stash's name, and the nodes are left out.
    """
    links = [
        Link(relation["target"], relation["type"], timestamp_ms(relation["created_at"]), relation["note"])
        for relation in stash["relations"]
    ]
    return Record(
        stash["name"],
        STASH,
        "",
        "",
        timestamp_ms(stash["created_at"]),
        timestamp_ms(stash["updated_at"]),
        "final",
        stash["note"],
        tags=tuple(stash["tags"]),
        expires_ms=timestamp_ms(stash["expires_at"]) if stash["expires_at"] else None,
        fields={"name": stash["name"]},
        links=tuple(links),
    )


def format_timestamp(ms: int) -> str:
    """Format a time in ISO 8601, as JavaScript does."""
    moment = _EPOCH + timedelta(milliseconds=min(ms, _LAST_MS))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def back_up_corrupt_file(path: Path) -> Path:
    """Copy a corrupt file and return the copy's path. An existing copy with the same content is reused."""
    content, prefix = path.read_bytes(), f"{path.name}.corrupt."
    for copy in path.parent.iterdir():
        if copy.name.startswith(prefix) and copy.is_file() and copy.read_bytes() == content:
            return copy
    return Path(shutil.copy(path, path.with_name(f"{prefix}{time.time_ns() // 10**6}")))


@contextmanager
def edit_palace(path: Path, *, reset: bool = False) -> Iterator[Palace]:
    """Lock and yield the palace, and save it unless the block raises. With `reset`, a corrupt file is replaced."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path.with_name(f"{path.name}.lock")):
        try:
            palace = read_palace(path)
        except FileNotFoundError:
            palace = empty_palace()
        except CorruptPalaceError as error:
            copy, palace = back_up_corrupt_file(path), empty_palace()
            if not reset:
                advice = f"A copy is at {copy}. Repair the file, or set MPG_FORCE_RESET=1 to start afresh"
                raise MemoryFileError(f"refusing to save over a corrupt palace ({error}). {advice}") from None
        yield palace
        nodes = (node for stash in palace["stashes"].values() for node in stash["nodes"])
        if palace["version"] == 1 and any("match_line_hash" in node for node in nodes):
            palace["version"] = _VERSION
        with write_user_file(path.resolve()) as file:
            # `backslashreplace` writes a lone surrogate as the JSON escape that it was read from.
            file.write(json.dumps(palace, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    """Hold a lock file by mpg's own protocol, since mpg may be running at the same time."""
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        with suppress(FileExistsError), lock.open("x") as file:
            file.write(f"{os.getpid()}\n")
            break
        with suppress(FileNotFoundError):
            if time.time() - lock.lstat().st_mtime > STALE_LOCK_SECONDS:
                lock.unlink()
        if time.monotonic() > deadline:
            raise BusyError(f"could not acquire lock on {lock} in {LOCK_SECONDS} s; remove it if no mpg is running")
        time.sleep(0.01)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)
