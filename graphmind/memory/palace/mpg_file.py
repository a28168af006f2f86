"""mpg's palace file: one JSON object of stashes. It is held as plain dicts, so fields that we do not know are kept."""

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
LOCK_SECONDS = 2
STALE_LOCK_SECONDS = 30

_VERSION = 2  # The first had no `source_mtime_ms` or `match_line_hash`.
_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MS = 253_402_300_799_999  # The end of the year 9999.
# mpg cuts text in UTF-16 units, which can leave half of a character.
_HALF = re.compile("[\ud800-\udfff]")

Line = Annotated[int, msgspec.Meta(ge=1, le=10**9)]


class FiledNode(TypedDict):
    source: str
    file_path: str | None
    source_type: str
    match_line: Line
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


class Origin(TypedDict):
    pattern: str
    effort: str
    sources_count: int


class FiledStash(TypedDict):
    name: str
    note: str
    tags: list[str]
    created_at: str
    updated_at: str
    expires_at: str | None
    search: Origin
    sources: list[str]
    nodes: list[FiledNode]
    file_paths: list[str]
    relations: list[Relation]


class Palace(TypedDict):
    version: int
    stashes: dict[str, FiledStash]


class CorruptPalaceError(UsageError):
    """The file can be read, but not as a palace."""


def empty() -> Palace:
    return {"version": _VERSION, "stashes": {}}


def is_palace(start: bytes) -> bool:
    """Whether a file that starts so is meant to be one, even if it proves to be damaged."""
    return bool(re.match(r'\s*\{\s*("version"\s*:\s*[0-9.]+\s*,\s*)?"stashes"\s*:', decode(start[:1000])))


def read(path: Path) -> Palace:
    with open_regular(os.path.realpath(path)) as file:
        if not path.is_file():
            raise UsageError(f"{path} is not a regular file")
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES >> 20} MB")
        return parse(decode_exactly(file.read(), str(path)), str(path))


def parse(text: str, name: str) -> Palace:
    try:
        palace: Any = json.loads(check_nesting(text), parse_float=_number) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise CorruptPalaceError(f"{name}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise CorruptPalaceError(f"{name}: it nests too deeply, or holds an endless number") from None
    if not isinstance(palace, dict) or ("stashes" not in palace and palace.keys() - {"version"}):
        raise CorruptPalaceError(f'{name}:1: not an mpg palace, which is an object with "stashes"')
    _complete(palace, version=1, stashes={})
    if not isinstance(palace["stashes"], dict):
        raise CorruptPalaceError(f'{name}:{_line_of("stashes", text)}: "stashes" must be an object, keyed by name')
    for key, stash in palace["stashes"].items():
        try:
            _check(key, stash)
        except (msgspec.ValidationError, UsageError) as error:
            why = str(error).replace("`$.", "`")
            raise CorruptPalaceError(f"{name}:{_line_of(key, text)}: stash {key!r:.80}: {why}") from None
    return cast(Palace, palace)


def _number(written: str) -> float:
    """To JavaScript, 2.0 is 2."""
    return int(written[:-2]) if written.endswith(".0") else float(written)


def _line_of(key: str, text: str) -> int:
    spellings = "|".join(re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (False, True))
    found = re.compile(rf"(?:{spellings})\s*:\s*\{{").search(text) or re.search(rf"(?:{spellings})\s*:", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _complete(given: object, **defaults: object) -> None:
    """Earlier versions of mpg, and people, leave fields out."""
    if isinstance(given, dict):
        given.update({key: value for key, value in defaults.items() if given.get(key) is None})


def _objects(stash: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [it for it in stash[key] if isinstance(it, dict)] if isinstance(stash[key], list) else []


def _check(name: str, stash: Any) -> None:
    if isinstance(stash, dict):
        then = stash.get("updated_at") or stash.get("created_at") or timestamp(0)
        _complete(stash, note="", tags=[], created_at=then, updated_at=then, expires_at=None, search={})
        _complete(stash, sources=[], nodes=[], file_paths=[], relations=[])
        _complete(stash["search"], pattern="", effort="", sources_count=0)
        stash["name"] = name
        for node in _objects(stash, "nodes"):
            _complete_node(node)
        for relation in _objects(stash, "relations"):
            _complete(relation, type="related-to", note="", created_at=then)
    as_record(msgspec.convert(stash, FiledStash))


def _complete_node(node: dict[str, Any]) -> None:
    _complete(node, source=node.get("file_path"), match_text="", context_before=[], context_after=[], tokens=0)
    source = str(node["source"])
    other = "command" if source.startswith("cmd:") else "url" if source.startswith(("http://", "https://")) else None
    _complete(node, source_type=other or ("stdin" if source == "stdin" else "file"))
    _complete(node, start_line=node.get("match_line"), end_line=node.get("match_line"))
    _complete(node, file_path=node["source"] if node["source_type"] == "file" else None)


def is_line(match_text: str, line: str) -> bool:
    """Whether a node's text, which may have been clipped, is that of a line."""
    text = match_text.partition("\n")[0].strip()
    part = text.removeprefix("…").removesuffix("…").strip()
    return line.strip() == text or ("" != part != text and part in line)


def whole_characters(value: Any) -> Any:
    """A copy that can be written as UTF-8."""
    return json.loads(_HALF.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def as_record(stash: FiledStash) -> Record:
    """All but its nodes, with its name for an id, so that the rules for records apply to it."""
    links = [Link(it["target"], it["type"], timestamp_ms(it["created_at"]), it["note"]) for it in stash["relations"]]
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


def timestamp(ms: int) -> str:
    """As JavaScript writes one."""
    moment = _EPOCH + timedelta(milliseconds=min(ms, _LAST_MS))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def keep_copy(path: Path) -> Path:
    """Of a corrupt file, once for each content."""
    content, prefix = path.read_bytes(), f"{path.name}.corrupt."
    copies = (it for it in path.parent.iterdir() if it.name.startswith(prefix) and it.is_file())
    if same := next((it for it in copies if it.read_bytes() == content), None):
        return same
    return Path(shutil.copy(path, path.with_name(f"{prefix}{time.time_ns() // 10**6}")))


@contextmanager
def changing(path: Path, *, reset: bool = False) -> Iterator[Palace]:
    """The palace as it is under mpg's own lock, saved if the block ends well. `reset` lets a corrupt one go."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path.with_name(f"{path.name}.lock")):
        try:
            palace = read(path)
        except FileNotFoundError:
            palace = empty()
        except CorruptPalaceError as error:
            copy, palace = keep_copy(path), empty()
            if not reset:
                advice = f"A copy is at {copy}. Repair the file, or set MPG_FORCE_RESET=1 to start afresh"
                raise MemoryFileError(f"refusing to save over a corrupt palace ({error}). {advice}") from None
        yield palace
        nodes = (node for stash in palace["stashes"].values() for node in stash["nodes"])
        if palace["version"] == 1 and any("match_line_hash" in node for node in nodes):
            palace["version"] = _VERSION
        with write_user_file(path.resolve()) as file:
            # Half of a character becomes the JSON escape that it was read from.
            file.write(json.dumps(palace, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    """mpg may be running beside us, so this is its protocol rather than a lock of the system's."""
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
