"""The languages, as described by the folders of `grammars/`."""

from __future__ import annotations

import posixpath
from functools import cache
from pathlib import Path

import msgspec

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package, and a checkout beside it.
GRAMMARS = _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `language.toml`."""

    name: str
    grammar: str  # Its name in tree-sitter-language-pack.
    family: str  # Languages of one family can call each other, and share their rules.
    extensions: tuple[str, ...] = ()
    filenames: tuple[str, ...] = ()
    adapter: str = "outline"

    @property
    def level(self) -> str:
        return "outline" if self.adapter == "outline" else "resolved"


@cache
def languages() -> dict[str, Language]:
    paths = sorted(GRAMMARS.glob("*/language.toml"))
    found = (msgspec.toml.decode(path.read_bytes(), type=Language) for path in paths)
    return {language.name: language for language in found}


@cache
def _by_pattern() -> dict[str, Language]:
    return {pattern: each for each in languages().values() for pattern in each.extensions + each.filenames}


def language_of(path: str) -> Language | None:
    name = posixpath.basename(path)
    return _by_pattern().get(name) or _by_pattern().get(posixpath.splitext(name)[1].lower())
