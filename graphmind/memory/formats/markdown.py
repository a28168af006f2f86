"""The memory as Markdown, to be read. Whatever was stored stays text: it never becomes a heading, a link or HTML."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from graphmind.memory.anchors.code import INTACT, Location
from graphmind.memory.formats.omf import timestamp
from graphmind.memory.records import SHORT_ID, STASH, Record
from graphmind.render.markdown import fenced, plain

Places = Callable[[Record], Sequence[Location]]


def title_of(record: Record) -> str:
    named = (record.fields.get(name) for name in ("name", "label", "title"))
    return next((it[:160] for it in named if isinstance(it, str) and it.strip()), record.headline) or record.kind


def place_text(at: Location) -> str:
    return plain(f"{at.label} {at.path}:{at.line}") + f" ({at.state})" * (at.state not in (INTACT, "unknown"))


def body(record: Record, anchors: Sequence[str], links: Sequence[str]) -> list[str]:
    """Its paragraphs. `anchors` and `links` are already Markdown."""
    parts = [fenced(record.text, "text")] if record.text.strip() else []
    if record.kind == STASH:
        matches = (node.get("match_text", "") for node in record.fields["nodes"])
        anchors = [f"{at}: {plain(it)}".removesuffix(": ") for at, it in zip(anchors, matches, strict=True)]
    listed = [*(f"- On {it}" for it in anchors), *(f"- {it}" for it in links)]
    return [*parts, "\n".join(listed)] if listed else parts


def page(title: str, records: Iterable[Record], places: Places, now: int) -> Iterator[str]:
    """Paragraphs: a section for each kind, and in it the oldest first."""
    yield f"# {plain(title)}"
    for kind, group in groupby(sorted(records, key=lambda it: (it.kind, it.created_ms)), key=lambda it: it.kind):
        yield f"## {plain(kind.capitalize())} records"
        for record in group:
            yield f"### {plain(title_of(record))}"
            marks = [record.type, record.status_at(now), record.author, timestamp(record.created_ms)[:10]]
            marks += [
                record.project and f"project {record.project}",
                f"tags {' '.join(record.tags)}" * bool(record.tags),
            ]
            yield f"`{record.id[-SHORT_ID:]}` " + ", ".join(plain(it) for it in marks if it)
            links = [f"Link: {plain(f'{it.type} {it.to[-SHORT_ID:]} {it.note}')}" for it in record.links]
            yield from body(record, list(map(place_text, places(record))), links)
