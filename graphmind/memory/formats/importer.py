"""Imports graphmind's own exports, Open Memory Format (OMF) documents and pi-memoir files.

A whole file is checked before any of it is stored.
"""

from __future__ import annotations

import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TextIO

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import anchors_for_symbol
from graphmind.memory.context import Context
from graphmind.memory.formats import files, jsonl, omf, pi_memoir
from graphmind.memory.formats.access import larger_tenants, require_person, selected_tenant
from graphmind.memory.formats.deduplicate import drop_duplicates
from graphmind.memory.formats.merge import plan_merge
from graphmind.memory.formats.omf import IncomingRecord
from graphmind.memory.records import CONTENT_KINDS, POLICY, STASH, Anchor, CodeCapture, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.store.database import is_duckdb_file
from graphmind.store.journal import Entry

# The result has no further pages, so it lists at most this many conflicts and renamed stashes (saved search results).
_MAX_LISTED = 20


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    author: str | None
    dry_run: bool
    # The next options apply to graphmind's own exports.
    tenant_id: str | None = None
    all_tenants: bool = False
    revive: bool = False
    # The next options apply to texts from other systems.
    include_archived: bool = True
    fuzzy_threshold: float | None = None

    def check(self, format_: str) -> None:
        """Raise a `UsageError` for an option that has no meaning in this format."""
        if format_ != files.NATIVE and (self.revive or self.all_tenants):
            raise UsageError("--revive and --all-tenants apply only to graphmind's own exports")
        if format_ not in (files.OMF, files.MEMOIR) and self.fuzzy_threshold:
            raise UsageError("--fuzzy-threshold applies only to OMF and pi-memoir files")
        if format_ != files.OMF and not self.include_archived:
            raise UsageError("only OMF has archived items to leave out")


def require_format(file: TextIO, name: str) -> str:
    """Return the format of a file, or raise a `UsageError` if the format is unknown."""
    if format_ := files.detect_format(file):
        return format_
    if not file.read(100_000).strip("\ufeff \n\t"):
        raise UsageError(f"{name} is empty")
    raise UsageError(f"{name}:1: not an export of graphmind's, OMF, pi-memoir's memories or an mpg palace")


def open_import(context: Context, name: str) -> AbstractContextManager[TextIO]:
    """Open a file to import.

    If the file is another memory's database, such as one that came with a clone, its records are returned as JSON
    Lines.
    """
    if name == "-" or not is_duckdb_file(path := files.input_path(context, name)):
        return files.open_input(context, name)
    require_person(context, "importing a memory file")
    entries = map(Entry._make, context.store.journal.rows_of(path))
    latest = {entry.record_id: entry.record for entry in entries}
    return nullcontext(io.StringIO("".join(f"{record}\n" for record in latest.values() if record)))


def import_native(context: Context, options: ImportOptions, file: TextIO, name: str) -> dict[str, Any]:
    """Merge one of graphmind's own exports into the memory. Its records keep their ids."""
    tenant = selected_tenant(context, options.tenant_id, all_tenants=options.all_tenants)
    store = context.store
    incoming = [store.intern(_with_forward_slashes(context, record)) for record in jsonl.read_records(file, name)]
    if tenant and len({record.tenant for record in incoming}) == 1:
        incoming = [replace(record, tenant=tenant) for record in incoming]
    allowed = [record for record in incoming if context.caller.allow_outside or record.kind != POLICY]

    def is_in_tenant(record: Record) -> bool:
        stored = store.records.get(record.id, record)
        return tenant is None or record.tenant == stored.tenant == tenant

    with _transaction_or_dry_run(context, options) as transaction:
        records = list(filter(is_in_tenant, allowed))
        erased_at = {} if options.revive else {id_: entry.at_ms for id_, entry in store.erased_entries().items()}
        merge = plan_merge(store, records, erased_at)
        if not options.dry_run:
            merge.apply(transaction, "import", os.path.basename(name))
    return {
        "total": len({record.id for record in incoming}),
        "imported": merge.added,
        "updated": merge.updated,
        "unchanged": merge.unchanged,
        "erased": merge.erased,
        "other_tenants": len(allowed) - len(records),
        "unselected_tenants": larger_tenants(context, merge.records.values()),
        "policies": len(incoming) - len(allowed),
        "conflicts": merge.conflicts[:_MAX_LISTED],
        "renamed": dict(list(merge.renamed.items())[:_MAX_LISTED]),
    }


