"""Documents: long texts that are searched and read by the passage."""

from __future__ import annotations

import os
from itertools import islice
from typing import Annotated, NamedTuple, NotRequired, TypedDict

from msgspec import field

from graphmind.base.errors import NotFoundError, UsageError
from graphmind.base.text import decode_exactly, open_regular
from graphmind.memory.anchors.create import distinct_anchors
from graphmind.memory.context import Context
from graphmind.memory.maintenance.lessons import retire
from graphmind.memory.notes.anchoring import anchors_for
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.records import DOCUMENT, SHORT_ID, Anchor, Record, now_ms, require_text
from graphmind.memory.search.compression import compress, open_fence
from graphmind.memory.search.passages import PASSAGE, passages
from graphmind.memory.store import Transaction
from graphmind.operations.memory.arguments import NoteRequest, Tags
from graphmind.operations.memory.get import PIECE
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, note_lines, pluralize, printable, truncation_lines
from graphmind.render.results import shrinkable_items, single_result
from graphmind.render.source_lines import shorten

MAX_DOCUMENT = 8_000_000
# A character takes up to four bytes.
_MAX_BYTES = 4 * MAX_DOCUMENT


class Ingest(NoteRequest):
    paths: Annotated[list[str], about("Files to store, or - for stdin.", max_length=1000)] = field(default_factory=list)
    text: Annotated[str, about("A text to store.", "--text-raw", max_length=MAX_DOCUMENT)] | None = None
    source: Annotated[str, about("What to call that text.", max_length=1000)] = ""
    text_compressed: (
        Annotated[str, about("A summary, shown in place of a text of one passage.", max_length=PASSAGE)] | None
    ) = None


class Stored(TypedDict):
    chunk_id: str
    source: str
    passages: int
    duplicate: bool  # The same text was already there.


class Ingested(Paged):
    chunk_id: str  # Of the first.
    documents: list[Stored]


def _ingested_text(result: Ingested) -> list[str]:
    def line(it: Stored) -> str:
        said = "already stored" if it["duplicate"] else pluralize(it["passages"], "passage")
        return f"{it['chunk_id']} {it['source']}: {said}"

    return [line(it) for it in result["documents"]]


@operation(
    "memory.ingest",
    Ingest,
    alias="memory.rag_ingest",
    command="memory ingest",
    positional=("paths",),
    text=_ingested_text,
    writes=True,
)
def ingest(context: Context, request: Ingest) -> Items[Ingested]:
    """Store long texts or files. A file that is stored again takes the place of its earlier text."""
    sources = [] if request.text is None else [_Source(request.source, require_text(request.text), is_file=False)]
    sources += [_read(context, path, request.source) for path in request.paths]
    if not sources:
        raise UsageError("give a text or some files")
    tied = anchors_for(context, "", request.symbols)
    stored: list[Stored] = []
    with context.transaction(request.author) as transaction:
        documents = context.store.of_kind(context.tenant, DOCUMENT)
        known = {old.id: old for old in documents if old.is_current(transaction.now) and old.project == context.project}
        for source in sources:
            text, line_end = _split_line_ends(source.text)
            same = next((old for old in known.values() if old.text == text), None)
            if same:
                record = _store_again(transaction, same, source, parse_tags(request.tags), tied)
            else:
                fields = {"title": source.name}
                if request.text_compressed:
                    fields["text_compressed"] = request.text_compressed
                if line_end != "\n":
                    fields["line_end"] = line_end
                values = {"type": "doc", "project": context.project, "tags": parse_tags(request.tags), "anchors": tied}
                record = transaction.create(
                    "ingest", DOCUMENT, "final", source.name, text=text, fields=fields, **values
                )
            known[record.id] = record
            if source.is_file:
                _retire_earlier_text(transaction, known, source.name, record)
            count = len(passages(text))
            stored.append(Stored(chunk_id=record.id, source=source.name, passages=count, duplicate=bool(same)))
    return single_result({"chunk_id": stored[0]["chunk_id"], "documents": stored})


class _Source(NamedTuple):
    name: str
    text: str
    is_file: bool


def _read(context: Context, written: str, stdin_name: str) -> _Source:
    try:
        if written != "-":
            name = context.path(written)
            with open_regular(os.path.join(context.root, name)) as file:
                data = file.read(_MAX_BYTES + 1) or b""
        elif context.caller.stdin:
            name, data = stdin_name or "stdin", context.caller.stdin()
        else:
            raise UsageError("there is no stdin to read here")
    except OSError as error:
        raise UsageError(f"{written[:200]}: {error.strerror}") from None
    if len(data) > _MAX_BYTES or len(text := decode_exactly(data, name)) > MAX_DOCUMENT:
        raise UsageError(f"{name} is longer than {MAX_DOCUMENT:,} characters; nothing was stored")
    if "\0" in text:
        raise UsageError(f"{name} is binary, or text that is not UTF-8; nothing was stored")
    if not text.strip():
        raise UsageError(f"{name} is empty; nothing was stored")
    return _Source(name, text, is_file=written != "-")


def _split_line_ends(text: str) -> tuple[str, str]:
    """The text with LF, and the line end that gives it back exactly. So a file is cut alike however it was saved."""
    for line_end in ("\r\n", "\r"):
        plain = text.replace(line_end, "\n")
        if plain != text and plain.replace("\n", line_end) == text:
            return plain, line_end
    return text, "\n"


def _exact_text(document: Record, start: int, end: int) -> str:
    return document.text[start:end].replace("\n", document.fields.get("line_end", "\n"))


