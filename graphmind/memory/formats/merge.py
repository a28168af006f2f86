"""Merges records from an export or a snapshot into the memory.

If two memories import each other's exports, they end up with the same records.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from graphmind.memory.formats.sharing import redact_for_sharing
from graphmind.memory.records import MAX_PAST_VERSIONS, SHORT_ID, STASH, Record, derived_id
from graphmind.memory.store import RecordStore, Transaction

# When two edits were concurrent, the status with the higher number wins. Any other status counts as 1.
_STATUS_PRECEDENCE = {"proposed": 0, "draft": 0, "superseded": 2, "deleted": 3}


@dataclass
class MergePlan:
    """Holds the records that a merge will write, and counts what happens to the incoming ones."""

    records: dict[str, Record] = field(default_factory=dict)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    erased: int = 0  # This counts records that are skipped, because they were erased here after their last change.
    conflicts: list[str] = field(default_factory=list)  # These are the ids of the records from `_conflict_copy`.
    renamed: dict[str, str] = field(default_factory=dict)  # This maps a saved search's new name to its old name.

    def apply(self, transaction: Transaction, action: str, reason: str) -> None:
        for record in sorted(self.records.values(), key=_creation_order):
            transaction.adopt(action, record, reason)


def plan_merge(store: RecordStore, incoming: Iterable[Record], erased_at: Mapping[str, int]) -> MergePlan:
    """Work out what importing `incoming` would change.

    `incoming` may hold several versions of one record, in any order. `erased_at` maps the id of each record that was
    erased from this memory to the time at which it was erased.
    """
    merge, versions = MergePlan(), defaultdict(list)
    for record in incoming:
        versions[record.id].append(record)
    copies: list[Record] = []
    for id_, theirs in versions.items():
        ours = store.records.get(id_)
        # A record that is already stored keeps its tenant, whatever the incoming versions say.
        all_versions = [ours, *(replace(version, tenant=ours.tenant) for version in theirs)] if ours else theirs
        record = merge_versions(all_versions)
        if id_ in erased_at and erased_at[id_] >= record.updated_ms:
            merge.erased += 1
            continue
        for version in all_versions:
            has_other_text = version.text != record.text and version.kind != STASH
            if version.kind != record.kind or has_other_text:
                copies.append(_conflict_copy(version))
        if record == ours:
            merge.unchanged += 1
        else:
            merge.records[id_] = record
            if ours:
                merge.updated += 1
            else:
                merge.added += 1
    for copy in copies:
        if not any(copy.id in known for known in (store.records, merge.records, erased_at)):
            merge.records[copy.id] = copy
            merge.conflicts.append(copy.id)
    _rename_clashing_stashes(store, merge)
    return merge


def count_unmerged(store: RecordStore, records: Iterable[Record]) -> int:
    """Count the records whose text or edits this memory has never had."""
    erased = store.erased_entries()

    def is_known(record: Record) -> bool:
        if (ours := store.records.get(record.id)) is None:
            return record.id in erased and erased[record.id].at_ms >= record.updated_ms
        has_text = record.kind == STASH or record.text == ours.text or _conflict_copy(record).id in store.records
        return has_text and includes_edits(ours, record)

    return len({record.id for record in records if not is_known(record)})


def merge_versions(versions: list[Record]) -> Record:
    """Return one record that includes the edits of all these versions."""
    if len(versions) == 1 or all(version == versions[0] for version in versions):
        return versions[0]
    newest, *others = sorted(versions, key=_version_order, reverse=True)
    for other in others:
        if other.kind == newest.kind and not includes_edits(newest, other):
            newest = _merge_concurrent(newest, other)
    return newest


def includes_edits(record: Record, other: Record) -> bool:
    """Return whether the history of `record` includes every edit that `other` has had."""
    edit_times = {record.created_ms, record.updated_ms, *record.past}
    history_start = record.past[0] if len(record.past) >= MAX_PAST_VERSIONS else 0
    return other.updated_ms in edit_times and all(
        edit_ms in edit_times or edit_ms < history_start for edit_ms in other.past
    )


def _version_order(record: Record) -> tuple[Any, ...]:
    """Return a sort key that puts the newest version last, and breaks ties the same way in every checkout."""
    relocations = sum(len(anchor.later) for anchor in record.anchors)
    # An export may hold a redacted copy of the same version. The unredacted record must win the tie.
    is_unredacted = redact_for_sharing(record) != record
    return record.updated_ms, len(record.past), record.past, relocations, is_unredacted, msgspec.json.encode(record)


def _creation_order(record: Record) -> tuple[int, str]:
    return record.created_ms, record.id


def _merge_concurrent(newer: Record, older: Record) -> Record:
    """Merge two versions that were edited independently.

    Single values come from the newer version. The tags, links and other additions of both are kept.
    """
    links = sorted({*newer.links, *older.links}, key=lambda link: (link.created_ms, link.to, link.type, link.note))
    past = {*newer.past, *older.past, older.updated_ms} - {newer.created_ms, newer.updated_ms}
    record = replace(
        newer,
        status=max(newer.status, older.status, key=lambda status: _STATUS_PRECEDENCE.get(status, 1)),
        tags=tuple(dict.fromkeys((*newer.tags, *older.tags))),
        fields=newer.fields | {name: value for name, value in older.fields.items() if name not in newer.fields},
        links=tuple({(link.to, link.type, link.note): link for link in links}.values()),
        past=tuple(sorted(past)[-MAX_PAST_VERSIONS:]),
    )
    if record.kind != STASH:
        return record
    locations = {(anchor.original.path, anchor.original.line) for anchor in newer.anchors}
    added = [
        index
        for index, anchor in enumerate(older.anchors)
        if (anchor.original.path, anchor.original.line) not in locations
    ]
    return replace(
        record,
        text=newer.text if older.text in newer.text else f"{newer.text}\n{older.text}".lstrip("\n"),
        anchors=(*newer.anchors, *(older.anchors[index] for index in added)),
        fields={**record.fields, "nodes": [*newer.fields["nodes"], *(older.fields["nodes"][index] for index in added)]},
    )


def _conflict_copy(record: Record) -> Record:
    """Return a copy, under another id, of a version whose text differs from the merged record's.

    graphmind never changes a record's text, but a person may have edited the text in the exported file.
    """
    id_ = derived_id(record.created_ms, record.id, record.kind, record.text)
    return replace(record, id=id_, tags=tuple(dict.fromkeys((*record.tags, "conflict"))))


def _rename_clashing_stashes(store: RecordStore, merge: MergePlan) -> None:
    """Rename all but the newest of the stashes (saved search results) that have the same name."""
    tenants = {record.tenant for record in merge.records.values() if record.kind == STASH}
    stashes = {record.id: record for tenant in tenants for record in store.of_kind(tenant, STASH)}
    stashes |= {record.id: record for record in merge.records.values() if record.kind == STASH}
    taken = set()
    for stash in sorted(stashes.values(), key=_creation_order, reverse=True):
        name = stash.fields["name"]
        if (key := (stash.tenant, stash.fields["palace"], name)) in taken:
            new_name = f"{name[:190]}~{stash.id[-SHORT_ID:]}"
            # The update time is derived from the record, not the clock, so that every checkout gets the same result.
            merge.records[stash.id] = stash.revised(stash.updated_ms + 1, fields={**stash.fields, "name": new_name})
            merge.renamed[new_name] = name
        taken.add(key)
