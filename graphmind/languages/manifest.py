"""Holds the summary of one manifest or build file: its package, dependencies, commands and entry points."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphmind.languages.manifest_formats import table_at
from graphmind.render.untrusted import one_line

DependencyScope = Literal["runtime", "optional", "dev"]

# Only versions and names that match these patterns are shown. This keeps out URLs, which may hold a password.
_VERSION = re.compile(r"[\w.*+^~<>=!|,()\[\] -]{1,60}")
_NAME = re.compile(r"@?\w[\w.+/:-]{0,150}")
# A command's purpose, such as `test`, is guessed from the name of its script.
_SCRIPT_NAMES_BY_PURPOSE = {
    "test": "test|tests|check|spec|unittest|unit|pytest|phpunit|e2e|coverage",
    "build": "build|all|compile|dist|bundle",
    "run": "start|dev|run|serve",
    "lint": "lint|typecheck|type-check|fmt|format|vet|mypy|phpstan",
    "install": "install|setup|bootstrap",
}
PURPOSES = (*_SCRIPT_NAMES_BY_PURPOSE, "other")


class Dependency(NamedTuple):
    name: str
    version: str
    scope: DependencyScope


class Command(NamedTuple):
    purpose: str
    command: str
    path: str  # This is the file that the command was found in.


class EntryPoint(NamedTuple):
    name: str
    target: str  # This is a file, or a symbol as the manifest writes it.


@dataclass
class ManifestSummary:
    """Collects what one manifest says. The methods take raw values from the file, and ignore any of a wrong type."""

    path: str
    ecosystem: str
    files: Collection[str] = field(repr=False)  # These are the paths of all files in the workspace.
    name: str = ""
    version: str = ""
    description: str = ""
    dependencies: dict[str, Dependency] = field(default_factory=dict)
    members: list[str] = field(default_factory=list)  # These are the subprojects that the manifest lists.
    commands: list[Command] = field(default_factory=list)
    entry_points: list[EntryPoint] = field(default_factory=list)
    problem: str = ""  # This says why the file could not be read, or is empty.

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def declares_package(self) -> bool:
        """Says whether the file declares a package, dependencies or subprojects, as opposed to only commands.

        A file that could not be read is assumed to declare a package.
        """
        return bool(self.name or self.dependencies or self.members or self.problem)

    def find_file(self, name: str) -> str | None:
        """Returns the workspace path of a file named relative to the manifest, or None if there is no such file."""
        path = posixpath.normpath(posixpath.join(self.folder, name))
        return path if path in self.files else None

    def set_package_info(self, name: object = "", version: object = "", description: object = "") -> None:
        """Sets the package's name, version and description. A value that is already set is not replaced."""
        self.name = self.name or _short_text(name, 100)
        self.version = self.version or _safe_version(version)
        self.description = self.description or _short_text(description, 300)

    def add_dependency(self, name: object, version: object = "", scope: DependencyScope = "runtime") -> None:
        if isinstance(name, str) and _NAME.fullmatch(name := name.strip()) and "//" not in name:
            self.dependencies.setdefault(name, Dependency(name, _safe_version(version), scope))

    def add_dependencies(self, versions: object, scope: DependencyScope = "runtime") -> None:
        """Adds dependencies from a table that maps each name to a version, or to a table with a version."""
        for name, version in table_at(versions).items():
            optional = scope == "runtime" and table_at(version).get("optional")
            self.add_dependency(name, table_at(version).get("version", version), "optional" if optional else scope)

    def add_command(self, purpose: str, *words: str, then: tuple[str, ...] = ()) -> None:
        """Adds a command that runs in the manifest's folder. `then` is a second command, to run if the first passes."""
        command = " && ".join(shlex.join(step) for step in (words, then) if step)
        if self.folder:
            command = f"cd {shlex.quote(escape_leading_dash(self.folder))} && {command}"
        self.commands.append(Command(purpose, command, self.path))

    def add_scripts(self, runner: str, names: Iterable[str]) -> None:
        """Adds a command for each named script. Only the name is shown, since a script's text may hold a secret."""
        for name in sorted(filter(_NAME.fullmatch, names), key=lambda name: not name.isalpha()):
            self.add_command(purpose_of(name), *runner.split(), name)

    def add_entry_point(self, name: object, target: object) -> None:
        if isinstance(target, str) and target:
            self.entry_points.append(
                EntryPoint(_short_text(name, 100), self.find_file(target) or _short_text(target, 200))
            )


def purpose_of(name: str) -> str:
    return next(
        (purpose for purpose, names in _SCRIPT_NAMES_BY_PURPOSE.items() if name.lower() in names.split("|")), "other"
    )


def escape_leading_dash(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _safe_version(value: object) -> str:
    return value.strip() if isinstance(value, str) and _VERSION.fullmatch(value) else ""


def _short_text(value: object, max_chars: int) -> str:
    """Returns a string as one short line, or "" for any other value. Invalid Unicode is replaced by `?`."""
    return one_line(value, max_chars).encode(errors="replace").decode() if isinstance(value, str) else ""


def first_match(pattern: str, text: str) -> str:
    """Returns the first group of the first match, or "".

    Some manifests, such as `build.gradle`, are programs. They are never run, so their values are found by pattern.
    """
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def without_comment_lines(text: str, marker: str) -> str:
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(marker))
