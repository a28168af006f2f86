"""The two questions: what a change reaches, and how one definition reaches another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from graphmind.index.roles import ROLE_ORDER
from graphmind.reports.impact.changes import Changes
from graphmind.reports.impact.links import IMPLICIT, LOADS, RUNS, Links
from graphmind.reports.impact.region import Region
from graphmind.reports.impact.selection import select
from graphmind.reports.impact.suite import Suite, Test, is_block
from graphmind.reports.impact.walk import Limits, Reach, Walk
from graphmind.store.graph import Graph
from graphmind.store.schema import ImportRow, Node
from graphmind.syntax.facts import CLASS_KINDS


class Importer(NamedTuple):
    file: int
    line: int
    depth: int
    certain: bool


class Chain(NamedTuple):
    steps: list[tuple[Node, Reach]]  # From the start to the end, which has no step of its own.
    complete: bool


class Analysis:
    """Add to `changes`, call `run`, and then read the rest."""

    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.region = Region(graph)
        self.suite = Suite(self.region)
        self._links = Links(self.region, self.suite)
        self.changes = Changes(self.region, self.suite, self._links)
        self.walk = Walk(self.region, self._links, limits)
        self._limits = limits

    def run(self) -> None:
        self.walk.run(self.changes.starts)

    def callers(self) -> list[tuple[Node, Reach]]:
        """The nearest first, source before tests. Tests, what is inside them, and mere importers are left out."""
        region, found = self.region, []
        beyond: set[int] = set()  # Whatever holds an object may call its methods, but only its maker is worth naming.
        for id_, reach in self.walk.found.items():
            if not isinstance(id_, int) or not reach.depth:
                continue
            node = region.nodes[id_]
            if reach.via in beyond or self.walk.found[reach.via].how is IMPLICIT:
                beyond.add(id_)
                if reach.via in beyond or node.kind in CLASS_KINDS:
                    continue
            if reach.how not in (LOADS, IMPLICIT, RUNS) and not self._is_in_test(node):
                found.append((node, reach))

        def order(it: tuple[Node, Reach]) -> tuple[object, ...]:
            node, file = it[0], region.files[it[0].file]
            return *it[1].nearness, ROLE_ORDER[file.role], file.path, node.line, node.col

        return sorted(found, key=order)

    def _is_in_test(self, node: Node | None) -> bool:
        while node and node.parent and not (self.suite.is_test(node) or is_block(node)):
            node = self.region.nodes.get(node.parent)
        return bool(node and node.parent)

    def tests(self) -> list[tuple[Test, Reach]]:
        files = self.region.files

        def order(it: tuple[Test, Reach]) -> tuple[object, ...]:
            (node, scope), reach = it
            return *reach.nearness, files[scope.file].path, scope.line, node.line, node.label

        return sorted(select(self.region, self.suite, self._links, self.walk, self._limits).items(), key=order)

    def test_files(self, tests: Sequence[tuple[Test, Reach]]) -> list[tuple[int, Reach, int]]:
        """Each as sure and as near as its first test, with the number of its tests that are as sure."""
        region = self.region
        by_file: dict[int, list[Reach]] = {}
        for test, reach in tests:
            by_file.setdefault(test.scope.file, []).append(reach)
        found = [(file, each[0], sum(not it.doubt for it in each) or len(each)) for file, each in by_file.items()]
        # A script, or the tests of a framework that is not known, can only be run whole.
        others: dict[int, Reach] = {}
        for id_, reach in self.walk.found.items():
            if isinstance(id_, int) and (file := region.nodes[id_].file) and file not in by_file:
                others.setdefault(file, reach)
        found += [(file, reach, 0) for file, reach in others.items() if self.suite.is_script(file)]
        return sorted(found, key=lambda it: (it[1].nearness, region.files[it[0]].path))

    def importers(self) -> list[Importer]:
        """Those that import a changed definition or its module, then those that import them."""
        region, named = self.region, set()
        starts = [node for id_ in self.changes.starts if (node := region.nodes[id_]).file]
        for node in starts:
            while node.id not in named:
                named.add(node.id)
                node = region.nodes.get(node.parent, node)
        homes = {node.file for node in starts}
        # `from a import b` does not bring in what else `a` holds.
        rows = [
            *region.graph.rows(ImportRow, "bound", named),
            *region.graph.rows(ImportRow, "source", self.changes.starts),
        ]
        first = {row.file: row.line for row in sorted(rows, reverse=True)}
        for file in homes:
            if region.files[file].family == "go":
                first |= region.importers[file]
        found = {
            file: Importer(file, line, 1, False)
            for file, line in self.changes.stranded.items()
            if self._limits.possible
        }
        found |= {file: Importer(file, line, 1, True) for file, line in first.items() if file not in homes}
        queue = sorted(found.values(), key=lambda it: (not it.certain, region.files[it.file].path))
        for importer in queue:
            for file, line in sorted(
                region.importers.get(importer.file, {}).items(), key=lambda it: region.files[it[0]].path
            ):
                if line and file not in found and file not in homes and importer.depth != self._limits.depth:
                    found[file] = Importer(file, line, importer.depth + 1, importer.certain)
                    queue.append(found[file])
        files = region.files
        return sorted(queue, key=lambda it: (it.depth, ROLE_ORDER[files[it.file].role], files[it.file].path))


def chain(graph: Graph, sources: Sequence[Node], targets: Sequence[Node], limits: Limits) -> Chain:
    """The shortest certain way from any source to any target, or else the likeliest."""
    analysis = Analysis(graph, limits)
    region, walk = analysis.region, analysis.walk
    analysis.changes.add_named(targets)
    beginnings = Changes(region, analysis.suite, Links(region, analysis.suite))
    beginnings.add_named(sources)
    goals = beginnings.starts.keys() - analysis.changes.starts.keys() or beginnings.starts.keys()
    walk.run(analysis.changes.starts, goals)
    reached = [region.nodes[id_] for id_ in goals if id_ in walk.found]
    id_ = min(reached, key=region.place).id if reached else 0
    steps = []
    while id_:
        steps.append((region.nodes[id_], walk.found[id_]))
        id_ = walk.found[id_].via
    return Chain(steps, walk.complete)
