"""Declares the operations that store long texts as documents, search them and read them back."""

from __future__ import annotations

import math
from typing import Annotated

from msgspec import field

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.anchoring import anchors_for
from graphmind.memory.notes.documents import (
    MAX_DOCUMENT_CHARS,
    DocumentInput,
    DocumentMetadata,
    StoredDocument,
    exact_text,
    passage_span,
    read_document,
    store_documents,
)
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import DOCUMENT, require_text
from graphmind.memory.search.documents import PassageList, find_passages, passage_list_lines, passage_view
from graphmind.memory.search.passages import MAX_PASSAGE_CHARS
from graphmind.memory.views.details import CHARS_PER_ITEM
from graphmind.operations.memory.arguments import NoteRequest, Tags
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, note_lines, pluralize, printable, truncation_lines
from graphmind.render.results import shrinkable_items, single_result

Summary = Annotated[
    str, about("A summary to show instead, if the text has only one passage.", max_length=MAX_PASSAGE_CHARS)
]


class IngestRequest(NoteRequest):
    paths: Annotated[list[str], about("Files to store, or - for stdin.", max_length=1000)] = field(default_factory=list)
    text: Annotated[str, about("A text to store.", "--text-raw", max_length=MAX_DOCUMENT_CHARS)] | None = None
    source: Annotated[str, about("A name for the text given by --text or stdin.", max_length=1000)] = ""
    text_compressed: Summary | None = None


class IngestResult(Paged):
    chunk_id: str  # This is the id of the first document.
    documents: list[StoredDocument]


def _ingest_lines(result: IngestResult) -> list[str]:
    lines = []
    for document in result["documents"]:
        outcome = "already stored" if document["duplicate"] else pluralize(document["passages"], "passage")
        lines.append(f"{document['chunk_id']} {document['source']}: {outcome}")
    return lines


@operation(
    "memory.ingest",
    IngestRequest,
    alias="memory.rag_ingest",
    command="memory ingest",
    positional=("paths",),
    text=_ingest_lines,
    writes=True,
)
def ingest(context: Context, request: IngestRequest) -> Items[IngestResult]:
    """Store long texts or files. Storing a file again replaces its earlier version."""
    inputs = []
    if request.text is not None:
        inputs.append(DocumentInput(request.source, require_text(request.text), is_file=False))
    inputs += [read_document(context, path, request.source) for path in request.paths]
    if not inputs:
        raise UsageError("give a text or some files")
    if request.source and all(document.is_file for document in inputs):
        raise UsageError("source names a text or stdin, and a file is named by its path; leave out source")
    anchors = anchors_for(context, "", request.symbols)
    metadata = DocumentMetadata(parse_tags(request.tags), anchors, request.text_compressed)
    stored = store_documents(context, request.author, inputs, metadata)
    return single_result({"chunk_id": stored[0]["chunk_id"], "documents": stored})


class QueryRequest(Request):
    query: Annotated[str, about("Words or a question.", min_length=1, max_length=10_000)]
    k: Annotated[int, about("At most this many passages.", ge=1, le=MAX_COUNT)] = 10
    tags: Tags = field(default_factory=list)
    compress: Annotated[bool, about("Shorten the prose, as `memory compress` does.")] = False


@operation(
    "memory.query",
    QueryRequest,
    alias="memory.rag_query",
    command="memory query",
    positional=("query",),
    text=passage_list_lines,
)
def query(context: Context, request: QueryRequest) -> Items[PassageList]:
    """Find the passages of stored documents that answer a question, and quote them exactly."""
    limit = None if request.all else request.k
    matches, warning = find_passages(context, request.query, request.project_id, parse_tags(request.tags), limit)

    def build(start: int, stop: int, width: int) -> PassageList:
        passages = [passage_view(match, width, compressed=request.compress) for match in matches[start:stop]]
        return {"passages": passages, "warning": warning} if warning else {"passages": passages}

    return shrinkable_items(len(matches), build, MAX_COUNT)


class VerbatimRequest(Request):
    chunk_id: Annotated[str, about("A document's id, or a passage's.", max_length=100)]


class VerbatimResult(Paged):
    text: str
    source: str


def _verbatim_text(result: VerbatimResult) -> str:
    """Render the text with control characters escaped, except CRLF, which cannot mislead a terminal."""
    # The final line end is dropped, because every answer is printed with one.
    text = "\r\n".join(map(printable, result["text"].split("\r\n"))).removesuffix("\n")
    return "\n".join([text, *map(printable, (*note_lines(result), *truncation_lines(result)))])


@operation(
    "memory.verbatim",
    VerbatimRequest,
    alias="memory.rag_get_full",
    command="memory verbatim",
    positional=("chunk_id",),
    text=lambda result: [result["text"]],
    formats=dict.fromkeys(("text", "llm"), _verbatim_text),
)
def verbatim(context: Context, request: VerbatimRequest) -> Items[VerbatimResult]:
    """Show a document or one of its passages, exactly as it was stored."""
    document_id, _, number = request.chunk_id.strip("[] ").partition("#")
    document = context.store.require(context.tenant, document_id, DOCUMENT)
    text = exact_text(document, *passage_span(document, number))

    def build(start: int, stop: int) -> VerbatimResult:
        return {"text": text[start * CHARS_PER_ITEM : stop * CHARS_PER_ITEM], "source": document.fields["title"]}

    return Items(math.ceil(len(text) / CHARS_PER_ITEM), build)
