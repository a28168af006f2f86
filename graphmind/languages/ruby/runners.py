"""Builds the test commands for Ruby, which go through RSpec, Rails or plain minitest."""

from __future__ import annotations

import posixpath
import re

from graphmind.languages.toolchain import (
    TEST_BLOCK,
    Command,
    Runner,
    Selection,
    Test,
    Toolchain,
    as_argument,
    quote,
    shell_join,
)
from graphmind.store.schema import File

RSPEC, RAILS, MINITEST = "rspec", "rails test", "minitest"

_TEST_FILE = re.compile(r"(?:_(?:spec|test)|(?:^|/)(?:test|spec)_(?!helper)[^/]*)\.rb$")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:spec|tests?)/")
# The `ruby` command runs only one script, so this script loads all the test files. It empties ARGV, because Minitest
# would read the file names as options.
_LOAD_FILES = "ARGV.shift(ARGV.size).each { |file| require File.expand_path(file) }"


class Runners(Toolchain):
    families = ("ruby",)
    order = 7
    packaging_scripts = (".gemspec",)
    configuration = re.compile(
        r"(?:^|/)(?:Gemfile(?:\.lock)?|[^/]*\.gemspec|\.rspec|Rakefile|(?:spec|rails|test)_helper\.rb"
        r"|(?:config|db|(?:spec|test)/(?:support|factories))/.*\.rb)$"
    )
    black_box = re.compile(
        r"""^\s*(?:get|post|put|patch|delete|visit)[ (][:"'\w]|\bOpen3\.|\bsystem\(|\bconstantize\b|\bconst_get\b"""
        r"|\b(?:create|build)[ (]:\w",
        re.MULTILINE,
    )

    def is_test_file(self, file: File) -> bool:
        return bool(_TEST_FILE.search(file.path))

    def runner(self, path: str) -> Runner:
        root = self.project.nearest(path, "Gemfile", ".rspec")
        if root is None:
            test_folder = _TEST_FOLDER.search(path)
            root = path[: test_folder.start()] if test_folder else ""
        is_minitest = re.search(r"[mM]initest|must_equal", self.project.text(path))
        if path.endswith("_spec.rb") and not is_minitest:
            return Runner(RSPEC, root)
        return Runner(RAILS if self.project.exists(root, "bin/rails") else MINITEST, root)

    def identify(self, test: Test) -> tuple[str, str]:
        path = self.path_of(test)
        if test.node.kind == TEST_BLOCK:
            return RSPEC if "spec" in path else RAILS, quote(f"{path}:{test.node.line}")
        return MINITEST, shell_join([path, "-n", f"{test.scope.qualified_name.replace('.', '::')}#{test.node.name}"])

    def is_selectable(self, test: Test) -> bool:
        """Returns whether a test can be run alone, by its line number.

        A test in a file with RSpec's `shared_examples` cannot, because a shared example runs as part of other groups.
        """
        return test.node.kind == TEST_BLOCK and "shared_examples" not in self.project.text(self.path_of(test))

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        arguments = []
        for path, tests in selection.items():
            lines = [str(test.node.line) for test in tests] if runner.name == RSPEC else []
            arguments.append(":".join([as_argument(path, runner.folder), *lines]))
        return [Command(runner.folder, [*self._program(runner), *arguments])]

    def run_all(self, runner: Runner) -> list[Command]:
        paths = self.suites[runner]
        default_folder = posixpath.join(runner.folder, "spec/" if runner.name == RSPEC else "test/")
        if runner.name != MINITEST and all(path.startswith(default_folder) for path in paths):
            # Rails leaves out its system tests unless it is given their folder.
            folders = ["test"] if runner.name == RAILS else []
            return [Command(runner.folder, [*self._program(runner), *folders])]
        return self.run_files(runner, paths)

    def _program(self, runner: Runner) -> list[str]:
        if runner.name == RAILS:
            return ["bin/rails", "test"]
        bundler = ["bundle", "exec"] if self.project.exists(runner.folder, "Gemfile") else []
        if runner.name == RSPEC:
            return [*bundler, "rspec"]
        # Some test files leave it to Rake to load the framework's automatic runner. Without that runner, they would
        # define their tests and run none.
        uses_test_unit = any("Test::Unit" in self.project.text(path) for path in self.suites.get(runner, ()))
        autorun = "-rtest/unit" if uses_test_unit else "-rminitest/autorun"
        return [*bundler, "ruby", "-Ilib", "-Itest", "-Ispec", autorun, "-e", _LOAD_FILES]
