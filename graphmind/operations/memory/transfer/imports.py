"""Takes in a file of any format that graphmind knows. All of it is checked before any of it is stored."""

from __future__ import annotations

import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.create import anchors_for_symbol
from graphmind.memory.context import Context
from graphmind.memory.records import CONTENT_KINDS, POLICY, SHORT_ID, STASH, Anchor, CodeCapture, Record, now_ms
from graphmind.memory.store import Transaction
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.memory.transfer import files
from graphmind.operations.palace.mpg_import import ImportPalace, import_palace, imported_text
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.store.database import is_duckdb_file
from graphmind.store.journal import Entry

if TYPE_CHECKING:
    from graphmind.memory.formats.omf import Incoming

_NAMED = 20
_DryRun = Annotated[bool, about("Only say what would happen.")]


class Deduplicated(WriteRequest, kw_only=True):
    include_archived: Annotated[bool, about("In OMF: archived and expired items too.", rare=True)] = True
    fuzzy_threshold: (
        Annotated[float, about("In OMF and pi-memoir: texts this alike are duplicates too.", rare=True, ge=0.1, le=1)]
        | None
    ) = None


class Import(Deduplicated):
    file: Annotated[
        str,
        about("An export, a memory file, OMF, or pi-memoir's or mpg's file; - for stdin.", max_length=4096),
    ]
    dry_run: _DryRun = False
    revive: Annotated[bool, about("Also the records that have since been erased here.")] = False
    all_tenants: files.AllTenants = False


def _imported_text(result: Any) -> list[str]:
    if result.get("format") == files.PALACE:
        return imported_text(result)
    would, new = result["dry_run"], result.get("imported", result.get("to_import"))
    said = {"updated": "updated", "unchanged": "unchanged", "duplicates": "already here"}
    said |= dict.fromkeys(("skipped", "filtered"), "archived and left out")
    counts = [f"{result[name]:,} {words}" for name, words in said.items() if result.get(name)]
    notes = {
        "erased": "{} left out, having been erased here; --revive takes them too",
        "other_tenants": "{} of other tenants left out",
        "policies": "{} of policy left out, which only a person can set",
    }
    return [
        ", ".join([f"{'would import' if would else 'imported'} {pluralize(new, 'new record')}", *counts]),
        *(words.format(pluralize(result[name], "record")) for name, words in notes.items() if result.get(name)),
        *(
            f"one record had two texts; the other is [{it[-SHORT_ID:]}], #conflict"
            for it in result.get("conflicts", ())
        ),
        *(f"two stashes were named {old}; the older is {new}" for new, old in result.get("renamed", {}).items()),
        *files.unselected_text(result.get("unselected_tenants", {})),
    ]


@operation("memory.import", Import, command="memory import", positional=("file",), text=_imported_text, writes=True)
def import_(context: Context, request: Import) -> Items[dict[str, Any]]:
    """Add a file's records to the memory: all, or if one is at fault, none. Doing it again changes nothing."""
    name = "stdin" if request.file == "-" else request.file
    with _opened(context, request.file) as file:
        format_ = files.format_of(file)
        if format_ is None and not file.read(100_000).strip("\ufeff \n\t"):
            raise UsageError(f"{name} is empty")
        if format_ is None:
            raise UsageError(f"{name}:1: not an export of graphmind's, OMF, pi-memoir's memories or an mpg palace")
        try:
            result = _READERS[format_](context, request, file, name)
        except UsageError as error:
            raise UsageError(f"{error}; nothing was imported") from None
    return _answer({"format": format_, **result, "dry_run": request.dry_run})


def _opened(context: Context, written: str) -> AbstractContextManager[TextIO]:
    """Another memory's own file, such as one that came with a clone, is read as its export would be."""
    if written == "-" or not is_duckdb_file(path := files.found(context, written)):
        return files.opened(context, written)
    files.for_a_person(context, "importing a memory file")
    entries = map(Entry._make, context.store.journal.rows_of(path))
    latest = {entry.record_id: entry.record for entry in entries}
    return nullcontext(io.StringIO("".join(f"{record}\n" for record in latest.values() if record)))


