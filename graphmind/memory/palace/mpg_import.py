"""Imports the stashes of an mpg palace file into the memory, and anchors their nodes to this workspace's code.

The search tool mpg calls a named set of search results a stash, each result a node, and a file of stashes a palace.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import cast

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, UNKNOWN, Location
from graphmind.memory.context import Context
from graphmind.memory.formats.validate import validate_record
from graphmind.memory.notes.links import is_same_link_type
from graphmind.memory.palace.mpg_file import MpgNode, MpgStash, as_record, read_palace, replace_lone_surrogates
from graphmind.memory.palace.relocate import NodeRelocator
from graphmind.memory.palace.stashes import (
    MAX_NAME_CHARS,
    MAX_ORIGIN_CHARS,
    StashNode,
    nodes_of,
    palace_name,
    stashes_in,
)
from graphmind.memory.palace.views import PalaceImportResult
from graphmind.memory.records import Anchor, Link, Record, new_id, now_ms
from graphmind.memory.store import Transaction
from graphmind.render.budget import as_json
from graphmind.render.source_lines import shorten

# This maps an anchor's state to its name in the import's result. Every other state is reported as `found`.
_STATE_NAMES = {UNKNOWN: "outside", CHANGED: CHANGED, GONE: GONE}


def import_palace_file(
    context: Context,
    path: str,
    *,
    author: str | None,
    dry_run: bool,
    palace: str | None = None,
    root: str | None = None,
) -> PalaceImportResult:
    """Import a palace file. `root` is the path that the workspace had when the file was written."""
    mpg_stashes = _read_stashes(context, path)
    stored = _stashes_by_name(context, palace)
    digests = {name: _digest(stash) for name, stash in mpg_stashes.items()}
    new_names = [name for name in mpg_stashes if not _is_imported(stored.get(name), digests[name])]

    records: dict[str, Record] = {}
    roots: set[str] = set()
    if new_names:
        all_nodes = (node for stash in mpg_stashes.values() for node in stash["nodes"])
        relocator = NodeRelocator(context.locator.code, all_nodes, root)
        for name in new_names:
            records[name] = _to_record(context, relocator, mpg_stashes[name], palace, digests[name])
            try:
                validate_record(records[name])
            except UsageError as error:
                raise UsageError(f"{path[:200]}: stash {name!r:.80}: {error}") from None
        roots = relocator.used_roots - {context.root.as_posix()}

    # A merge needs each node's current location, to recognise two nodes that were saved for the same line.
    to_locate = [*records.values(), *(stored[name] for name in new_names if name in stored)]
    locations = {anchor: _locate(context, record, anchor) for record in to_locate for anchor in record.anchors}
    states = Counter(
        _STATE_NAMES.get(locations[anchor].state, "found") for record in records.values() for anchor in record.anchors
    )
    ids = {name: (records.get(name) or stored[name]).id for name in mpg_stashes}
    if dry_run or not records:
        # This transaction is not the store's, so it is never committed. It only serves to get the counts.
        counts = _store_records(Transaction(context.tenant, "", 0), records, stored, ids, locations)
    else:
        with context.transaction(author) as transaction:
            counts = _store_records(transaction, records, _stashes_by_name(context, palace), ids, locations)
    result = {**counts, "nodes": dict(states.most_common()), "roots": sorted(roots), "dry_run": dry_run}
    return cast(PalaceImportResult, result)


def _store_records(
    transaction: Transaction,
    records: Mapping[str, Record],
    stored: Mapping[str, Record],
    ids: Mapping[str, str],
    locations: Mapping[Anchor, Location],
) -> dict[str, int]:
    """Create or merge the new records, and return the counts for the result. `ids` maps each stash's name to its id."""
    # If a stash is merged into a stored stash, links to it must use the stored stash's id.
    ids = {name: stored[name].id if name in stored else stash_id for name, stash_id in ids.items()}
    counts = dict.fromkeys(("created", "merged", "unchanged", "expired", "links", "dangling_links"), 0)
    for name, record in records.items():
        # Another process may have imported the same file meanwhile.
        if _is_imported(stored.get(name), record.fields["imported"][0]):
            continue
        links = tuple([replace(link, to=ids[link.to]) for link in record.links if link.to in ids and link.to != name])
        counts["links"] += len(links)
        counts["dangling_links"] += len(record.links) - len(links)
        record = replace(record, author=transaction.author, links=links)
        if name in stored:
            record = _merge(stored[name], record, locations)
        transaction.put("import", record, name)
        counts["merged" if name in stored else "created"] += 1
        if not record.is_current(transaction.now):
            counts["expired"] += 1
    counts["unchanged"] = len(ids) - counts["created"] - counts["merged"]
    return counts


def _stashes_by_name(context: Context, palace: str | None) -> dict[str, Record]:
    return {stash.fields["name"]: stash for stash in stashes_in(context, palace, include_expired=True)}


