"""Reads the `memories.jsonl` file of pi-memoir, another memory tool, as records."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TextIO

import msgspec
from msgspec import Struct

from graphmind.base.durations import timestamp_ms
from graphmind.base.errors import UsageError
from graphmind.memory.formats.json_input import parse_lines
from graphmind.memory.formats.validate import validate_record
from graphmind.memory.palace.mpg_file import replace_lone_surrogates
from graphmind.memory.records import CHUNK, Record, derived_id

# pi-memoir's `file:` tags spell slashes and dots alike, so the path is read from the heading that starts the text.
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


def read_records(file: TextIO, name: str, tenant: str, to_workspace_path: Callable[[str], str]) -> list[Record]:
    """Return the records in a file. `to_workspace_path` converts the paths that the file mentions."""
    return list(parse_lines(file, name, lambda line: _to_record(_parse(line), tenant, to_workspace_path)))


def _parse(line: str) -> _Memory:
    try:
        return msgspec.json.decode(line, type=_Memory)
    except msgspec.DecodeError as error:
        # pi-memoir truncates text by UTF-16 units, which can leave a lone surrogate. msgspec rejects such a line, but
        # the json module accepts it.
        try:
            decoded = json.loads(line)
        except ValueError:
            raise error from None
        return msgspec.convert(replace_lone_surrogates(decoded), _Memory)


def _to_record(memory: _Memory, tenant: str, to_workspace_path: Callable[[str], str]) -> Record:
    summary, created = (memory.summary or "").strip(), timestamp_ms(memory.timestamp)
    text = memory.content if memory.content.strip() else summary or memory.original_file_path
    if not text:
        raise UsageError("its content is blank")
    raw_tags = memory.tags.split(",") if isinstance(memory.tags, str) else memory.tags or ()
    tags = tuple(dict.fromkeys(tag for raw_tag in raw_tags if (tag := raw_tag.strip())))
    heading = _HEADING.match(text[:5000]) if any(tag.startswith("file:") for tag in tags) else None
    path = memory.original_file_path or (heading[1] if heading else "")
    source = {"tool_name": "pi-memoir"}
    if path:
        source["path"] = to_workspace_path(path)
    fields: dict[str, object] = {"source": source}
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
        _record_type(memory, tags),
        "" if scope.lower() == "global" else scope,
        tags,
        fields=fields,
    )
    validate_record(record)
    return record


def _record_type(memory: _Memory, tags: tuple[str, ...]) -> str:
    if memory.source == "auto" and "session-end" in tags:
        return "summary"
    return "doc" if "project" in tags else "note"
