"""The two questions: what a change reaches, and how one definition reaches another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from graphmind.impact.changes import Changes
from graphmind.impact.links import CALLS, IMPLICIT, LOADS, RUNS, Link, Links, Vertex
from graphmind.impact.project import Project, Toolchains
from graphmind.impact.region import Region
from graphmind.impact.selection import select
from graphmind.impact.suite import Suite, is_block
from graphmind.impact.walk import Limits, Reach, Walk
from graphmind.index.roles import ROLE_ORDER
from graphmind.languages.toolchain import Test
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

    def __init__(self, graph: Graph, limits: Limits, earlier: Analysis | None = None) -> None:
        self.region: Region = earlier.region if earlier else Region(graph)
        self.suite: Suite = earlier.suite if earlier else Suite(self.region)
        self.toolchains: Toolchains = earlier.toolchains if earlier else Toolchains(Project(self.region, self.suite))
        self.links = Links(self.region, self.suite)
        self.changes = Changes(self.region, self.suite, self.links)
        self.walk = Walk(self.region, self.links, limits)
        self.limits = limits

    def run(self) -> None:
        self.walk.run(self.changes.starts)

    def afresh(self) -> Analysis:
        """For another change, with what this one has loaded."""
        return Analysis(self.region.graph, self.limits, self)

    @cached_property
    def reached(self) -> list[Node]:
        """The definitions that the walk found, the changed ones included."""
        nodes = (self.region.nodes[id_] for id_ in self.walk.found if isinstance(id_, int))
        return [node for node in nodes if node.file]

    @cached_property
    def direct_uses(self) -> dict[int, list[tuple[int, Link]]]:
        """For each definition, every place where it uses a changed one, with the id of that one."""
        known, uses = self.links.known, defaultdict(list)
        shared: set[Vertex] = set()  # Uses that may mean many changed definitions are given for the first.
        for start in self.changes.starts:
            idle = [(edge.source, CALLS, edge, 0) for edge in self.links.idle_calls.get(start, ())]
            for link in (*known.get(start, ()), *idle):
                if link[0] in shared:
                    continue
                if not isinstance(link[0], int):
                    shared.add(link[0])
                for use in [link] if isinstance(link[0], int) else known.get(link[0], ()):
                    holder, how, edge, _ = use
                    is_wanted = self.limits.possible or not how.reason
                    if isinstance(holder, int) and holder != start and edge and how is not LOADS and is_wanted:
                        uses[holder].append((start, use))
        return uses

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
        found += self._other_direct_callers({node.id for node, _ in found})

        def order(it: tuple[Node, Reach]) -> tuple[object, ...]:
            node, file = it[0], region.files[it[0].file]
            return *it[1].nearness, ROLE_ORDER[file.role], file.path, node.line, node.col

        return sorted(found, key=order)

    def _other_direct_callers(self, listed: set[int]) -> list[tuple[Node, Reach]]:
        """Those that the walk does not step to: a script's main block, and a caller that was itself edited."""
        edited = {changed.node.id for changed in self.changes.listed if changed.node and changed.status == "modified"}
        found = []
        for id_, uses in self.direct_uses.items():
            calls = [(start, edge) for start, (_, how, edge, _) in uses if how is CALLS and edge]
            node = self.region.nodes[id_]
            is_passed_over = id_ not in listed and (id_ in edited or id_ not in self.changes.starts)
            if calls and is_passed_over and not self._is_in_test(node):
                start, edge = min(calls, key=lambda call: call[1].line)
                found.append((node, Reach(1, 1, None, start, CALLS, edge)))
        return found

    def _is_in_test(self, node: Node | None) -> bool:
        while node and node.parent and not (self.suite.is_test(node) or is_block(node)):
            node = self.region.nodes.get(node.parent)
        return bool(node and node.parent)

    @cached_property
    def tests(self) -> list[tuple[Test, Reach]]:
        files = self.region.files

        def order(it: tuple[Test, Reach]) -> tuple[object, ...]:
            (node, scope), reach = it
            return *reach.nearness, files[scope.file].path, scope.line, node.line, node.label

        return sorted(select(self.region, self.suite, self.links, self.walk, self.limits).items(), key=order)

    @cached_property
    def unlisted_tests(self) -> dict[int, Reach]:
        """The reached files that hold tests which cannot be told apart: scripts, and tests that code generates."""
        found: dict[int, Reach] = {}
        is_unknown: dict[int, bool] = {}
        listed = {test.scope.file for test, _ in self.tests}
        for node in self.reached:
            file = self.region.files[node.file]
            if node.file not in is_unknown:
                is_test_file = self.toolchains.of(file.family).is_test_file(file)
                has_known = node.file in listed or self.suite.has_known_tests(node.file)
                is_unknown[node.file] = is_test_file and not has_known
            is_generated = file.role == "test" and node.kind in ("variable", "field") and node.name.startswith("test")
            if is_unknown[node.file] or (is_generated and self.toolchains.of(file.family).is_test_file(file)):
                found.setdefault(node.file, self.walk.found[node.id])
        return found

    def test_files(self) -> list[tuple[int, Reach, int]]:
        """Each as sure and as near as its first test, with the number of its tests that are as sure."""
        region = self.region
        by_file: dict[int, list[Reach]] = {}
        for test, reach in self.tests:
            by_file.setdefault(test.scope.file, []).append(reach)
        found = [
            (file, reaches[0], sum(not reach.doubt for reach in reaches) or len(reaches))
            for file, reaches in by_file.items()
            if file not in self.unlisted_tests
        ]
        found += [(file, reach, 0) for file, reach in self.unlisted_tests.items()]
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
            file: Importer(file, line, 1, False) for file, line in self.changes.stranded.items() if self.limits.possible
        }
        found |= {file: Importer(file, line, 1, True) for file, line in first.items() if file not in homes}
        queue = sorted(found.values(), key=lambda it: (not it.certain, region.files[it.file].path))
        for importer in queue:
            for file, line in sorted(
                region.importers.get(importer.file, {}).items(), key=lambda it: region.files[it[0]].path
            ):
                if line and file not in found and file not in homes and importer.depth != self.limits.depth:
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
