"""Turns the paths, globs and lists that a user names into the `Scope` of a search."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from graphmind.base.errors import UsageError
from graphmind.base.text import decode, open_regular
from graphmind.index.walk import walk
from graphmind.search.external_sources import FetchResult
from graphmind.search.filters import PathTest, folders_above, glob_test
from graphmind.search.hits import Document, Scope
from graphmind.store.graph import Graph
from graphmind.store.schema import File

# Files outside the index, and lists of paths or patterns, are read into memory whole, so their sizes are limited.
MAX_FILE_BYTES = 2**30
MAX_LIST_BYTES = 16 * 2**20

_WILDCARD = re.compile(r"[*?\[{]")


class Sources:
    """Collects the files, folders and texts to search. Unreadable ones are listed in `errors`, and skipped."""

    def __init__(
        self, root: Path, locate: Callable[[str], str], stdin: Callable[[], bytes] | None, *, shell_globs: bool = False
    ) -> None:
        """`locate` turns a path as the user typed it into a path relative to `root`, or an absolute one outside `root`.

        With `shell_globs`, a glob is expanded as in a shell: it starts from the root, and ignore rules do not apply.
        """
        self._root, self._locate, self._stdin, self._shell_globs = root, locate, stdin, shell_globs
        self.files: dict[str, bool] = {}  # A value is true if the file was named directly, rather than by a glob.
        # Each folder is paired with the test of its glob, or with None if all of the folder is searched.
        self._folders: list[tuple[str, PathTest | None]] = []
        self._texts: dict[str, Document] = {}
        self.errors: list[str] = []

    def add(self, argument: str, *, from_list: bool = False) -> None:
        """Add the sources that one argument names. A path that exists is always taken literally.

        The argument is a file, a folder, a glob, a comma-separated list, `-` for the text on stdin, `@file` for the
        paths listed in a file, or `@-` for the paths listed on stdin.
        """
        if argument == "-":
            self.add_text("stdin", FetchResult(self.read("-")))
            return
        path = self._locate(argument)
        if os.path.isdir(self._root / path):
            self._folders.append((path, None))
        elif os.path.isfile(self._root / path):
            self.files[path] = True
        elif argument.startswith("@") and not from_list:
            lines = [line.strip().strip('"') for line in self.read(argument[1:]).splitlines()]
            paths = [line for line in lines if line and not line.startswith("#")]
            if not paths:
                self.errors.append(f"{argument}: the list names no file")
            for line in paths:
                self.add(line, from_list=True)
        elif len(parts := re.split(r",(?![^{]*\})", argument)) > 1:
            for part in filter(None, map(str.strip, parts)):
                self.add(part, from_list=from_list)
        elif wildcard := _WILDCARD.search(argument := argument.replace("\\", "/")):
            folder_end = argument.rfind("/", 0, wildcard.start()) + 1
            folder, test = (
                self._locate(argument[:folder_end]),
                glob_test(argument[folder_end:], anchored="/" in argument),
            )
            if not os.path.isdir(self._root / folder):
                self.errors.append(f"{argument[:folder_end][:200]}: no such folder")
            elif self._shell_globs:
                self._expand(self._root / folder, argument[folder_end:])
            else:
                # As in a shell, a folder that matches is searched whole.
                self._folders.append((folder, lambda path: any(map(test, (path, *folders_above(path))))))
        else:
            reason = "not a regular file" if os.path.exists(self._root / path) else "no such file or folder"
            self.errors.append(f"{argument[:200]}: {reason}")

    def add_file(self, argument: str) -> None:
        """Add one file. The path is never read as a glob or a list, even if the file is missing."""
        if os.path.isfile(self._root / (path := self._locate(argument))):
            self.files[path] = True
        else:
            self.errors.append(f"{argument[:200]}: no such file")

    def _expand(self, folder: Path, pattern: str) -> None:
        from wcmatch import glob

        for match in sorted(glob.iglob(pattern, root_dir=folder, flags=glob.GLOBSTAR | glob.BRACE)):
            # A symbolic link to a place that the caller may not read is skipped without a message.
            with suppress(UsageError):
                if os.path.isfile(self._root / (path := self._locate(str(folder / match)))):
                    self.files.setdefault(path, False)
                elif os.path.isdir(self._root / path) and "**" not in pattern:
                    self._folders.append((path, None))

    def read(self, argument: str) -> str:
        """Return the text of a list or pattern file, or of stdin for `-`."""
        if argument == "-":
            if self._stdin is None:
                raise UsageError("there is no stdin to read here")
            return decode(self._stdin())
        try:
            return _read(os.path.join(self._root, self._locate(argument)), MAX_LIST_BYTES)
        except OSError as error:
            raise UsageError(f"{argument[:200]}: {error.strerror}") from None

    def add_text(self, name: str, fetched: FetchResult) -> None:
        if fetched.failure:
            self.errors.append(f"{name}: {fetched.failure}")
        if fetched.text or not fetched.failure:
            self._texts.setdefault(name, Document(name, lambda: fetched.text, on_disk=False))

    @property
    def is_empty(self) -> bool:
        return not (self.files or self._folders or self._texts)

    @property
    def places(self) -> list[str]:
        """The paths of the files and folders to search. A path is absolute only if it is outside the workspace."""
        return [*self.files, *(folder for folder, _ in self._folders)]

    @property
    def uses_index(self) -> bool:
        return not all(map(os.path.isabs, self.places))

    def scope(self, graph: Graph | None, test: PathTest | None, *, hidden: bool, ignore: bool) -> Scope:
        """Build the scope. A file that was named directly is searched even if the filters exclude it."""
        indexed = graph.catalog.by_path if graph else {}
        files = dict.fromkeys(path for path, named in self.files.items() if named or test is None or test(path))
        unindexed = dict.fromkeys(path for path in files if path not in indexed or not indexed[path].searchable)
        prefixes = [
            (folder.rstrip("/") + "/" if folder else "", matches_glob) for folder, matches_glob in self._folders
        ]
        for prefix, matches_glob in prefixes:
            is_indexed = not prefix or any(path.startswith(prefix) for path in indexed)
            if graph is not None and is_indexed and ignore and not hidden:
                continue
            # Filters test paths relative to the workspace, or to the folder if it lies outside the workspace.
            start = "" if os.path.isabs(prefix) else prefix
            for path in self._walk(prefix, hidden=hidden, ignore=ignore):
                is_wanted = (matches_glob is None or matches_glob(path)) and (test is None or test(start + path))
                if is_wanted and prefix + path not in indexed:
                    unindexed[prefix + path] = None

        def admits(file: File) -> bool:
            if file.path in files:
                return True
            for prefix, matches_glob in prefixes:
                if file.path.startswith(prefix) and (matches_glob is None or matches_glob(file.path[len(prefix) :])):
                    return test is None or test(file.path)
            return False

        unindexed_documents = [Document(path, partial(self._read_unindexed, path)) for path in unindexed]
        admits_all = ("", None) in prefixes and test is None
        return Scope(
            None if admits_all else admits,
            [*unindexed_documents, *self._texts.values()],
            graph is not None,
            self.errors,
        )

    def _walk(self, prefix: str, *, hidden: bool, ignore: bool) -> Iterable[str]:
        walked = walk(
            self._root / prefix, hidden=hidden, ignore=ignore, within=bool(prefix) and not os.path.isabs(prefix)
        )
        self.errors += [f"{prefix}{path}: {reason.removeprefix(path + ': ')}" for path, reason in walked.problems]
        return sorted(path for path in walked.stamps if not {".git", ".graphmind"} & set(path.split("/")))

    def _read_unindexed(self, path: str) -> str:
        failure = ""
        try:
            text = _read(os.path.join(self._root, path), MAX_FILE_BYTES, read_binary=False)
        except OSError as error:
            text, failure = "", f"{path}: {error.strerror}"
        if "\0" in text:
            # A binary file is worth a message only if the user named it.
            text, failure = "", f"{path}: a binary file" if self.files.get(path) else ""
        if failure and failure not in self.errors:
            self.errors.append(failure)
        return text


def _read(path: str, limit: int, *, read_binary: bool = True) -> str:
    """Read a file as text. Unless `read_binary` is set, only the start of a binary file is read."""
    with open_regular(path) as file:
        start = file.read(1024) or b""
        if not read_binary and "\0" in (text := decode(start)):
            return text
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(0, f"larger than {limit >> 20} MB")
        return decode(start + (file.read(limit) or b""))


def globs_of(globs: Sequence[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """Merge the three glob options into one list, in which `!` marks an exclusion."""
    return [*include, *globs, *("!" + glob.removeprefix("!") for glob in exclude)]
