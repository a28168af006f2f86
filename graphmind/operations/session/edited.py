"""`session edited`: the notes on the code that an edit has just changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Annotated

from msgspec import Struct

from graphmind.memory.anchors.code import CHANGED, GONE, Location
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.context import Context
from graphmind.memory.records import NOTE_KINDS, SHORT_ID, Anchor, Record, now_ms
from graphmind.memory.sessions.edited_anchors import Places, shared
from graphmind.memory.store import RecordStore
from graphmind.operations.registry import about, operation
from graphmind.operations.session.summary import OfSession
from graphmind.render.budget import Items, Note, Paged
from graphmind.render.source_lines import read_text
from graphmind.render.untrusted import frame_as_data, one_line
from graphmind.state.noted_files import keep_noted_files, noted_files, stamp_of
from graphmind.state.session_log import COMPACT, START

MAX_NOTES = 8
TOKENS = 1000

_TOLD = "told"
_WIDTH = 300
_STATES = {CHANGED: " (changed)", GONE: " (moved or gone)"}


class Edit(Struct, forbid_unknown_fields=True):
    path: str
    old: str = ""
    new: str = ""


class Edited(OfSession, kw_only=True):
    edits: Annotated[list[Edit], about("Each {path, old, new}. The two texts may be left out.", max_length=1000)]


class EditedNotes(Paged):
    touched: list[Note]
    more: int  # Those that the next edit brings.


def _text(result: EditedNotes) -> list[str]:
    lines = [
        f"- [{it['chunk_id'][-SHORT_ID:]}] on {one_line(it['symbol'], 100)}{_STATES.get(it['state'], '')}: {it['text']}"
        for it in result["touched"]
    ]
    if not lines:
        return ["no further notes on this code"]
    more = [f"{result['more']} more: `graphmind memory list --symbol NAME`"] * bool(result["more"])
    advice = "[graphmind] Notes on the code just edited. If one no longer holds, supersede it: memory.supersede."
    return [advice, *frame_as_data(lines), *more]


class _Touch:
    """Which part of one file was edited."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        spans = [_span(text, it.old.replace("\r\n", "\n"), it.new.replace("\r\n", "\n")) for it in edits]
        self.spans = [it for it in spans if it]
        self.is_known = all(spans)
        self.removed = "\n".join(it.old for it in edits)

    def overlaps(self, at: Location) -> bool:
        return at.state != GONE and any(first <= at.line_end and at.line <= last for first, last in self.spans)

    def reaches(self, anchor: Anchor, at: Location, *, unsaved: bool) -> bool:
        if at.state == GONE:
            return (
                not self.is_known
                or (anchor.original.name or anchor.original.text.strip().partition("\n")[0]) in self.removed
            )
        return self.overlaps(at) or (not self.is_known and (at.state == CHANGED or unsaved))


def _span(text: str, old: str, new: str) -> tuple[int, int] | None:
    """The lines that differ, if the text is there just once. An editor may not have saved the new one yet."""
    found = next((it for it in (new, old) if it.strip() and it in text), "")
    if not found or text.count(found) > 1:
        return None
    head = shared(old, new)
    tail = shared(old[head:][::-1], new[head:][::-1])
    part = found[head : len(found) - tail]
    # Line breaks around it belong to no definition. Where text was only taken out, the line before stands for it.
    start = text.index(found) + (head + len(part) - len(part.lstrip()) if part.strip() else len(found[:head].rstrip()))
    first = text.count("\n", 0, start) + 1
    return first, first + part.strip().count("\n")


def _told(context: Context, session: str | None) -> set[str]:
    """Since the session last lost its context."""
    events = reversed(context.activity.events(session)) if session else ()
    lately = takewhile(lambda it: it["event"] not in (START, COMPACT), events)
    return {str(id_) for it in lately if it["event"] == _TOLD and isinstance(it.get("ids"), list) for id_ in it["ids"]}


def _anchored(context: Context, paths: Iterable[str]) -> list[Record]:
    """The current notes that have been seen in these files, the newest first."""
    root, memory = str(context.root), str(context.index_manager.kept(RecordStore).journal.path)
    stamp, store, index, now = stamp_of(memory), context.store, context.index_manager.kept(AnchorIndex), now_ms()
    if stamp and noted_files(root) is None:
        anchors = (anchor for it in store.records.values() if it.kind in NOTE_KINDS for anchor in it.anchors)
        keep_noted_files(root, memory, stamp, {seen.path for it in anchors for seen in (it.original, *it.later)})
    records = map(store.records.get, sorted(index.notes_in_files(paths) if index.refresh() else (), reverse=True))
    return [it for it in records if it and it.tenant == context.tenant and it.is_current(now)]


def _notes(context: Context, path: str, edits: Sequence[Edit], records: Sequence[Record]) -> Iterator[Note]:
    from graphmind.index.unindexed import digest_on_disk

    pairs = [
        (it, anchor)
        for it in records
        for anchor in it.anchors
        if path in (at.path for at in (anchor.original, *anchor.later))
    ]
    if not pairs:
        return
    text, digest = read_text(context.root, path), digest_on_disk(context.root, path)[0]
    places = context.index_manager.kept(Places).find(context, path, text, {anchor: it for it, anchor in pairs})
    touch = _Touch(text, edits)
    for record, anchor in pairs:
        at = places[anchor]
        if at.path == path and touch.reaches(anchor, at, unsaved=digest == anchor.original.digest):
            symbol = at.label or f"{path}:{at.line}"
            # Its text has changed, if only in a comment. A server that does not parse can say no more, so nobody does.
            state = CHANGED if touch.overlaps(at) and digest != anchor.original.digest else at.state
            yield Note(chunk_id=record.id, symbol=symbol, state=state, text=one_line(record.text, _WIDTH))


@operation("session.edited", Edited, command="session edited", text=_text)
def edited(context: Context, request: Edited) -> Items[EditedNotes]:
    """The notes on code that has just been edited. With a `session_id`, each is given once. Hooks ask this."""
    by_path: dict[str, list[Edit]] = {}
    for edit in request.edits:
        by_path.setdefault(context.path(edit.path), []).append(edit)
    records = _anchored(context, by_path)
    told = _told(context, request.session_id) if records else set()
    records = [it for it in records if it.id not in told]
    found = (note for path, edits in by_path.items() for note in _notes(context, path, edits, records))
    notes = list({it["chunk_id"]: it for it in found}.values())
    shown = notes[: None if request.all else MAX_NOTES]
    if shown and request.session_id:
        context.activity.record(request.session_id, _TOLD, ids=[it["chunk_id"] for it in shown])
    more = len(notes) - len(shown)
    return Items(len(shown), lambda start, stop: {"touched": shown[start:stop], "more": more}, tokens=TOKENS)
