"""What is learned from one manifest or build file."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from graphmind.render.untrusted import one_line

Scope = Literal["runtime", "optional", "dev"]

# A dependency may be given by an address instead, and an address may hold a password.
_VERSION = re.compile(r"[\w.*+^~<>=!|,()\[\] -]{1,60}")
_NAME = re.compile(r"@?\w[\w.+/:-]{0,150}")
_PURPOSES = {
    "test": "test|tests|check|spec|unittest|unit|pytest|phpunit|e2e|coverage",
    "build": "build|all|compile|dist|bundle",
    "run": "start|dev|run|serve",
    "lint": "lint|typecheck|type-check|fmt|format|vet|mypy|phpstan",
    "install": "install|setup|bootstrap",
}
PURPOSES = (*_PURPOSES, "other")


class Dependency(NamedTuple):
    name: str
    version: str
    scope: Scope


class Command(NamedTuple):
    purpose: str
    command: str
    path: str  # The file that supports it.


class Entry(NamedTuple):
    name: str
    target: str  # A file, or a symbol as the manifest writes it.


@dataclass
class Manifest:
    path: str
    ecosystem: str
    files: Collection[str] = field(repr=False)  # The workspace's.
    name: str = ""
    version: str = ""
    description: str = ""
    dependencies: dict[str, Dependency] = field(default_factory=dict)
    members: list[str] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    problem: str = ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def packages(self) -> bool:
        """Whether it declares a package or what one needs, rather than only commands. A malformed one may."""
        return bool(self.name or self.dependencies or self.members or self.problem)

    def beside(self, name: str) -> str | None:
        """The path of a file that is named from the manifest's folder, if there is one."""
        path = posixpath.normpath(posixpath.join(self.folder, name))
        return path if path in self.files else None

    def describe(self, name: object = "", version: object = "", description: object = "") -> None:
        self.name = self.name or _text(name, 100)
        self.version = self.version or _version(version)
        self.description = self.description or _text(description, 300)

    def need(self, name: object, version: object = "", scope: Scope = "runtime") -> None:
        if isinstance(name, str) and _NAME.fullmatch(name := name.strip()) and "//" not in name:
            self.dependencies.setdefault(name, Dependency(name, _version(version), scope))

    def need_all(self, versions: object, scope: Scope = "runtime") -> None:
        """From a table of names, each with a version or with a table that holds one."""
        for name, version in table(versions).items():
            optional = scope == "runtime" and table(version).get("optional")
            self.need(name, table(version).get("version", version), "optional" if optional else scope)

    def offer(self, purpose: str, *words: str, then: tuple[str, ...] = ()) -> None:
        command = " && ".join(shlex.join(step) for step in (words, then) if step)
        if self.folder:
            command = f"cd {shlex.quote(as_argument(self.folder))} && {command}"
        self.commands.append(Command(purpose, command, self.path))

    def offer_each(self, runner: str, names: Iterable[str]) -> None:
        """A script is shown by its name alone: what it runs may hold a secret."""
        for name in sorted(filter(_NAME.fullmatch, names), key=lambda it: not it.isalpha()):
            self.offer(purpose_of(name), *runner.split(), name)

    def enter(self, name: object, target: object) -> None:
        if isinstance(target, str) and target:
            self.entries.append(Entry(_text(name, 100), self.beside(target) or _text(target, 200)))


def purpose_of(name: str) -> str:
    return next((purpose for purpose, names in _PURPOSES.items() if name.lower() in names.split("|")), "other")


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _version(value: object) -> str:
    return value.strip() if isinstance(value, str) and _VERSION.fullmatch(value) else ""


def _text(value: object, most: int) -> str:
    """An escape in a manifest can spell half a character, which no output could hold."""
    return one_line(value, most).encode(errors="replace").decode() if isinstance(value, str) else ""


def table(value: object, *keys: str) -> Mapping[str, Any]:
    """What lies under some keys. A value of the wrong type is passed over, so that the rest still counts."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def strings(value: object) -> list[str]:
    if isinstance(value, str):
        return value.splitlines()
    return [each for each in value if isinstance(each, str)] if isinstance(value, list | tuple) else []
