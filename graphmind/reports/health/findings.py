"""The findings of `report panoramic` that depend on the index alone, kept for as long as it is unchanged."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphmind.reports.health.cycles import Imports
from graphmind.reports.health.dead_code import Unused, find_unused
from graphmind.reports.health.risk import Standing, standings

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File


class Panorama(NamedTuple):
    standings: list[Standing]
    imports: Imports
    unused: list[Unused]


class Panoramas:
    def __init__(self, _: object) -> None:
        self._latest: tuple[Structure, Sequence[File], Panorama] | None = None

    def of(self, graph: Graph, structure: Structure, files: Sequence[File]) -> Panorama:
        if self._latest is None or self._latest[0] is not structure or self._latest[1] != files:
            links = structure.links
            found = Panorama(standings(files, links), Imports(graph, files), find_unused(graph.whole, files, links))
            self._latest = structure, files, found
        return self._latest[2]
