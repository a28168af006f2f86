"""Finds which of the definitions that `impact` reached have notes in the memory.

This module is in `reports` because the `impact` package may not import the `memory` package.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from graphmind.base.errors import BusyError, MemoryFileError
from graphmind.impact.result import Place
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.context import Context
from graphmind.store.schema import Node


def find_definitions_with_notes(context: Context, nodes: Sequence[Node]) -> list[Place]:
    by_place = {(context.graph.files[node.file].path, node.label): node for node in nodes}
    # A problem with the memory is reported once, by the code that adds notes to an answer.
    with suppress(MemoryFileError, BusyError):
        if context.store.records and (index := context.index_manager.cached(AnchorIndex)).refresh():
            places = dict.fromkeys(
                (location.path, location.label)
                for _, _, location in index.notes_at(context.locator, context.tenant, by_place)
            )
            return [{"file_path": path, "line": by_place[path, label].line, "label": label} for path, label in places]
    return []
