"""Which definitions are tests, and which ones run around them."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from graphmind.impact.region import Region, closure
from graphmind.impact.test_blocks import FAMILIES, GROUP, TEST, blocks_in
from graphmind.languages.toolchain import Test
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS

_PYTHON_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")

_GO_NAME = re.compile(r"(?:Test|Example|Fuzz)(?![a-z])")
TEST_MACRO = re.compile(r"(?:\w+_)?(?:TEST|SCENARIO)(?:_\w+)?\s*\(\s*(\"(?:[^\"\\]|\\.)*\")?")
_MARKS = {
    "java": re.compile(r"@(?:[\w.]+\.)?(?:\w*Test|TestFactory|TestTemplate|Theory|Property)\b"),
    "csharp": re.compile(r"[\[,]\s*(?:[\w.]+\.)?(?:\w*Fact|\w*Theory|Test|TestCase\w*|\w*TestMethod)\b"),
    "rust": re.compile(r"#\[\s*(?:[\w:]+::)?(?:\w*test|test_case|quickcheck)\b"),
    "php": re.compile(r"@test\b|#\[[\w\\]*Test\]"),
}
_HOOK_NAME = re.compile(
    r"(?:async|do)?_?(?:set_?up|tear_?down)\w*|pytest_\w+|load_tests|TestMain|Dispose|(?:Initialize|Dispose)Async",
    re.IGNORECASE,
)
_HOOK_MARK = re.compile(r"autouse\s*=\s*True|[@\[]\w*(?:Before|After|SetUp|TearDown|Initialize|Cleanup|Rule\b)")


class Suite:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._blocks: dict[int, list[Node]] = {}
        self._holders: dict[int, set[int]] = {}
        self._is_test: dict[int, bool] = {}

    def blocks(self, file: int) -> list[Node]:
        """They join the region's nodes."""
        if file not in self._blocks:
            row, module = self._region.files[file], self._region.modules.get(file)
            wanted = row.role == "test" and row.family in FAMILIES
            text = self._region.text(file, 1, row.lines) if wanted else ""
            self._blocks[file] = blocks_in(module, row.path, text) if module and text else []
            self._region.nodes.update({block.id: block for block in self._blocks[file]})
        return self._blocks[file]

    def is_test(self, node: Node) -> bool:
        """Whether it is written as a test. That of a mixin runs only in the classes that inherit it."""
        if node.kind not in ("function", "method"):
            return node.kind == TEST
        if (known := self._is_test.get(node.id)) is None:
            known = self._is_test[node.id] = self._looks_like_test(node)
        return known

    def _looks_like_test(self, node: Node) -> bool:
        file = self._region.files[node.file]
        if file.role != "test" and file.family != "rust":
            return False
        if file.family == "go":
            return bool(_GO_NAME.match(node.name)) and node.name != "TestMain" and file.path.endswith("_test.go")
        if file.family == "c" and TEST_MACRO.match(node.signature):
            return True
        if (mark := _MARKS.get(file.family)) and mark.search(self.marks(node)):
            return True
        if file.family in ("rust", "typescript") or not node.name.startswith(("test", "Test")):
            return False
        parent = self._region.nodes.get(node.parent)
        if file.family == "python":
            is_fixture = node.line_start < node.line and "fixture" in self.marks(node).replace("usefixtures", "")
            return node.name[0] == "t" and not is_fixture and parent is not None and parent.kind in ("module", "class")
        return "private " not in node.signature and (node.kind == "method" or file.family not in _MARKS)

    def holds_tests(self, node: Node) -> bool:
        """Whether it is a class of tests, which its runner finds."""
        if node.kind not in CLASS_KINDS or self._region.files[node.file].role != "test":
            return False
        if node.file not in self._holders:
            self._holders[node.file] = {it.parent for it in self._region.by_file[node.file] if self.is_test(it)}
        lineage = (self._region.nodes[id_] for id_ in self._region.ancestors(node.id))
        return node.id in self._holders[node.file] or any("Test" in it.signature for it in lineage)

    def has_known_tests(self, file: int) -> bool:
        return any(map(self.is_test, (*self.blocks(file), *self._region.by_file[file])))

    def marks(self, node: Node) -> str:
        """Its decorators, annotations or attributes, and the comment above it."""
        lines, first = self._region.lines(node.file), node.line_start
        if self._region.files[node.file].family in ("rust", "php"):
            while 1 < first <= len(lines) and lines[first - 2].lstrip().startswith(("#[", "/", "*")):
                first -= 1
        return (
            self._region.text(node.file, first, node.line - 1)
            + self._region.text(node.file, node.line, node.line)[: node.col]
        )

    def is_hook(self, node: Node) -> bool:
        """Whether the runner calls it for every test of the class or file that holds it."""
        in_tests = self._region.files[node.file].role == "test"
        return in_tests and bool(_HOOK_NAME.fullmatch(node.name) or _HOOK_MARK.search(self.marks(node)))

    def tests_near(self, nodes: Iterable[Node]) -> list[Test]:
        """At least every test that one of these is, holds or runs before."""
        region, files = self._region, set()
        for node in nodes:
            if region.files[node.file].role == "test" or self.is_test(node):
                files.add(node.file)
            if not node.parent:
                files.update(self.governed(region.files[node.file]))
        region.load(files)
        classes = [node.id for file in files for node in region.by_file[file] if node.kind in CLASS_KINDS]
        heirs = closure(region.heirs, classes)
        region.load_around(closure(region.bases, heirs))
        files.update(region.nodes[id_].file for id_ in heirs)
        members = defaultdict(list)
        for file in {*files, *(region.nodes[id_].file for id_ in closure(region.bases, heirs))}:
            for node in (*region.by_file[file], *self.blocks(file)):
                if self.is_test(node):
                    members[node.parent].append(node)
        tests = []
        region.load_around(members)
        for id_ in {*heirs, *(id_ for id_ in members if region.nodes[id_].file in files)}:
            if (scope := region.nodes[id_]).kind not in CLASS_KINDS:
                tests += [Test(node, scope) for node in members[id_]] if self._runs(scope) else []
            elif inherited := {it.name: it for base in region.ancestors(id_)[::-1] for it in members.get(base, ())}:
                tests += [Test(node, scope) for node in inherited.values()] if self._runs(scope) else []
        return tests

    def _runs(self, scope: Node) -> bool:
        region = self._region
        if region.files[scope.file].family != "python":
            return not re.search(r"\b(?:abstract|interface|trait) ", scope.signature)
        if scope.kind != "class":
            return bool(_PYTHON_FILE.search(region.files[scope.file].path))
        lineage = (region.nodes[id_].signature.partition("(")[2] for id_ in region.ancestors(scope.id))
        is_case = scope.name.startswith("Test") or any("TestCase" in bases for bases in lineage)
        return is_case and (parent := region.nodes[scope.parent]).kind in ("module", "class") and self._runs(parent)

    def governed(self, file: File) -> list[int]:
        """The other test files that the runner loads this one for."""
        folder, name = posixpath.split(file.path)
        if name != "conftest.py" and file.family != "go":
            return []
        files, folders = self._region.files, self._region.folders
        inside = (
            [folder] if file.family == "go" else [it for it in folders if f"{it}/".startswith(folder and f"{folder}/")]
        )
        tests = (files[id_] for path in inside for id_ in folders[path])
        return [test.file for test in tests if test.role == "test" and test.family == file.family]

    def runners(self, tests: list[Test], nodes: Iterable[Node]) -> dict[int, list[int]]:
        """For each definition, the positions of the tests that run it without calling it."""
        region, by_scope = self._region, defaultdict(list)
        found: dict[int, list[int]] = defaultdict(list)
        for position, test in enumerate(tests):
            found[test.node.id].append(position)
            by_scope[test.scope.id].append(position)
        for id_, positions in by_scope.items():
            module = region.modules[region.nodes[id_].file].id
            while id_ != module and id_ in region.nodes:
                found[id_] += positions
                id_ = region.nodes[id_].parent
            found[module] += positions
        modules = [node for node in nodes if not node.parent]
        own = {file: list(found.get(module.id, ())) for file, module in region.modules.items()}
        for node in modules:
            found[node.id] += [it for file in self.governed(region.files[node.file]) for it in own.get(file, ())]
        return found


def is_block(node: Node) -> bool:
    return node.kind in (TEST, GROUP)
