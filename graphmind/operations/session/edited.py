"""Declares `session edited`, which gives the notes on the code that an edit has just changed."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.records import SHORT_ID
from graphmind.memory.sessions.edited_notes import Edit, notes_after_edits
from graphmind.operations.registry import about, operation
from graphmind.operations.session.summary import SessionRequest
from graphmind.render.budget import Items, Note, Paged
from graphmind.render.untrusted import frame_as_data, one_line

# The reply to an edit interrupts the agent, so the reply is limited to this many notes and this many tokens.
MAX_NOTES = 8
DEFAULT_REPLY_TOKENS = 1000

_STATE_LABELS = {CHANGED: " (changed)", GONE: " (moved or gone)"}


class EditedRequest(SessionRequest, kw_only=True):
    edits: Annotated[list[Edit], about("A list of {path, old, new}. Only path is required.", max_length=1000)]


class EditedNotes(Paged):
    touched: list[Note]
    more: int  # This counts the notes that were held back for the next edit.


def _text(result: EditedNotes) -> list[str]:
    lines = [
        f"- [{note['chunk_id'][-SHORT_ID:]}] on {one_line(note['symbol'], 100)}"
        f"{_STATE_LABELS.get(note['state'], '')}: {note['text']}"
        for note in result["touched"]
    ]
    if not lines:
        return ["no further notes on this code"]
    more = [f"{result['more']} more: `graphmind memory list --symbol NAME`"] if result["more"] else []
    advice = "[graphmind] Notes on the code just edited. If one no longer holds, supersede it: memory.supersede."
    return [advice, *frame_as_data(lines), *more]


@operation("session.edited", EditedRequest, command="session edited", text=_text)
def edited(context: Context, request: EditedRequest) -> Items[EditedNotes]:
    """Show the notes on code that has just been edited. Hooks call this, and a session gets each note once."""
    notes, more = notes_after_edits(context, request.edits, request.session_id, None if request.all else MAX_NOTES)
    return Items(
        len(notes), lambda start, stop: {"touched": notes[start:stop], "more": more}, tokens=DEFAULT_REPLY_TOKENS
    )
