"""Reads and stores documents, which are long texts that are searched and shown one passage at a time."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.text import decode_exactly, open_regular
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.maintenance.lessons import retire
from graphmind.memory.records import DOCUMENT, Anchor, Record
from graphmind.memory.search.passages import passage_spans
from graphmind.memory.store import Transaction

MAX_DOCUMENT_CHARS = 8_000_000
# A character takes up to four bytes.
_MAX_DOCUMENT_BYTES = 4 * MAX_DOCUMENT_CHARS


class DocumentInput(NamedTuple):
    name: str
    text: str
    is_file: bool


class DocumentMetadata(NamedTuple):
    """Holds what a caller attaches to every document of one call."""

    tags: tuple[str, ...]
    anchors: tuple[Anchor, ...]
    summary: str | None


class StoredDocument(TypedDict):
    chunk_id: str
    source: str
    passages: int
    duplicate: bool  # This is true if the same text was already stored.


def read_document(context: Context, path: str, stdin_name: str) -> DocumentInput:
    """Read a text file, or standard input if the path is `-`."""
    try:
        if path != "-":
            name = context.path(path)
            with open_regular(os.path.join(context.root, name)) as file:
                data = file.read(_MAX_DOCUMENT_BYTES + 1) or b""
        elif context.caller.stdin:
            name, data = stdin_name or "stdin", context.caller.stdin()
        else:
            raise UsageError("there is no stdin to read here")
    except OSError as error:
        raise UsageError(f"{path[:200]}: {error.strerror}") from None
    if len(data) > _MAX_DOCUMENT_BYTES or len(text := decode_exactly(data, name)) > MAX_DOCUMENT_CHARS:
        raise UsageError(f"{name} is longer than {MAX_DOCUMENT_CHARS:,} characters; nothing was stored")
    if "\0" in text:
        raise UsageError(f"{name} is binary, or text that is not UTF-8; nothing was stored")
    if not text.strip():
        raise UsageError(f"{name} is empty; nothing was stored")
    return DocumentInput(name, text, is_file=path != "-")


def store_documents(
    context: Context, author: str | None, inputs: Sequence[DocumentInput], metadata: DocumentMetadata
) -> list[StoredDocument]:
    """Store each distinct text once. The new text of a file supersedes its earlier text."""
    stored = []
    with context.transaction(author) as transaction:
        current = {
            document.id: document
            for document in context.store.of_kind(context.tenant, DOCUMENT)
            if document.is_current(transaction.now) and document.project == context.project
        }
        for source in inputs:
            text, line_end = _normalize_line_ends(source.text)
            duplicate = next((document for document in current.values() if document.text == text), None)
            if duplicate:
                record = _update_duplicate(transaction, duplicate, source, metadata)
            else:
                fields = {"title": source.name}
                if metadata.summary:
                    fields["text_compressed"] = metadata.summary
                if line_end != "\n":
                    fields["line_end"] = line_end
                values = {"type": "doc", "project": context.project, "tags": metadata.tags, "anchors": metadata.anchors}
                record = transaction.create(
                    "ingest", DOCUMENT, "final", source.name, text=text, fields=fields, **values
                )
            current[record.id] = record
            if source.is_file:
                _supersede_earlier_text(transaction, current, source.name, record)
            count = len(passage_spans(text))
            stored.append(
                StoredDocument(chunk_id=record.id, source=source.name, passages=count, duplicate=bool(duplicate))
            )
    return stored


def exact_text(document: Record, start: int, end: int) -> str:
    """Return a part of a document with the line ends that it was saved with."""
    return document.text[start:end].replace("\n", document.fields.get("line_end", "\n"))


def passage_span(document: Record, number: str) -> tuple[int, int]:
    """Return where the passage with this number lies, counting from 1. An empty number means the whole document."""
    if not number:
        return 0, len(document.text)
    spans = {str(position): span for position, span in enumerate(passage_spans(document.text), 1)}
    if number not in spans:
        raise NotFoundError(f"that document has passages 1 to {len(spans)}")
    return spans[number]


def _normalize_line_ends(text: str) -> tuple[str, str]:
    """Return the text with LF line ends, and the line end that it had. Mixed line ends are left as they are.

    A file is then cut into the same passages whichever line ends it was saved with.
    """
    for line_end in ("\r\n", "\r"):
        normalized = text.replace(line_end, "\n")
        if normalized != text and normalized.replace("\n", line_end) == text:
            return normalized, line_end
    return text, "\n"


def _file_names(document: Record) -> list[str]:
    """Return the names of all the files that have this document's text."""
    return [document.fields["title"], *document.fields.get("copies", ())]


def _update_duplicate(
    transaction: Transaction, document: Record, source: DocumentInput, metadata: DocumentMetadata
) -> Record:
    """Add the new tags, anchors, summary and file name to a stored document whose text has been given again."""
    fields = dict(document.fields)
    if source.is_file and source.name not in _file_names(document):
        fields["copies"] = [*fields.get("copies", ()), source.name]
    if metadata.summary:
        fields["text_compressed"] = metadata.summary
    values = {
        "tags": tuple(dict.fromkeys((*document.tags, *metadata.tags))),
        "anchors": distinct_anchors((*document.anchors, *metadata.anchors)),
        "fields": fields,
    }
    if all(getattr(document, name) == value for name, value in values.items()):
        return document
    return transaction.update("ingest", document, source.name, **values)


def _supersede_earlier_text(transaction: Transaction, current: dict[str, Record], name: str, successor: Record) -> None:
    """Supersede the document that holds the earlier text of the file `name`, and update `current`.

    If another file still has that text, the document stays and only loses this file's name.
    """
    for old in list(current.values()):
        if old.id == successor.id or name not in _file_names(old):
            continue
        if other_names := [other for other in _file_names(old) if other != name]:
            fields = {**old.fields, "title": other_names[0], "copies": other_names[1:]}
            current[old.id] = transaction.update("ingest", old, name, fields=fields)
        else:
            retire(transaction, current.pop(old.id), successor)
