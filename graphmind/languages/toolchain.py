"""Defines `Toolchain`, which builds a language's test commands for `impact`, and `Project`, its view of the files.

Each `languages/<language>/runners.py` subclasses `Toolchain`. `impact/project.py` implements `Project`.
"""

from __future__ import annotations

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from graphmind.store.schema import File, Node

# This is the node kind of a test that is written as a call with a block, such as `it "works" do`.
TEST_BLOCK = "test"

MATCH_NOTHING = re.compile(r"(?!)")
_TEST_FILE_NAME = re.compile(
    r"(?:^|/)(?:test_(?!helper|util)[^/]*|tests/\w+\.rs|(?:[^/]*[._-])?(?:test|spec)s?\.\w+|\w+(?:Test|Spec)s?\.\w+)$"
)
# This matches a word that needs no shell quoting. `shlex.quote` alone would also quote non-ASCII letters and a `#`
# inside a word. In `pytest $(...)`, the shell would then pass the quotes on as part of the argument.
_PLAIN_WORD = re.compile(r"(?!#)[\w@%+=:,./#-]+")


class Test(NamedTuple):
    """Pairs a test function with the class or module in which it runs."""

    node: Node
    scope: Node  # This is the class that declares or inherits the test. Outside a class, it is the test's parent.


# This maps each test file to the tests to run in it. An empty list means the whole file.
Selection = Mapping[str, Sequence[Test]]


class Runner(NamedTuple):
    """Describes a test program with its settings. Test files that have the same runner can be run by one command."""

    name: str
    folder: str  # This is the working directory. The workspace's root is "".
    options: tuple[str, ...] = ()  # These are extra arguments that the runner's files need, such as build tags.


class Command(NamedTuple):
    folder: str
    words: Sequence[str]


class NoRunnerError(Exception):
    """The project has tests, but no command for them can be worked out. The message says what is missing."""


class Project(Protocol):
    """Gives a toolchain its view of the workspace. Where a method takes `parts`, they are joined into one path."""

    files: Mapping[str, File]  # These are the indexed files, by path.

    def names(self, folder: str) -> frozenset[str]:
        """Returns the names of the files and subfolders in a folder, including hidden ones."""

    def exists(self, *parts: str) -> bool: ...

    def text(self, *parts: str) -> str:
        """Returns a file's text, or "" if the file is missing."""

    def manifest(self, *parts: str) -> Mapping[str, Any]:
        """Returns a parsed manifest, or an empty mapping if the file is missing or malformed."""

    def nearest(self, path: str, *names: str) -> str | None:
        """Returns the nearest folder above a path that contains a file with one of the names, or None."""

    def path_of(self, node: Node) -> str: ...

    def classes(self, path: str) -> list[Node]:
        """Returns a file's classes in source order, without the nested ones."""

    def decorators(self, node: Node) -> str:
        """Returns a definition's source up to its name. Unlike `Node.decorators`, this includes decorator arguments."""

    def source_line(self, node: Node) -> str:
        """Returns the line on which a definition is named."""

    def has_tests(self, file: File) -> bool:
        """Says whether the graph has a test that runs in a file. Tests that a class inherits count too."""

    def is_imported(self, file: File) -> bool: ...


