"""Decides which tests must run so that anything a change breaks is noticed.

The selection starts with the tests that the graph connects to the change. Where the graph may be incomplete, it grows
from a test to its whole file, or from a file to the whole suite.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable

from graphmind.impact.analysis import Analysis
from graphmind.impact.black_box_tests import find_indirect_users
from graphmind.impact.link_kinds import Vertex
from graphmind.impact.unknown_reach import is_resolved, unknown_reach
from graphmind.impact.unresolved_uses import unresolved_uses
from graphmind.languages.test_blocks import TEST_GROUP
from graphmind.languages.toolchain import Runner, Test, Toolchain
from graphmind.store.schema import Node
from graphmind.syntax.grammars import language_of


class Coverage:
    """Works out what must run for a change. The answer is `tests`, `suites` and `runners` together."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._region, self.toolchains = analysis, analysis.region, analysis.toolchains
        self._project = self.toolchains.project
        self.tests: dict[str, list[Test]] = {}  # Maps a file's path to its tests. An empty list means the whole file.
        self.suites: dict[Toolchain, str] = {}  # Maps each language whose tests must all run to the reason.
        self.runners: dict[Runner, str] = {}  # Maps each runner whose tests must all run to the reason.
        self.sources: set[str] = set()  # These are the reached files other than test files.
        self.changed = analysis.changes.paths
        self._named_by_tests: set[int] = set()  # A test mentions these definitions in an unresolved use.

        self._add_reached_tests(analysis)
        for path, reason in unknown_reach(self.toolchains, self.changed).items():
            self._select_language(path, reason)
        for path in analysis.changes.removed_paths:
            if language_of(path) and unknown_reach(self.toolchains, [path]):
                self._select_language(path, "is gone")
        if not analysis.walk.complete:
            self.suites |= dict.fromkeys(self.toolchains.all, "the reach is too wide to follow")
        if analysis.limits.possible:
            self._add_tests_beyond_graph()
        elif not self.tests:
            for path in self._untested_files(analysis):
                self._select_language(path, "is not certainly reached by any test")

    def unrunnable(self) -> list[str]:
        """Returns the reached test files that cannot run here, because they are for another platform."""
        return sorted(path for path in self.tests if not self._toolchain(path).runner(path))

    def _add_reached_tests(self, analysis: Analysis) -> None:
        """Adds the tests that a walk reached."""
        reached_tests: dict[str, list[Test]] = defaultdict(list)
        for test, _ in analysis.tests:
            reached_tests[self._path(test.scope)].append(test)
        whole_files = {self._region.files[file].path for file in analysis.files_with_unknown_tests}
        for path in sorted({self._path(node) for node in analysis.reached}):
            if self._toolchain(path).is_configuration(path):
                self._select_suites_around(path, self._toolchain(path))
        for node in analysis.reached:
            file = self._region.files[node.file]
            toolchain = self.toolchains.of(file.family)
            # A function in a test file that nothing uses may be a test of a kind that the graph does not know.
            is_unused = not analysis.links.by_vertex.get(node.id) and not analysis.suite.is_test(node)
            if is_unused and file.role == "test" and node.kind == "function" and file.path in toolchain.test_files:
                whole_files.add(file.path)
            if file.role != "test":
                self.sources.add(file.path)
            # A change to a group, class or module also affects its generated and inherited tests.
            is_group_or_module = node.kind == TEST_GROUP or not node.parent
            if file.path in reached_tests and (is_group_or_module or analysis.suite.holds_tests(node)):
                whole_files.add(file.path)
            if not node.parent:
                loading_paths = (self._region.files[other].path for other in analysis.suite.tests_that_load(file))
                whole_files.update(path for path in loading_paths if path in toolchain.test_files)
        for path, tests in reached_tests.items():
            toolchain = self._toolchain(path)
            can_select = all(test.node.parent == test.scope.id and toolchain.is_selectable(test) for test in tests)
            if not can_select or toolchain.test_generator.search(self._project.text(path)):
                whole_files.add(path)
            elif self.tests.get(path) != []:
                self.tests[path] = list(dict.fromkeys([*self.tests.get(path, ()), *tests]))
        self._select_whole_files(whole_files)

    def _add_tests_beyond_graph(self) -> None:
        """Adds the tests that may reach the change in a way that the graph does not record."""
        analysis, region = self._analysis, self._region
        for toolchain in self.toolchains.all:
            if toolchain not in self.suites:
                for path, node in unresolved_uses(analysis, toolchain):
                    self._select_whole_files([path])
                    self._named_by_tests.add(node.id)
        untested = [path for path in self._untested_files(analysis) if self._toolchain(path) not in self.suites]
        self._select_whole_files(self._tests_naming_changed_files())
        # A comment can be a doctest, a directive or an example's expected output.
        for path in analysis.changes.comment_only_paths:
            self.sources.add(path)
            if path in self._toolchain(path).test_files:
                self._select_whole_files([path])
        helpers: list[Node] = []
        for toolchain in self.toolchains.all:
            if toolchain not in self.suites:
                users = find_indirect_users(analysis, toolchain)
                self._select_whole_files(users.test_files)
                helpers += users.definitions
        if not untested and not helpers:
            return
        # If no test reaches a change, the graph may have missed one. So run the tests that reach any part of the
        # changed file. If there are no such tests, run all tests of the file's language.
        file_analysis = analysis.for_another_change()
        files = [self._project.files[path].file for path in untested]
        region.load(files)
        file_analysis.changes.add_named([*(region.modules[file] for file in files if file in region.modules), *helpers])
        file_analysis.run()
        self._add_reached_tests(file_analysis)
        tested = self._tested_vertices(file_analysis)
        for path, file in zip(untested, files, strict=True):
            if not file_analysis.walk.complete or tested.isdisjoint(node.id for node in region.by_file[file]):
                self._select_language(path, "is not reached by any known test")

    def _untested_files(self, analysis: Analysis) -> list[str]:
        """Returns the changed files in which some change leads to no test."""
        tested, changes = self._tested_vertices(analysis), analysis.changes
        nodes = [self._region.nodes[id_] for id_ in changes.starts]
        paths = {self._path(node) for node in nodes if node.file and node.id not in tested}
        # Removals and edited imports have no definition to start from.
        paths.update(path for path, ids in changes.synthetic_starts.items() if tested.isdisjoint(ids))
        files = self._project.files
        return sorted(path for path in paths if path in files and is_resolved(files[path]))

    def _tested_vertices(self, analysis: Analysis) -> set[Vertex]:
        """Returns the definitions and groups of uses (vertices) in the walk that some selected test depends on."""
        region, links_by_vertex = self._region, analysis.links.by_vertex
        selected_files = {self._project.files[path].file for path in self.tests if self._toolchain(path).runner(path)}
        queue: list[Vertex] = [test.node.id for test, _ in analysis.tests if test.scope.file in selected_files]
        queue += self._named_by_tests
        for node in analysis.reached:
            file = region.files[node.file]
            is_whole = node.file in selected_files and self.tests[file.path] == []
            if is_whole or (not node.parent and not selected_files.isdisjoint(analysis.suite.tests_that_load(file))):
                queue.append(node.id)
        dependencies = defaultdict(list)
        for vertex in analysis.walk.visited:
            for link in links_by_vertex.get(vertex, ()):
                dependencies[link[0]].append(vertex)
        tested: set[Vertex] = set()
        while queue:
            if (vertex := queue.pop()) not in tested:
                tested.add(vertex)
                queue += dependencies[vertex]
        return tested

    def _tests_naming_changed_files(self) -> Iterable[str]:
        """Yields the test files that mention a changed file of another language, which they may run or read."""
        files = [file for path in self.changed if (file := self._project.files.get(path)) and is_resolved(file)]
        for toolchain in self.toolchains.all:
            names = {posixpath.basename(file.path) for file in files if file.family not in toolchain.families}
            if toolchain in self.suites or not names:
                continue
            for path in toolchain.test_files:
                text = self._project.text(path)
                if any(name in text for name in names):
                    yield path

    def _select_whole_files(self, paths: Iterable[str]) -> None:
        for path in list(paths):
            self.tests[path] = []

    def _select_suites_around(self, path: str, toolchain: Toolchain) -> None:
        """Selects the suites that load a configuration file: the nearest enclosing suite, and its nested suites."""
        above = [runner.folder for runner in toolchain.suites if _is_inside(path, runner.folder)]
        top = max(above, key=len, default="")
        for runner in toolchain.suites:
            if _is_inside(f"{runner.folder}/", top):
                self.runners.setdefault(runner, f"{path} is loaded for every test")

    def _select_language(self, path: str, reason: str) -> None:
        """Selects every test of a file's language. If that language has no tests, selects all tests."""
        language = language_of(path)
        all_toolchains = self.toolchains.all
        owners: Collection[Toolchain] = [toolchain for toolchain in all_toolchains if toolchain.is_configuration(path)]
        owners = owners or [
            toolchain for toolchain in all_toolchains if language and language.family in toolchain.families
        ]
        for toolchain in [owner for owner in owners if owner.suites] or all_toolchains:
            self.suites.setdefault(toolchain, f"{path} {reason}")

    def _toolchain(self, path: str) -> Toolchain:
        return self.toolchains.of(self._project.files[path].family)

    def _path(self, node: Node) -> str:
        return self._project.path_of(node)


def _is_inside(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
