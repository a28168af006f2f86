"""Builds the graph of `#include` directives.

The compiler's include path is not known, so each included file is inferred from the paths in the workspace.

The graph stores only paths and inputs. An input is the id of something that was consulted to find a path, and tells an
update what to resolve again. The graph holds no parsed files, so it stays valid when files are evicted from memory.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse
from typing import NamedTuple

from graphmind.languages.c.resolve.paths import (
    is_header,
    names_other_platform,
    platforms,
    prefer,
    prefer_nearest,
    prefer_same_platform,
)
from graphmind.resolve.project import Project, join
from graphmind.syntax.facts import Op

# The resolver's memory limit is raised if a file includes more headers than this, because all must be loaded at once.
_MANY_HEADERS = 400
# The cache of resolved includes is cleared at this size, to bound its memory.
_MAX_CACHED_INCLUDES = 50_000
_STANDARD_HEADER = re.compile(
    r"(?:assert|ctype|dirent|endian|err|errno|error|fcntl|features|float|getopt|glob|inttypes|limits|link|locale|malloc"
    r"|math|memory|poll|pthread|regex|sched|search|semaphore|setjmp|signal|std\w+|strings?|syslog|threads|time|unistd"
    r"|wchar)\.h"
)


class IncludeClosure(NamedTuple):
    """Holds the files that one file includes, directly or indirectly."""

    paths: frozenset[str]  # This holds the file itself too.
    other_platform_paths: frozenset[str]  # These files are included only on other platforms.
    sources: tuple[str, ...]  # These included files are not headers, so they do not publish their `static` names.
    is_complete: bool  # This is true if every include in quotes was found.


class IncludeGraph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._memo = project.memo
        self._include_cache: dict[tuple[str, str, tuple[str, ...]], tuple[Sequence[str], tuple[int, ...]]] = {}
        # Each fact about a file has its own table, so that a walk over many files can use `map` instead of a loop.
        self._includes: dict[str, Sequence[str]] = {}
        self._other_platform_includes: dict[str, Sequence[str]] = {}
        self._inputs: dict[str, tuple[int, ...]] = {}
        self._incomplete: set[str] = set()

    def include_closure(self, path: str) -> IncludeClosure:
        """Returns all the files that a file includes. It follows this platform's includes first, and then the rest."""
        visited: dict[str, None] = {}
        all_platforms = names_other_platform(path)
        self._follow([path], visited, all_platforms=all_platforms)
        this_platform = frozenset(visited)
        other_includes = chain.from_iterable(filter(None, map(self._other_platform_includes.get, [*visited])))
        self._follow(other_includes, visited, all_platforms=True)
        self._memo.add_inputs(chain.from_iterable(map(self._inputs.__getitem__, visited)))
        paths = this_platform if len(this_platform) == len(visited) else frozenset(visited)
        if len(paths) > _MANY_HEADERS:
            self._project.raise_memory_limit()
        sources = tuple([source for source in filterfalse(is_header, visited) if source != path])
        return IncludeClosure(
            paths, paths - this_platform, sources, all_platforms or this_platform.isdisjoint(self._incomplete)
        )

    def _follow(self, paths: Iterable[str], visited: dict[str, None], *, all_platforms: bool) -> None:
        """Adds these files to `visited`, with all the files that they include, breadth first."""
        while level := dict.fromkeys(filterfalse(visited.__contains__, paths)):
            visited.update(level)
            for path in filterfalse(self._inputs.__contains__, level):
                self._read_includes(path)
            if all_platforms:
                paths = [
                    target
                    for path in level
                    for target in (*self._includes[path], *self._other_platform_includes.get(path, ()))
                ]
            else:
                paths = chain.from_iterable(map(self._includes.__getitem__, level))

    def _read_includes(self, path: str) -> None:
        """Resolves a file's own `#include` directives, and stores the results with their inputs."""

        def compute() -> None:
            this_platform, other_platforms = list[str](), list[str]()
            # The walker stores each `#include` as a wildcard import. `Op.IMPORT` means that it is for this platform.
            for op, *_, header_name in self._project.wildcards(path):
                paths = self.included_paths(path, header_name)
                if op == Op.IMPORT:
                    this_platform.extend(paths)
                    if not paths and header_name[0] == '"':
                        self._incomplete.add(path)
                else:
                    other_platforms.extend(paths)
            self._includes[path] = this_platform
            if other_platforms:
                self._other_platform_includes[path] = other_platforms

        _, self._inputs[path] = self._memo.trace_inputs(compute)

    def included_paths(self, includer: str, header_name: str) -> Sequence[str]:
        """Returns the files that one `#include` may refer to. `header_name` has its quotes or angle brackets."""
        folder, _, name = includer.rpartition("/")
        # Files in one folder share a cached result. A file whose own name is in `header_name` cannot share it, because
        # a file must not be found to include itself.
        if name in header_name:
            return self._find_header(includer, header_name)
        key = header_name, folder, platforms(includer)
        if key not in self._include_cache:
            if len(self._include_cache) >= _MAX_CACHED_INCLUDES:
                self._include_cache.clear()
            self._include_cache[key] = self._memo.trace_inputs(lambda: self._find_header(includer, header_name))
        paths, inputs = self._include_cache[key]
        self._memo.add_inputs(inputs)
        return paths

    def _find_header(self, includer: str, header_name: str) -> Sequence[str]:
        """Finds a header beside the includer, or else the nearest files whose paths end in the written name."""
        name = header_name[1:-1].replace("\\", "/")
        quoted = header_name[0] == '"'
        candidates = self._project.paths_named(posixpath.basename(name))
        if quoted and (sibling := join(posixpath.dirname(includer), name)) in candidates and sibling != includer:
            return [sibling]
        suffix = "/" + posixpath.normpath(name).replace("../", "")
        candidates = [path for path in candidates if f"/{path}".endswith(suffix) and path != includer]
        if not quoted and _STANDARD_HEADER.fullmatch(name):
            candidates = [path for path in candidates if f"/{path}".endswith(f"/include{suffix}")]
        # A header in angle brackets is most likely to be in a folder named `include`.
        if not quoted:
            candidates = prefer(candidates, lambda path: f"/{path}".endswith(f"/include{suffix}"))
        return prefer_nearest(includer, prefer_same_platform(includer, candidates, str), str)
