"""pi-memoir's `memories.jsonl`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TextIO

import msgspec
from msgspec import Struct

from graphmind.base.durations import timestamp_ms
from graphmind.base.errors import UsageError
from graphmind.memory.formats.json_input import parsed_lines
from graphmind.memory.formats.validate import check
from graphmind.memory.palace.mpg_file import whole_characters
from graphmind.memory.records import CHUNK, Record, derived_id

# Its `file:` tags do not keep slashes and dots apart, so the path is taken from here.
_HEADING = re.compile(r"(?:File|Entry point|Config): *(.+?)(?: \(.*\))?\s*(?:\n|$)")


class _Memory(Struct, rename="camel"):
    content: str
    timestamp: str | int
    id: str = ""
    last_modified: str | int | None = None
    summary: str | None = None
    tags: list[str] | str | None = None
    scope: str | None = None
    source: str | None = None
    original_file_path: str | None = None


def records_in(file: TextIO, name: str, tenant: str, locate: Callable[[str], str]) -> list[Record]:
    """`locate` spells a path as the workspace does."""
    return list(parsed_lines(file, name, lambda line: _record(_parse(line), tenant, locate)))


def _parse(line: str) -> _Memory:
    try:
        return msgspec.json.decode(line, type=_Memory)
    except msgspec.DecodeError as error:
        # It cuts text in UTF-16 units, which can leave half of a character.
        try:
            given = json.loads(line)
        except ValueError:
            raise error from None
        return msgspec.convert(whole_characters(given), _Memory)


def _record(memory: _Memory, tenant: str, locate: Callable[[str], str]) -> Record:
    summary, created = (memory.summary or "").strip(), timestamp_ms(memory.timestamp)
    text = memory.content if memory.content.strip() else summary or memory.original_file_path
    if not text:
        raise UsageError("its content is blank")
    written = memory.tags.split(",") if isinstance(memory.tags, str) else memory.tags or ()
    tags = tuple(dict.fromkeys(tag for it in written if (tag := it.strip())))
    heading = _HEADING.match(text[:5000]) if any(tag.startswith("file:") for tag in tags) else None
    path = memory.original_file_path or (heading and heading[1])
    fields: dict[str, object] = {"source": {"tool_name": "pi-memoir", **({"path": locate(path)} if path else {})}}
    if not text.strip().startswith(summary.rstrip(".…")):
        fields["summary"] = summary
    scope = (memory.scope or "").strip()
    record = Record(
        derived_id(min(max(created, 0), 2**48 - 1), tenant, memory.id, text),
        CHUNK,
        tenant,
        "",
        created,
        max(created, timestamp_ms(memory.last_modified or 0)),
        "final",
        text,
        "summary" if memory.source == "auto" and "session-end" in tags else "doc" if "project" in tags else "note",
        "" if scope.lower() == "global" else scope,
        tags,
        fields=fields,
    )
    check(record)
    return record
