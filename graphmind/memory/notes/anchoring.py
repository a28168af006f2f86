"""Chooses the anchors of a record that is about to be written. An anchor ties a record to a piece of code."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from graphmind.base.errors import UsageError
from graphmind.memory.anchors.code import GONE
from graphmind.memory.anchors.create import (
    anchors_for_mentions,
    anchors_for_symbol,
    distinct_anchors,
    find_mentions,
    recapture,
)
from graphmind.memory.context import Context
from graphmind.memory.records import Anchor, Record


def anchors_for(context: Context, text: str, symbols: Sequence[str], *, recognise: bool = True) -> tuple[Anchor, ...]:
    """Return anchors to the given symbols and, with `recognise`, to the code that the text mentions.

    The index is opened only if there is something to look for.
    """
    anchors: list[Anchor] = []
    for symbol in symbols:
        anchors += anchors_for_symbol(context.locator.code, symbol, context.path)
    if recognise and (mentions := find_mentions(text)):
        # If the workspace cannot be indexed, the note is still stored, without these anchors.
        with suppress(UsageError):
            anchors += anchors_for_mentions(context.locator.code, mentions, context.path)
    return distinct_anchors(anchors)


def renewed_anchors(context: Context, record: Record) -> list[Anchor]:
    """Return new anchors to a record's code in its present state. Code that is gone is left out."""
    anchors = []
    for anchor in record.anchors:
        location = context.locator.locate(record, anchor)
        if location.state != GONE:
            anchors.append(recapture(context.locator.code, anchor, location))
    return anchors
