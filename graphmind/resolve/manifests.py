"""Reads manifests, such as `package.json` and `Cargo.toml`, one key at a time.

Each key that the resolver reads, or finds missing, is an input of its own. The index keeps a digest of what was found
there. When a manifest is edited, its keys are looked up again, and only the readers of those that differ are stale.
"""

from __future__ import annotations

import json
import posixpath
import re
import tomllib
import weakref
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from graphmind.base import jsonc
from graphmind.base.text import decode
from graphmind.resolve.inputs import MANIFEST_KEY, input_of
from graphmind.resolve.memo import Memo

# Far above any manifest that people write. The rest of a larger file is not read.
MAX_MANIFEST_BYTES = 2**21

_GO_WORD = re.compile(r'"[^"]*"|[()]|[^\s()]+')
_YAML_LIST_ITEM = re.compile(r"""^\s*-\s*["']?([^"'#\s]+)""", re.MULTILINE)
_MSBUILD_USING = re.compile(r'<Using\s+Include="([\w.]+)"\s*/>')

_MISSING = object()

# What can be asked about a key. Asking for less than the value leaves the reader fresh when the rest changes.
_QUESTIONS: dict[str, Callable[[Any], Any]] = {
    "value": lambda value: None if value is _MISSING else value,
    "exists": lambda value: value is not _MISSING,
    "names": lambda value: list(value) if isinstance(value, dict) else [],
}


class KeyRead(NamedTuple):
    """One look into a manifest."""

    path: str
    key: str  # In JSON: the question, then the names that lead to the key.
    digest: int  # Of the answer.

    @property
    def input(self) -> int:
        return input_of(f"{self.path}\0{self.key}", MANIFEST_KEY)


class Manifest:
    """A parsed manifest that records each look into it. Nested keys are given from the outside in."""

    def __init__(self, path: str, document: object, memo: Memo, reads: list[KeyRead]) -> None:
        self._path, self._document, self._reads = path, document, reads
        # The memo holds this object in an answer, and a cycle through an answer is never collected.
        self._memo: Memo = weakref.proxy(memo)
        self._answers: dict[tuple[str, ...], tuple[Any, int]] = {}

    def get(self, *keys: str) -> Any:
        """The value, or None. A change anywhere within it makes the reader stale."""
        return self._ask("value", *keys)

    def text(self, *keys: str) -> str:
        value = self.get(*keys)
        return value if isinstance(value, str) else ""

    def strings(self, *keys: str) -> list[str]:
        """A list of strings, which may be written as a single one."""
        return strings(self.get(*keys))

    def names(self, *keys: str) -> list[str]:
        """The keys of a table."""
        names: list[str] = self._ask("names", *keys)
        return names

    def has(self, *keys: str) -> bool:
        return bool(self._ask("exists", *keys))

    @property
    def is_broken(self) -> bool:
        """Whether the file is there but cannot be parsed."""
        return not self.has()

    def _ask(self, *question: str) -> Any:
        if question not in self._answers:
            answer = _answer(self._document, *question)
            read = KeyRead(self._path, json.dumps(question), _digest(answer))
            self._reads.append(read)
            self._answers[question] = answer, read.input
        answer, input_ = self._answers[question]
        self._memo.current.consulted.add(input_)
        return answer


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def load_document(root: str, path: str) -> object:
    """The contents of a manifest, in the format that its name stands for."""
    try:
        with Path(root, path).open("rb") as file:
            return _PARSERS.get(posixpath.splitext(path)[1], jsonc.loads)(decode(file.read(MAX_MANIFEST_BYTES)))
    except (OSError, ValueError, RecursionError):
        return _MISSING


def still_holds(read: KeyRead, document: object) -> bool:
    """Whether the same look into a newer version of the manifest finds the same."""
    return _digest(_answer(document, *json.loads(read.key))) == read.digest


def _answer(document: object, question: str, *keys: str) -> Any:
    value = document
    for key in keys:
        value = value.get(key, _MISSING) if isinstance(value, dict) else _MISSING
    return _QUESTIONS[question](value)


def _digest(answer: object) -> int:
    """The order of a table's keys counts, as it does in `exports`."""
    try:
        written = ascii(answer)
    except (ValueError, RecursionError):
        written = "too large"
    return int.from_bytes(blake2b(written.encode(), digest_size=7).digest())


def _parse_go(text: str) -> dict[str, list[list[str]]]:
    """`go.mod` or `go.work`: for each verb, the words of each of its directives."""
    directives: dict[str, list[list[str]]] = {}
    block: list[str] = []
    for line in text.splitlines():
        words = [word.strip('"`') for word in _GO_WORD.findall(line.partition("//")[0])]
        if words[-1:] in (["("], [")"]):
            block = words[:1] if words[-1] == "(" else []
        elif words and len(block + words) > 1:
            verb, *arguments = block + words
            directives.setdefault(verb, []).append(arguments)
    return directives


def _parse_pnpm_workspace(text: str) -> dict[str, list[str]]:
    """The list under each top-level key."""
    sections = re.split(r"""^["']?(\w+)["']?[ \t]*:""", text, flags=re.MULTILINE)
    return {key: _YAML_LIST_ITEM.findall(body) for key, body in zip(sections[1::2], sections[2::2], strict=True)}


def _parse_msbuild(text: str) -> dict[str, list[str]]:
    return {"Using": _MSBUILD_USING.findall(text)}


# By extension. Anything else is JSON, since `tsconfig.json` may extend a file of any name.
_PARSERS: dict[str, Callable[[str], object]] = {
    ".toml": tomllib.loads,
    ".mod": _parse_go,
    ".work": _parse_go,
    ".yaml": _parse_pnpm_workspace,
    ".csproj": _parse_msbuild,
}
