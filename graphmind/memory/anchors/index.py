"""Finds the notes that are anchored to some code, without locating every anchor there is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from graphmind.base.unicode import folded
from graphmind.index.manager import IndexManager
from graphmind.memory.anchors.code import GONE, Code, Location
from graphmind.memory.anchors.locator import AnchorLocator
from graphmind.memory.records import NOTE_KINDS, Anchor, CodeCapture, Record, now_ms
from graphmind.memory.store import RecordCache
from graphmind.store.schema import Node

_Key = tuple[str, str]  # A path and a label.


def _names_in(seen: CodeCapture) -> list[str]:
    """A method's own name, and its class's."""
    return folded(seen.label).split(".") if seen.label != seen.path else []


class AnchorIndex(RecordCache):
    """Notes by every place where their anchors have been seen."""

    def __init__(self, index_manager: IndexManager) -> None:
        super().__init__(index_manager)
        self._by_path: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._digests: dict[str, set[int]] = defaultdict(set)
        # For each path, the digest at which it was last looked at, and the labels that it then lacked.
        self._lacking: dict[str, tuple[int, set[str]]] = {}
        self._strays: tuple[object, set[str]] = (None, set())

    def follow(self) -> bool:
        """Return whether any note has an anchor. Entries are only added: each is checked against its record."""
        afresh, ids = self.changed()
        if afresh:
            self._by_path.clear()
            self._by_name.clear()
        for record in filter(None, map(self.store.records.get, ids)):
            for anchor in record.anchors if record.kind in NOTE_KINDS else ():
                for seen in (anchor.original, *anchor.later):
                    self._by_path[seen.path][seen.label].add(record.id)
                    for name in _names_in(seen):
                        self._by_name[name].add(record.id)
                    self._digests[seen.path].add(seen.digest)
                    self._lacking.pop(seen.path, None)
                    self._strays = (None, set())
        return bool(self._by_path)

    def _stray_ids(self, code: Code) -> set[str]:
        """The notes with a place that is no longer there. They may have moved to anywhere."""
        catalog = code.graph.catalog
        if self._strays[0] is not catalog:
            digests = {path: file.digest if (file := code.file(path)) else 0 for path in self._by_path}
            unsure = {it for it in digests if self._lacking.get(it, (None,))[0] != digests[it]}
            edited = [catalog.by_path[it].file for it in unsure if digests[it] and self._digests[it] != {digests[it]}]
            labels = defaultdict(set)
            for node in code.graph.rows(Node, "file", edited):
                labels[catalog.by_id[node.file].path].add(node.label)
            for path in unsure:
                unchanged = self._digests[path] == {digests[path]}
                self._lacking[path] = digests[path], set() if unchanged else self._by_path[path].keys() - labels[path]
            ids = {id_ for path in digests for label in self._lacking[path][1] for id_ in self._by_path[path][label]}
            self._strays = (catalog, ids)
        return self._strays[1]

    def on(self, locator: AnchorLocator, tenant: str, keys: Iterable[_Key]) -> list[tuple[Record, Anchor, Location]]:
        """The current notes on these definitions, in their order. The label "" stands for lines outside any."""
        code, order, now = locator.code, {key: at for at, key in enumerate(dict.fromkeys(keys))}, now_ms()
        paths, names = {path for path, _ in order}, {label.rpartition(".")[2] for _, label in order}
        direct = {id_ for path, label in order for id_ in self._by_path.get(path, {}).get(label, ())}
        strays = self._stray_ids(code)
        texts = [code.source(file).text for path in sorted(paths) if strays and (file := code.file(path))]

        def may_be_here(anchor: Anchor) -> bool:
            for seen in (anchor.original, *anchor.later):
                words = seen.probes if seen.kind else seen.text.split()[:4]
                if (
                    seen.path in paths
                    or seen.name in names
                    or (words and any(all(it in text for it in words) for text in texts))
                ):
                    return True
            return False

        found = []
        for record in filter(None, map(self.store.records.get, direct | strays)):
            for anchor in record.anchors if record.tenant == tenant and record.is_current(now) else ():
                places = ((seen.path, seen.label) for seen in (anchor.original, *anchor.later))
                if any(place in order for place in places) or (record.id in strays and may_be_here(anchor)):
                    location = locator.locate(record, anchor)
                    if location.state != GONE and (location.path, location.label) in order:
                        found.append((record, anchor, location))
        return sorted(found, key=lambda it: (order[it[2].path, it[2].label], -it[0].created_ms, it[0].id, it[2].line))

    def named(self, names: set[str]) -> set[str]:
        """The ids of the notes that have been seen on or in a definition with one of these folded names."""
        records = filter(
            None, map(self.store.records.get, {id_ for name in names for id_ in self._by_name.get(name, ())})
        )
        return {
            record.id
            for record in records
            for anchor in record.anchors
            if any(not names.isdisjoint(_names_in(seen)) for seen in (anchor.original, *anchor.later))
        }

    def in_files(self, paths: Iterable[str]) -> set[str]:
        """The ids of the notes that have been seen in these files."""
        return {id_ for path in paths for ids in self._by_path.get(path, {}).values() for id_ in ids}
