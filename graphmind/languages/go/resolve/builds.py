"""Build constraints. A file is read as part of the build nearest to linux/amd64 that includes it."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache
from itertools import combinations, product

Build = frozenset[str]
"""The tags that are set, besides those of Go's releases."""

# The likeliest first.
_UNIX = ("linux", "darwin", "freebsd", "openbsd", "netbsd", "dragonfly", "solaris", "illumos", "aix", "android", "ios")
_SYSTEMS = (*_UNIX[:2], "windows", *_UNIX[2:], "hurd", "plan9", "js", "wasip1", "zos", "nacl")
_MACHINES = ("amd64", "arm64", "386", "arm", "wasm", "riscv64", "s390x", "ppc64", "ppc64le", "loong64", "sparc64")
_MACHINES_ALL = (*_MACHINES, "mips", "mipsle", "mips64", "mips64le", "amd64p32")
_IMPLIED = {"android": "linux", "ios": "darwin", "illumos": "solaris"}
_USUAL = frozenset({"gc", "cgo"})

_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")
_MAX_TOKENS = 200
_MAX_TAGS = 6


def _build(system: str, machine: str, flipped: tuple[str, ...]) -> Build:
    tags = {system, machine, _IMPLIED.get(system, system), "unix" if system in (*_UNIX, "hurd") else system}
    return frozenset(tags | _USUAL) ^ frozenset(flipped)


DEFAULT = _build("linux", "amd64", ())


def constraint_of(path: str, written: str) -> str:
    """What a file's name and its `//go:build` line ask for together."""
    name = posixpath.basename(path)
    words = name.partition(".")[0].removesuffix("_test").split("_")[1:]
    terms = [f"({written})"] if written else []
    for known in (_MACHINES_ALL, _SYSTEMS):
        if words and words[-1] in known:
            terms.append(words.pop())
    return " && ".join([*terms, "ignore"] if name.startswith("_") else terms)


@lru_cache(maxsize=1024)
def build_for(constraint: str) -> Build:
    tags = [each for each in dict.fromkeys(_tokens(constraint)) if each[0].isalnum()]
    systems = dict.fromkeys([*_SYSTEMS[:3], *(each for each in _SYSTEMS if each in tags), "plan9"])
    machines = dict.fromkeys([*_MACHINES[:3], *(each for each in _MACHINES_ALL if each in tags)])
    custom = [each for each in tags if each not in (*_SYSTEMS, *_MACHINES_ALL, "unix")][:_MAX_TAGS]
    for count in range(len(custom) + 1):
        for flipped, system, machine in product(combinations(custom, count), systems, machines):
            if includes(build := _build(system, machine, flipped), constraint):
                return build
    return DEFAULT


@lru_cache(maxsize=4096)
def includes(build: Build, constraint: str) -> bool:
    tokens = _tokens(constraint)[::-1]

    def joined(operator: str) -> bool:
        values = [joined("&&") if operator == "||" else term()]
        while tokens and tokens[-1] == operator:
            tokens.pop()
            values.append(joined("&&") if operator == "||" else term())
        return any(values) if operator == "||" else all(values)

    def term() -> bool:
        token = tokens.pop() if tokens else ""
        if token == "!":
            return not term()
        if token == "(":
            value = joined("||")
            del tokens[-1:]
            return value
        # A release's tag is set unless the build names it.
        return not token or (token in build) != token.startswith("go1.")

    return joined("||")


def _tokens(constraint: str) -> list[str]:
    return _TOKEN.findall(constraint)[:_MAX_TOKENS]