def _names_of(document: Record) -> list[str]:
    return [document.fields["title"], *document.fields.get("copies", ())]


def _store_again(
    transaction: Transaction, document: Record, source: _Source, tags: tuple[str, ...], tied: tuple[Anchor, ...]
) -> Record:
    """The text is kept once, and gains the tags, the anchors and the file that it now comes with."""
    fields = document.fields
    if source.is_file and source.name not in _names_of(document):
        fields = {**fields, "copies": [*fields.get("copies", ()), source.name]}
    values = {
        "tags": tuple(dict.fromkeys((*document.tags, *tags))),
        "anchors": distinct_anchors((*document.anchors, *tied)),
        "fields": fields,
    }
    if all(getattr(document, name) == value for name, value in values.items()):
        return document
    return transaction.update("ingest", document, source.name, **values)


def _retire_earlier_text(transaction: Transaction, known: dict[str, Record], name: str, successor: Record) -> None:
    """A file's earlier text is superseded, unless another file has it too."""
    for old in [old for old in known.values() if old.id != successor.id and name in _names_of(old)]:
        if others := [other for other in _names_of(old) if other != name]:
            fields = {**old.fields, "title": others[0], "copies": others[1:]}
            known[old.id] = transaction.update("ingest", old, name, fields=fields)
        else:
            retire(transaction, known.pop(old.id), successor)


class Query(Request):
    query: Annotated[str, about("Words or a question.", min_length=1, max_length=10_000)]
    k: Annotated[int, about("At most this many passages.", ge=1, le=MAX_COUNT)] = 10
    tags: Tags = field(default_factory=list)
    compress: Annotated[bool, about("Shorten the prose, as `memory compress` does.")] = False


class Passage(TypedDict):
    passage_id: str
    source: str
    text: str
    score: float
    compressed: NotRequired[bool]  # If so, it is not to be quoted.


class Passages(Paged):
    passages: list[Passage]
    warning: NotRequired[str]


def _passages_text(result: Passages) -> list[str]:
    lines = []
    for it in result["passages"]:
        id_, _, number = it["passage_id"].partition("#")
        lines += [
            f"[{id_[-SHORT_ID:]}#{number}] {it['source']}".rstrip(),
            *(f"  {line}" if line else "" for line in it["text"].strip("\r\n").splitlines()),
        ]
    if not result["total"]:
        lines.append("no passage matches")
    if any(passage.get("compressed") for passage in result["passages"]):
        lines.append("compressed: `memory verbatim ID` has the exact words")
    return [*lines, *filter(None, [result.get("warning")])]


@operation(
    "memory.query", Query, alias="memory.rag_query", command="memory query", positional=("query",), text=_passages_text
)
def query(context: Context, request: Query) -> Items[Passages]:
    """The passages of stored documents that answer a question, word for word."""
    from graphmind.memory.search.index import RecordIndex

    now, tags, _ = now_ms(), parse_tags(request.tags), context.store
    matches, warning = context.index_manager.kept(RecordIndex).matches(context.tenant, request.query, documents=True)
    current = (it for it in matches if it.record.is_current(now) and request.project_id in (None, it.record.project))
    found = list(islice((it for it in current if has_tags(it.record, tags)), None if request.all else request.k))

    def build(start: int, stop: int, width: int) -> Passages:
        shown: list[Passage] = []
        for record, number, (first, last), score in found[start:stop]:
            summary = record.fields.get("text_compressed") if len(record.text) <= PASSAGE else None
            if request.compress and not summary:
                summary = compress(record.text[first:last], fence=open_fence(record.text[:first]))
            passage = Passage(
                passage_id=f"{record.id}#{number + 1}",
                source=record.fields["title"],
                text=shorten(summary or _exact_text(record, first, last), width),
                score=round(score, 3),
            )
            if summary:
                passage["compressed"] = True
            shown.append(passage)
        return {"passages": shown, "warning": warning} if warning else {"passages": shown}

    return shrinkable_items(len(found), build, MAX_COUNT)


class Fetch(Request):
    chunk_id: Annotated[str, about("A document's id, or a passage's.", max_length=100)]


class Verbatim(Paged):
    text: str
    source: str


def _verbatim_text(result: Verbatim) -> str:
    """A CRLF cannot steer the terminal, so it stays. The final line end is the one that every answer gets."""
    text = "\r\n".join(map(printable, result["text"].split("\r\n"))).removesuffix("\n")
    return "\n".join([text, *map(printable, (*note_lines(result), *truncation_lines(result)))])


@operation(
    "memory.verbatim",
    Fetch,
    alias="memory.rag_get_full",
    command="memory verbatim",
    positional=("chunk_id",),
    text=lambda result: [result["text"]],
    formats=dict.fromkeys(("text", "llm"), _verbatim_text),
)
def verbatim(context: Context, request: Fetch) -> Items[Verbatim]:
    """A document or one of its passages, exactly as it was stored."""
    id_, _, number = request.chunk_id.strip("[] ").partition("#")
    record = context.store.require(context.tenant, id_, DOCUMENT)
    spans = {str(at): span for at, span in enumerate(passages(record.text), 1)} | {"": (0, len(record.text))}
    if number not in spans:
        raise NotFoundError(f"that document has passages 1 to {len(spans) - 1}")
    text = _exact_text(record, *spans[number])
    return Items(
        -(-len(text) // PIECE),
        lambda start, stop: {"text": text[start * PIECE : stop * PIECE], "source": record.fields["title"]},
    )
