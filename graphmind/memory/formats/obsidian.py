"""Writes the memory as an Obsidian vault, with a linked page for each record and each file of code.

A manifest holds the hash of every page written, so that a later export can tell its own pages from the user's files and
edits.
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
from graphmind.memory.formats.markdown import LocateAnchors, location_text, render_body, title_of
from graphmind.memory.formats.omf import iso_timestamp
from graphmind.memory.records import SHORT_ID, Record
from graphmind.render.budget import printable
from graphmind.render.markdown import plain

MANIFEST = ".graphmind-vault.json"

# A title is cut to this length, so that with its suffixes it stays within every file system's limit.
_MAX_NAME_BYTES = 100
_PAGE_PATH = re.compile(r"[^./\\:\0][^/\\:\0]*/[^./\\:\0][^/\\:\0]*\.md")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\b")


class VaultResult(NamedTuple):
    files: int
    skipped: list[str]  # These pages were not overwritten, because the user wrote or edited them.


def safe_name(title: str, suffix: str = "") -> str:
    """Return a name that every file system and wiki link accepts. `suffix` is appended to keep names distinct."""
    words = re.sub(r"[^\w-]+", " ", unicodedata.normalize("NFKC", title[:400])).strip(" -_")
    name = words.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip() or "untitled"
    if _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    return f"{name} {suffix}".strip()


def folder_name(title: str) -> str:
    """Return a safe name for a folder. A plain lower-case word stays as it is."""
    return title if re.fullmatch("[a-z0-9_]{1,40}", title) and not _WINDOWS_DEVICE.match(title) else _hashed_name(title)


def _hashed_name(title: str) -> str:
    return safe_name(title, _digest(title.encode())[:SHORT_ID])


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def render_pages(records: Sequence[Record], locate: LocateAnchors, now: int) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each page."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for record in records:
        name = f"{folder_name(record.kind)}/{safe_name(title_of(record), safe_name(record.id[-SHORT_ID:]))}"
        if name.casefold() in taken:
            name = f"{name} {_digest(record.id.encode())}"
        names[record.id] = name
        taken.add(name.casefold())
    files = defaultdict(list)
    for record in records:
        anchors = []
        for location in locate(record):
            anchors.append(f"{location_text(location)} in {_link(f'code/{_hashed_name(location.path)}')}")
            files[location.path].append(f"- On {location_text(location)}: {_link(names[record.id])}")
        links = [
            f"Link: {plain(link.type)} {_link(names[link.to])} {plain(link.note)}".rstrip()
            for link in record.links
            if link.to in names
        ]
        if (task := str(record.fields.get("task_id"))) in names and task != record.id:
            links.append(f"Step of {_link(names[task])}")
        parts = [_front_matter(record, now), f"# {plain(title_of(record))}", *render_body(record, anchors, links)]
        yield f"{names[record.id]}.md", "\n\n".join(parts) + "\n"
    for path, lines in files.items():
        yield f"code/{_hashed_name(path)}.md", "\n".join([f"# {plain(path)}", "", *lines, ""])


def _link(name: str) -> str:
    return f"[[{name}]]"


def _front_matter(record: Record, now: int) -> str:
    """Return a record's properties as YAML front matter. The values are written as JSON, which is valid YAML.

    Obsidian takes `[[` in a property for a link, and allows little punctuation in a tag.
    """
    values = {
        "id": record.id,
        "kind": record.kind,
        "type": record.type,
        "status": record.status_at(now),
        "tenant": record.tenant,
        "project": record.project,
        "author": record.author,
        "created": iso_timestamp(record.created_ms),
        "updated": iso_timestamp(record.updated_ms),
        "tags": [re.sub(r"[^\w/-]+", "-", tag.replace(":", "/")) for tag in record.tags],
    }
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in values.items() if value)
    return "\n".join(
        ["---", *(printable(re.sub("[\ufffe\uffff]", "", line)).replace("[[", "[ [") for line in lines), "---"]
    )


def write_vault(folder: Path, pages: dict[str, str]) -> VaultResult:
    """Write the pages into a folder. Pages of an earlier export are replaced or removed, unless they were edited."""
    old_digests = _read_manifest(folder)
    for subfolder in {name.partition("/")[0] for name in (*pages, *old_digests)}:
        if (folder / subfolder).is_symlink():
            raise UsageError(f"{folder / subfolder} is a symbolic link, which could lead out of the folder")
    new_digests = {name: _digest(text.encode()) for name, text in pages.items()}
    names = dict.fromkeys((*new_digests, *old_digests))
    # The manifest is written first, so that the next export still knows its own pages if this one is killed.
    _write_manifest(folder, {name: [*old_digests.get(name, ()), new_digests.get(name, "")] for name in names})
    skipped = []
    for name in names:
        on_disk = _file_digest(folder / name)
        is_edited = on_disk and on_disk != new_digests.get(name) and on_disk not in old_digests.get(name, ())
        if is_edited:
            if name in pages:
                skipped.append(name)
        elif name not in pages:
            (folder / name).unlink(missing_ok=True)
        elif on_disk != new_digests[name]:
            with write_user_file(folder / name, durable=False) as file:
                file.write(pages[name].encode())
    _write_manifest(folder, {name: [digest] for name, digest in new_digests.items()})
    return VaultResult(len(pages) - len(skipped), skipped)


def _file_digest(path: Path) -> str:
    """Return a file's hash, or an empty string if nothing is there. CRLF counts as LF, since git may convert it."""
    if path.is_file() and not path.is_symlink():
        return _digest(path.read_bytes().replace(b"\r\n", b"\n"))
    return "not a page" if os.path.lexists(path) else ""


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError):
        try:
            manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, list[str]])
        except ValueError:
            raise UsageError(f"{folder / MANIFEST} is damaged; delete it, and no page there will be replaced") from None
        return {
            name: [digest for digest in manifest[name] if digest.isalnum()]
            for name in manifest
            if _PAGE_PATH.fullmatch(name)
        }
    return {}


def _write_manifest(folder: Path, digests: dict[str, list[str]]) -> None:
    with write_user_file(folder / MANIFEST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(digests, order="sorted"), indent=1) + b"\n")