def _answer(result: dict[str, Any]) -> Items[dict[str, Any]]:
    """Its `total` counts what the file holds."""
    return Items(result.get("total", 1), lambda start, stop: result, exit_code=0)


@contextmanager
def _changing(context: Context, request: WriteRequest, dry_run: bool) -> Iterator[Transaction]:
    """A dry run makes a change that is never stored, and so does not even make the file."""
    if dry_run:
        yield Transaction(context.tenant, "", 0)
    else:
        with context.transaction(request.author) as transaction:
            yield transaction


def _ours(context: Context, request: Import, file: TextIO, name: str) -> dict[str, Any]:
    from graphmind.memory.formats import jsonl as export_file
    from graphmind.memory.formats.merge import plan

    tenant = files.only_tenant(context, request, request.all_tenants)
    store = context.store
    given = [store.intern(_respelt(context, it)) for it in export_file.records_in(file, name)]
    if tenant and len({it.tenant for it in given}) == 1:
        given = [replace(it, tenant=tenant) for it in given]
    allowed = [it for it in given if context.caller.outside or it.kind != POLICY]
    with _changing(context, request, request.dry_run) as change:
        records = [
            it
            for it in allowed
            if tenant in (None, store.records.get(it.id, it).tenant) and tenant in (None, it.tenant)
        ]
        merge = plan(
            store, records, {} if request.revive else {id_: it.at_ms for id_, it in store.erased_entries().items()}
        )
        if not request.dry_run:
            merge.apply(change, "import", os.path.basename(name))
    return {
        "total": len({it.id for it in given}),
        "imported": merge.added,
        "updated": merge.updated,
        "unchanged": merge.unchanged,
        "erased": merge.erased,
        "other_tenants": len(allowed) - len(records),
        "unselected_tenants": files.unselected(context, merge.records.values()),
        "policies": len(given) - len(allowed),
        "conflicts": merge.conflicts[:_NAMED],
        "renamed": dict(list(merge.renamed.items())[:_NAMED]),
    }


def _respelt(context: Context, record: Record) -> Record:
    """A path with backslashes is one from Windows, unless a file here really has that name."""

    def sighting(seen: CodeCapture) -> CodeCapture:
        if not seen.digest or os.path.lexists(os.path.join(context.root, seen.path)):
            return seen
        return replace(seen, path=seen.path.replace("\\", "/"), within=seen.within and sighting(seen.within))

    if not any("\\" in seen.path for it in record.anchors for seen in (it.original, *it.later)):
        return record
    tied = [replace(it, original=sighting(it.original), later=tuple(map(sighting, it.later))) for it in record.anchors]
    return replace(record, anchors=tuple(tied))


def _omf(context: Context, request: Import, file: TextIO, name: str) -> dict[str, Any]:
    from graphmind.memory.formats import omf

    items = omf.parse(file.read().lstrip("\ufeff"), name, context.tenant, now_ms())
    return _take(context, request, items, os.path.basename(name), dry_run=request.dry_run)


def _memoir(context: Context, request: Import, file: TextIO, name: str) -> dict[str, Any]:
    from graphmind.memory.formats import pi_memoir as memoir
    from graphmind.memory.formats.omf import Incoming

    records = memoir.records_in(file, name, context.tenant, lambda path: _in_workspace(context, path))
    paths = {path for it in records if (path := it.fields["source"].get("path"))}
    tied = {} if request.dry_run else {path: _on_file(context, path) for path in paths}
    items = [Incoming(replace(it, anchors=tied.get(it.fields["source"].get("path"), ()))) for it in records]
    return _take(context, request, items, os.path.basename(name), dry_run=request.dry_run)


