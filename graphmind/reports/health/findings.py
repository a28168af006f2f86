"""Caches the parts of `report panoramic` that are computed from the index alone, until the index changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphmind.reports.health.cycles import CyclicImports
from graphmind.reports.health.dead_code import Unused, find_unused
from graphmind.reports.health.risk import FileMetrics, measure_files

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File


class Findings(NamedTuple):
    metrics: list[FileMetrics]
    imports: CyclicImports
    unused: list[Unused]


class FindingsCache:
    def __init__(self, _: object) -> None:
        self._latest: tuple[Structure, Sequence[File], Findings] | None = None

    def get(self, graph: Graph, structure: Structure, files: Sequence[File]) -> Findings:
        if self._latest is None or self._latest[0] is not structure or self._latest[1] != files:
            links = structure.links
            findings = Findings(
                measure_files(files, links), CyclicImports(graph, files), find_unused(graph.whole, files, links)
            )
            self._latest = structure, files, findings
        return self._latest[2]
