"""Chooses among C and C++ files by their paths, preferring files that are for the same platform and nearby.

The default platform is Linux on x86. Any other platform is recognised by a word in the path, such as `win32` or `arm`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from graphmind.languages.c.syntax import constants

T = TypeVar("T")

# Each cache in this module has room for every path of a very large project.
_MAX_CACHED_PATHS = 100_000
_OTHER_PLATFORM = re.compile(
    r"(?:^|[/_.-])(?:win|win32|win64|winnt|windows|msvc|mingw|cygwin|darwin|macos|macosx|osx|ios|aix|sunos|solaris|hpux"
    r"|(?:free|net|open)?bsd|os2|os390|zos|ibmi|haiku|qnx|vms|msdos|android|fuchsia|emscripten|wasi"
    r"|arm|arm64|aarch64|mips|powerpc|ppc|riscv|s390|sparc)(?=$|[/_.-])",
    re.IGNORECASE,
)
_DEFAULT_PLATFORM = re.compile(r"(?:^|/)arch/x86/|(?:^|[/_.-])(?:linux|x86|x86_64)(?=[_.-][^/]*$)")

is_header = lru_cache(_MAX_CACHED_PATHS)(constants.is_header)


def prefer(items: Sequence[T], test: Callable[[T], object]) -> Sequence[T]:
    """Returns the items that pass a test, or all of them if none does."""
    if len(items) < 2:
        return items
    return [item for item in items if test(item)] or items


@lru_cache(_MAX_CACHED_PATHS)
def platforms(path: str) -> tuple[str, ...]:
    """Returns the non-default platforms that a path names. `win32` and `win64` both give `win`."""
    return tuple([word.strip("/_.-").lower().rstrip("23469") for word in _OTHER_PLATFORM.findall(path)])


def names_other_platform(path: str) -> bool:
    return bool(platforms(path))


@lru_cache(_MAX_CACHED_PATHS)
def _names_default_platform(path: str) -> bool:
    return _DEFAULT_PLATFORM.search(path) is not None


def prefer_same_platform(from_path: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    """Prefers the items for the platform that `from_path` names, or for the default platform if it names none."""
    if len(items) < 2:
        return items
    if own_platforms := set(platforms(from_path)):
        return [item for item in items if not own_platforms.isdisjoint(platforms(path_of(item)))] or items
    items = [item for item in items if not platforms(path_of(item))] or items
    return [item for item in items if _names_default_platform(path_of(item))] or items


def prefer_nearest(from_path: str, items: Sequence[T], path_of: Callable[[T], str]) -> Sequence[T]:
    """Returns the items that share the deepest folder with `from_path`, preferring items directly in that folder."""
    if len(items) < 2:
        return items
    common_prefix = ""
    for folder in from_path.split("/")[:-1]:
        deeper = f"{common_prefix}{folder}/"
        below = [item for item in items if path_of(item).startswith(deeper)]
        if not below:
            break
        common_prefix, items = deeper, below
    return [item for item in items if "/" not in path_of(item)[len(common_prefix) :]] or items