def _in_workspace(context: Context, written: str) -> str:
    """Of a path on another machine, the longest end that is a file here. A file's name alone says too little."""
    path = written.strip().replace("\\", "/").removeprefix("./").removeprefix(f"{context.root.as_posix()}/")
    parts = path.split("/")
    is_absolute = not parts[0] or parts[0].endswith(":")
    ends = (
        ["/".join(parts[at:]) for at in range(1, min(len(parts) - 1, 50))] if is_absolute and ".." not in parts else []
    )
    return next((it for it in ends if os.path.isfile(context.root / it.lstrip("/"))), path)


def _on_file(context: Context, path: str) -> tuple[Anchor, ...]:
    with suppress(UsageError):
        if context.locator.code.file(path):
            return tuple(anchors_for_symbol(context.locator.code, path, lambda written: written))
    return ()


def _palace(context: Context, request: Import, file: TextIO, name: str) -> dict[str, Any]:
    if request.file == "-":
        raise UsageError("a palace is read from a file, not from stdin")
    path = str(files.found(context, request.file))
    asked = ImportPalace(file=path, dry_run=request.dry_run, author=request.author)
    return dict(import_palace.function(context, asked).build(0, 1))


_READERS = {files.OURS: _ours, files.OMF: _omf, files.MEMOIR: _memoir, files.PALACE: _palace}


def _take(
    context: Context, request: Deduplicated, items: list[Incoming], reason: str, *, dry_run: bool
) -> dict[str, Any]:
    """For texts that come without ids of ours."""
    from graphmind.memory.formats.deduplicate import newcomers

    wanted = [it.record for it in items if request.include_archived or not it.archived]
    wanted = [it if it.project else replace(it, project=context.project) for it in wanted]
    with _changing(context, request, dry_run) as change:
        store = context.store
        known = [it for it in store.of_kind(context.tenant, *CONTENT_KINDS) if it.kind != STASH]
        new = [it for it in newcomers(wanted, known, request.fuzzy_threshold, change.now) if it.id not in store.records]
        for record in () if dry_run else new:
            change.adopt("import", replace(record, author=change.author), reason)
    result = {"tenant_id": context.tenant, "total": len(items), "duplicates": len(wanted) - len(new)}
    if not dry_run:
        return {**result, "imported": len(new), "skipped": len(items) - len(wanted), "dry_run": False}
    projects = Counter(it.project for it in new)
    counts = {"to_import": len(new), "filtered": len(items) - len(wanted), "unscoped": projects.pop("", 0)}
    return {**result, **counts, "by_project": dict(projects.most_common(100)), "dry_run": True}


class PreviewOmf(Deduplicated, kw_only=True):
    document: Annotated[dict[str, Any], about("An OMF 1.0 document.")] | None = None
    file: Annotated[str, about("Or a file that holds one; - for stdin.", "--input", max_length=4096)] | None = None


class ImportOmf(PreviewOmf, kw_only=True):
    dry_run: _DryRun = False


def _take_omf(context: Context, request: PreviewOmf, *, dry_run: bool) -> Items[dict[str, Any]]:
    from graphmind.memory.formats import omf

    if (request.document is None) == (request.file is None):
        raise UsageError("give either a document or a file")
    if request.file is None:
        items = omf.incoming(request.document, context.tenant, now_ms())
    else:
        with files.opened(context, request.file) as file:
            items = omf.parse(file.read().lstrip("\ufeff"), request.file, context.tenant, now_ms())
    return _answer(_take(context, request, items, "OMF", dry_run=dry_run))


@operation(
    "memory.import_omf", ImportOmf, command="memory import-omf", positional=("file",), text=_imported_text, writes=True
)
def import_omf(context: Context, request: ImportOmf) -> Items[dict[str, Any]]:
    """Store the items of an OMF document under new ids, but for texts that their project already has."""
    return _take_omf(context, request, dry_run=request.dry_run)


@operation("memory.preview_omf_import", PreviewOmf, command="memory preview-omf-import", text=_imported_text)
def preview_omf_import(context: Context, request: PreviewOmf) -> Items[dict[str, Any]]:
    """Count what `memory.import_omf` would store."""
    return _take_omf(context, request, dry_run=True)
