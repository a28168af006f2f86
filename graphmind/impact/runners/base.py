"""The interface between `impact` and the test runners of one language."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import msgspec

from graphmind.impact.region import Region
from graphmind.impact.suite import Suite, Test
from graphmind.render.source_lines import read_text
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS

# The tests to run in each file. With none, the file is run whole.
Selection = Mapping[str, Sequence[Test]]

NEVER = re.compile(r"(?!)")
# `shlex.quote` also quotes letters beyond ASCII and a `#` inside a word, and `pytest $(...)` would keep those quotes.
_PLAIN_WORD = re.compile(r"(?!#)[\w@%+=:,./#-]+")


class Runner(NamedTuple):
    """Test files that have the same runner can be run by one command."""

    name: str
    folder: str  # Where it is started. The workspace itself is "".
    options: tuple[str, ...] = ()  # What these files need and others do not, such as build tags.


class Command(NamedTuple):
    folder: str
    words: Sequence[str]


class NoRunnerError(Exception):
    """There are tests, but how the project runs them is not known. The message says what is missing."""


class Project:
    """The workspace's files. They are read from disk, since the index leaves out hidden ones."""

    def __init__(self, region: Region, suite: Suite) -> None:
        self.region, self.suite = region, suite
        self.files = region.graph.catalog.by_path
        self._texts: dict[str, str] = {}
        self._names: dict[str, frozenset[str]] = {}
        self._tables: dict[str, dict[str, Any]] = {}

    def names(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            try:
                self._names[folder] = frozenset(os.listdir(self.region.graph.root / folder))
            except OSError:
                self._names[folder] = frozenset()
        return self._names[folder]

    def exists(self, *parts: str) -> bool:
        folder, name = posixpath.split(posixpath.join(*parts))
        return name in self.names(folder)

    def text(self, *parts: str) -> str:
        """Empty for a file that is missing."""
        path = posixpath.join(*parts)
        if path not in self._texts:
            self._texts[path] = read_text(self.region.graph.root, path) if self.exists(path) else ""
        return self._texts[path]

    def table(self, *parts: str) -> dict[str, Any]:
        """A TOML or JSON file. One that cannot be read is empty here: the runner will say what is wrong with it."""
        path = posixpath.join(*parts)
        if path not in self._tables:
            try:
                text = self.text(path)
                self._tables[path] = (
                    tomllib.loads(text) if path.endswith(".toml") else msgspec.json.decode(text, type=dict)
                )
            except (tomllib.TOMLDecodeError, msgspec.MsgspecError):
                self._tables[path] = {}
        return self._tables[path]

    def nearest(self, path: str, *names: str) -> str | None:
        """The innermost folder above a path that holds one of these."""
        return next((folder for folder in folders_above(path) if not self.names(folder).isdisjoint(names)), None)

    def classes(self, path: str) -> list[Node]:
        """Those of a file that lie in no other."""
        region, file = self.region, self.files[path].file
        region.load([file])
        classes = {node.id: node for node in region.by_file[file] if node.kind in CLASS_KINDS}
        return sorted((node for node in classes.values() if node.parent not in classes), key=region.place)


class Toolchain(ABC):
    """One language's runners. A command may run more than it is asked to, but never less."""

    families: ClassVar[tuple[str, ...]]
    # Files that bear on every test of this language, and on no other's: manifests, and code that the runner loads.
    configuration: ClassVar[re.Pattern[str]] = NEVER
    # What a test says when it runs the program from outside, as by a process or a URL, where no call leads.
    black_box: ClassVar[re.Pattern[str]] = NEVER

    def __init__(self, project: Project) -> None:
        self.project = project

    @abstractmethod
    def is_test_file(self, file: File) -> bool:
        """Whether the runner finds tests in it, even if the graph knows none."""

    @abstractmethod
    def runner(self, path: str) -> Runner | None:
        """None for a test file that cannot run on this machine."""

    @abstractmethod
    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]: ...

    @abstractmethod
    def run_all(self, runner: Runner) -> list[Command]: ...

    def identify(self, test: Test) -> tuple[str, str]:
        """Its runner's name, and the arguments that make the runner run it alone, quoted for a shell."""
        return "", quote(f"{self.path_of(test)}:{test.node.line}")

    def identify_file(self, path: str) -> str:
        """The arguments that make the runner run a file whole."""
        return quote(as_argument(path))

    def is_selectable(self, test: Test) -> bool:
        """Whether the runner surely knows a test by the name that it is written with."""
        return False

    def is_configuration(self, path: str) -> bool:
        return bool(self.configuration.search(path))

    def run_besides(self, sources: Collection[str], selected: Collection[str], *, whole: bool) -> list[Command]:
        """What else checks these reached source files, beside the selected test files, as doctests do.

        `whole` says that every suite of the language is run.
        """
        return []

    def code_files(self) -> list[File]:
        return [file for file in self.project.files.values() if file.family in self.families]

    @cached_property
    def test_files(self) -> dict[str, File]:
        files = sorted(self.code_files(), key=lambda file: file.path)
        return {file.path: file for file in files if file.role != "vendored" and self.is_test_file(file)}

    @cached_property
    def suites(self) -> dict[Runner, list[str]]:
        """Every runner of the project, with its test files."""
        found: dict[Runner, list[str]] = {}
        for path in self.test_files:
            if runner := self.runner(path):
                found.setdefault(runner, []).append(path)
        return found

    def path_of(self, test: Test) -> str:
        return self.project.region.files[test.scope.file].path


def folders_above(path: str) -> Iterator[str]:
    """The innermost first, and last the workspace."""
    while path:
        path = posixpath.dirname(path)
        yield path


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def as_argument(path: str, folder: str = "") -> str:
    """A path as seen from a folder, which no program takes for an option."""
    path = relative(path, folder)
    return f"./{path}" if path.startswith(("-", "@")) else path


def selected_tests(selection: Selection) -> list[Test]:
    """For a runner whose one filter holds for all files: none, if any file must be run whole."""
    return [test for tests in selection.values() for test in tests] if all(selection.values()) else []


def entry(table: object, *keys: str) -> Any:
    """A value deep in a manifest, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def unique(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


def quote(word: str) -> str:
    return word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word)


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))