def read_omf(context: Context, file: TextIO, name: str) -> list[IncomingRecord]:
    return omf.parse_document(file.read().lstrip("\ufeff"), name, context.tenant, now_ms())


def import_omf(context: Context, options: ImportOptions, file: TextIO, name: str) -> dict[str, Any]:
    return import_texts(context, options, read_omf(context, file, name), os.path.basename(name))


def import_memoir(context: Context, options: ImportOptions, file: TextIO, name: str) -> dict[str, Any]:
    """Import pi-memoir's memories, and anchor each to the file that it is about."""
    records = pi_memoir.read_records(file, name, context.tenant, partial(_workspace_path, context))
    paths = [record.fields["source"].get("path") for record in records]
    anchors_by_path = {} if options.dry_run else {path: _file_anchors(context, path) for path in set(paths) if path}
    items = [
        IncomingRecord(replace(record, anchors=anchors_by_path.get(path, ())))
        for record, path in zip(records, paths, strict=True)
    ]
    return import_texts(context, options, items, os.path.basename(name))


def import_texts(context: Context, options: ImportOptions, items: list[IncomingRecord], reason: str) -> dict[str, Any]:
    """Store records from another system, skipping any whose text is already stored. `reason` is for the audit log."""
    wanted = [item.record for item in items if options.include_archived or not item.archived]
    wanted = [replace(record, project=record.project or context.project) for record in wanted]
    with _transaction_or_dry_run(context, options) as transaction:
        store = context.store
        stored = [record for record in store.of_kind(context.tenant, *CONTENT_KINDS) if record.kind != STASH]
        new = drop_duplicates(wanted, stored, options.fuzzy_threshold, transaction.now)
        new = [record for record in new if record.id not in store.records]
        if not options.dry_run:
            for record in new:
                transaction.adopt("import", replace(record, author=transaction.author), reason)
    result = {"tenant_id": context.tenant, "total": len(items), "duplicates": len(wanted) - len(new)}
    if not options.dry_run:
        return {**result, "imported": len(new), "skipped": len(items) - len(wanted), "dry_run": False}
    projects = Counter(record.project for record in new)
    counts = {"to_import": len(new), "filtered": len(items) - len(wanted), "unscoped": projects.pop("", 0)}
    return {**result, **counts, "by_project": dict(projects.most_common(100)), "dry_run": True}


@contextmanager
def _transaction_or_dry_run(context: Context, options: ImportOptions) -> Iterator[Transaction]:
    """Yield a transaction. In a dry run it is never committed, and the memory file is not even created."""
    if options.dry_run:
        yield Transaction(context.tenant, "", 0)
    else:
        with context.transaction(options.author) as transaction:
            yield transaction


def _with_forward_slashes(context: Context, record: Record) -> Record:
    """Convert the Windows paths in a record's anchors. A backslash stays if a file here really has that name."""

    def convert(capture: CodeCapture) -> CodeCapture:
        if not capture.digest or os.path.lexists(os.path.join(context.root, capture.path)):
            return capture
        enclosing = convert(capture.enclosing) if capture.enclosing else None
        return replace(capture, path=capture.path.replace("\\", "/"), enclosing=enclosing)

    if not any("\\" in capture.path for anchor in record.anchors for capture in (anchor.original, *anchor.later)):
        return record
    converted = [
        replace(anchor, original=convert(anchor.original), later=tuple(map(convert, anchor.later)))
        for anchor in record.anchors
    ]
    return replace(record, anchors=tuple(converted))


def _workspace_path(context: Context, original: str) -> str:
    """Convert a path from another machine to a path in the workspace, by dropping leading folders.

    For example, `/home/ann/shop/src/cart.py` becomes `src/cart.py` if that file exists. At least one folder is kept,
    because a bare file name could match the wrong file.
    """
    path = original.strip().replace("\\", "/").removeprefix("./").removeprefix(f"{context.root.as_posix()}/")
    parts = path.split("/")
    is_absolute = not parts[0] or parts[0].endswith(":")
    if is_absolute and ".." not in parts:
        for start in range(1, min(len(parts) - 1, 50)):
            ending = "/".join(parts[start:])
            if os.path.isfile(context.root / ending.lstrip("/")):
                return ending
    return path


def _file_anchors(context: Context, path: str) -> tuple[Anchor, ...]:
    with suppress(UsageError):
        if context.locator.code.file(path):
            return tuple(anchors_for_symbol(context.locator.code, path, str))
    return ()
