"""Builds the context pack, which is the list of confirmed facts that an agent reads before it starts work."""

from __future__ import annotations

from typing import NotRequired, TypedDict

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.notes.facts import context_pack_text
from graphmind.memory.records import SHORT_ID, Record
from graphmind.render.budget import Paged
from graphmind.render.source_lines import shorten

# A fact is cut to this many characters, so that one long fact does not take the whole pack.
_FACT_WIDTH = 600
# An anchor ties a fact to code, and is stale if that code has changed or gone. Naming a few is warning enough.
_MAX_STALE_ANCHORS = 3


class PackedFact(TypedDict):
    chunk_id: str
    type: str
    text: str
    stale: NotRequired[list[str]]  # Each names a stale anchor and its state, as in "Cart.total changed".


class ContextPack(Paged):
    facts: list[PackedFact]


def packed_fact(context: Context, fact: Record, *, whole: bool) -> PackedFact:
    """Return a fact as the pack shows it. A long text is cut unless `whole` is set."""
    text = context_pack_text(fact)
    view: PackedFact = {"chunk_id": fact.id, "type": fact.type, "text": text if whole else shorten(text, _FACT_WIDTH)}
    locations = context.locator.locate_all(fact) if fact.anchors else []
    if stale := [location for location in locations if location.state in (CHANGED, GONE)]:
        view["stale"] = [
            f"{location.label or location.path} {location.state}" for location in stale[:_MAX_STALE_ANCHORS]
        ]
    return view


def context_pack_lines(result: ContextPack) -> list[str]:
    if not result["total"]:
        return ["no confirmed facts"]
    lines = ["## Confirmed facts"]
    for fact in result["facts"]:
        stale = f" (check: {', '.join(fact['stale'])})" if "stale" in fact else ""
        text = "\n  ".join(fact["text"].splitlines())
        lines.append(f"- {fact['type']} [{fact['chunk_id'][-SHORT_ID:]}]{stale}: {text}")
    return lines
