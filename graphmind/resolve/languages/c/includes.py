"""Which files a file includes, with no include path to go by, and what it can therefore see."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import Symbol, Unit, join
from graphmind.resolve.values import External, Value, union
from graphmind.syntax.facts import Op
from graphmind.syntax.languages.c import marks

T = TypeVar("T")

_MAX_INCLUDERS = 3
_STANDARD_HEADER = re.compile(
    r"(?:assert|ctype|dirent|endian|err|errno|error|fcntl|features|float|getopt|glob|inttypes|limits|link|locale|malloc"
    r"|math|memory|poll|pthread|regex|sched|search|semaphore|setjmp|signal|std\w+|strings?|syslog|threads|time|unistd"
    r"|wchar)\.h"
)
_OTHER_PLATFORM = re.compile(
    r"(?:^|[/_.-])(?:win|win32|win64|winnt|windows|msvc|mingw|cygwin|darwin|macos|macosx|osx|ios|aix|sunos|solaris|hpux"
    r"|(?:free|net|open)?bsd|os2|os390|zos|ibmi|haiku|qnx|vms|msdos|android|fuchsia|emscripten|wasi"
    r"|arm|arm64|aarch64|mips|powerpc|ppc|riscv|s390|sparc)(?=$|[/_.-])",
    re.IGNORECASE,
)
_THIS_PLATFORM = re.compile(r"(?:^|/)arch/x86/|(?:^|[/_.-])(?:linux|x86|x86_64)(?=[_.-][^/]*$)")


class Sight(NamedTuple):
    paths: frozenset[str]  # The file, and all that it includes.
    elsewhere: frozenset[str]  # Those that it includes only on other platforms.
    sources: tuple[str, ...]  # Those among them that are no headers, and so publish nothing that is theirs alone.
    complete: bool  # Every include in quotes was found.


class _Included(NamedTuple):
    here: list[str]
    elsewhere: list[str]
    complete: bool = True


class Includes(Evaluator):
    def import_module(self, unit: Unit, written: str) -> Value:
        modules = [module for path in self._included(unit.path, written) if (module := self.module_at(path))]
        return union(modules) if modules else External(written[1:-1])

    def _included(self, includer: str, written: str) -> Sequence[str]:
        name, quoted = written[1:-1].replace("\\", "/"), written[0] == '"'
        found = self.project.named(posixpath.basename(name))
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

    def _includes(self, path: str) -> _Included:
        def compute() -> _Included:
            found = _Included([], [])
            for op, *_, written in self.project.wildcards(path):
                paths = self._included(path, written)
                (found.here if op == Op.IMPORT else found.elsewhere).extend(paths)
                if op == Op.IMPORT and not paths and written[0] == '"':
                    found = found._replace(complete=False)
            return found

        return self.memo.keep(("includes", path), compute, _Included([], []))

    def sight(self, unit: Unit) -> Sight:
        def compute() -> Sight:
            seen: dict[str, None] = {}
            later, complete = list[str](), True

            def follow(paths: list[str], *, everywhere: bool) -> None:
                nonlocal complete
                for path in paths:
                    if path not in seen:
                        seen[path] = None
                        included = self._includes(path)
                        complete &= included.complete or everywhere
                        paths += included.here
                        (paths if everywhere else later).extend(included.elsewhere)

            follow([unit.path], everywhere=is_elsewhere(unit.path))
            here = frozenset(seen)
            follow(later, everywhere=True)
            sources = tuple([it for it in seen if not marks.is_header(it) and it != unit.path])
            return Sight(frozenset(seen), frozenset(seen.keys() - here), sources, complete)

        alone = Sight(frozenset([unit.path]), frozenset(), (), True)
        return alone if unit.external else self.ask(("sight", unit), compute, alone)

    def offered_by(self, unit: Unit | None, key: str) -> list[Symbol]:
        return self.listed(unit.symbols[0], key) if unit else []

    def listed(self, holder: Symbol, key: str) -> list[Symbol]:
        """The definitions that a file or a class holds under a key."""
        unit = holder.unit
        self.consult(unit, key)
        return [self.symbol(unit, unit.expressions[it][1]) for it in holder.definition.members.get(key, ())]

    def visible(self, viewer: Unit, key: str) -> Sequence[Symbol]:
        """What the file and its includes offer under a key, in any namespace."""

        def compute() -> Sequence[Symbol]:
            if viewer.external:
                return self.offered_by(viewer, key)
            sight = self.sight(viewer)
            headers = [it for it in self.project.publishers(key) if it in sight.paths and marks.is_header(it)]
            paths = dict.fromkeys([viewer.path, *sight.sources, *headers])
            return [symbol for path in paths for symbol in self.offered_by(self.project.unit(path), key)]

        return self.ask(("visible", viewer, key), compute, ())

    def within_reach(self, viewer: Unit, key: str) -> Sequence[Symbol]:
        """What other headers offer, for a file that counts on more than the includes that can be followed."""
        if viewer.external or (not marks.is_header(viewer.path) and self.sight(viewer).complete):
            return ()
        if found := self._from_includers(viewer, key):
            return found
        paths = nearest(viewer.path, on_this_platform(viewer.path, self.project.publishers(key), str), str)
        return self.offered_by(self.project.unit(paths[0]), key) if len(paths) == 1 else ()

    def _from_includers(self, header: Unit, key: str) -> Sequence[Symbol]:
        """A header that does not stand alone sees what the files that include it see."""
        for _ in range(_MAX_INCLUDERS):
            includer = self._includer(header)
            if includer is None:
                break
            if found := self.visible(header := includer, key):
                return found
        return ()

    def _includer(self, header: Unit) -> Unit | None:
        def compute() -> Unit | None:
            paths = self.project.publishers(marks.INCLUDERS + posixpath.basename(header.path))
            paths = nearest(header.path, on_this_platform(header.path, paths, str), str)[:_MAX_INCLUDERS]
            units = filter(None, map(self.project.unit, paths))
            return next((unit for unit in units if header.path in self.sight(unit).paths), None)

        return self.ask(("includer", header), compute, None) if marks.is_header(header.path) else None


def preferred(items: Sequence[T], test: Callable[[T], object]) -> Sequence[T]:
    """Those that pass a test, if any do."""
    return items if len(items) < 2 else [item for item in items if test(item)] or items


def is_elsewhere(path: str) -> bool:
    """Whether a file's name says that it is for a platform other than the default one."""
    return _OTHER_PLATFORM.search(path) is not None


def on_this_platform(viewer: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    if len(items) < 2:
        return items
    if ours := _platforms(viewer):
        return preferred(items, lambda item: _platforms(path_of(item)) & ours)
    items = preferred(items, lambda item: not is_elsewhere(path_of(item)))
    return preferred(items, lambda item: _THIS_PLATFORM.search(path_of(item)))


def _platforms(path: str) -> set[str]:
    return {word.strip("/_.-").lower().rstrip("23469") for word in _OTHER_PLATFORM.findall(path)}


def nearest(viewer: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    """Those that share the most folders with a file, and of them the ones in a folder that holds it."""
    if len(items) < 2:
        return items
    ours = viewer.split("/")[:-1]

    def closeness(item: T) -> tuple[int, bool]:
        theirs = path_of(item).split("/")[:-1]
        shared = len(posixpath.commonprefix([ours, theirs]))
        return shared, shared == len(theirs)

    scores = [closeness(item) for item in items]
    best = max(scores)
    return [item for item, score in zip(items, scores, strict=True) if score == best]
