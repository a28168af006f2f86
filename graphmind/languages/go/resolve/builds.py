"""Parses and evaluates Go's build constraints.

A build is a choice of system, architecture and tags. Each file is resolved in one build. Of the builds that compile the
file, it is the closest to linux/amd64.
"""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache
from itertools import combinations, product

Build = frozenset[str]
"""A build is stored as the set of its tags.

Release tags such as `go1.21` are the exception. They are on by default, so the set lists the release tags that are off.
"""

# These are the values of GOOS and GOARCH, with the most common first.
_UNIX_SYSTEMS = (
    "linux",
    "darwin",
    "freebsd",
    "openbsd",
    "netbsd",
    "dragonfly",
    "solaris",
    "illumos",
    "aix",
    "android",
    "ios",
)
_SYSTEMS = (*_UNIX_SYSTEMS[:2], "windows", *_UNIX_SYSTEMS[2:], "hurd", "plan9", "js", "wasip1", "zos", "nacl")
_ARCHITECTURES = (
    *("amd64", "arm64", "386", "arm", "wasm", "riscv64", "s390x", "ppc64", "ppc64le", "loong64", "sparc64"),
    *("mips", "mipsle", "mips64", "mips64le", "amd64p32"),
)
# A build for one of these systems also sets the tag of the system that it derives from.
_IMPLIED_SYSTEM = {"android": "linux", "ios": "darwin", "illumos": "solaris"}
_DEFAULT_TAGS = frozenset({"gc", "cgo"})

_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")
# Longer constraints are cut off, which bounds the recursion of the parser.
_MAX_TOKENS = 200
# The search for a build tries every subset of the custom tags, so it considers only this many.
_MAX_CUSTOM_TAGS = 6


def _make_build(system: str, architecture: str, toggled_tags: tuple[str, ...]) -> Build:
    tags = {
        system,
        architecture,
        _IMPLIED_SYSTEM.get(system, system),
        "unix" if system in (*_UNIX_SYSTEMS, "hurd") else system,
    }
    return frozenset(tags | _DEFAULT_TAGS) ^ frozenset(toggled_tags)


DEFAULT_BUILD = _make_build("linux", "amd64", ())


def constraint_of(path: str, build_line: str) -> str:
    """Returns the constraint that combines a file's `//go:build` line with the suffixes of its name."""
    name = posixpath.basename(path)
    words = name.partition(".")[0].removesuffix("_test").split("_")[1:]
    terms = [f"({build_line})"] if build_line else []
    for known_suffixes in (_ARCHITECTURES, _SYSTEMS):
        if words and words[-1] in known_suffixes:
            terms.append(words.pop())
    return " && ".join([*terms, "ignore"] if name.startswith("_") else terms)


@lru_cache(maxsize=1024)
def build_for(constraint: str) -> Build:
    """Returns the build closest to the default that satisfies the constraint, or the default if none is found."""
    tags = [token for token in dict.fromkeys(_tokenize(constraint)) if token[0].isalnum()]
    systems = dict.fromkeys([*_SYSTEMS[:3], *(system for system in _SYSTEMS if system in tags), "plan9"])
    architectures = dict.fromkeys([*_ARCHITECTURES[:3], *(name for name in _ARCHITECTURES if name in tags)])
    custom_tags = [tag for tag in tags if tag not in (*_SYSTEMS, *_ARCHITECTURES, "unix")][:_MAX_CUSTOM_TAGS]
    for count in range(len(custom_tags) + 1):
        for toggled_tags, system, architecture in product(combinations(custom_tags, count), systems, architectures):
            if satisfies(build := _make_build(system, architecture, toggled_tags), constraint):
                return build
    return DEFAULT_BUILD


@lru_cache(maxsize=4096)
def satisfies(build: Build, constraint: str) -> bool:
    """Returns whether a build satisfies a constraint such as `linux && !cgo`."""
    tokens = _tokenize(constraint)[::-1]

    def parse_binary(operator: str) -> bool:
        operands = [parse_binary("&&") if operator == "||" else parse_term()]
        while tokens and tokens[-1] == operator:
            tokens.pop()
            operands.append(parse_binary("&&") if operator == "||" else parse_term())
        return any(operands) if operator == "||" else all(operands)

    def parse_term() -> bool:
        token = tokens.pop() if tokens else ""
        if token == "!":
            return not parse_term()
        if token == "(":
            value = parse_binary("||")
            del tokens[-1:]
            return value
        if token.startswith("go1."):
            return token not in build
        return not token or token in build

    return parse_binary("||")


def _tokenize(constraint: str) -> list[str]:
    return _TOKEN.findall(constraint)[:_MAX_TOKENS]
