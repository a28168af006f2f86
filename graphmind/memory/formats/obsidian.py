"""The memory as an Obsidian vault: a page for each record and each file of code, joined by links.

A list of what was written, with a hash of each, tells graphmind's pages from the user's files and the user's edits.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from graphmind.base.atomic import write_user_file
from graphmind.base.errors import UsageError
from graphmind.memory.formats.markdown import Places, body, place_text, title_of
from graphmind.memory.formats.omf import timestamp
from graphmind.memory.records import SHORT_ID, Record
from graphmind.render.budget import printable
from graphmind.render.markdown import plain

LIST = ".graphmind-vault.json"

_LONGEST_BYTES = 100
_OURS = re.compile(r"[^./\\:\0][^/\\:\0]*/[^./\\:\0][^/\\:\0]*\.md")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\b")


class Written(NamedTuple):
    files: int
    kept: list[str]  # The user's, or edited by the user, and so not written over.


def safe_name(title: str, mark: str = "") -> str:
    """One that every file system and a wiki link take. `mark` tells it from those that differ only in case."""
    words = re.sub(r"[^\w-]+", " ", unicodedata.normalize("NFKC", title[:400])).strip(" -_")
    name = words.encode()[:_LONGEST_BYTES].decode(errors="ignore").strip() or "untitled"
    return f"{'_' * bool(_DEVICE.match(name))}{name} {mark}".strip()


def folder_name(title: str) -> str:
    """A plain word stays as it is."""
    return title if re.fullmatch("[a-z0-9_]{1,40}", title) and not _DEVICE.match(title) else _marked(title)


def _marked(title: str) -> str:
    return safe_name(title, _digest(title.encode())[:SHORT_ID])


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def pages(records: Sequence[Record], places: Places, now: int) -> Iterator[tuple[str, str]]:
    """Each path and its text."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for record in records:
        name = f"{folder_name(record.kind)}/{safe_name(title_of(record), safe_name(record.id[-SHORT_ID:]))}"
        names[record.id] = name = f"{name} {_digest(record.id.encode())}" if name.casefold() in taken else name
        taken.add(name.casefold())
    files = defaultdict(list)
    for record in records:
        anchors = []
        for at in places(record):
            anchors.append(f"{place_text(at)} in {_link(f'code/{_marked(at.path)}')}")
            files[at.path].append(f"- On {place_text(at)}: {_link(names[record.id])}")
        links = [
            f"Link: {plain(it.type)} {_link(names[it.to])} {plain(it.note)}".rstrip()
            for it in record.links
            if it.to in names
        ]
        if (task := str(record.fields.get("task_id"))) in names and task != record.id:
            links.append(f"Step of {_link(names[task])}")
        parts = [_properties(record, now), f"# {plain(title_of(record))}", *body(record, anchors, links)]
        yield f"{names[record.id]}.md", "\n\n".join(parts) + "\n"
    for path, lines in files.items():
        yield f"code/{_marked(path)}.md", "\n".join([f"# {plain(path)}", "", *lines, ""])


def _link(name: str) -> str:
    return f"[[{name}]]"


def _properties(record: Record, now: int) -> str:
    """JSON is YAML too. Obsidian takes `[[` in a property for a link, and allows few signs in a tag."""
    values = {
        "id": record.id,
        "kind": record.kind,
        "type": record.type,
        "status": record.status_at(now),
        "tenant": record.tenant,
        "project": record.project,
        "author": record.author,
        "created": timestamp(record.created_ms),
        "updated": timestamp(record.updated_ms),
        "tags": [re.sub(r"[^\w/-]+", "-", it.replace(":", "/")) for it in record.tags],
    }
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items() if value)
    return "\n".join(
        ["---", *(printable(re.sub("[\ufffe\uffff]", "", it)).replace("[[", "[ [") for it in lines), "---"]
    )


def write(folder: Path, pages: dict[str, str]) -> Written:
    """Pages that an earlier export wrote, and that nobody has edited, are replaced or removed."""
    before = _listed(folder)
    if links := [it for it in {name.partition("/")[0] for name in (*pages, *before)} if (folder / it).is_symlink()]:
        raise UsageError(f"{folder / links[0]} is a symbolic link, which could lead out of the folder")
    now = {name: _digest(text.encode()) for name, text in pages.items()}
    # First, so that after a kill the next export still knows its own pages.
    _list(folder, {name: [*before.get(name, ()), now.get(name, "")] for name in (*before, *now)})
    kept = []
    for name in dict.fromkeys((*now, *before)):
        found = _digest_of(folder / name)
        if found and found != now.get(name) and found not in before.get(name, ()):
            kept += [name] * (name in now)
        elif name not in now:
            (folder / name).unlink(missing_ok=True)
        elif found != now[name]:
            with write_user_file(folder / name, durable=False) as file:
                file.write(pages[name].encode())
    _list(folder, {name: [digest] for name, digest in now.items()})
    return Written(len(now) - len(kept), kept)


def _digest_of(path: Path) -> str:
    """Empty if nothing is there. Line ends that git has changed are no edit."""
    if path.is_file() and not path.is_symlink():
        return _digest(path.read_bytes().replace(b"\r\n", b"\n"))
    return "not a page" if os.path.lexists(path) else ""


def _listed(folder: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError):
        try:
            listed = msgspec.json.decode((folder / LIST).read_bytes(), type=dict[str, list[str]])
        except ValueError:
            raise UsageError(f"{folder / LIST} is damaged; delete it, and no page there will be replaced") from None
        return {name: [it for it in listed[name] if it.isalnum()] for name in listed if _OURS.fullmatch(name)}
    return {}


def _list(folder: Path, digests: dict[str, list[str]]) -> None:
    with write_user_file(folder / LIST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(digests, order="sorted"), indent=1) + b"\n")
