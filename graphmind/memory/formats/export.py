"""Selects the records for an export, and writes them to a file or a folder.

The formats are JSON Lines (`lines`), the Open Memory Format (OMF), Markdown and an Obsidian vault.
"""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

import msgspec

from graphmind.base.atomic import write_user_file
from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import Location
from graphmind.memory.context import Context
from graphmind.memory.formats import files
from graphmind.memory.formats.access import require_person
from graphmind.memory.formats.sharing import redact_for_sharing
from graphmind.memory.records import ARTIFACT, CONTENT_KINDS, DOCUMENT, POLICY, STASH, Record, now_ms
from graphmind.memory.sessions.summaries import is_query_record
from graphmind.memory.tasks.model import DIGEST
from graphmind.render.budget import Paged, pluralize
from graphmind.state.workspace_root import FOLDER

_MARKDOWN_MARKER = "<!-- Written by graphmind, and written over by its next export. -->"
_EXPORT_MARKERS = {"omf": '"app": "graphmind"', "markdown": _MARKDOWN_MARKER}


class ExportResult(Paged):
    path: str
    format: str
    records: int
    other_tenants: NotRequired[int]  # This counts the records that were left out.
    withheld: NotRequired[str]  # This says which private data was left out.
    files: NotRequired[int]
    kept: NotRequired[list[str]]  # These vault pages were not overwritten, because the user wrote or edited them.
    text: NotRequired[str]  # This is the export itself, when the file is `-`.


def export_text(result: ExportResult) -> list[str]:
    if "text" in result:
        return [result["text"].removesuffix("\n")]
    lines = [f"wrote {pluralize(result['records'], 'record')} to {result['path']}"]
    if others := result.get("other_tenants"):
        lines.append(f"{pluralize(others, 'record')} of other tenants left out; --all-tenants includes them")
    if "withheld" in result:
        lines.append(result["withheld"])
    return [*lines, *(f"left as it is, since it has been edited: {name}" for name in result.get("kept", ()))]


class MarkdownPage(TypedDict):
    path: str
    content: str


@dataclass(frozen=True, kw_only=True)
class ExportFilter:
    """Says which records an export takes. The defaults are those of `memory export`."""

    tenant: str | None  # None stands for every tenant.
    project: str | None
    kinds: Collection[str] = ()
    include_documents: bool = True
    include_private: bool = False
    include_history: bool = False
    include_superseded: bool = True
    include_expired: bool = True


def format_for(file_name: str) -> str:
    """Return the format that a file's name implies."""
    if file_name.lower().endswith((".omf", ".omf.json")):
        return "omf"
    return "markdown" if file_name.lower().endswith(".md") else "lines"


def select_records(context: Context, wanted: ExportFilter, format_: str, now: int) -> tuple[list[Record], str]:
    """Return the records to export in a format, and a sentence on what was left out as private."""
    if format_ != "omf" and not (wanted.include_superseded and wanted.include_expired):
        raise UsageError("only OMF can leave out superseded or expired records; add --as omf")
    records = _records_in_scope(context, wanted)
    if format_ != "lines":
        records = _readable_records(records, wanted)
    if format_ == "omf":
        records = _omf_records(records, wanted, now)
    return _omit_private(records, wanted.include_private)


def write_export(context: Context, name: str, format_: str, wanted: ExportFilter, *, force: bool) -> ExportResult:
    """Write an export to a file or folder. For the name `-`, return it in the result instead."""
    from graphmind.memory.formats import obsidian

    now = now_ms()
    records, withheld = select_records(context, wanted, format_, now)
    result: ExportResult = {"path": name, "format": format_, "records": len(records)}
    if withheld:
        result["withheld"] = withheld
    other_tenants = sum(wanted.tenant not in (None, record.tenant) for record in context.store.records.values())
    if other_tenants and context.caller.allow_outside:
        result["other_tenants"] = other_tenants
    if name == "-" and format_ != "obsidian":
        require_person(context, "exporting to stdout")
        warn_on_stderr(context, withheld)
        return {**result, "text": b"".join(_encode(context, format_, records, now)).decode()}
    path = _destination(context, name, format_, force=force)
    if format_ == "obsidian":
        vault = obsidian.write_vault(path, dict(obsidian.render_pages(records, partial(_locate, context), now)))
        return {**result, "files": vault.files, "kept": vault.skipped}
    with write_user_file(path) as file:
        file.writelines(_encode(context, format_, records, now))
    return result


def group_by_page(records: Iterable[Record]) -> list[list[Record]]:
    """Group records by project and type, in the order of the Markdown pages."""
    groups = defaultdict(list)
    for record in records:
        groups[record.project, record.type or record.kind].append(record)
    return [groups[key] for key in sorted(groups)]


def markdown_page(context: Context, records: list[Record], now: int) -> MarkdownPage:
    """Render the page for some records that share a project and a type."""
    from graphmind.memory.formats.markdown import render_page
    from graphmind.memory.formats.obsidian import folder_name

    project, type_ = records[0].project, records[0].type or records[0].kind
    folder = f"by_project/{folder_name(project)}" if project else "no_project"
    paragraphs = render_page(f"{project} {type_}", records, partial(_locate, context), now)
    return {"path": f"{folder}/{folder_name(type_)}.md", "content": "\n\n".join(paragraphs) + "\n"}


