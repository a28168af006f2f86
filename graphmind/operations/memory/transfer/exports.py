"""Declares the operations that export the memory.

The formats are `lines` (graphmind's own text format, which loses nothing), the Open Memory Format (OMF), Markdown and
an Obsidian vault.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Any, Literal, NotRequired

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.formats.access import selected_tenant
from graphmind.memory.formats.export import (
    ExportFilter,
    ExportResult,
    MarkdownPage,
    export_text,
    format_for,
    group_by_page,
    markdown_page,
    select_records,
    warn_on_stderr,
    write_export,
)
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import now_ms
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged, as_json
from graphmind.render.results import single_result

IncludePrivate = Annotated[
    bool, about("Also export private data: session summaries (with prompts and searches), and secrets in quoted code.")
]


class ExportSelection(Request, kw_only=True):
    include_private: IncludePrivate = False
    include_superseded: Annotated[bool, about("In OMF: superseded records too.", advanced=True)] = True
    include_expired: Annotated[bool, about("In OMF: expired records too.", advanced=True)] = True
    include_history: Annotated[bool, about("In OMF and Markdown: the history tier too.", advanced=True)] = False


def _export_filter(request: ExportSelection, tenant: str | None) -> ExportFilter:
    return ExportFilter(
        tenant=tenant,
        project=request.project_id,
        include_private=request.include_private,
        include_history=request.include_history,
        include_superseded=request.include_superseded,
        include_expired=request.include_expired,
    )


class Export(ExportSelection):
    file: Annotated[str, about("Where to write: a file, a vault's folder, or - for stdout.", max_length=4096)]
    as_: (
        Annotated[
            Literal["lines", "omf", "markdown", "obsidian"],
            about("The format. By default it is lines, unless the file's name ends in .omf.json or .md."),
        ]
        | None
    ) = field(default=None, name="as")
    kinds: Annotated[list[str], about("Only these kinds, such as chunk, fact or stash.", "--kind")] = field(
        default_factory=list
    )
    include_rag: Annotated[bool, about("Documents too.", "--include-documents")] = True
    all_tenants: Annotated[bool, about("Every tenant, even though one is selected.", advanced=True)] = False
    force: Annotated[bool, about("Overwrite the file even if it holds something else.")] = False


@operation("memory.export", Export, command="memory export", positional=("file",), text=export_text, writes=True)
def export(context: Context, request: Export) -> Items[ExportResult]:
    """Write the memory as text that a team can commit and merge, or as OMF, Markdown or an Obsidian vault."""
    format_ = request.as_ or format_for(request.file)
    tenant: str | None = context.tenant
    # Only `lines` keeps tenants apart, so the other formats export several tenants only with `all_tenants`.
    if format_ == "lines" or request.all_tenants:
        tenant = selected_tenant(context, request.tenant_id, all_tenants=request.all_tenants)
    kinds = {kind.lower() for kind in parse_tags(request.kinds)}
    export_filter = replace(_export_filter(request, tenant), kinds=kinds, include_documents=request.include_rag)
    return single_result(write_export(context, request.file, format_, export_filter, force=request.force))


def _default_budget(context: Context) -> int:
    """Return the default token budget of an export.

    A person or a program wants the whole document, and gets no limit. An agent gets the usual budget.
    """
    return MAX_COUNT if context.caller.allow_outside else DEFAULT_TOKENS


class OmfDocument(Paged):
    document: dict[str, Any]
    withheld: NotRequired[str]  # This says which private data was left out.


@operation(
    "memory.export_omf", ExportSelection, command="memory export-omf", text=lambda result: [as_json(result["document"])]
)
def export_omf(context: Context, request: ExportSelection) -> Items[OmfDocument]:
    """Print the notes as an OMF 1.0 document, the oldest first. `memory export --as omf` writes it to a file."""
    from graphmind.memory.formats import omf

    now = now_ms()
    records, withheld = select_records(context, _export_filter(request, context.tenant), "omf", now)
    warn_on_stderr(context, withheld)

    def build(start: int, stop: int) -> OmfDocument:
        document = omf.build_document((omf.build_item(record, now) for record in records[start:stop]), now)
        return {"document": document, "withheld": withheld} if withheld else {"document": document}

    return Items(len(records), build, exit_code=0, tokens=_default_budget(context))


class ExportMarkdown(Request, kw_only=True):
    limit: Annotated[int, about("At most this many records, the newest.", ge=1, le=MAX_COUNT)] = MAX_COUNT
    include_history: Annotated[bool, about("The history tier too.")] = False
    include_private: IncludePrivate = False


class MarkdownPages(Paged):
    files: list[MarkdownPage]
    withheld: NotRequired[str]


@operation(
    "memory.export_markdown",
    ExportMarkdown,
    command="memory export-markdown",
    text=lambda result: [page["content"] for page in result["files"]],
)
def export_markdown(context: Context, request: ExportMarkdown) -> Items[MarkdownPages]:
    """Print the memory as Markdown, a page for each project and type. `memory export --as markdown` writes a file."""
    now = now_ms()
    export_filter = ExportFilter(
        tenant=context.tenant,
        project=request.project_id,
        include_private=request.include_private,
        include_history=request.include_history,
    )
    records, withheld = select_records(context, export_filter, "markdown", now)
    warn_on_stderr(context, withheld)
    groups = group_by_page(records[-request.limit :])

    def build(start: int, stop: int) -> MarkdownPages:
        pages = [markdown_page(context, group, now) for group in groups[start:stop]]
        return {"files": pages, "withheld": withheld} if withheld else {"files": pages}

    return Items(len(groups), build, exit_code=0, tokens=_default_budget(context))
