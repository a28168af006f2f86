"""Declares the operations that import a file into the memory. OMF stands for the Open Memory Format."""

from __future__ import annotations

from typing import Annotated, Any

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats import files
from graphmind.memory.formats.import_text import import_text
from graphmind.memory.palace.mpg_import import import_palace_file
from graphmind.memory.palace.views import palace_import_lines
from graphmind.memory.records import now_ms
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items

_DryRun = Annotated[bool, about("Only say what would happen.")]


class CommonImportArguments(WriteRequest, kw_only=True):
    """Holds the arguments that all the import operations share."""

    include_archived: Annotated[bool, about("In OMF: archived and expired items too.", advanced=True)] = True
    fuzzy_threshold: (
        Annotated[
            float,
            about(
                "In OMF and pi-memoir: texts at least this similar count as duplicates.", advanced=True, ge=0.1, le=1
            ),
        ]
        | None
    ) = None


class Import(CommonImportArguments):
    file: Annotated[
        str,
        about("An export, a memory file, OMF, or pi-memoir's or mpg's file; - for stdin.", max_length=4096),
    ]
    dry_run: _DryRun = False
    revive: Annotated[bool, about("Also import the records that were erased from this memory.")] = False
    all_tenants: Annotated[bool, about("Every tenant, even though one is selected.", advanced=True)] = False


def _imported_text(result: Any) -> list[str]:
    return palace_import_lines(result) if result.get("format") == files.PALACE else import_text(result)


@operation("memory.import", Import, command="memory import", positional=("file",), text=_imported_text, writes=True)
def import_(context: Context, request: Import) -> Items[dict[str, Any]]:
    """Add a file's records to the memory. If one is invalid, none is added. Importing again changes nothing."""
    from graphmind.memory.formats import importer

    name = "stdin" if request.file == "-" else request.file
    options = importer.ImportOptions(
        author=request.author,
        dry_run=request.dry_run,
        tenant_id=request.tenant_id,
        all_tenants=request.all_tenants,
        revive=request.revive,
        include_archived=request.include_archived,
        fuzzy_threshold=request.fuzzy_threshold,
    )
    readers = {
        files.NATIVE: importer.import_native,
        files.OMF: importer.import_omf,
        files.MEMOIR: importer.import_memoir,
    }
    with importer.open_import(context, request.file) as file:
        format_ = importer.require_format(file, name)
        try:
            options.check(format_)
            if format_ == files.PALACE:
                result = _import_palace(context, request)
            else:
                result = readers[format_](context, options, file, name)
        except UsageError as error:
            raise UsageError(f"{error}; nothing was imported") from None
    return _as_items({"format": format_, **result, "dry_run": request.dry_run})


def _as_items(result: dict[str, Any]) -> Items[dict[str, Any]]:
    """Wrap a result as an answer that is never paged. Its `total` counts the records in the file."""
    return Items(result.get("total", 1), lambda start, stop: result, exit_code=0)


def _import_palace(context: Context, request: Import) -> dict[str, Any]:
    """Import a palace, which is the file in which the search tool mpg keeps its saved results."""
    if request.file == "-":
        raise UsageError("a palace is read from a file, not from stdin")
    path = str(files.input_path(context, request.file))
    return dict(import_palace_file(context, path, author=request.author, dry_run=request.dry_run))


class PreviewOmf(CommonImportArguments, kw_only=True):
    document: Annotated[dict[str, Any], about("An OMF 1.0 document.")] | None = None
    file: (
        Annotated[str, about("A file that holds an OMF document; - for stdin.", "--input", max_length=4096)] | None
    ) = None


class ImportOmf(PreviewOmf, kw_only=True):
    dry_run: _DryRun = False


def _import_omf(context: Context, request: PreviewOmf, *, dry_run: bool) -> Items[dict[str, Any]]:
    from graphmind.memory.formats import importer, omf

    if (request.document is None) == (request.file is None):
        raise UsageError("give either a document or a file")
    if request.file is None:
        items = omf.read_document(request.document, context.tenant, now_ms())
    else:
        with files.open_input(context, request.file) as file:
            items = importer.read_omf(context, file, request.file)
    options = importer.ImportOptions(
        author=request.author,
        dry_run=dry_run,
        include_archived=request.include_archived,
        fuzzy_threshold=request.fuzzy_threshold,
    )
    return _as_items(importer.import_texts(context, options, items, "OMF"))


@operation(
    "memory.import_omf", ImportOmf, command="memory import-omf", positional=("file",), text=_imported_text, writes=True
)
def import_omf(context: Context, request: ImportOmf) -> Items[dict[str, Any]]:
    """Import an OMF document. Its items get new ids, and a text that is already in the project is skipped."""
    return _import_omf(context, request, dry_run=request.dry_run)


@operation("memory.preview_omf_import", PreviewOmf, command="memory preview-omf-import", text=_imported_text)
def preview_omf_import(context: Context, request: PreviewOmf) -> Items[dict[str, Any]]:
    """Count what `memory.import_omf` would store."""
    return _import_omf(context, request, dry_run=True)
