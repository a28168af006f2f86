"""Builds the test commands for C and C++, which go through CTest, Meson or Make.

Only the build system knows which program holds a test, and under what name the test is registered. So the commands
build the project, which recompiles only what changed, and then run all of its tests.
"""

from __future__ import annotations

import posixpath
import re

from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    folders_above,
    has_test_file_name,
    quote,
)
from graphmind.store.schema import File

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
# This matches a Catch2 or doctest macro, and captures the test's quoted title.
_TITLED_TEST = re.compile(r'(?:\w+_)?(?:TEST|SCENARIO)(?:_\w+)?\s*\(\s*"((?:[^"\\]|\\.)*)"')
_MAKE_TARGET = re.compile(r"^(check|test) *:", re.MULTILINE)


class Runners(Toolchain):
    families = ("c",)
    order = 9
    configuration = re.compile(r"(?:^|/)(?:CMakeLists\.txt|CMakePresets\.json|[^/]*\.cmake|meson\.build)$")

    def is_test_file(self, file: File) -> bool:
        is_test = file.role == "test" or "test" in posixpath.dirname(file.path).split("/")
        if not is_test or file.path.endswith(_HEADERS):
            return False
        return has_test_file_name(file.path) or bool(re.search(r"\bmain\(|TEST", self.project.text(file.path)))

    def runner(self, path: str) -> Runner:
        # The outermost build file is preferred, because it includes the build files below it.
        for folder in reversed(list(folders_above(path))):
            if self.project.exists(folder, "CMakeLists.txt"):
                return Runner("ctest", folder)
            if self.project.exists(folder, "meson.build"):
                return Runner("meson", folder)
            if target := _MAKE_TARGET.search(self.project.text(folder, "Makefile")):
                return Runner("make", folder, (target[1],))
        return Runner("", "")

    def identify(self, test: Test) -> tuple[str, str]:
        """Returns a test's framework, and the argument that selects the test in that framework."""
        node = test.node
        if macro := _TITLED_TEST.match(node.signature):
            title = re.sub(r"\\(.)", r"\1", macro[1])
            # Characters that Catch2 would read as a list, a tag or a wildcard are escaped.
            return "catch2", quote(re.sub(r'[\\,\[\]*"]|^[~-]', r"\\\g<0>", title))
        if node.signature.startswith(("TEST(", "TEST_F(", "TEST_P(", "TYPED_TEST")):
            is_parameterized = node.signature.startswith(("TEST_P", "TYPED"))
            pattern = f"*{node.label.replace('.', '*.')}*" if is_parameterized else node.label
            return "googletest", quote(f"--gtest_filter={pattern}")
        return super().identify(test)

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        return self.run_all(runner)

    def run_all(self, runner: Runner) -> list[Command]:
        folder = runner.folder
        if runner.name == "ctest":
            build = self._build_folder(folder, "CMakeCache.txt")
            steps = [] if build else [["cmake", "-S", ".", "-B", "build"]]
            steps.append(["cmake", "--build", build or "build"])
            steps.append(["ctest", "--test-dir", build or "build", "--output-on-failure", "--no-tests=error"])
        elif runner.name == "meson":
            build = self._build_folder(folder, "meson-info")
            steps = [] if build else [["meson", "setup", "build"]]
            steps.append(["meson", "test", "-C", build or "build"])
        elif runner.name == "make":
            steps = [["make", *runner.options]]
        else:
            raise NoRunnerError("no CMakeLists.txt, meson.build or Makefile says how to run the C and C++ tests")
        return [Command(folder, words) for words in steps]

    def _build_folder(self, folder: str, marker: str) -> str:
        """Finds a build folder that the user has already configured, by a marker file. Returns "" if none exists."""
        names = sorted(self.project.names(folder))
        inner = [f"build/{name}" for name in sorted(self.project.names(posixpath.join(folder, "build")))]
        return next((name for name in (*names, *inner) if self.project.exists(folder, name, marker)), "")