def _records_in_scope(context: Context, wanted: ExportFilter) -> list[Record]:
    """Return the records of the wanted tenant, project and kinds."""
    records = []
    for record in context.store.records.values():
        # A digest is a generated report, such as that of `memory dream`. It applies only to this memory.
        is_digest = record.kind == ARTIFACT and record.type == DIGEST
        in_scope = wanted.tenant in (None, record.tenant) and wanted.project in (None, record.project)
        if in_scope and not is_digest and (wanted.include_documents or record.kind != DOCUMENT):
            records.append(record)
    if not wanted.kinds:
        return records
    if unknown := set(wanted.kinds).difference(CONTENT_KINDS, [POLICY], (record.kind for record in records)):
        raise UsageError(
            f"no record is of the kind {min(unknown)[:80]}; there are {', '.join(CONTENT_KINDS)}, {POLICY}"
        )
    return [record for record in records if record.kind in wanted.kinds]


def _readable_records(records: list[Record], wanted: ExportFilter) -> list[Record]:
    """Return the records for a person to read, the oldest first. Settings and deleted records are left out."""
    records = [
        record for record in records if record.kind in CONTENT_KINDS and record.status not in ("deleted", "rejected")
    ]
    if not wanted.include_history:
        records = [record for record in records if record.fields.get("tier") != "history"]
    return sorted(records, key=lambda record: record.created_ms)


def _omf_records(records: list[Record], wanted: ExportFilter, now: int) -> list[Record]:
    """Return the records that OMF can carry.

    Unconfirmed facts are left out, because another system would treat them as true.
    """
    statuses = {"final", "draft", "confirmed"}
    if wanted.include_superseded:
        statuses.add("superseded")
    if wanted.include_expired:
        statuses.add("expired")
    notes = (record for record in records if record.kind != STASH and record.status != "proposed")
    return [note for note in notes if note.status_at(now) in statuses and note.text.strip()]


def _omit_private(records: list[Record], include_private: bool) -> tuple[list[Record], str]:
    """Return the records without private data, and a sentence that says what was left out, if anything was."""
    if include_private:
        return records, ""
    # Records of searches and prompts are private. The exception is an artifact (a step of a task) that records a query,
    # because the task would be incomplete without that step.
    public = [record for record in records if record.kind == ARTIFACT or not is_query_record(record)]
    shared = list(map(redact_for_sharing, public))
    omissions = []
    if sessions := len(records) - len(public):
        omissions.append(f"the prompts and searches in {pluralize(sessions, 'session')}")
    if redacted := sum(before != after for before, after in zip(public, shared, strict=True)):
        omissions.append(f"values in the code that {pluralize(redacted, 'record')} quoted")
    if not omissions:
        return shared, ""
    return shared, f"left out: {', and '.join(omissions)}; --include-private keeps them"


def warn_on_stderr(context: Context, withheld: str) -> None:
    """Say on stderr what was left out. Stdout is often redirected to a file, so it must hold the document alone."""
    if withheld and context.caller.allow_outside:
        logging.getLogger(__name__).warning("graphmind: %s", withheld)


def _locate(context: Context, record: Record) -> Sequence[Location]:
    """Locate a record's anchors. The stored record is used, because redaction may remove text that locating needs."""
    return context.locator.locate_all(context.store.records[record.id]) if record.anchors else ()


def _encode(context: Context, format_: str, records: list[Record], now: int) -> Iterable[bytes]:
    from graphmind.memory.formats import jsonl, markdown, omf

    if format_ == "lines":
        return jsonl.encode_records(records)
    if format_ == "omf":
        document = omf.build_document((omf.build_item(record, now) for record in records), now)
        return msgspec.json.format(msgspec.json.encode(document)), b"\n"
    page = markdown.render_page(f"Memory of {context.root.name}", records, lambda record: _locate(context, record), now)
    return f"{_MARKDOWN_MARKER}\n".encode(), *(f"\n{paragraph}\n".encode() for paragraph in page)


def _destination(context: Context, name: str, format_: str, *, force: bool) -> Path:
    """Return the path to write to. Raise a `UsageError` if it is unsuitable, or if something there would be lost."""
    if name in ("", "-"):
        raise UsageError("name a file, or for a vault a folder")
    path = files.output_path(context, name)
    # No relative path leads to another drive.
    relative = Path(os.path.relpath(path, context.root)) if path.drive == context.root.drive else path
    parts = {part.lower() for part in relative.parts}
    if force or not parts.isdisjoint((".git", FOLDER)):
        require_person(context, "writing over a file" if force else "writing there")
    if blocked := next((parent for parent in path.parents if parent.exists() and not parent.is_dir()), None):
        raise UsageError(f"{blocked} is not a folder")
    if format_ == "obsidian":
        if path.exists() and not path.is_dir():
            raise UsageError(f"{name} is not a folder")
    elif name.endswith("/") or (path.exists() and not path.is_file()):
        raise UsageError(f"{name} is not a regular file; name one, or for a vault add --as obsidian")
    elif path == context.store.journal.path:
        raise UsageError(f"{name} is the memory itself")
    elif path.exists() and path.stat().st_size and not force:
        _check_overwrite(context, str(path), name, format_)
    return path


def _check_overwrite(context: Context, path: str, name: str, format_: str) -> None:
    """Raise a `UsageError` unless the file is an earlier export that can be overwritten without losing a record."""
    from graphmind.memory.formats import jsonl
    from graphmind.memory.formats.merge import count_unmerged

    with files.open_input(context, path) as file:
        start = file.read(300)
        file.seek(0)
        if format_ == "lines" and files.detect_format(file) == files.NATIVE:
            try:
                lacking = count_unmerged(context.store, jsonl.read_records(file, name))
            except UsageError as error:
                raise UsageError(
                    f"{error}; fix the file and import it first, or add --force to write over it"
                ) from None
            if lacking:
                problem = f"{name} has {pluralize(lacking, 'record')} that this memory lacks or has an older version of"
                raise UsageError(f"{problem}; `memory import` it first, or add --force to write over it")
        elif format_ == "lines" or _EXPORT_MARKERS[format_] not in start:
            raise UsageError(f"{name} exists, and is not an earlier export in this format; --force writes over it")
