"""Builds the view of a traversal of links between records, and renders it as an indented list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from graphmind.memory.notes.links import Step
from graphmind.memory.records import SHORT_ID, STASH, Record
from graphmind.render.budget import Items, Paged

# A link's note is cut to this many characters, so that a step fits on a line or two.
_NOTE_WIDTH = 200


class StepView(TypedDict):
    chunk_id: str
    name: str  # This is the record's short id. For a stash (saved search results), it is the stash's name.
    text: str
    depth: int
    direction: str
    via: str  # This names the record from which the step was taken.
    type: str
    note: str


class Traversal(Paged):
    steps: list[StepView]


def traversal_items(steps: Sequence[Step]) -> Items[Traversal]:
    return Items(len(steps), lambda start, stop: {"steps": [_step_view(step) for step in steps[start:stop]]})


def _step_view(step: Step) -> StepView:
    return {
        "chunk_id": step.record.id,
        "name": _name(step.record),
        "text": step.record.headline,
        "depth": step.depth,
        "direction": step.direction,
        "via": _name(step.via),
        "type": step.link.type,
        "note": step.link.note[:_NOTE_WIDTH],
    }


def _name(record: Record) -> str:
    return str(record.fields["name"]) if record.kind == STASH else record.id[-SHORT_ID:]


def traversal_lines(result: Traversal) -> list[str]:
    return [_step_line(step) for step in result["steps"]] if result["total"] else ["no links"]


def _step_line(step: StepView) -> str:
    arrow = f"-{step['type']}->" if step["direction"] == "outbound" else f"<-{step['type']}-"
    note = f" ({step['note']})" if step["note"] else ""
    line = " ".join(f"{step['via']} {arrow} {step['name']}{note}: {step['text']}".split())
    indent = "  " * (step["depth"] - 1)
    return indent + line.removesuffix(":")
