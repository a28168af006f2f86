"""Which files a file includes, with no include path to go by.

All that is kept here is paths, each beside its inputs, so it outlasts the units and answers that are let go.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse
from typing import NamedTuple

from graphmind.languages.c.resolve.places import (
    is_elsewhere,
    is_header,
    nearest,
    on_this_platform,
    platforms,
    preferred,
)
from graphmind.resolve.project import Project, join
from graphmind.syntax.facts import Op

_MANY_HEADERS = 400
_KEPT_CHOICES = 50_000
_STANDARD_HEADER = re.compile(
    r"(?:assert|ctype|dirent|endian|err|errno|error|fcntl|features|float|getopt|glob|inttypes|limits|link|locale|malloc"
    r"|math|memory|poll|pthread|regex|sched|search|semaphore|setjmp|signal|std\w+|strings?|syslog|threads|time|unistd"
    r"|wchar)\.h"
)


class Sight(NamedTuple):
    paths: frozenset[str]  # The file, and all that it includes.
    elsewhere: frozenset[str]  # Those that it includes only on other platforms.
    sources: tuple[str, ...]  # Those among them that are no headers, and so publish nothing that is theirs alone.
    complete: bool  # Every include in quotes was found.


class IncludeGraph:
    def __init__(self, project: Project) -> None:
        self._project, self._memo = project, project.memo
        self._choices: dict[tuple[str, str, tuple[str, ...]], tuple[Sequence[str], tuple[int, ...]]] = {}
        # A table for each fact about a file, so that a walk over a thousand of them runs no Python for each.
        self._here: dict[str, Sequence[str]] = {}
        self._elsewhere: dict[str, Sequence[str]] = {}
        self._inputs: dict[str, tuple[int, ...]] = {}
        self._incomplete: set[str] = set()

    def sight(self, path: str) -> Sight:
        seen: dict[str, None] = {}
        everywhere = is_elsewhere(path)
        self._follow([path], seen, everywhere=everywhere)
        here = frozenset(seen)
        self._follow(chain.from_iterable(filter(None, map(self._elsewhere.get, [*seen]))), seen, everywhere=True)
        self._memo.add_inputs(chain.from_iterable(map(self._inputs.__getitem__, seen)))
        paths = here if len(here) == len(seen) else frozenset(seen)
        if len(paths) > _MANY_HEADERS:
            self._project.raise_memory_limit()
        sources = tuple([it for it in filterfalse(is_header, seen) if it != path])
        return Sight(paths, paths - here, sources, everywhere or here.isdisjoint(self._incomplete))

    def _follow(self, paths: Iterable[str], seen: dict[str, None], *, everywhere: bool) -> None:
        while level := dict.fromkeys(filterfalse(seen.__contains__, paths)):
            seen.update(level)
            for path in filterfalse(self._inputs.__contains__, level):
                self._read(path)
            if everywhere:
                paths = [each for it in level for each in (*self._here[it], *self._elsewhere.get(it, ()))]
            else:
                paths = chain.from_iterable(map(self._here.__getitem__, level))

    def _read(self, path: str) -> None:
        def compute() -> None:
            here, elsewhere = list[str](), list[str]()
            for op, *_, written in self._project.wildcards(path):
                paths = self.included(path, written)
                (here if op == Op.IMPORT else elsewhere).extend(paths)
                if op == Op.IMPORT and not paths and written[0] == '"':
                    self._incomplete.add(path)
            self._here[path] = here
            if elsewhere:
                self._elsewhere[path] = elsewhere

        _, self._inputs[path] = self._memo.trace_inputs(compute)

    def included(self, includer: str, written: str) -> Sequence[str]:
        """The files that one `#include` may mean."""
        folder, _, name = includer.rpartition("/")
        # No file includes itself. Apart from that, neighbours choose alike.
        if name in written:
            return self._choose(includer, written)
        key = written, folder, platforms(includer)
        if key not in self._choices:
            if len(self._choices) >= _KEPT_CHOICES:
                self._choices.clear()
            self._choices[key] = self._memo.trace_inputs(lambda: self._choose(includer, written))
        paths, inputs = self._choices[key]
        self._memo.add_inputs(inputs)
        return paths

    def _choose(self, includer: str, written: str) -> Sequence[str]:
        name, quoted = written[1:-1].replace("\\", "/"), written[0] == '"'
        found = self._project.paths_named(posixpath.basename(name))
        if quoted and (beside := join(posixpath.dirname(includer), name)) in found and beside != includer:
            return [beside]
        ending = "/" + posixpath.normpath(name).replace("../", "")
        found = [path for path in found if f"/{path}".endswith(ending) and path != includer]
        if not quoted and _STANDARD_HEADER.fullmatch(name):
            found = [path for path in found if f"/{path}".endswith(f"/include{ending}")]
        # A header that is looked for on the include path is more often in a folder made for that.
        if not quoted:
            found = preferred(found, lambda path: f"/{path}".endswith(f"/include{ending}"))
        return nearest(includer, on_this_platform(includer, found, str), str)
