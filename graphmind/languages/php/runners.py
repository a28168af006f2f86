"""Builds the test commands for PHP, which go through PHPUnit or Pest."""

from __future__ import annotations

import posixpath
import re

from graphmind.languages.manifest_formats import value_at
from graphmind.languages.toolchain import (
    Command,
    Runner,
    Selection,
    Test,
    Toolchain,
    as_argument,
    relative_path,
    shell_join,
    unique,
)
from graphmind.store.schema import File

_PHPUNIT_CONFIG_FILES = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_ABSTRACT_CLASS = re.compile(r"^abstract class ", re.MULTILINE)


class Runners(Toolchain):
    families = ("php",)
    order = 8
    run_output = re.compile(r"(?:^|/)\.phpunit(?:\.result)?\.cache(?:/|$)")
    configuration = re.compile(
        r"(?:^|/)(?:composer\.(?:json|lock)|phpunit[\w.]*\.(?:xml|dist)|Pest\.php|bootstrap\.php"
        r"|(?:config|bootstrap|database|Providers)/.*\.php)$"
    )
    black_box = re.compile(
        r"""(?:this->|\b)(?:get|post|put|patch|delete)(?:Json)?\(\s*(?:["']/|route\()|->request\(|->artisan\("""
        r"|\b(?:shell_exec|proc_open)\(|new Process\("
    )

    def is_test_file(self, file: File) -> bool:
        return file.path.endswith("Test.php") and not _ABSTRACT_CLASS.search(self.project.text(file.path))

    def runner(self, path: str) -> Runner:
        root = self.project.nearest(path, *_PHPUNIT_CONFIG_FILES)
        if root is None:
            root = self.project.nearest(path, "composer.json") or ""
        return Runner("pest" if self._required_version(root, "pestphp/pest") else "phpunit", root)

    def identify(self, test: Test) -> tuple[str, str]:
        return "phpunit", shell_join([self.path_of(test), "--filter", rf"/::{test.node.name}\b/"])

    def is_selectable(self, test: Test) -> bool:
        # PHPUnit skips a test with `@depends` unless the tests that it depends on are run too.
        return "depends" not in test.node.decorators.lower()

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        """Returns the commands that run the selected tests.

        Each command has one path and a filter, because older versions of PHPUnit silently ignore every path but the
        first.
        """
        groups: dict[str, list[str]] = {}
        for path in selection:
            # PHPUnit searches a folder only for `*Test.php`. Files are grouped by their top folder, because
            # passing the project's root would make PHPUnit search `vendor` too.
            top_folder = relative_path(path, runner.folder).partition("/")[0]
            groups.setdefault(top_folder if path.endswith("Test.php") else path, []).append(path)
        commands = []
        for paths in groups.values():
            names = []
            for path in paths:
                class_ = re.escape(posixpath.basename(path).removesuffix(".php"))
                names += [f"{test.scope.name}::{test.node.name}" for test in selection[path]] or [f"{class_}(?=::)"]
            is_one_whole_file = len(paths) == 1 and not selection[paths[0]]
            filter_ = [] if is_one_whole_file else ["--filter", rf"/\b({'|'.join(unique(names))})\b/"]
            path_argument = as_argument(posixpath.commonpath(paths), runner.folder)
            commands.append(Command(runner.folder, [self._program(runner), *filter_, path_argument]))
        return commands

    def run_all(self, runner: Runner) -> list[Command]:
        if not self.project.names(runner.folder).isdisjoint(_PHPUNIT_CONFIG_FILES):
            return [Command(runner.folder, [self._program(runner)])]
        return self.run_files(runner, self.suites[runner])

    def _required_version(self, root: str, package: str) -> str:
        """Returns the project's version constraint for a package, or "" if it does not require the package."""
        folder = self.project.nearest(posixpath.join(root, "composer.json"), "composer.json") or ""
        manifest = self.project.manifest(folder, "composer.json")
        return str(value_at(manifest, "require-dev", package) or value_at(manifest, "require", package) or "")

    def _program(self, runner: Runner) -> str:
        folder = self.project.nearest(posixpath.join(runner.folder, "vendor"), "vendor")
        path = posixpath.join(folder or "", "vendor/bin", runner.name)
        return relative_path(path, runner.folder) if self.project.exists(path) else runner.name
