"""From the places that a user names to the scope of a search."""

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
from graphmind.search.external_sources import Fetched
from graphmind.search.filters import PathTest, folders_above, glob_test
from graphmind.search.hits import Document, Scope
from graphmind.store.graph import Graph
from graphmind.store.schema import File

MAX_FILE_BYTES = 2**30
MAX_LIST_BYTES = 16 * 2**20

_WILDCARD = re.compile(r"[*?\[{]")


class Sources:
    """Gathers places. One that fails is named in `errors`, and the others still answer."""

    def __init__(
        self, root: Path, locate: Callable[[str], str], stdin: Callable[[], bytes] | None, *, shell_globs: bool = False
    ) -> None:
        """With `shell_globs` a glob starts from the root and heeds no ignore file, as a shell's does."""
        self._root, self._locate, self._stdin, self._shell_globs = root, locate, stdin, shell_globs
        self.files: dict[str, bool] = {}  # Whether each was named outright, rather than by a glob.
        self._folders: list[tuple[str, PathTest | None]] = []
        self._texts: dict[str, Document] = {}
        self.errors: list[str] = []

    def add(self, written: str, *, listed: bool = False) -> None:
        """A file, a folder, a glob, a comma list, `@file`, `@-` or `-`. A path that exists is always just that."""
        if written == "-":
            self.add_text("stdin", Fetched(self.read("-")))
            return
        path = self._locate(written)
        if os.path.isdir(self._root / path):
            self._folders.append((path, None))
        elif os.path.isfile(self._root / path):
            self.files[path] = True
        elif written.startswith("@") and not listed:
            lines = [line.strip().strip('"') for line in self.read(written[1:]).splitlines()]
            paths = [line for line in lines if line and not line.startswith("#")]
            self.errors += [f"{written}: the list names no file"] * (not paths)
            for line in paths:
                self.add(line, listed=True)
        elif len(parts := re.split(r",(?![^{]*\})", written)) > 1:
            for part in filter(None, map(str.strip, parts)):
                self.add(part, listed=listed)
        elif wildcard := _WILDCARD.search(written := written.replace("\\", "/")):
            cut = written.rfind("/", 0, wildcard.start()) + 1
            folder, test = self._locate(written[:cut]), glob_test(written[cut:], anchored="/" in written)
            if not os.path.isdir(self._root / folder):
                self.errors.append(f"{written[:cut][:200]}: no such folder")
            elif self._shell_globs:
                self._expand(self._root / folder, written[cut:])
            else:
                # As in a shell, a folder that matches is searched whole.
                self._folders.append((folder, lambda path: any(map(test, (path, *folders_above(path))))))
        else:
            why = "not a regular file" if os.path.exists(self._root / path) else "no such file or folder"
            self.errors.append(f"{written[:200]}: {why}")

    def add_file(self, written: str) -> None:
        """A path that once was a file's, and so is no glob or list even if it is gone."""
        if os.path.isfile(self._root / (path := self._locate(written))):
            self.files[path] = True
        else:
            self.errors.append(f"{written[:200]}: no such file")

    def _expand(self, folder: Path, pattern: str) -> None:
        from wcmatch import glob

        for found in sorted(glob.iglob(pattern, root_dir=folder, flags=glob.GLOBSTAR | glob.BRACE)):
            # A link that leads where the caller may not go is passed over, unnamed.
            with suppress(UsageError):
                if os.path.isfile(self._root / (path := self._locate(str(folder / found)))):
                    self.files.setdefault(path, False)
                elif os.path.isdir(self._root / path) and "**" not in pattern:
                    self._folders.append((path, None))

    def read(self, written: str) -> str:
        """The text of a list or a pattern file, or of stdin."""
        if written == "-":
            if self._stdin is None:
                raise UsageError("there is no stdin to read here")
            return decode(self._stdin())
        try:
            return _read(os.path.join(self._root, self._locate(written)), MAX_LIST_BYTES)
        except OSError as error:
            raise UsageError(f"{written[:200]}: {error.strerror}") from None

    def add_text(self, name: str, fetched: Fetched) -> None:
        if fetched.failure:
            self.errors.append(f"{name}: {fetched.failure}")
        if fetched.text or not fetched.failure:
            self._texts.setdefault(name, Document(name, lambda: fetched.text, on_disk=False))

    @property
    def is_empty(self) -> bool:
        return not (self.files or self._folders or self._texts)

    @property
    def places(self) -> list[str]:
        return [*self.files, *(folder for folder, _ in self._folders)]

    @property
    def uses_index(self) -> bool:
        return not all(map(os.path.isabs, self.places))

    def scope(self, graph: Graph | None, test: PathTest | None, *, hidden: bool, ignore: bool) -> Scope:
        """A file that is named outright is searched whatever the filters say."""
        indexed = graph.catalog.by_path if graph else {}
        files = dict.fromkeys(path for path, named in self.files.items() if named or test is None or test(path))
        loose = dict.fromkeys(path for path in files if path not in indexed or not indexed[path].searchable)
        prefixes = [(folder and folder.rstrip("/") + "/", matches) for folder, matches in self._folders]
        for prefix, matches in prefixes:
            if (
                graph is None
                or hidden
                or not ignore
                or (prefix and not any(path.startswith(prefix) for path in indexed))
            ):
                found = self._walk(prefix, hidden=hidden, ignore=ignore)
                # Globs start from the workspace, or else from the folder that was named.
                start = "" if os.path.isabs(prefix) else prefix
                paths = (it for it in found if (matches is None or matches(it)) and (test is None or test(start + it)))
                loose |= dict.fromkeys(prefix + path for path in paths if prefix + path not in indexed)

        def admits(file: File) -> bool:
            if file.path in files:
                return True
            for prefix, matches in prefixes:
                if file.path.startswith(prefix) and (matches is None or matches(file.path[len(prefix) :])):
                    return test is None or test(file.path)
            return False

        others = [Document(path, partial(self._read_loose, path)) for path in loose]
        everything = ("", None) in prefixes and test is None
        return Scope(None if everything else admits, [*others, *self._texts.values()], graph is not None, self.errors)

    def _walk(self, prefix: str, *, hidden: bool, ignore: bool) -> Iterable[str]:
        walked = walk(
            self._root / prefix, hidden=hidden, ignore=ignore, within=bool(prefix) and not os.path.isabs(prefix)
        )
        self.errors += [f"{prefix}{path}: {why.removeprefix(path + ': ')}" for path, why in walked.problems]
        return sorted(path for path in walked.stamps if not {".git", ".graphmind"} & set(path.split("/")))

    def _read_loose(self, path: str) -> str:
        try:
            text = _read(os.path.join(self._root, path), MAX_FILE_BYTES, binary=False)
        except OSError as error:
            text, failure = "", f"{path}: {error.strerror}"
        else:
            text, failure = ("", f"{path}: a binary file" * self.files.get(path, False)) if "\0" in text else (text, "")
        if failure and failure not in self.errors:
            self.errors.append(failure)
        return text


def _read(path: str, limit: int, *, binary: bool = True) -> str:
    """Without `binary`, only the start of a binary file is read."""
    with open_regular(path) as file:
        start = file.read(1024) or b""
        if not binary and "\0" in (text := decode(start)):
            return text
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(0, f"larger than {limit >> 20} MB")
        return decode(start + (file.read(limit) or b""))


def globs_of(globs: Sequence[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    return [*include, *globs, *("!" + each.removeprefix("!") for each in exclude)]
