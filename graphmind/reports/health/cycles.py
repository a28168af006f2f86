"""Finds import cycles among files, and says whether each cycle takes effect while the files load.

A tangle is a strongly connected component of the import graph: a set of files that can all reach each other.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx

from graphmind.languages.registry import conventions_of
from graphmind.store.node_facts import ImportTiming

if TYPE_CHECKING:
    from graphmind.store.graph import Graph
    from graphmind.store.schema import File

# An import's timing says when it takes effect: while the file loads, later at run time, only for type checking, or
# never, because it only brings names into scope. The timings are listed from the strongest to the weakest. A cycle has
# the timing of its weakest import.
_TIMINGS = (ImportTiming.LOAD, ImportTiming.DEFERRED, ImportTiming.TYPES, ImportTiming.NAMES)
# At most this many imports are tried as the start of a tangle's shortest cycle, because each try searches the whole
# tangle.
_MAX_CYCLE_STARTS = 200

# `from package import module` leads to that module, and not to the package.
_IMPORTS = """
SELECT i.file, if(b.parent = 0, b.file, s.file) AS target, i.line, i.timing, b.kind IN ('interface', 'type')
FROM graph.raw.imports i JOIN graph.raw.nodes s ON s.id = i.source LEFT JOIN graph.raw.nodes b ON b.id = i.bound
JOIN graph.raw.files own ON own.file = i.file WHERE own.role = 'source' AND target <> i.file
"""

FilePair = tuple[int, int]


class Step(NamedTuple):
    file: File
    line: int  # The import on this line leads to the next file.
    kind: str  # This is the import's timing.


class Cycle(NamedTuple):
    kind: str  # This is the timing of its weakest import.
    steps: list[Step]
    tangle: list[int]  # These files all reach each other through imports of this timing or a stronger one.


class CyclicImports:
    """Holds the imports that take part in any cycle."""

    def __init__(self, graph: Graph, files: Sequence[File]) -> None:
        self._files = {file.file: file for file in files}
        rows = [row for row in graph.query(_IMPORTS) if row[0] in self._files and row[1] in self._files]
        tangle_of = _tangle_index_by_file(_tangles(nx.DiGraph(row[:2] for row in rows)))
        # For each pair of files, this holds the strongest import's position in `_TIMINGS`, and its line.
        self._strongest: dict[FilePair, tuple[int, int]] = {}
        for file, target, line, timing, imports_type in rows:
            if file not in tangle_of or tangle_of[file] != tangle_of.get(target):
                continue
            if imports_type and conventions_of(self._files[file].family).erases_type_imports:
                timing = ImportTiming.TYPES
            candidate = _TIMINGS.index(timing), line
            self._strongest[file, target] = min(candidate, self._strongest.get((file, target), candidate))

    def cycles(self, through: set[int]) -> list[Cycle]:
        """Returns one short cycle for each tangle and timing. The cycles with the strongest timing come first.

        Each cycle starts with an import into or out of one of the files in `through`.
        """
        import_graph = nx.DiGraph()
        all_cycles = []
        pairs = sorted(self._strongest, key=lambda pair: [self._files[file].path for file in pair])
        for timing_index, timing in enumerate(_TIMINGS):
            added = [pair for pair in pairs if self._strongest[pair][0] == timing_index]
            if not added:
                continue
            import_graph.add_edges_from(added)
            tangles = _tangles(import_graph)
            tangle_of = _tangle_index_by_file(tangles)
            starts_by_tangle = defaultdict(list)
            for source, target in added:
                is_in_tangle = source in tangle_of and tangle_of[source] == tangle_of.get(target)
                if is_in_tangle and (source in through or target in through):
                    starts_by_tangle[tangle_of[source]].append((source, target))
            cycles = [
                Cycle(timing, self._shortest_cycle(import_graph, starts), sorted(tangles[index]))
                for index, starts in starts_by_tangle.items()
            ]
            all_cycles += sorted(cycles, key=lambda cycle: (-len(cycle.tangle), cycle.steps[0].file.path))
        return all_cycles

    def _shortest_cycle(self, import_graph: Any, starts: list[FilePair]) -> list[Step]:
        """Returns the shortest cycle that begins with one of these imports."""
        mutual = [(source, target) for source, target in starts if import_graph.has_edge(target, source)]
        tried = mutual[:1] or starts[:_MAX_CYCLE_STARTS]
        files = min(([source, *nx.shortest_path(import_graph, target, source)] for source, target in tried), key=len)
        steps = []
        for source, target in pairwise(files):
            timing_index, line = self._strongest[source, target]
            steps.append(Step(self._files[source], line, _TIMINGS[timing_index]))
        return steps


def _tangles(import_graph: Any) -> list[set[int]]:
    return [files for files in nx.strongly_connected_components(import_graph) if len(files) > 1]


def _tangle_index_by_file(tangles: list[set[int]]) -> dict[int, int]:
    return {file: index for index, tangle in enumerate(tangles) for file in tangle}
