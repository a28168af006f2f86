"""Finds the passages of stored documents that answer a question, and builds their views."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.notes.documents import exact_text
from graphmind.memory.notes.tags import has_tags
from graphmind.memory.records import SHORT_ID, Record, now_ms
from graphmind.memory.search.compression import compress, open_fence
from graphmind.memory.search.passages import MAX_PASSAGE_CHARS
from graphmind.render.budget import Paged
from graphmind.render.source_lines import shorten

if TYPE_CHECKING:
    from graphmind.memory.search.index import PassageMatch


class PassageView(TypedDict):
    passage_id: str
    source: str
    text: str
    score: float
    compressed: NotRequired[bool]  # If this is true, the text is a shortened form, and must not be quoted.


class PassageList(Paged):
    passages: list[PassageView]
    warning: NotRequired[str]


def find_passages(
    context: Context, query: str, project: str | None, tags: Sequence[str], limit: int | None
) -> tuple[list[PassageMatch], str | None]:
    """Return the best passages of current documents, and a warning if the search by meaning was incomplete."""
    from graphmind.memory.search.index import RecordIndex

    now = now_ms()

    def accepts(document: Record) -> bool:
        return document.is_current(now) and project in (None, document.project) and has_tags(document, tags)

    index = context.index_manager.cached(RecordIndex)
    index.store.refresh()
    matches, warning = index.matches(context.tenant, query, documents=True)
    return list(islice((match for match in matches if accepts(match.record)), limit)), warning


def passage_view(match: PassageMatch, width: int, *, compressed: bool) -> PassageView:
    """Return the view of a passage. If the document has only one passage and has a summary, the summary is shown."""
    document, (start, end) = match.record, match.span
    summary = document.fields.get("text_compressed") if len(document.text) <= MAX_PASSAGE_CHARS else None
    if compressed and not summary:
        summary = compress(document.text[start:end], fence=open_fence(document.text[:start]))
    view = PassageView(
        passage_id=f"{document.id}#{match.number + 1}",
        source=document.fields["title"],
        text=shorten(summary or exact_text(document, start, end), width),
        score=round(match.score, 3),
    )
    if summary:
        view["compressed"] = True
    return view


def passage_list_lines(result: PassageList) -> list[str]:
    lines = []
    for passage in result["passages"]:
        document_id, _, number = passage["passage_id"].partition("#")
        lines.append(f"[{document_id[-SHORT_ID:]}#{number}] {passage['source']}".rstrip())
        lines += [f"  {line}" if line else "" for line in passage["text"].strip("\r\n").splitlines()]
    if not result["total"]:
        lines.append("no passage matches")
    if any(passage.get("compressed") for passage in result["passages"]):
        lines.append("compressed: `memory verbatim ID` has the exact words")
    if "warning" in result:
        lines.append(result["warning"])
    return lines
