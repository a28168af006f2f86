"""Reads the `language.toml` in each folder of `grammars/`, and finds the language of a file."""

from __future__ import annotations

import posixpath
import re
from functools import cache
from pathlib import Path

import msgspec

from graphmind.base.errors import UsageError

_PACKAGE = Path(__file__).parent.parent
# In a wheel, `grammars/` is inside the package. In a checkout, it is beside the package.
GRAMMARS = _PACKAGE / "grammars" if (_PACKAGE / "grammars").is_dir() else _PACKAGE.parent / "grammars"

_INTERPRETER = re.compile(r"#![ \t]*(?:\S*/)?(?:env[ \t]+(?:-\S+[ \t]+|\w+=\S*[ \t]+)*)?([A-Za-z]+)")


class LanguageError(UsageError):
    """Reports a mistake in a file under `grammars/`."""

    def __init__(self, language: str, file: str, cause: object) -> None:
        super().__init__(language, file, str(cause))

    def __str__(self) -> str:
        return "grammars/{}/{}: {}".format(*self.args)


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Holds one `language.toml`. docs/languages/outlines.md describes each key."""

    name: str
    grammar: str  # This is the grammar's name in tree-sitter-language-pack.
    family: str  # Languages of one family can call each other, and resolve names by the same rules.
    extensions: tuple[str, ...] = ()
    filenames: tuple[str, ...] = ()  # In `Dockerfile.*`, the `*` matches any extension that no language lists.
    interpreters: tuple[str, ...] = ()  # These are the programs that a `#!` line may name, without versions.
    adapter: str = "outline"  # This names the package under `languages/` that reads the language.

    # The remaining keys are only for the `outline` adapter, which reads languages that have no package of their own.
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
    """Returns every language by its name."""
    paths = sorted(GRAMMARS.glob("*/language.toml"))
    return {language.name: language for language in map(_read, paths)}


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
def _languages_by_pattern() -> dict[str, Language]:
    """Maps each extension, file name and `#!interpreter` to the one language that claims it."""
    by_pattern: dict[str, Language] = {}
    for language in languages().values():
        interpreters = [f"#!{interpreter}" for interpreter in language.interpreters]
        for pattern in (*map(str.lower, language.extensions), *language.filenames, *interpreters):
            owner = by_pattern.setdefault(pattern, language)
            if owner is not language:
                raise LanguageError(language.name, "language.toml", f"{pattern} already belongs to {owner.name}")
    return by_pattern


def language_of(path: str, text: str = "") -> Language | None:
    """Returns a file's language, or None. The file's name decides or, without an extension, its `#!` line."""
    by_pattern, name = _languages_by_pattern(), posixpath.basename(path)
    stem, extension = posixpath.splitext(name)
    language = by_pattern.get(name) or by_pattern.get(extension.lower()) or by_pattern.get(f"{stem}.*")
    if language is None and not extension and (shebang := _INTERPRETER.match(text[:200])):
        return by_pattern.get(f"#!{shebang[1]}")
    return language
