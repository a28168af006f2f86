"""Works out which definitions of a project are tests, which class or file each runs in, and what sets them up."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from graphmind.impact.outside_bases import OutsideBases
from graphmind.impact.region import Region
from graphmind.languages.registry import conventions_of
from graphmind.languages.test_blocks import TEST_GROUP, find_test_blocks
from graphmind.languages.toolchain import TEST_BLOCK, Test
from graphmind.navigate.hierarchy import closure
from graphmind.store.edge_kinds import INTERFACE_KINDS
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS


class Suite:
    def __init__(self, region: Region) -> None:
        self._region = region
        self.outside_bases = OutsideBases(region.graph)
        self._blocks_by_file: dict[int, list[Node]] = {}
        self._test_parents_by_file: dict[int, set[int]] = {}

    def blocks(self, file: int) -> list[Node]:
        """Returns a file's test blocks, which are callbacks such as `it(...)`. They are added to the region's nodes
        too.
        """
        if file not in self._blocks_by_file:
            row, module = self._region.files[file], self._region.modules.get(file)
            blocks = []
            if module and row.role == "test" and conventions_of(row.family).has_test_blocks:
                blocks = find_test_blocks(module, row.path, self._region.text(file, 1, row.lines))
            self._blocks_by_file[file] = blocks
            self._region.nodes.update({block.id: block for block in blocks})
        return self._blocks_by_file[file]

    def is_test(self, node: Node) -> bool:
        """Returns whether a definition is written as a test, even if it is in a mixin and runs only in subclasses."""
        return bool(node.flags & NodeFlag.TEST) or node.kind == TEST_BLOCK

    def is_hook(self, node: Node) -> bool:
        """Returns whether the runner calls a function for every test of the class or file that holds it."""
        return bool(node.flags & NodeFlag.TEST_HOOK) and self._region.files[node.file].role == "test"

    def holds_tests(self, node: Node) -> bool:
        """Returns whether a definition is a test class, which a runner discovers although nothing references it."""
        if node.kind not in CLASS_KINDS or self._region.files[node.file].role != "test":
            return False
        if node.file not in self._test_parents_by_file:
            tests = filter(self.is_test, self._region.by_file[node.file])
            self._test_parents_by_file[node.file] = {test.parent for test in tests}
        if node.id in self._test_parents_by_file[node.file]:
            return True
        return any("Test" in name for name in (node.name, *self._ancestor_names(node)))

    def has_known_tests(self, file: int) -> bool:
        return any(map(self.is_test, (*self.blocks(file), *self._region.by_file[file])))

    def candidate_tests(self, nodes: Iterable[Node]) -> list[Test]:
        """Returns the candidate tests for some definitions.

        A test is included if it is among the definitions, lies inside a definition, or uses a definition as setup.
        Other tests of the same files may be included too.
        """
        region = self._region
        files = set()
        for node in nodes:
            if region.files[node.file].role == "test" or self.is_test(node):
                files.add(node.file)
            if not node.parent:
                files.update(self.tests_that_load(region.files[node.file]))
        region.load(files)
        classes = [node.id for file in files for node in region.by_file[file] if node.kind in CLASS_KINDS]
        subclasses = closure(region.hierarchy.subclasses, classes)
        ancestors = closure(region.hierarchy.bases, subclasses)
        region.load_files_of(ancestors)
        files.update(region.nodes[class_id].file for class_id in subclasses)

        tests_by_parent = defaultdict(list)
        for file in {*files, *(region.nodes[class_id].file for class_id in ancestors)}:
            for test in filter(self.is_test, (*region.by_file[file], *self.blocks(file))):
                tests_by_parent[test.parent].append(test)
        region.load_files_of(tests_by_parent)
        scopes = {*subclasses, *(parent for parent in tests_by_parent if region.nodes[parent].file in files)}
        return [test for scope in scopes for test in self._tests_in(region.nodes[scope], tests_by_parent)]

    def _tests_in(self, scope: Node, tests_by_parent: dict[int, list[Node]]) -> list[Test]:
        """Returns the tests that run in a file, group or class. A class also runs its inherited tests."""
        if scope.kind in CLASS_KINDS:
            by_name = {}
            for class_id in reversed(self._region.self_and_ancestors(scope.id)):
                by_name.update({test.name: test for test in tests_by_parent.get(class_id, ())})
            tests = list(by_name.values())
        else:
            tests = tests_by_parent[scope.id]
        if not tests or not self._is_collected(scope):
            return []
        return [Test(test, scope) for test in tests]

    def _is_collected(self, scope: Node) -> bool:
        """Returns whether the runner looks for tests in a file, group or class."""
        file = self._region.files[scope.file]
        collected_paths = conventions_of(file.family).collected_paths
        if collected_paths is None:
            return not scope.flags & NodeFlag.ABSTRACT and scope.kind not in INTERFACE_KINDS
        if scope.kind != "class":
            return bool(collected_paths.fullmatch(file.path))
        if not scope.name.startswith("Test") and not any("TestCase" in name for name in self._ancestor_names(scope)):
            return False
        parent = self._region.nodes[scope.parent]
        return parent.kind in ("module", "class") and self._is_collected(parent)

    def _ancestor_names(self, class_: Node) -> list[str]:
        """Returns the names of all that a class inherits from, inside the workspace and outside it."""
        region = self._region
        class_ids = region.self_and_ancestors(class_.id)
        inside = [region.nodes[class_id].name for class_id in class_ids[1:]]
        return inside + [name for class_id in class_ids for name in self.outside_bases.names(class_id)]

    def tests_that_load(self, file: File) -> list[int]:
        """Returns the test files for which the runner loads this file without an import, as with conftest.py."""
        conventions = conventions_of(file.family)
        folder, name = posixpath.split(file.path)
        if conventions.tests_share_folder:
            folders = [folder]
        elif name == conventions.shared_test_file:
            prefix = f"{folder}/" if folder else ""
            folders = [path for path in self._region.folders if f"{path}/".startswith(prefix)]
        else:
            return []
        neighbours = (self._region.files[other] for path in folders for other in self._region.folders[path])
        return [other.file for other in neighbours if other.role == "test" and other.family == file.family]

    def tests_by_definition(self, tests: list[Test], nodes: Iterable[Node]) -> dict[int, list[int]]:
        """Maps each definition's id to the tests for which the runner itself runs it, as positions in `tests`.

        For each test, the runner runs the test's own function, the classes, groups and module around it, and any shared
        file such as conftest.py.
        """
        region = self._region
        positions_by_id: dict[int, list[int]] = defaultdict(list)
        positions_by_scope = defaultdict(list)
        for position, test in enumerate(tests):
            positions_by_id[test.node.id].append(position)
            positions_by_scope[test.scope.id].append(position)
        for scope_id, positions in positions_by_scope.items():
            module_id = region.modules[region.nodes[scope_id].file].id
            while scope_id != module_id and scope_id in region.nodes:
                positions_by_id[scope_id] += positions
                scope_id = region.nodes[scope_id].parent
            positions_by_id[module_id] += positions
        positions_by_file = {file: list(positions_by_id.get(module.id, ())) for file, module in region.modules.items()}
        for module in (node for node in nodes if not node.parent):
            test_files = self.tests_that_load(region.files[module.file])
            positions_by_id[module.id] += [
                position for file in test_files for position in positions_by_file.get(file, ())
            ]
        return positions_by_id


def is_block(node: Node) -> bool:
    """Returns whether a node is a test, or a group of tests, that is written as a callback."""
    return node.kind in (TEST_BLOCK, TEST_GROUP)
