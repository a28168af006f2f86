"""Finds the code for a language.

A language is registered in one place: the `adapter` key of its `grammars/<language>/language.toml` names a folder of
this package. That folder has the modules below, and each module is imported only when it is needed.

| Module | Exports | Job |
| --- | --- | --- |
| `syntax` | `Walker` | Turns one file's syntax tree into definitions, expressions and uses |
| `resolve` | `Rules` | Says what a name means, and which overload a call picks |
| `runners` | `Runners` | Builds the commands that run tests |
| `manifests` | `LAYOUT` | Reads manifests, and says which files are entry points, settings and so on |
| `conventions` | `CONVENTIONS` | Lists the names that are called implicitly, what a test looks like, and the like |
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from graphmind.syntax.grammars import Language, languages

if TYPE_CHECKING:
    from graphmind.languages.conventions import Conventions
    from graphmind.languages.layout import ProjectLayout
    from graphmind.languages.toolchain import Toolchain
    from graphmind.resolve.evaluator import Evaluator
    from graphmind.syntax.walker import Walker


def walker_of(language: Language) -> type[Walker]:
    walker: type[Walker] = import_module(f"graphmind.languages.{language.adapter}.syntax").Walker
    return walker


def rules_of(language: Language) -> type[Evaluator]:
    rules: type[Evaluator] = import_module(f"graphmind.languages.{language.adapter}.resolve").Rules
    return rules


@cache
def toolchain_types() -> list[type[Toolchain]]:
    """Returns the test toolchain of every language, in the order in which their commands run."""
    toolchains = [import_module(f"graphmind.languages.{adapter}.runners").Runners for adapter in _adapters()]
    return sorted(toolchains, key=lambda toolchain: toolchain.order)


@cache
def layouts() -> list[ProjectLayout]:
    """Returns the project layout of every language, in the order in which their manifests are shown."""
    unsorted = [import_module(f"graphmind.languages.{adapter}.manifests").LAYOUT for adapter in _adapters()]
    return sorted(unsorted, key=lambda layout: layout.order)


def layout_pattern(field: Callable[[ProjectLayout], str]) -> str:
    """Takes one pattern from each language's layout, and returns a regular expression that matches any of them."""
    return "|".join(filter(None, map(field, layouts())))


def parse_manifest(path: str, text: str) -> object:
    """Parses a manifest, choosing the format by the file's name. Raises `ValueError` if the text is malformed."""
    from graphmind.languages.manifest_formats import PARSERS_BY_EXTENSION

    name = posixpath.basename(path)
    extension = posixpath.splitext(name)[1]
    if extension in PARSERS_BY_EXTENSION:
        return PARSERS_BY_EXTENSION[extension](text)
    for layout in layouts():
        if parser := layout.parsers.get(name) or layout.parsers.get(extension):
            return parser(text)
    # A JSON manifest may name another file to inherit settings from, and that file may have any name.
    return PARSERS_BY_EXTENSION[".json"](text)


def _adapters() -> list[str]:
    """Returns the names of the language folders in this package."""
    return sorted({language.adapter for language in languages().values()})


@cache
def conventions_of(family: str) -> Conventions:
    """Returns the conventions of a language family, such as the one that JavaScript and TypeScript share.

    A family whose names graphmind does not resolve gets the default conventions.
    """
    for language in languages().values():
        if language.family == family and language.level == "resolved":
            conventions: Conventions = import_module(f"graphmind.languages.{language.adapter}.conventions").CONVENTIONS
            return conventions
    from graphmind.languages.conventions import Conventions

    return Conventions()
