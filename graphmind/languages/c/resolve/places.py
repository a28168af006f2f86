"""Choosing among files by their paths: those of the same platform, and the nearest."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from graphmind.languages.c.syntax import marks

T = TypeVar("T")

_KEPT_PATHS = 100_000
_OTHER_PLATFORM = re.compile(
    r"(?:^|[/_.-])(?:win|win32|win64|winnt|windows|msvc|mingw|cygwin|darwin|macos|macosx|osx|ios|aix|sunos|solaris|hpux"
    r"|(?:free|net|open)?bsd|os2|os390|zos|ibmi|haiku|qnx|vms|msdos|android|fuchsia|emscripten|wasi"
    r"|arm|arm64|aarch64|mips|powerpc|ppc|riscv|s390|sparc)(?=$|[/_.-])",
    re.IGNORECASE,
)
_THIS_PLATFORM = re.compile(r"(?:^|/)arch/x86/|(?:^|[/_.-])(?:linux|x86|x86_64)(?=[_.-][^/]*$)")

is_header = lru_cache(_KEPT_PATHS)(marks.is_header)


def preferred(items: Sequence[T], test: Callable[[T], object]) -> Sequence[T]:
    """Those that pass a test, if any do."""
    return items if len(items) < 2 else [item for item in items if test(item)] or items


@lru_cache(_KEPT_PATHS)
def platforms(path: str) -> tuple[str, ...]:
    """Those that a file's name says it is for, apart from the default one."""
    return tuple([word.strip("/_.-").lower().rstrip("23469") for word in _OTHER_PLATFORM.findall(path)])


def is_elsewhere(path: str) -> bool:
    return bool(platforms(path))


@lru_cache(_KEPT_PATHS)
def _is_here(path: str) -> bool:
    return _THIS_PLATFORM.search(path) is not None


def on_this_platform(viewer: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    if len(items) < 2:
        return items
    if ours := set(platforms(viewer)):
        return [item for item in items if not ours.isdisjoint(platforms(path_of(item)))] or items
    items = [item for item in items if not platforms(path_of(item))] or items
    return [item for item in items if _is_here(path_of(item))] or items


def nearest(viewer: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    """Those that share the most folders with a file, and of them the ones in a folder that holds it."""
    if len(items) < 2:
        return items
    shared = ""
    for folder in viewer.split("/")[:-1]:
        deeper = f"{shared}{folder}/"
        inside = [item for item in items if path_of(item).startswith(deeper)]
        if not inside:
            break
        shared, items = deeper, inside
    return [item for item in items if "/" not in path_of(item)[len(shared) :]] or items
