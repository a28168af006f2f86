"""Runs one search (a walk) outwards from a change, and sorts what it reached into callers, tests and importers."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from graphmind.impact.changes import Changes
from graphmind.impact.link_kinds import CALLS, IMPLICIT, LOADS, RUNS, Link, Vertex
from graphmind.impact.links import Links
from graphmind.impact.project import Project, Toolchains
from graphmind.impact.region import Region
from graphmind.impact.selection import select_tests
from graphmind.impact.suite import Suite, is_block
from graphmind.impact.walk import Limits, Reach, Walk
from graphmind.index.roles import ROLE_ORDER
from graphmind.languages.registry import conventions_of
from graphmind.languages.toolchain import Test
from graphmind.store.graph import Graph
from graphmind.store.schema import ImportRow, Node
from graphmind.syntax.facts import CLASS_KINDS


class Importer(NamedTuple):
    file: int
    line: int
    depth: int
    certain: bool


class ReachedTestFile(NamedTuple):
    file: int
    reach: Reach
    test_count: int  # This is 0 if the file's individual tests are not known.


class Analysis:
    """Finds what a change reaches. Add the change to `changes`, call `run`, and then read the results."""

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

    def for_another_change(self) -> Analysis:
        """Returns a new analysis that shares the data that this analysis has loaded."""
        return Analysis(self.region.graph, self.limits, self)

    @cached_property
    def reached(self) -> list[Node]:
        """Lists the definitions that the walk visited, including the changed ones."""
        nodes = (self.region.nodes[vertex] for vertex in self.walk.visited if isinstance(vertex, int))
        return [node for node in nodes if node.file]

    @cached_property
    def direct_uses(self) -> dict[int, list[tuple[int, Link]]]:
        """Maps each definition's id to its uses of changed definitions, as pairs of the used id and the link."""
        uses = defaultdict(list)
        visited_groups: set[Vertex] = set()
        for start in self.changes.starts:
            for link in self._expanded_links(start, visited_groups):
                owner, kind, edge, _ = link
                is_wanted = kind is not LOADS and (self.limits.possible or not kind.reason)
                if isinstance(owner, int) and owner != start and edge and is_wanted:
                    uses[owner].append((start, link))
        return uses

    def _expanded_links(self, start: int, visited_groups: set[Vertex]) -> list[Link]:
        """Returns a definition's links. A group of uses is replaced by its own links, or skipped if already visited."""
        by_vertex, links = self.links.by_vertex, []
        for link in by_vertex.get(start, ()):
            dependent = link[0]
            if isinstance(dependent, int):
                links.append(link)
            elif dependent not in visited_groups:
                visited_groups.add(dependent)
                links += by_vertex.get(dependent, ())
        return links + [(edge.source, CALLS, edge, 0) for edge in self.links.script_calls.get(start, ())]

    def callers(self) -> list[tuple[Node, Reach]]:
        """Lists the callers, the nearest first. Tests, code inside tests, and modules that only import are left out."""
        region, visited, callers = self.region, self.walk.visited, []
        # Any code that holds an object may call its methods implicitly, such as `__eq__`. For such a method, only the
        # code that creates the object is listed, and not that code's own callers.
        past_implicit_call: set[int] = set()
        for id_, reach in visited.items():
            if not isinstance(id_, int) or not reach.depth:
                continue
            node = region.nodes[id_]
            if reach.via in past_implicit_call or visited[reach.via].kind is IMPLICIT:
                past_implicit_call.add(id_)
                if reach.via in past_implicit_call or node.kind in CLASS_KINDS:
                    continue
            if reach.kind not in (LOADS, IMPLICIT, RUNS) and not self._is_in_test(node):
                callers.append((node, reach))
        callers += self._unvisited_direct_callers({node.id for node, _ in callers})

        def order(caller: tuple[Node, Reach]) -> tuple[object, ...]:
            node, reach = caller
            file = region.files[node.file]
            return *reach.nearness, ROLE_ORDER[file.role], file.path, node.line, node.col

        return sorted(callers, key=order)

    def _unvisited_direct_callers(self, listed: set[int]) -> list[tuple[Node, Reach]]:
        """Returns the direct callers that the walk misses: scripts' main blocks, and callers that changed too."""
        edited = {change.node.id for change in self.changes.listed if change.node and change.status == "modified"}
        callers = []
        for id_, uses in self.direct_uses.items():
            calls = [(start, edge) for start, (_, kind, edge, _) in uses if kind is CALLS and edge]
            node = self.region.nodes[id_]
            is_missing = id_ not in listed and (id_ in edited or id_ not in self.changes.starts)
            if calls and is_missing and not self._is_in_test(node):
                start, edge = min(calls, key=lambda call: call[1].line)
                callers.append((node, Reach(1, 1, None, start, CALLS, edge)))
        return callers

    def _is_in_test(self, node: Node | None) -> bool:
        while node and node.parent:
            if self.suite.is_test(node) or is_block(node):
                return True
            node = self.region.nodes.get(node.parent)
        return False

    @cached_property
    def tests(self) -> list[tuple[Test, Reach]]:
        """Lists the tests that reach the change, the nearest first."""

        def order(entry: tuple[Test, Reach]) -> tuple[object, ...]:
            (node, scope), reach = entry
            return *reach.nearness, self.region.files[scope.file].path, scope.line, node.line, node.label

        return sorted(select_tests(self.region, self.suite, self.links, self.walk, self.limits).items(), key=order)

    @cached_property
    def files_with_unknown_tests(self) -> dict[int, Reach]:
        """Maps each reached test file whose individual tests are not known, such as a script, to its route to the
        change.
        """
        reaches: dict[int, Reach] = {}
        has_unknown_tests: dict[int, bool] = {}
        files_with_tests = {test.scope.file for test, _ in self.tests}
        for node in self.reached:
            file = self.region.files[node.file]
            if node.file not in has_unknown_tests:
                has_known_tests = node.file in files_with_tests or self.suite.has_known_tests(node.file)
                has_unknown_tests[node.file] = self._is_test_file(node.file) and not has_known_tests
            is_generated = file.role == "test" and node.kind in ("variable", "field") and node.name.startswith("test")
            if has_unknown_tests[node.file] or (is_generated and self._is_test_file(node.file)):
                reaches.setdefault(node.file, self.walk.visited[node.id])
        return reaches

    def _is_test_file(self, file_id: int) -> bool:
        file = self.region.files[file_id]
        return self.toolchains.of(file.family).is_test_file(file)

    def test_files(self) -> list[ReachedTestFile]:
        """Lists the reached test files.

        A file's count is the number of its certainly reached tests. If there are none, it counts the possible tests.
        """
        by_file: dict[int, list[Reach]] = {}
        for test, reach in self.tests:
            by_file.setdefault(test.scope.file, []).append(reach)
        rows = [
            ReachedTestFile(file, reaches[0], sum(not reach.doubt for reach in reaches) or len(reaches))
            for file, reaches in by_file.items()
            if file not in self.files_with_unknown_tests
        ]
        rows += [ReachedTestFile(file, reach, 0) for file, reach in self.files_with_unknown_tests.items()]
        return sorted(rows, key=lambda row: (row.reach.nearness, self.region.files[row.file].path))

    def importers(self) -> list[Importer]:
        """Lists the files that import a changed definition or its module, followed by the indirect importers."""
        region, files = self.region, self.region.files
        starts = [region.nodes[id_] for id_ in self.changes.starts if region.nodes[id_].file]
        changed_files = {node.file for node in starts}
        importers: dict[int, Importer] = {}
        if self.limits.possible:
            importers = {file: Importer(file, line, 1, False) for file, line in self.changes.broken_imports.items()}
        for file, line in self._direct_importers(starts).items():
            if file not in changed_files:
                importers[file] = Importer(file, line, 1, True)
        queue = sorted(importers.values(), key=lambda importer: (not importer.certain, files[importer.file].path))
        visited = changed_files | importers.keys()
        for importer in queue:
            if importer.depth == self.limits.depth:
                continue
            lines = region.importers.get(importer.file, {})
            for file in sorted(lines, key=lambda file: files[file].path):
                if lines[file] and file not in visited:
                    visited.add(file)
                    queue.append(Importer(file, lines[file], importer.depth + 1, importer.certain))
        return sorted(queue, key=lambda row: (row.depth, ROLE_ORDER[files[row.file].role], files[row.file].path))

    def _direct_importers(self, starts: list[Node]) -> dict[int, int]:
        """Maps each file that imports these definitions, or their class or module, to the line of its first import."""
        region, enclosing = self.region, set()
        for node in starts:
            while node.id not in enclosing:
                enclosing.add(node.id)
                node = region.nodes.get(node.parent, node)
        # An import of one name from a module does not bring in the module's other names.
        rows = region.graph.rows(ImportRow, "bound", enclosing)
        rows += region.graph.rows(ImportRow, "source", self.changes.starts)
        lines = {row.file: row.line for row in sorted(rows, reverse=True)}
        for file in {node.file for node in starts}:
            if conventions_of(region.files[file].family).imports_whole_folder:
                lines |= region.importers[file]
        return lines
