"""The languages, as described by the folders of `grammars/`."""

from __future__ import annotations

import posixpath
import re
from functools import cache
from pathlib import Path

import msgspec

from graphmind.base.errors import UsageError

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package, and a checkout beside it.
GRAMMARS = _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"

_INTERPRETER = re.compile(r"#![ \t]*(?:\S*/)?(?:env[ \t]+(?:-\S+[ \t]+|\w+=\S*[ \t]+)*)?([A-Za-z]+)")


class LanguageError(UsageError):
    """A file under `grammars/` is wrong."""

    def __init__(self, language: str, file: str, cause: object) -> None:
        super().__init__(language, file, str(cause))

    def __str__(self) -> str:
        return "grammars/{}/{}: {}".format(*self.args)


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `language.toml`. docs/languages/outlines.md describes each key."""

    name: str
    grammar: str  # Its name in tree-sitter-language-pack.
    family: str  # Languages of one family can call each other, and share their rules.
    extensions: tuple[str, ...] = ()
    filenames: tuple[str, ...] = ()  # `Dockerfile.*` stands for any extension that no language claims.
    interpreters: tuple[str, ...] = ()  # As the `#!` line of a file without an extension names them, less any version.
    adapter: str = "outline"

    # Read by the outline adapter alone.
    implicit_receiver: bool = False
    ignore_case: bool = False
    separator: str = ""
    requires: str = ""
    blank: tuple[str, ...] = ()
    risky: str = ""
    fallback: tuple[str, ...] = ()
    imports_run: bool = False
    default_marker: str = ""

    @property
    def level(self) -> str:
        return "outline" if self.adapter == "outline" else "resolved"


@cache
def languages() -> dict[str, Language]:
    found = (_read(path) for path in sorted(GRAMMARS.glob("*/language.toml")))
    return {language.name: language for language in found}


def _read(path: Path) -> Language:
    folder = path.parent.name
    try:
        language = msgspec.toml.decode(path.read_text("utf-8-sig"), type=Language)
    except (msgspec.MsgspecError, OSError, UnicodeError) as error:
        raise LanguageError(folder, path.name, error) from None
    if language.level == "outline" and language.name != folder:
        raise LanguageError(folder, path.name, f"`name` must be that of the folder, not {language.name!r}")
    for extension in language.extensions:
        if posixpath.splitext(f"file{extension}")[1] != extension:
            raise LanguageError(folder, path.name, f"an extension is one dot and a word, not {extension!r}")
    return language


@cache
def _by_pattern() -> dict[str, Language]:
    claimed: dict[str, Language] = {}
    for each in languages().values():
        for pattern in (*map(str.lower, each.extensions), *each.filenames, *(f"#!{it}" for it in each.interpreters)):
            if (owner := claimed.setdefault(pattern, each)) is not each:
                raise LanguageError(each.name, "language.toml", f"{pattern} already belongs to {owner.name}")
    return claimed


def language_of(path: str, text: str = "") -> Language | None:
    claimed, name = _by_pattern(), posixpath.basename(path)
    stem, extension = posixpath.splitext(name)
    found = claimed.get(name) or claimed.get(extension.lower()) or claimed.get(f"{stem}.*")
    if found is None and not extension and (line := _INTERPRETER.match(text[:200])):
        return claimed.get(f"#!{line[1]}")
    return found
