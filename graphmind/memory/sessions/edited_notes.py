"""Finds the notes on the code that an edit has just changed, so that the agent can check whether they still hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from graphmind.memory.anchors.code import CHANGED, GONE, Location
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.context import Context
from graphmind.memory.records import NOTE_KINDS, Anchor, Record, now_ms
from graphmind.memory.sessions.edited_anchors import EditedFileAnchors, common_prefix_length
from graphmind.memory.store import RecordStore
from graphmind.render.budget import Note
from graphmind.render.source_lines import read_text
from graphmind.render.untrusted import one_line
from graphmind.state.noted_files import noted_files, save_noted_files, stamp_of
from graphmind.state.session_log import COMPACT, START

# When a session is shown some notes, their ids are logged in an event of this name.
_SHOWN_EVENT = "told"
# A note is cut to this many characters, so that several fit in a hook's reply.
_MAX_NOTE_CHARS = 300


class Edit(Struct, forbid_unknown_fields=True):
    path: str
    old: str = ""
    new: str = ""


def notes_after_edits(
    context: Context, edits: Iterable[Edit], session: str | None, limit: int | None
) -> tuple[list[Note], int]:
    """Return up to `limit` notes on the edited code, and how many were left out. A session gets each note only once."""
    edits_by_path: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        edits_by_path[context.path(edit.path)].append(edit)
    records = _notes_in_files(context, edits_by_path)
    if records and session:
        shown_ids = _already_shown(context, session)
        records = [record for record in records if record.id not in shown_ids]
    notes_by_id: dict[str, Note] = {}
    for path, file_edits in edits_by_path.items():
        notes_by_id |= {note["chunk_id"]: note for note in _notes_on_edits(context, path, file_edits, records)}
    notes = list(notes_by_id.values())[:limit]
    if notes and session:
        context.activity.record(session, _SHOWN_EVENT, ids=[note["chunk_id"] for note in notes])
    return notes, len(notes_by_id) - len(notes)


class _EditedRegion:
    """Holds the edited lines of one file. `all_edits_found` is false if some edit could not be found in the file."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        spans = [_edited_lines(text, edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n")) for edit in edits]
        self.spans = [span for span in spans if span]
        self.all_edits_found = all(spans)
        self.removed = "\n".join(edit.old for edit in edits)

    def overlaps(self, location: Location) -> bool:
        return location.state != GONE and any(
            first <= location.line_end and location.line <= last for first, last in self.spans
        )

    def may_affect(self, anchor: Anchor, location: Location, *, unsaved: bool) -> bool:
        """Return whether the edits may have touched an anchor. `unsaved` says that the file on disk is unchanged."""
        if location.state == GONE:
            name = anchor.original.name or anchor.original.text.strip().partition("\n")[0]
            return not self.all_edits_found or name in self.removed
        return self.overlaps(location) or (not self.all_edits_found and (location.state == CHANGED or unsaved))


def _edited_lines(text: str, old: str, new: str) -> tuple[int, int] | None:
    """Return the first and last line that an edit changed, or None unless the edit's text occurs exactly once.

    If the new text is not in the file, the old text is looked for, because an editor may not have saved the file yet.
    """
    snippet = next((candidate for candidate in (new, old) if candidate.strip() and candidate in text), "")
    if not snippet or text.count(snippet) > 1:
        return None
    prefix_length = common_prefix_length(old, new)
    suffix_length = common_prefix_length(old[prefix_length:][::-1], new[prefix_length:][::-1])
    changed = snippet[prefix_length : len(snippet) - suffix_length]
    # Blank space around the change is skipped, because it belongs to no definition. If the edit only removed text, the
    # line before the removal counts as changed.
    offset = (
        prefix_length + len(changed) - len(changed.lstrip())
        if changed.strip()
        else len(snippet[:prefix_length].rstrip())
    )
    first = text.count("\n", 0, text.index(snippet) + offset) + 1
    return first, first + changed.strip().count("\n")


def _already_shown(context: Context, session: str) -> set[str]:
    """Return the ids of the notes that a session was shown since it started or its context was last compacted."""
    ids: set[str] = set()
    for event in reversed(context.activity.events(session)):
        if event["event"] in (START, COMPACT):
            break
        if event["event"] == _SHOWN_EVENT and isinstance(event.get("ids"), list):
            ids.update(map(str, event["ids"]))
    return ids


def _notes_in_files(context: Context, paths: Iterable[str]) -> list[Record]:
    """Return the current notes that are anchored in these files, the newest first.

    This also refreshes the saved list of files that have notes. The editor's hook reads that list to skip other files.
    """
    root, memory_path = str(context.root), str(context.index_manager.cached(RecordStore).journal.path)
    stamp = stamp_of(memory_path)
    store, index, now = context.store, context.index_manager.cached(AnchorIndex), now_ms()
    if stamp and noted_files(root) is None:
        anchors = (
            anchor for record in store.records.values() if record.kind in NOTE_KINDS for anchor in record.anchors
        )
        save_noted_files(root, memory_path, stamp, {capture.path for anchor in anchors for capture in anchor.captures})
    records = map(store.records.get, sorted(index.notes_in_files(paths) if index.refresh() else (), reverse=True))
    return [record for record in records if record and record.tenant == context.tenant and record.is_current(now)]


def _notes_on_edits(context: Context, path: str, edits: Sequence[Edit], records: Sequence[Record]) -> Iterator[Note]:
    from graphmind.index.unindexed import digest_on_disk

    pairs = [(record, anchor) for record in records for anchor in record.anchors if _was_in(anchor, path)]
    if not pairs:
        return
    text, digest = read_text(context.root, path), digest_on_disk(context.root, path)[0]
    locations = context.index_manager.cached(EditedFileAnchors).find(
        context, path, text, {anchor: record for record, anchor in pairs}
    )
    region = _EditedRegion(text, edits)
    for record, anchor in pairs:
        location = locations[anchor]
        if location.path == path and region.may_affect(anchor, location, unsaved=digest == anchor.original.digest):
            symbol = location.label or f"{path}:{location.line}"
            # Even an edited comment counts as a change here, so that the answer is the same whether or not the file was
            # parsed again.
            state = CHANGED if region.overlaps(location) and digest != anchor.original.digest else location.state
            yield Note(chunk_id=record.id, symbol=symbol, state=state, text=one_line(record.text, _MAX_NOTE_CHARS))


def _was_in(anchor: Anchor, path: str) -> bool:
    return any(capture.path == path for capture in anchor.captures)
