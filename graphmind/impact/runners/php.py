"""Test commands for PHP: PHPUnit and Pest."""

from __future__ import annotations

import posixpath
import re

from graphmind.impact.runners.base import (
    Command,
    Runner,
    Selection,
    Toolchain,
    as_argument,
    entry,
    join,
    relative,
    unique,
)
from graphmind.impact.suite import Test
from graphmind.store.schema import File

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_ABSTRACT = re.compile(r"^abstract class ", re.MULTILINE)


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
        """Older versions pass over every path but the first in silence, so they get a folder and a filter."""
        groups: dict[str, list[str]] = {}
        for path in selection:
            # A folder is searched only for files of this ending, and the project's own would take in `vendor`.
            top = relative(path, runner.folder).partition("/")[0]
            groups.setdefault(top if path.endswith("Test.php") else path, []).append(path)
        commands = []
        for paths in groups.values():
            names = []
            for path in paths:
                class_ = re.escape(posixpath.basename(path).removesuffix(".php"))
                names += [f"{test.scope.name}::{test.node.name}" for test in selection[path]] or [f"{class_}(?=::)"]
            is_one_file = len(paths) == 1 and not selection[paths[0]]
            filter_ = [] if is_one_file else ["--filter", rf"/\b({'|'.join(unique(names))})\b/"]
            place = as_argument(posixpath.commonpath(paths), runner.folder)
            commands.append(Command(runner.folder, [self._program(runner), *filter_, place]))
        return commands

    def run_all(self, runner: Runner) -> list[Command]:
        if not self.project.names(runner.folder).isdisjoint(_SETTINGS):
            return [Command(runner.folder, [self._program(runner)])]
        return self.run_selected(runner, dict.fromkeys(self.suites[runner], ()))

    def _required(self, home: str, package: str) -> str:
        """The versions of a package that the project accepts, if it needs it."""
        folder = self.project.nearest(posixpath.join(home, "composer.json"), "composer.json") or ""
        manifest = self.project.table(folder, "composer.json")
        return str(entry(manifest, "require-dev", package) or entry(manifest, "require", package) or "")

    def _program(self, runner: Runner) -> str:
        folder = self.project.nearest(posixpath.join(runner.folder, "vendor"), "vendor")
        path = posixpath.join(folder or "", "vendor/bin", runner.name)
        return relative(path, runner.folder) if self.project.exists(path) else runner.name
