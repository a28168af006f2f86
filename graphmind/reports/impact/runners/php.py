"""Test commands for PHP: PHPUnit and Pest."""

from __future__ import annotations

import posixpath
import re

from graphmind.reports.impact.runners.base import (
    Command,
    Runner,
    Selection,
    Toolchain,
    as_argument,
    entry,
    join,
    relative,
    selected_tests,
    unique,
)
from graphmind.reports.impact.suite import Test
from graphmind.store.schema import File

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_ABSTRACT = re.compile(r"^abstract class ", re.MULTILINE)
# Before these major versions, every path but the first is passed over in silence.
_TAKES_SEVERAL_PATHS = {"phpunit": ("phpunit/phpunit", 11), "pest": ("pestphp/pest", 3)}


class Php(Toolchain):
    families = ("php",)
    configuration = re.compile(
        r"(?:^|/)(?:composer\.(?:json|lock)|phpunit[\w.]*\.(?:xml|dist)|Pest\.php|bootstrap\.php"
        r"|(?:config|bootstrap|database|Providers)/.*\.php)$"
    )
    black_box = re.compile(
        r"""(?:this->|\b)(?:get|post|put|patch|delete)(?:Json)?\(\s*(?:["']/|route\()|->request\(|->artisan\("""
        r"|\b(?:shell_exec|proc_open)\(|new Process\("
    )

    def is_test_file(self, file: File) -> bool:
        return file.path.endswith("Test.php") and not _ABSTRACT.search(self.project.text(file.path))

    def runner(self, path: str) -> Runner:
        home = self.project.nearest(path, *_SETTINGS)
        if home is None:
            home = self.project.nearest(path, "composer.json") or ""
        return Runner("pest" if self._required(home, "pestphp/pest") else "phpunit", home)

    def identify(self, test: Test) -> tuple[str, str]:
        return "phpunit", join([self.path_of(test), "--filter", rf"/::{test.node.name}\b/"])

    def is_selectable(self, test: Test) -> bool:
        # A test is skipped unless those that it depends on are run too.
        return "depends" not in self.project.suite.marks(test.node).lower()

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        package, least = _TAKES_SEVERAL_PATHS[runner.name]
        versions = re.findall(r"(?<![\d.])\d+", self._required(runner.folder, package))
        is_recent = min(map(int, versions), default=0) >= least
        groups = [selection] if is_recent else [{path: tests} for path, tests in selection.items()]
        commands = []
        for group in groups:
            names = unique(test.node.name for test in selected_tests(group))
            filter_ = ["--filter", rf"/::({'|'.join(names)})\b/"] if names else []
            paths = [as_argument(path, runner.folder) for path in group]
            commands.append(Command(runner.folder, [self._program(runner), *filter_, *paths]))
        return commands

    def run_all(self, runner: Runner) -> list[Command]:
        if not self.project.names(runner.folder).isdisjoint(_SETTINGS):
            return [Command(runner.folder, [self._program(runner)])]
        common = posixpath.commonpath(self.suites[runner])
        return [Command(runner.folder, [self._program(runner), as_argument(common, runner.folder)])]

    def _required(self, home: str, package: str) -> str:
        """The versions of a package that the project accepts, if it needs it."""
        folder = self.project.nearest(posixpath.join(home, "composer.json"), "composer.json") or ""
        manifest = self.project.table(folder, "composer.json")
        return str(entry(manifest, "require-dev", package) or entry(manifest, "require", package) or "")

    def _program(self, runner: Runner) -> str:
        folder = self.project.nearest(posixpath.join(runner.folder, "vendor"), "vendor")
        path = posixpath.join(folder or "", "vendor/bin", runner.name)
        return relative(path, runner.folder) if self.project.exists(path) else runner.name