class Toolchain(ABC):
    """Builds the test commands of one language family. A command may run extra tests, but never omits any."""

    # These are the values of `File.family` that the toolchain handles.
    families: ClassVar[tuple[str, ...]]
    # In a project of several languages, the commands of a toolchain with a lower number come first.
    order: ClassVar[int] = 50
    # This matches the files that affect every test of this language: manifests, and code that the runner loads.
    configuration: ClassVar[re.Pattern[str]] = MATCH_NOTHING
    # This matches test code that runs the program through a process or a URL, which the call graph cannot follow.
    black_box: ClassVar[re.Pattern[str]] = MATCH_NOTHING
    # This matches code that generates tests, which then have no definitions to select.
    test_generator: ClassVar[re.Pattern[str]] = MATCH_NOTHING
    # This matches the paths that a test run leaves behind.
    run_output: ClassVar[re.Pattern[str]] = MATCH_NOTHING
    # A script whose path has one of these endings runs when a package is built, and not when it is tested.
    packaging_scripts: ClassVar[tuple[str, ...]] = ()
    # A module with one of these names is imported by the name of its folder.
    folder_modules: ClassVar[tuple[str, ...]] = ("index", "mod", "lib", "main")

    def __init__(self, project: Project) -> None:
        self.project = project

    @abstractmethod
    def is_test_file(self, file: File) -> bool:
        """Says whether the runner finds tests in a file, even if the graph has no tests for that file."""

    @abstractmethod
    def runner(self, path: str) -> Runner | None:
        """Returns the runner of a test file, or None if the file cannot run on this machine."""

    @abstractmethod
    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        """Returns the commands that run the selected tests, all of which have this runner."""

    @abstractmethod
    def run_all(self, runner: Runner) -> list[Command]:
        """Returns the commands that run a runner's whole suite."""

    def identify(self, test: Test) -> tuple[str, str]:
        """Returns the name of a test's runner, and the shell-quoted arguments that run only that test."""
        return "", quote(f"{self.path_of(test)}:{test.node.line}")

    def identify_file(self, path: str) -> str:
        """Returns the shell-quoted arguments that run a whole file."""
        return quote(as_argument(path))

    def is_selectable(self, test: Test) -> bool:
        """Says whether the runner can reliably select a test by the name that the test has in the source."""
        return False

    def is_configuration(self, path: str) -> bool:
        return bool(self.configuration.search(path))

    def runs_examples_in_docs(self) -> bool:
        """Says whether the project is set up to run the examples in its documents as tests."""
        return False

    def mentions_file(self, name: str, source: str) -> bool:
        """Says whether source code refers to a file by name."""
        return f'{name}"' in source or f"{name}'" in source

    def run_extra_checks(self, sources: Collection[str], selected: Collection[str], *, whole: bool) -> list[Command]:
        """Returns extra commands, such as doctests, that check the affected source files.

        `selected` holds the test files that are already being run. `whole` says that every suite of the language is
        being run.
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
        """Maps each runner of the project to its test files."""
        suites: dict[Runner, list[str]] = {}
        for path in self.test_files:
            if runner := self.runner(path):
                suites.setdefault(runner, []).append(path)
        return suites

    def run_files(self, runner: Runner, paths: Iterable[str]) -> list[Command]:
        """Returns the commands that run every test in some files."""
        return self.run_selected(runner, dict.fromkeys(paths, ()))

    def path_of(self, test: Test) -> str:
        return self.project.path_of(test.scope)

    def class_names(self, path: str) -> list[str]:
        """Returns the names of a file's classes. If none is known, the file is assumed to be named after its class."""
        return [node.name for node in self.project.classes(path)] or [posixpath.basename(path).partition(".")[0]]


def has_test_file_name(path: str) -> bool:
    """Says whether a file has the name of a test file, such as `test_cart.py`. Test helpers do not count."""
    return bool(_TEST_FILE_NAME.search(path))


def folders_above(path: str) -> Iterator[str]:
    """Yields the folders that hold a path, from the innermost up to the workspace's root."""
    while path:
        path = posixpath.dirname(path)
        yield path


def folder_and_ancestors(folder: str) -> Iterator[str]:
    """Yields a folder itself, and then the folders that hold it."""
    yield folder
    yield from folders_above(folder)


def relative_path(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def as_argument(path: str, folder: str = "") -> str:
    """Returns a path relative to a folder, written so that no program takes it for an option."""
    path = relative_path(path, folder)
    return f"./{path}" if path.startswith(("-", "@")) else path


def selected_tests(selection: Selection) -> list[Test]:
    """Returns all selected tests as one list, for a runner that applies a single name filter to all files.

    If any file must run in full, the list is empty, because a filter would leave out some of that file's tests.
    """
    if not all(selection.values()):
        return []
    return [test for tests in selection.values() for test in tests]


def unique(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))


def quote(word: str) -> str:
    return word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word)


def shell_join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))
