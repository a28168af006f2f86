"""Finds the notes that are anchored to some code, without locating every anchor in the memory.

An anchor ties a note to code, and holds one or more captures. A capture records what the code looked like and where it
was at one time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphmind.base.unicode import folded
from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.code import GONE, Code, Location
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.memory.records import NOTE_KINDS, Anchor, CodeCapture, Record, now_ms
from graphmind.memory.store import RecordCache
from graphmind.store.graph import Catalog
from graphmind.store.schema import Node

# A place is a path and a definition's label, such as `Cart.total`. The empty label stands for the lines outside any
# definition.
Place = tuple[str, str]


class LocatedNote(NamedTuple):
    record: Record
    anchor: Anchor
    location: Location


class _MissingLabels(NamedTuple):
    """Holds the labels that anchors record in a file, but that one version of the file does not define."""

    digest: int
    labels: set[str]


class AnchorIndex(RecordCache):
    """Indexes notes by every place that their captures record.

    Entries are never removed, so a lookup checks each entry against the current record.
    """

    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._ids_by_place: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._ids_by_name: dict[str, set[str]] = defaultdict(set)
        self._digests_by_path: dict[str, set[int]] = defaultdict(set)
        self._missing_by_path: dict[str, _MissingLabels] = {}
        self._displaced_ids: set[str] = set()
        self._displaced_catalog: Catalog | None = None  # `_displaced_ids` is valid for this version of the code.

    def refresh(self) -> bool:
        """Index the records that have changed, and return whether any note has an anchor."""
        is_reset, changed_ids = self.take_changes()
        if is_reset:
            self._ids_by_place.clear()
            self._ids_by_name.clear()
        for record in self._records(changed_ids):
            if record.kind in NOTE_KINDS:
                for anchor in record.anchors:
                    self._add(record.id, anchor)
        return bool(self._ids_by_place)

    def _add(self, note_id: str, anchor: Anchor) -> None:
        for capture in anchor.captures:
            self._ids_by_place[capture.path][capture.label].add(note_id)
            for name in _label_names(capture):
                self._ids_by_name[name].add(note_id)
            self._digests_by_path[capture.path].add(capture.digest)
            self._missing_by_path.pop(capture.path, None)
        self._displaced_catalog = None

    def notes_at(self, locator: AnchorLocator, tenant: str, places: Iterable[Place]) -> list[LocatedNote]:
        """Return the current notes whose code is now at these places, in the places' order and then newest first."""
        code, now = locator.code, now_ms()
        order = {place: index for index, place in enumerate(dict.fromkeys(places))}
        paths = {path for path, _ in order}
        names = {label.rpartition(".")[2] for _, label in order}
        captured_here = {
            note_id for path, label in order for note_id in self._ids_by_place.get(path, {}).get(label, ())
        }
        displaced = self._displaced_notes(code)
        texts = [code.source(file).text for file in filter(None, map(code.file, sorted(paths)))] if displaced else []

        def may_be_here(note_id: str, capture: CodeCapture) -> bool:
            if (capture.path, capture.label) in order:
                return True
            return note_id in displaced and (
                capture.path in paths or capture.name in names or _occurs_in(capture, texts)
            )

        notes = []
        for record in self._records(captured_here | displaced):
            if record.tenant != tenant or not record.is_current(now):
                continue
            for anchor in record.anchors:
                if any(may_be_here(record.id, capture) for capture in anchor.captures):
                    location = locator.locate(record, anchor)
                    if location.state != GONE and (location.path, location.label) in order:
                        notes.append(LocatedNote(record, anchor, location))

        def sort_key(note: LocatedNote) -> tuple[int, int, str, int]:
            record, _, location = note
            return order[location.path, location.label], -record.created_ms, record.id, location.line

        return sorted(notes, key=sort_key)

    def notes_named(self, names: set[str]) -> set[str]:
        """Return the ids of the notes anchored to or inside a definition with one of these case-folded names."""
        note_ids = set()
        for record in self._records({note_id for name in names for note_id in self._ids_by_name.get(name, ())}):
            captures = (capture for anchor in record.anchors for capture in anchor.captures)
            if any(not names.isdisjoint(_label_names(capture)) for capture in captures):
                note_ids.add(record.id)
        return note_ids

    def notes_in_files(self, paths: Iterable[str]) -> set[str]:
        """Return the ids of the notes that have a capture in one of these files."""
        note_ids: set[str] = set()
        for path in paths:
            note_ids.update(*self._ids_by_place.get(path, {}).values())
        return note_ids

    def _records(self, record_ids: Iterable[str]) -> Iterable[Record]:
        return filter(None, map(self.store.records.get, record_ids))

    def _displaced_notes(self, code: Code) -> set[str]:
        """Return the ids of the notes with a capture whose place no longer exists. Their code may now be anywhere."""
        if self._displaced_catalog is not code.graph.catalog:
            self._update_missing_labels(code)
            self._displaced_ids = set()
            for path, ids_by_label in self._ids_by_place.items():
                self._displaced_ids.update(*(ids_by_label[label] for label in self._missing_by_path[path].labels))
            self._displaced_catalog = code.graph.catalog
        return self._displaced_ids

    def _update_missing_labels(self, code: Code) -> None:
        """Recompute the missing labels of each file that has changed since the last call."""
        catalog = code.graph.catalog
        outdated: dict[str, int] = {}
        for path in self._ids_by_place:
            file, known = code.file(path), self._missing_by_path.get(path)
            digest = file.digest if file else 0
            if known is None or known.digest != digest:
                outdated[path] = digest
        edited = {path for path, digest in outdated.items() if self._digests_by_path[path] != {digest}}
        defined_labels = defaultdict(set)
        for node in code.graph.rows(Node, "file", [catalog.by_path[path].file for path in edited if outdated[path]]):
            defined_labels[catalog.by_id[node.file].path].add(node.label)
        for path, digest in outdated.items():
            missing = self._ids_by_place[path].keys() - defined_labels[path] if path in edited else set()
            self._missing_by_path[path] = _MissingLabels(digest, missing)


def _label_names(capture: CodeCapture) -> list[str]:
    """Return the case-folded parts of a label, such as a method's name and its class's. A whole file has none."""
    return folded(capture.label).split(".") if capture.label != capture.path else []


def _occurs_in(capture: CodeCapture, texts: Iterable[str]) -> bool:
    """Return whether one of the texts contains a captured definition's rare words, or captured lines' first words."""
    words = capture.rare_words if capture.kind else capture.text.split()[:4]
    return bool(words) and any(all(word in text for word in words) for text in texts)
