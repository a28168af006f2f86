"""Lists a project's subsystems and their files.

Subsystems come from the notes' `ctx:subsystem:` tags. If no note has such a tag, they come from the code graph.
"""

from __future__ import annotations

from collections import Counter
from typing import NotRequired, TypedDict

from graphmind.memory.anchors.code import GONE
from graphmind.memory.context import Context
from graphmind.memory.records import Record
from graphmind.memory.search import context_tags
from graphmind.render.budget import Paged, pluralize
from graphmind.render.untrusted import one_line
from graphmind.reports.structure import Structure
from graphmind.store.schema import File


class Subsystem(TypedDict):
    key: str
    chunk_count: int
    file_count: int
    name: NotRequired[str]


class Subsystems(Paged):
    subsystems: list[Subsystem]
    source: str  # This is "tags" or "graph".


def find_subsystems(context: Context, records: list[Record], prefix: str) -> tuple[list[Subsystem], str]:
    """Return the subsystems whose key starts with `prefix`, and whether they come from `tags` or the `graph`."""
    source = "tags"
    subsystems = [
        Subsystem(key=key, chunk_count=len(notes), file_count=len(context_tags.files_of(notes)))
        for key, notes in context_tags.group_by_tag(records, "subsystem").items()
    ]
    if not subsystems:
        source, subsystem_by_path = "graph", subsystem_keys_by_path(context)
        note_counts = Counter(
            key for record in records for key in set(map(subsystem_by_path.get, anchored_paths(context, record)))
        )
        subsystems = [
            Subsystem(key=group.key, chunk_count=note_counts[group.key], file_count=len(group.files), name=group.name)
            for group in _structure(context).subsystems
        ]
    prefix = prefix.strip().casefold()
    matching = (subsystem for subsystem in subsystems if subsystem["key"].casefold().startswith(prefix))
    return sorted(matching, key=lambda subsystem: subsystem["key"].casefold()), source


def subsystem_paths(context: Context, records: list[Record], key: str) -> tuple[list[str], str]:
    """Return the paths of a subsystem's files, and whether they come from `tags` or the `graph`."""
    groups = context_tags.group_by_tag(records, "subsystem")
    notes = next((notes for name, notes in groups.items() if name.casefold() == key.casefold()), [])
    if tagged := context_tags.files_of(notes):
        return sorted(tagged), "tags"
    return sorted(file.path for file in graph_subsystem_files(context, key)), "graph"


def subsystem_keys_by_path(context: Context) -> dict[str, str]:
    return {file.path: subsystem.key for subsystem in _structure(context).subsystems for file in subsystem.files}


def subsystems_text(result: Subsystems) -> list[str]:
    lines = []
    for subsystem in result["subsystems"]:
        line = subsystem["key"]
        if "name" in subsystem and subsystem["name"].strip("/").replace("/", "-") != subsystem["key"]:
            line += f" ({subsystem['name']})"
        line += f": {pluralize(subsystem['file_count'], 'file')}"
        if subsystem["chunk_count"]:
            line += f", {pluralize(subsystem['chunk_count'], 'note')}"
        lines.append(one_line(line))
    return lines if result["total"] else ["no subsystems"]


def _structure(context: Context) -> Structure:
    from graphmind.reports.structure import structure_of

    return structure_of(context.index_manager, context.graph)


def graph_subsystem_files(context: Context, key: str) -> list[File]:
    """Return the files of the graph's subsystem with this key or name, or else of the folder with this path."""
    key = key.strip().casefold()
    for subsystem in _structure(context).subsystems:
        if key in (subsystem.key, subsystem.name.casefold()):
            return subsystem.files
    folder = key.replace("\\", "/").strip("/") + "/"
    return [file for file in context.graph.files.values() if file.path.casefold().startswith(folder)]


def anchored_paths(context: Context, record: Record) -> set[str]:
    """Return the current paths of the files that a record is attached to. Code that is gone is left out."""
    if not record.anchors:
        return set()
    return {location.path for location in context.locator.locate_all(record) if location.state != GONE}