def _read_stashes(context: Context, path: str) -> dict[str, MpgStash]:
    try:
        palace = read_palace(context.root / context.path(path))
    except OSError as error:
        raise UsageError(f"{path[:200]}: {error.strerror}") from None
    stashes: dict[str, MpgStash] = replace_lone_surrogates(palace["stashes"])
    for name in stashes:
        if not 1 <= len(name) <= MAX_NAME_CHARS:
            raise UsageError(f"{path[:200]}: stash {name!r:.80}: a name must have 1 to {MAX_NAME_CHARS} characters")
    return stashes


def _digest(stash: MpgStash) -> str:
    return hashlib.sha256(json.dumps(stash, sort_keys=True).encode()).hexdigest()[:16]


def _is_imported(stash: Record | None, digest: str) -> bool:
    """Return whether this version of an mpg stash was imported before. It is then skipped, to keep later edits."""
    return stash is not None and digest in stash.fields.get("imported", ())


def _locate(context: Context, record: Record, anchor: Anchor) -> Location:
    capture = anchor.original
    file = context.locator.code.file(capture.path)
    if file and file.digest == capture.digest:
        # This shortcut avoids reading each file's definitions again.
        return Location(INTACT, capture.path, capture.line, capture.line_end, capture.label)
    # The locator saves new places under the record's id. The id is blanked, so that a dry run writes nothing.
    return context.locator.locate(replace(record, id=""), anchor)


def _to_record(context: Context, relocator: NodeRelocator, stash: MpgStash, palace: str | None, digest: str) -> Record:
    nodes = [_to_node(context, relocator, node) for node in stash["nodes"]]
    search = {key: value for key, value in stash["search"].items() if key in ("pattern", "effort")}
    fields = {
        "name": stash["name"],
        "palace": palace_name(palace),
        "origin": f"mpg {as_json(search)}"[:MAX_ORIGIN_CHARS],
        "nodes": [node.snippet for node in nodes],
        "imported": [digest],
    }
    anchors = tuple([node.anchor for node in nodes])
    return replace(as_record(stash), id=new_id(), tenant=context.tenant, fields=fields, anchors=anchors)


def _to_node(context: Context, relocator: NodeRelocator, node: MpgNode) -> StashNode:
    anchor = relocator.anchor(node)
    before = node["context_before"]
    # mpg has a bug that fills `context_before` with the first lines of the file. So unless the context really starts at
    # line 1, the lines above the match are read from the file.
    if node["start_line"] > 1:
        capture, code = anchor.original, context.locator.code
        file = code.file(capture.path)
        above = code.source(file).lines[: capture.line - 1] if file and file.digest == capture.digest else []
        before = [shorten(line) for line in above[max(0, len(above) - len(before)) :]]
    snippet = {"match_text": node["match_text"], "context_before": before, "context_after": node["context_after"]}
    return StashNode(anchor, {key: value for key, value in snippet.items() if value})


def _merge(old: Record, new: Record, locations: Mapping[Anchor, Location]) -> Record:
    """Merge an imported stash into a stored one, losing nothing of either."""

    def place(anchor: Anchor) -> tuple[str, int]:
        # Another process may have added a node after `locations` was computed. Its original place is used.
        location = locations.get(anchor) or anchor.original
        return location.path, location.line

    occupied = set(map(place, old.anchors))
    nodes = [*nodes_of(old), *(node for node in nodes_of(new) if place(node.anchor) not in occupied)]
    imported = [*old.fields.get("imported", ()), *new.fields["imported"]]
    # The merged stash must be newer than `old`. Otherwise, importing a teammate's copy of `old` could undo the merge.
    return old.revised(
        max(new.updated_ms, old.updated_ms + 1),
        text=_merge_notes(old, new),
        tags=tuple(dict.fromkeys([*old.tags, *new.tags])),
        expires_ms=_later_expiry(old, new),
        fields={**old.fields, "nodes": [node.snippet for node in nodes], "imported": imported},
        anchors=tuple([node.anchor for node in nodes]),
        links=(*old.links, *(link for link in new.links if not _has_link(old, link))),
    )


def _merge_notes(old: Record, new: Record) -> str:
    """Join the notes of two stashes, the later first. If one note contains the other, return just the longer note."""
    earlier, later = (stash.text for stash in sorted((old, new), key=lambda stash: stash.updated_ms))
    if later in earlier:
        return earlier
    return later if earlier in later else f"{later}\n{earlier}"


def _later_expiry(old: Record, new: Record) -> int | None:
    # If the stored stash has expired, its expiry is ignored, just as when a new stash is saved under its name.
    if not old.is_current(now_ms()):
        return new.expires_ms
    if old.expires_ms is None or new.expires_ms is None:
        return None
    return max(old.expires_ms, new.expires_ms)


def _has_link(stash: Record, link: Link) -> bool:
    return any(existing.to == link.to and is_same_link_type(existing.type, link.type) for existing in stash.links)
