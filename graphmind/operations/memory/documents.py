"""Documents: long texts that are searched by the passage, and read compressed."""

from __future__ import annotations

from itertools import islice
from typing import Annotated, NotRequired, TypedDict

from msgspec import field

from graphmind.errors import NotFoundError, UsageError
from graphmind.memory.compression import compress, open_fence
from graphmind.memory.passages import PASSAGE, passages
from graphmind.memory.records import DOCUMENT, SHORT_ID, now_ms
from graphmind.operations.context import Context
from graphmind.operations.memory.chunks import Deleted
from graphmind.operations.memory.common import (
    Id,
    Noting,
    Tags,
    Write,
    anchors_for,
    checked,
    has_tags,
    once,
    pairs_text,
    shrinking,
    tags_of,
)
from graphmind.operations.memory.reading import PIECE
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, counted
from graphmind.render.lines import shortened
from graphmind.search.sources import Sources

MAX_DOCUMENT = 8_000_000


class Ingest(Noting):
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
        said = "already stored" if it["duplicate"] else counted(it["passages"], "passage")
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
    reader = Sources(context.root, context.path, context.caller.stdin)
    texts = [] if request.text is None else [(request.source, checked(request.text), False)]
    for path in request.paths:
        text = reader.read(path)
        if "\0" in text or not text.strip() or len(text) > MAX_DOCUMENT:
            raise UsageError(f"{path} is empty, binary or longer than {MAX_DOCUMENT:,} characters; nothing was stored")
        texts.append((request.source or "stdin", text, False) if path == "-" else (context.path(path), text, True))
    if not texts:
        raise UsageError("give a text or some files")
    tied, project = anchors_for(context, "", request.symbols), context.project
    stored: list[Stored] = []
    with context.changing(request.author) as change:
        known = [
            it
            for it in context.book.shelf(context.tenant, DOCUMENT)
            if it.is_current(change.now) and it.project == project
        ]
        for source, text, is_file in texts:
            record = same = next((it for it in known if it.text == text), None)
            if record is None:
                summary = {"text_compressed": request.text_compressed} if request.text_compressed else {}
                values = {
                    "text": text,
                    "type": "doc",
                    "project": project,
                    "tags": tags_of(request.tags),
                    "anchors": tied,
                }
                record = change.create(
                    "ingest", DOCUMENT, "final", source, fields={"title": source, **summary}, **values
                )
                for old in [it for it in known if is_file and it.fields["title"] == source]:
                    known.remove(old)
                    change.update(
                        "supersede",
                        old,
                        record.id,
                        status="superseded",
                        fields={**old.fields, "superseded_by": record.id},
                    )
                known.append(record)
            stored.append(Stored(chunk_id=record.id, source=source, passages=len(passages(text)), duplicate=bool(same)))
    return once({"chunk_id": stored[0]["chunk_id"], "documents": stored})


class Query(Request):
    query: Annotated[str, about("Words or a question.", min_length=1, max_length=10_000)]
    k: Annotated[int, about("At most this many passages.", ge=1, le=MAX_COUNT)] = 10
    tags: Tags = field(default_factory=list)


class Passage(TypedDict):
    passage_id: str
    source: str
    text: str  # Compressed, so not to be quoted.
    score: float


class Passages(Paged):
    passages: list[Passage]
    warning: NotRequired[str]


def _passages_text(result: Passages) -> list[str]:
    lines = []
    for it in result["passages"]:
        id_, _, number = it["passage_id"].partition("#")
        lines += [
            f"[{id_[-SHORT_ID:]}#{number}] {it['source']}".rstrip(),
            *(f"  {line}" for line in it["text"].splitlines() if line),
        ]
    ending = "compressed: `memory verbatim ID` has the exact words" if result["total"] else "no passage matches"
    return [*lines, ending, *filter(None, [result.get("warning")])]


@operation(
    "memory.query", Query, alias="memory.rag_query", command="memory query", positional=("query",), text=_passages_text
)
def query(context: Context, request: Query) -> Items[Passages]:
    """The passages of stored documents that answer a question, compressed."""
    from graphmind.memory.recall import Recall

    now, tags, _ = now_ms(), tags_of(request.tags), context.book
    matches, warning = context.keeper.kept(Recall).matches(context.tenant, request.query, documents=True)
    current = (it for it in matches if it.record.is_current(now) and request.project_id in (None, it.record.project))
    found = list(islice((it for it in current if has_tags(it.record, tags)), None if request.all else request.k))

    def build(start: int, stop: int, width: int) -> Passages:
        shown: list[Passage] = []
        for record, number, (first, last), score in found[start:stop]:
            summary = record.fields.get("text_compressed") if len(record.text) <= PASSAGE else None
            text = shortened(summary or compress(record.text[first:last], fence=open_fence(record.text[:first])), width)
            shown.append(
                Passage(
                    passage_id=f"{record.id}#{number + 1}",
                    source=record.fields["title"],
                    text=text,
                    score=round(score, 3),
                )
            )
        return {"passages": shown, "warning": warning} if warning else {"passages": shown}

    return shrinking(len(found), build, PASSAGE)


class Fetch(Request):
    chunk_id: Annotated[str, about("A document's id, or a passage's.", max_length=100)]


class Verbatim(Paged):
    text: str
    source: str


@operation(
    "memory.verbatim",
    Fetch,
    alias="memory.rag_get_full",
    command="memory verbatim",
    positional=("chunk_id",),
    text=lambda result: [result["text"]],
)
def verbatim(context: Context, request: Fetch) -> Items[Verbatim]:
    """A document or one of its passages, exactly as it was stored."""
    id_, _, number = request.chunk_id.strip("[] ").partition("#")
    record = context.book.require(context.tenant, id_, DOCUMENT)
    spans = {str(at): span for at, span in enumerate(passages(record.text), 1)} | {"": (0, len(record.text))}
    if number not in spans:
        raise NotFoundError(f"that document has passages 1 to {len(spans) - 1}")
    text = record.text[slice(*spans[number])]
    return Items(
        -(-len(text) // PIECE),
        lambda start, stop: {"text": text[start * PIECE : stop * PIECE], "source": record.fields["title"]},
    )


class Forget(Write):
    chunk_id: Id


@operation(
    "memory.forget",
    Forget,
    alias="memory.rag_delete",
    command="memory forget",
    positional=("chunk_id",),
    text=pairs_text,
    writes=True,
)
def forget(context: Context, request: Forget) -> Items[Deleted]:
    """Erase a document, or any other record, with all its versions. The audit log keeps only that it existed."""
    with context.changing(request.author) as change:
        record = context.book.require(context.tenant, request.chunk_id)
        change.erase("forget", record)
    return once({"chunk_id": record.id, "deleted": True})
