"""Joins records from elsewhere to those here. Two memories that take each other's records end up the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from graphmind.memory.formats.sharing import for_sharing
from graphmind.memory.records import MAX_PAST_VERSIONS, SHORT_ID, STASH, Record, derived_id
from graphmind.memory.store import RecordStore, Transaction

# Of two rival edits, the one that has taken the record further decides its status. Any other status counts 1.
_PROGRESS = {"proposed": 0, "draft": 0, "superseded": 2, "deleted": 3}


@dataclass
class Merge:
    records: dict[str, Record] = field(default_factory=dict)  # To be written.
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    erased: int = 0  # Left out, since they were erased here after their last change.
    conflicts: list[str] = field(default_factory=list)  # The ids of copies that keep a text which lost.
    renamed: dict[str, str] = field(default_factory=dict)  # Stashes: the new name, and the old.

    def apply(self, transaction: Transaction, action: str, reason: str) -> None:
        for record in sorted(self.records.values(), key=_age):
            transaction.adopt(action, record, reason)


def plan(store: RecordStore, incoming: Iterable[Record], erased_at: Mapping[str, int]) -> Merge:
    """`incoming` may hold several versions of one record, in any order."""
    merge, versions = Merge(), defaultdict(list)
    for record in incoming:
        versions[record.id].append(record)
    copies: list[Record] = []
    for id_, theirs in versions.items():
        ours = store.records.get(id_)
        # A record stays with the tenant that has it.
        every = [ours, *(replace(it, tenant=ours.tenant) for it in theirs)] if ours else theirs
        record = joined(every)
        if id_ in erased_at and erased_at[id_] >= record.updated_ms:
            merge.erased += 1
            continue
        copies += [_copy(it) for it in every if it.kind != record.kind or (it.text != record.text and it.kind != STASH)]
        if record == ours:
            merge.unchanged += 1
        else:
            merge.records[id_] = record
            merge.added, merge.updated = merge.added + (not ours), merge.updated + bool(ours)
    for copy in copies:
        if not any(copy.id in known for known in (store.records, merge.records, erased_at)):
            merge.records[copy.id] = copy
            merge.conflicts.append(copy.id)
    _part_namesakes(store, merge)
    return merge


def unseen(store: RecordStore, records: Iterable[Record]) -> int:
    """How many of them hold something that this memory has never had."""
    erased = store.erased_entries()

    def is_known(record: Record) -> bool:
        if (ours := store.records.get(record.id)) is None:
            return record.id in erased and erased[record.id].at_ms >= record.updated_ms
        kept = record.kind == STASH or record.text == ours.text or _copy(record).id in store.records
        return kept and includes(ours, record)

    return len({it.id for it in records if not is_known(it)})


def joined(versions: list[Record]) -> Record:
    if len(versions) == 1 or all(it == versions[0] for it in versions):
        return versions[0]
    newest, *others = sorted(versions, key=_newness, reverse=True)
    for other in others:
        if other.kind == newest.kind and not includes(newest, other):
            newest = _united(newest, other)
    return newest


def includes(record: Record, other: Record) -> bool:
    """Whether `record` was made with every edit that `other` has had."""
    known = {record.created_ms, record.updated_ms, *record.past}
    forgotten = record.past[0] if len(record.past) >= MAX_PAST_VERSIONS else 0
    return other.updated_ms in known and all(it in known or it < forgotten for it in other.past)


def _newness(record: Record) -> tuple[Any, ...]:
    followed = sum(len(anchor.later) for anchor in record.anchors)
    # An export for others holds the same version with less in it, and must not take the full one's place.
    is_full = for_sharing(record) != record
    return record.updated_ms, len(record.past), record.past, followed, is_full, msgspec.json.encode(record)


def _age(record: Record) -> tuple[int, str]:
    return record.created_ms, record.id


def _united(newer: Record, older: Record) -> Record:
    """Each was edited without the other. The newer decides what only one can, and both keep what they added."""
    links = sorted({*newer.links, *older.links}, key=lambda it: (it.created_ms, it.to, it.type, it.note))
    past = {*newer.past, *older.past, older.updated_ms} - {newer.created_ms, newer.updated_ms}
    record = replace(
        newer,
        status=max(newer.status, older.status, key=lambda status: _PROGRESS.get(status, 1)),
        tags=tuple(dict.fromkeys((*newer.tags, *older.tags))),
        fields=newer.fields | {name: value for name, value in older.fields.items() if name not in newer.fields},
        links=tuple({(it.to, it.type, it.note): it for it in links}.values()),
        past=tuple(sorted(past)[-MAX_PAST_VERSIONS:]),
    )
    if record.kind != STASH:
        return record
    places = {(it.original.path, it.original.line) for it in newer.anchors}
    more = [at for at, it in enumerate(older.anchors) if (it.original.path, it.original.line) not in places]
    return replace(
        record,
        text=newer.text if older.text in newer.text else f"{newer.text}\n{older.text}".lstrip("\n"),
        anchors=(*newer.anchors, *(older.anchors[at] for at in more)),
        fields={**record.fields, "nodes": [*newer.fields["nodes"], *(older.fields["nodes"][at] for at in more)]},
    )


def _copy(record: Record) -> Record:
    """graphmind never changes a text, but a person may have, in the file."""
    id_ = derived_id(record.created_ms, record.id, record.kind, record.text)
    return replace(record, id=id_, tags=tuple(dict.fromkeys((*record.tags, "conflict"))))


def _part_namesakes(store: RecordStore, merge: Merge) -> None:
    """Of stashes with one name, the newest keeps it."""
    tenants = {it.tenant for it in merge.records.values() if it.kind == STASH}
    stashes = {it.id: it for tenant in tenants for it in store.of_kind(tenant, STASH)}
    stashes |= {it.id: it for it in merge.records.values() if it.kind == STASH}
    taken = set()
    for stash in sorted(stashes.values(), key=_age, reverse=True):
        name = stash.fields["name"]
        if (key := (stash.tenant, stash.fields["palace"], name)) in taken:
            other = f"{name[:190]}~{stash.id[-SHORT_ID:]}"
            # Not by the clock, so that every checkout makes the same version.
            merge.records[stash.id] = stash.revised(stash.updated_ms + 1, fields={**stash.fields, "name": other})
            merge.renamed[other] = name
        taken.add(key)
