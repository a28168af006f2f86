"""The memory as files: its own lossless text, OMF, Markdown or an Obsidian vault."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import Location
from graphmind.memory.context import Context
from graphmind.memory.formats.sharing import for_sharing
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import ARTIFACT, CONTENT_KINDS, DOCUMENT, POLICY, STASH, Record, now_ms
from graphmind.memory.sessions.summaries import is_recording
from graphmind.memory.tasks.model import DIGEST
from graphmind.operations.memory.transfer import files
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged, as_json, pluralize
from graphmind.render.results import single_result
from graphmind.state.workspace_root import FOLDER

_MARKDOWN_MARK = "<!-- Written by graphmind, and written over by its next export. -->"


IncludePrivate = Annotated[
    bool, about("For a backup: also session summaries, which hold prompts and searches, and secrets in quoted code.")
]


class Selection(Request, kw_only=True):
    include_private: IncludePrivate = False
    include_superseded: Annotated[bool, about("In OMF: superseded records too.", rare=True)] = True
    include_expired: Annotated[bool, about("In OMF: expired records too.", rare=True)] = True
    include_history: Annotated[bool, about("In OMF and Markdown: the history tier too.", rare=True)] = False

    def for_omf(self, records: Iterable[Record], now: int) -> list[Record]:
        """Another system would take a fact that nobody has confirmed for a true one."""
        statuses = {"final", "draft", "confirmed", *["superseded"] * self.include_superseded}
        statuses |= {"expired"} if self.include_expired else set()
        kept = (it for it in _shown(records, self.include_history) if it.kind != STASH and it.status != "proposed")
        return [it for it in kept if it.status_at(now) in statuses and it.text.strip()]


def _shown(records: Iterable[Record], history: bool) -> list[Record]:
    kept = (it for it in records if it.kind in CONTENT_KINDS and it.status not in ("deleted", "rejected"))
    return sorted((it for it in kept if history or it.fields.get("tier") != "history"), key=lambda it: it.created_ms)


def _records(context: Context, request: Request, tenant: str | None) -> list[Record]:
    """A digest, such as the report of a `dream`, speaks for this memory alone."""
    every = (it for it in context.store.records.values() if it.kind != ARTIFACT or it.type != DIGEST)
    return [it for it in every if tenant in (None, it.tenant) and request.project_id in (None, it.project)]


def _shareable(records: list[Record], include_private: bool) -> tuple[list[Record], str]:
    """Also says what was left out, if anything was."""
    if include_private:
        return records, ""
    # A checked claim is a step of its task, which would not be whole without it.
    public = [record for record in records if record.kind == ARTIFACT or not is_recording(record)]
    shared = list(map(for_sharing, public))
    omissions = []
    if sessions := len(records) - len(public):
        omissions.append(f"the prompts and searches in {pluralize(sessions, 'session')}")
    if redacted := sum(before != after for before, after in zip(public, shared, strict=True)):
        omissions.append(f"values in the code that {pluralize(redacted, 'record')} quoted")
    return shared, f"left out: {', and '.join(omissions)}; --include-private keeps them" if omissions else ""


def _warn_beside_document(context: Context, withheld: str) -> None:
    """On stderr, since what is printed is redirected to a file, and must be the document alone."""
    if withheld and context.caller.outside:
        logging.getLogger(__name__).warning("graphmind: %s", withheld)


def _places(context: Context, record: Record) -> Sequence[Location]:
    """By the stored record, since a copy for sharing may have lost what its anchors are found by."""
    return context.locator.locate_all(context.store.records[record.id]) if record.anchors else ()


class Export(Selection):
    file: Annotated[str, about("Where to write: a file, a vault's folder, or - for stdout.", max_length=4096)]
    as_: (
        Annotated[
            Literal["lines", "omf", "markdown", "obsidian"],
            about("By default the lossless lines, unless the name ends in .omf.json or .md."),
        ]
        | None
    ) = field(default=None, name="as")
    kinds: Annotated[list[str], about("Only these kinds, such as chunk, fact or stash.", "--kind")] = field(
        default_factory=list
    )
    include_rag: Annotated[bool, about("Documents too.", "--include-documents")] = True
    all_tenants: files.AllTenants = False
    force: Annotated[bool, about("Write over a file that holds anything else.")] = False


class Exported(Paged):
    path: str
    format: str
    records: int
    other_tenants: NotRequired[int]  # Records that were left out.
    withheld: NotRequired[str]  # What is private, and was left out.
    files: NotRequired[int]
    kept: NotRequired[list[str]]  # Files of the user's, where a page would have gone.
    text: NotRequired[str]  # What `-` asks for.


def _exported_text(result: Exported) -> list[str]:
    if "text" in result:
        return [result["text"].removesuffix("\n")]
    lines = [f"wrote {pluralize(result['records'], 'record')} to {result['path']}"]
    if others := result.get("other_tenants"):
        lines.append(f"{pluralize(others, 'record')} of other tenants left out; --all-tenants takes them too")
    if "withheld" in result:
        lines.append(result["withheld"])
    return [*lines, *(f"left as it is, since it has been edited: {it}" for it in result.get("kept", ()))]


@operation("memory.export", Export, command="memory export", positional=("file",), text=_exported_text, writes=True)
def export(context: Context, request: Export) -> Items[Exported]:
    """Write the memory as text that a team can commit and merge, or as OMF, Markdown or an Obsidian vault."""
    from graphmind.base.atomic import write_user_file
    from graphmind.memory.formats import obsidian as vault

    name, now = request.file.lower(), now_ms()
    usual = "omf" if name.endswith((".omf", ".omf.json")) else "markdown" if name.endswith(".md") else "lines"
    format_ = request.as_ or usual
    # Only the lossless form keeps tenants apart.
    is_mixed = format_ == "lines" or request.all_tenants
    tenant = files.only_tenant(context, request, request.all_tenants) if is_mixed else context.tenant
    records = [it for it in _records(context, request, tenant) if request.include_rag or it.kind != DOCUMENT]
    if kinds := {it.lower() for it in parse_tags(request.kinds)}:
        if unknown := kinds.difference(CONTENT_KINDS, [POLICY], (it.kind for it in records)):
            raise UsageError(
                f"no record is of the kind {min(unknown)[:80]}; there are {', '.join(CONTENT_KINDS)}, {POLICY}"
            )
        records = [it for it in records if it.kind in kinds]
    if format_ != "lines":
        records = request.for_omf(records, now) if format_ == "omf" else _shown(records, request.include_history)
    records, withheld = _shareable(records, request.include_private)
    result: Exported = {"path": request.file, "format": format_, "records": len(records)}
    if withheld:
        result["withheld"] = withheld
    if context.caller.outside and (
        others := sum(tenant not in (None, it.tenant) for it in context.store.records.values())
    ):
        result["other_tenants"] = others
    if request.file == "-" and format_ != "obsidian":
        files.for_a_person(context, "exporting to stdout")
        _warn_beside_document(context, withheld)
        return single_result({**result, "text": b"".join(_content(context, format_, records, now)).decode()})
    path = _destination(context, request, format_)
    if format_ == "obsidian":
        written = vault.write(path, dict(vault.pages(records, lambda it: _places(context, it), now)))
        return single_result({**result, "files": written.files, "kept": written.kept})
    with write_user_file(path) as file:
        file.writelines(_content(context, format_, records, now))
    return single_result(result)


def _content(context: Context, format_: str, records: list[Record], now: int) -> Iterable[bytes]:
    from graphmind.memory.formats import jsonl as export_file
    from graphmind.memory.formats import markdown, omf

    if format_ == "lines":
        return export_file.lines_of(records)
    if format_ == "omf":
        document = omf.document((omf.item_of(it, now) for it in records), now)
        return msgspec.json.format(msgspec.json.encode(document)), b"\n"
    page = markdown.page(f"Memory of {context.root.name}", records, lambda it: _places(context, it), now)
    return f"{_MARKDOWN_MARK}\n".encode(), *(f"\n{it}\n".encode() for it in page)


def _destination(context: Context, request: Export, format_: str) -> Path:
    if request.file in ("", "-"):
        raise UsageError("name a file, or for a vault a folder")
    path = files.path_of(context, request.file)
    # No relative path leads to another drive.
    relative = Path(os.path.relpath(path, context.root)) if path.drive == context.root.drive else path
    parts = {it.lower() for it in relative.parts}
    if request.force or not parts.isdisjoint((".git", FOLDER)):
        files.for_a_person(context, "writing over a file" if request.force else "writing there")
    if blocked := next((it for it in path.parents if it.exists() and not it.is_dir()), None):
        raise UsageError(f"{blocked} is not a folder")
    if format_ == "obsidian":
        if path.exists() and not path.is_dir():
            raise UsageError(f"{request.file} is not a folder")
    elif request.file.endswith("/") or (path.exists() and not path.is_file()):
        raise UsageError(f"{request.file} is not a regular file; name one, or for a vault add --as obsidian")
    elif path == context.store.journal.path:
        raise UsageError(f"{request.file} is the memory itself")
    elif path.exists() and path.stat().st_size and not request.force:
        _spare(context, str(path), request.file, format_)
    return path


def _spare(context: Context, path: str, name: str, format_: str) -> None:
    """A file is written over only if it is an earlier export, and holds nothing that would be lost."""
    from graphmind.memory.formats import jsonl as export_file
    from graphmind.memory.formats.merge import unseen

    with files.opened(context, path) as file:
        start = file.read(300)
        file.seek(0)
        if format_ == "lines" and files.format_of(file) == files.OURS:
            try:
                lacking = unseen(context.store, export_file.records_in(file, name))
            except UsageError as error:
                raise UsageError(f"{error}; mend and import it first, or add --force to write over it") from None
            if lacking:
                news = f"{name} has {pluralize(lacking, 'record')} that this memory lacks or has an older version of"
                raise UsageError(f"{news}; `memory import` it first, or add --force to write over it")
        elif format_ == "lines" or ('"app": "graphmind"' if format_ == "omf" else _MARKDOWN_MARK) not in start:
            raise UsageError(f"{name} exists, and is not an earlier export in this format; --force writes over it")


def _budget(context: Context) -> int:
    """A person or a program wants the whole document. An agent must ask for that."""
    return MAX_COUNT if context.caller.outside else DEFAULT_TOKENS


class OmfDocument(Paged):
    document: dict[str, Any]
    withheld: NotRequired[str]


@operation(
    "memory.export_omf", Selection, command="memory export-omf", text=lambda result: [as_json(result["document"])]
)
def export_omf(context: Context, request: Selection) -> Items[OmfDocument]:
    """The notes as an OMF 1.0 document, the oldest first. `memory export --as omf` writes it to a file."""
    from graphmind.memory.formats import omf

    now = now_ms()
    records = request.for_omf(_records(context, request, context.tenant), now)
    records, withheld = _shareable(records, request.include_private)
    _warn_beside_document(context, withheld)

    def build(start: int, stop: int) -> OmfDocument:
        document = omf.document((omf.item_of(record, now) for record in records[start:stop]), now)
        return {"document": document, "withheld": withheld} if withheld else {"document": document}

    return Items(len(records), build, exit_code=0, tokens=_budget(context))


class ExportMarkdown(Request, kw_only=True):
    limit: Annotated[int, about("At most this many records, the newest.", ge=1, le=MAX_COUNT)] = MAX_COUNT
    include_history: Annotated[bool, about("The history tier too.")] = False
    include_private: IncludePrivate = False


class Page(TypedDict):
    path: str
    content: str


class Pages(Paged):
    files: list[Page]
    withheld: NotRequired[str]


@operation(
    "memory.export_markdown",
    ExportMarkdown,
    command="memory export-markdown",
    text=lambda result: [it["content"] for it in result["files"]],
)
def export_markdown(context: Context, request: ExportMarkdown) -> Items[Pages]:
    """The memory as Markdown, a page for each project and type. `memory export --as markdown` writes a file."""
    from graphmind.memory.formats import markdown
    from graphmind.memory.formats import obsidian as vault

    now, groups = now_ms(), defaultdict(list)
    records = _shown(_records(context, request, context.tenant), request.include_history)
    records, withheld = _shareable(records, request.include_private)
    _warn_beside_document(context, withheld)
    for record in records[-request.limit :]:
        groups[record.project, record.type or record.kind].append(record)
    keys = sorted(groups)

    def page(project: str, type_: str) -> Page:
        folder = f"by_project/{vault.folder_name(project)}" if project else "no_project"
        parts = markdown.page(f"{project} {type_}", groups[project, type_], lambda it: _places(context, it), now)
        return {"path": f"{folder}/{vault.folder_name(type_)}.md", "content": "\n\n".join(parts) + "\n"}

    def build(start: int, stop: int) -> Pages:
        pages = [page(*key) for key in keys[start:stop]]
        return {"files": pages, "withheld": withheld} if withheld else {"files": pages}

    return Items(len(keys), build, 0, _budget(context))
