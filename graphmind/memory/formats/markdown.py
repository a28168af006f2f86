"""Renders records as Markdown. Stored text is escaped, so it never becomes a heading, a link or HTML."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from graphmind.memory.anchors.code import INTACT, Location
from graphmind.memory.formats.omf import iso_timestamp
from graphmind.memory.records import SHORT_ID, STASH, Record
from graphmind.render.markdown import fenced, plain

# A function of this type returns the current location of each of a record's anchors.
LocateAnchors = Callable[[Record], Sequence[Location]]


def title_of(record: Record) -> str:
    """Return a record's name, label or title, or else its first line."""
    for field in ("name", "label", "title"):
        title = record.fields.get(field)
        if isinstance(title, str) and title.strip():
            return title[:160]
    return record.headline or record.kind


def location_text(location: Location) -> str:
    text = plain(f"{location.label} {location.path}:{location.line}")
    return text if location.state in (INTACT, "unknown") else f"{text} ({location.state})"


def render_body(record: Record, anchors: Sequence[str], links: Sequence[str]) -> list[str]:
    """Return the paragraphs that show one record. `anchors` and `links` are already Markdown."""
    paragraphs = [fenced(record.text, "text")] if record.text.strip() else []
    if record.kind == STASH:
        matches = (node.get("match_text", "") for node in record.fields["nodes"])
        anchors = [
            f"{anchor}: {plain(match)}".removesuffix(": ") for anchor, match in zip(anchors, matches, strict=True)
        ]
    bullets = [*(f"- On {anchor}" for anchor in anchors), *(f"- {link}" for link in links)]
    return [*paragraphs, "\n".join(bullets)] if bullets else paragraphs


def render_page(title: str, records: Iterable[Record], locate: LocateAnchors, now: int) -> Iterator[str]:
    """Yield the paragraphs of a page, which has a section for each kind of record, with the oldest record first."""
    yield f"# {plain(title)}"
    ordered = sorted(records, key=lambda record: (record.kind, record.created_ms))
    for kind, group in groupby(ordered, key=lambda record: record.kind):
        yield f"## {plain(kind.capitalize())} records"
        for record in group:
            yield f"### {plain(title_of(record))}"
            details = [record.type, record.status_at(now), record.author, iso_timestamp(record.created_ms)[:10]]
            if record.project:
                details.append(f"project {record.project}")
            if record.tags:
                details.append(f"tags {' '.join(record.tags)}")
            yield f"`{record.id[-SHORT_ID:]}` " + ", ".join(plain(detail) for detail in details if detail)
            links = ["Link: " + plain(f"{link.type} {link.to[-SHORT_ID:]} {link.note}") for link in record.links]
            yield from render_body(record, list(map(location_text, locate(record))), links)
