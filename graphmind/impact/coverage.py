"""Decides which tests must run so that no break of a change goes unseen.

It starts from the tests that the graph reaches. Wherever the graph may not see, it takes a whole file in place of a
test, and a whole suite in place of a file.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from graphmind.impact.analysis import Analysis
from graphmind.impact.black_box_tests import find_drivers
from graphmind.impact.links import Vertex
from graphmind.impact.runners.base import Runner, Toolchain
from graphmind.impact.suite import Test
from graphmind.impact.test_blocks import GROUP
from graphmind.impact.unknown_reach import is_resolved, unknown_reach
from graphmind.impact.unresolved_uses import unresolved_uses
from graphmind.store.schema import Node
from graphmind.syntax.grammars import language_of

# Tests that a macro writes have no definitions of their own.
_TEST_MACRO = re.compile(r"^\s*(?:macro_rules!|proptest!|quickcheck!)", re.MULTILINE)


class Coverage:
    """`tests`, `suites` and `runners` together are what must run."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._region, self.toolchains = analysis, analysis.region, analysis.toolchains
        self._project = self.toolchains.project
        self.tests: dict[str, list[Test]] = {}  # By file. With none, the file runs whole.
        self.suites: dict[Toolchain, str] = {}  # The languages of which every test runs, and why.
        self.runners: dict[Runner, str] = {}  # The same for single suites.
        self.sources: set[str] = set()  # The reached files that are not just tests.
        self.changed = analysis.changes.paths
        self._spelled: set[int] = set()  # The definitions that a test uses by a way that was not resolved.

        self._take(analysis)
        for path, reason in unknown_reach(self.toolchains, self.changed).items():
            self._widen(path, reason)
        for path in analysis.changes.gone:
            if language_of(path) and unknown_reach(self.toolchains, [path]):
                self._widen(path, "is gone")
        if not analysis.walk.complete:
            self.suites |= dict.fromkeys(self.toolchains.all, "the reach is too wide to follow")
        if analysis.limits.possible:
            self._take_unseen()
        elif not self.tests:
            for path in self._untested(analysis):
                self._widen(path, "is certainly reached by no test")

    def unrunnable(self) -> list[str]:
        """The reached test files that are for another platform."""
        return sorted(path for path in self.tests if not self._toolchain(path).runner(path))

    def _take(self, analysis: Analysis) -> None:
        """Adds the tests that a walk reached."""
        found: dict[str, list[Test]] = defaultdict(list)
        for test, _ in analysis.tests:
            found[self._path(test.scope)].append(test)
        whole = {self._region.files[file].path for file in analysis.unlisted_tests}
        for path in sorted({self._path(node) for node in analysis.reached}):
            if self._toolchain(path).is_configuration(path):
                self._run_suites_around(path, self._toolchain(path))
        for node in analysis.reached:
            file = self._region.files[node.file]
            toolchain = self.toolchains.of(file.family)
            # Nothing in the graph uses it, so the runner may.
            is_dead_end = not analysis.links.known.get(node.id) and not analysis.suite.is_test(node)
            if is_dead_end and file.role == "test" and node.kind == "function" and file.path in toolchain.test_files:
                whole.add(file.path)
            if file.role != "test":
                self.sources.add(file.path)
            # What runs around the known tests of a group also runs around those that are generated or inherited.
            if file.path in found and (node.kind == GROUP or not node.parent or analysis.suite.holds_tests(node)):
                whole.add(file.path)
            if not node.parent:
                governed = (self._region.files[other].path for other in analysis.suite.governed(file))
                whole.update(path for path in governed if path in toolchain.test_files)
        for path, tests in found.items():
            toolchain = self._toolchain(path)
            is_sure = all(test.node.parent == test.scope.id and toolchain.is_selectable(test) for test in tests)
            if not is_sure or _TEST_MACRO.search(self._project.text(path)):
                whole.add(path)
            elif self.tests.get(path) != []:
                self.tests[path] = list(dict.fromkeys([*self.tests.get(path, ()), *tests]))
        self._run_whole(whole)

    def _take_unseen(self) -> None:
        """Adds the tests that may get to the change by a way that the graph does not hold."""
        analysis, region = self._analysis, self._region
        for toolchain in self.toolchains.all:
            if toolchain not in self.suites:
                for path, node in unresolved_uses(analysis, toolchain):
                    self._run_whole([path])
                    self._spelled.add(node.id)
        untested = [path for path in self._untested(analysis) if self._toolchain(path) not in self.suites]
        self._run_whole(self._naming_changed_files())
        # A comment can be a doctest, a directive or an example's expected output.
        for path in analysis.changes.only_comments:
            self.sources.add(path)
            self._run_whole([path] if path in self._toolchain(path).test_files else [])
        helpers: list[Node] = []
        for toolchain in self.toolchains.all:
            if toolchain not in self.suites:
                drivers = find_drivers(analysis, toolchain)
                self._run_whole(drivers.test_files)
                helpers += drivers.definitions
        if not untested and not helpers:
            return
        # "No test reaches it" may be wrong, so the tests of its file run, and failing those, all of its language.
        wider = analysis.afresh()
        region.load(files := [self._project.files[path].file for path in untested])
        wider.changes.add_named([*(region.modules[file] for file in files if file in region.modules), *helpers])
        wider.run()
        self._take(wider)
        tested = self._tested(wider)
        for path, file in zip(untested, files, strict=True):
            if not wider.walk.complete or tested.isdisjoint(node.id for node in region.by_file[file]):
                self._widen(path, "is reached by no test that is known")

    def _untested(self, analysis: Analysis) -> list[str]:
        """The changed files in which some change leads to no test."""
        tested, changes = self._tested(analysis), analysis.changes
        nodes = [self._region.nodes[id_] for id_ in changes.starts]
        paths = {self._path(node) for node in nodes if node.file and node.id not in tested}
        # Removals and edited imports have no definition to start from.
        paths.update(path for path, ids in changes.invented.items() if tested.isdisjoint(ids))
        files = self._project.files
        return sorted(path for path in paths if path in files and is_resolved(files[path]))

    def _tested(self, analysis: Analysis) -> set[Vertex]:
        """What leads to a test that will run."""
        region, known = self._region, analysis.links.known
        running = {self._project.files[path].file for path in self.tests if self._toolchain(path).runner(path)}
        queue: list[Vertex] = [test.node.id for test, _ in analysis.tests if test.scope.file in running]
        queue += self._spelled
        for node in analysis.reached:
            file = region.files[node.file]
            is_whole = node.file in running and self.tests[file.path] == []
            if is_whole or (not node.parent and not running.isdisjoint(analysis.suite.governed(file))):
                queue.append(node.id)
        dependencies = defaultdict(list)
        for vertex in analysis.walk.found:
            for link in known.get(vertex, ()):
                dependencies[link[0]].append(vertex)
        tested: set[Vertex] = set()
        while queue:
            if (vertex := queue.pop()) not in tested:
                tested.add(vertex)
                queue += dependencies[vertex]
        return tested

    def _naming_changed_files(self) -> Iterable[str]:
        """The test files of another language that name a changed file, to run it or to read it."""
        files = [file for path in self.changed if (file := self._project.files.get(path)) and is_resolved(file)]
        for toolchain in (toolchain for toolchain in self.toolchains.all if toolchain not in self.suites):
            names = {posixpath.basename(file.path) for file in files if file.family not in toolchain.families}
            for path in toolchain.test_files if names else ():
                text = self._project.text(path)
                if any(name in text for name in names):
                    yield path

    def _run_whole(self, paths: Iterable[str]) -> None:
        for path in list(paths):
            self.tests[path] = []

    def _run_suites_around(self, path: str, toolchain: Toolchain) -> None:
        """For code that a runner loads before any test: the nearest suite above it, and those beside and below it."""
        above = [runner.folder for runner in toolchain.suites if path.startswith(runner.folder and f"{runner.folder}/")]
        top = max(above, key=len, default="")
        for runner in toolchain.suites:
            if f"{runner.folder}/".startswith(top and f"{top}/"):
                self.runners.setdefault(runner, f"{path} is loaded for every test")

    def _widen(self, path: str, reason: str) -> None:
        """Runs every test of a file's language. Any test may read a file that is of none, or whose own has no tests."""
        language = language_of(path)
        everyone = self.toolchains.all
        owners: Collection[Toolchain] = [toolchain for toolchain in everyone if toolchain.is_configuration(path)]
        owners = owners or [toolchain for toolchain in everyone if language and language.family in toolchain.families]
        for toolchain in [owner for owner in owners if owner.suites] or everyone:
            self.suites.setdefault(toolchain, f"{path} {reason}")

    def _toolchain(self, path: str) -> Toolchain:
        return self.toolchains.of(self._project.files[path].family)

    def _path(self, node: Node) -> str:
        return self._region.files[node.file].path
